//! Reads the SAS+ format, version 3.

use std::fmt::Display;
use std::iter::Peekable;
use std::str::FromStr;

use super::task::{Effect, Fact, Operator, Task, Variable, is_contradictory};
use crate::domains::InputError;
use crate::domains::input::{Line, all_lines, at_end, quoted};

type Parsed<T> = Result<T, InputError>;

impl Task {
    /// Reads the output of Fast Downward's translator.
    ///
    /// # Errors
    /// Names the line that is wrong, or at which the file ends too soon.
    pub fn parse(text: &str) -> Result<Self, InputError> {
        let mut lines = all_lines(text).filter(|line| !line.text.is_empty()).peekable();
        if let Some(first) = lines
            .clone()
            .take(64)
            .find(|line| line.text.to_ascii_lowercase().starts_with("(define"))
        {
            return Err(first
                .error("this is PDDL; turn it into SAS+ with Fast Downward's translator first"));
        }
        // A title may come first.
        lines.next_if(|line| !line.text.contains('_') && line.text.parse::<i64>().is_err());
        Reader { text, lines, variables: Vec::new() }.task()
    }
}

struct Reader<'t, I: Iterator> {
    text: &'t str,
    lines: Peekable<I>,
    variables: Vec<Variable>,
}

impl<'t, I: Iterator<Item = Line<'t>>> Reader<'t, I> {
    fn task(mut self) -> Parsed<Task> {
        self.section("version", |reader| {
            let (line, version) = reader.number::<i64>("the version")?;
            (version == 3).then_some(()).ok_or_else(|| {
                line.error(format_args!("the version is {version}, and only 3 is known"))
            })
        })?;
        let has_costs =
            self.section("metric", |reader| match reader.number::<u8>("the metric, 0 or 1")? {
                (_, flag @ 0..=1) => Ok(flag == 1),
                (line, flag) => {
                    Err(line.error(format_args!("the metric is {flag}, but it must be 0 or 1")))
                }
            })?;
        self.variables =
            self.list("variables", |reader| reader.section("variable", Self::variable))?;
        self.list("mutex groups", |reader| {
            reader.section("mutex_group", |reader| reader.facts("facts"))
        })?;
        let start: Vec<u32> = self.section("state", |reader| {
            let count = reader.variables.len();
            let value = |variable| {
                let (line, value) =
                    reader.number(format_args!("the value of variable {variable}"))?;
                reader.check(line, variable as i64, value).map(|fact| fact.value)
            };
            (0..count).map(value).collect()
        })?;
        let goal = sorted(self.section("goal", |reader| reader.facts("goals"))?);
        let mut operators = self.list("operators", |reader| {
            reader.section("operator", |reader| reader.operator(has_costs))
        })?;
        let axioms =
            self.list("axioms", |reader| reader.section("rule", |reader| reader.axiom(&start)))?;
        if let Some(line) = self.lines.next() {
            return Err(line.error(format_args!(
                "expected the end of the file, but found {}",
                quoted(line.text)
            )));
        }
        operators.retain(|operator| !is_contradictory(&operator.preconditions));
        Ok(Task {
            variables: self.variables,
            start,
            goal,
            operators,
            axioms: axioms.into_iter().flatten().collect(),
        })
    }

    fn variable(&mut self) -> Parsed<Variable> {
        self.line("the variable's name")?;
        let (line, layer) = self.number::<i32>("the axiom layer")?;
        if layer < -1 {
            return Err(
                line.error(format_args!("the axiom layer is {layer}, but it must be -1 or more"))
            );
        }
        let (line, size) = self.number::<u32>("the number of values")?;
        if size == 0 || (layer >= 0 && size != 2) {
            return Err(line.error(format_args!("the variable has {size} values; it needs at least 1, and exactly 2 if it is derived")));
        }
        for value in 0..size {
            let name = self.line("the name of a value")?;
            if name.text.eq_ignore_ascii_case("end_variable") {
                return Err(name
                    .error(format_args!("the variable ends after {value} of its {size} values")));
            }
        }
        Ok(Variable { size, layer: layer.try_into().ok() })
    }

    fn operator(&mut self, has_costs: bool) -> Parsed<Operator> {
        let name = self.line("the operator's name")?.text.to_owned();
        let mut preconditions = self.facts("prevail conditions")?;
        let effects = self.list("effects", |reader| {
            let line = reader.line("an effect")?;
            let mut fields = line.fields();
            let count: u32 = line.parse(fields.next(), "the number of effect conditions")?;
            let conditions =
                (0..count).map(|_| reader.fact(line, &mut fields)).collect::<Parsed<_>>()?;
            let (before, fact) = reader.change(line, fields)?;
            if reader.variables[fact.variable].layer.is_some() {
                return Err(line.error(format_args!(
                    "an operator changes variable {}, which is derived",
                    fact.variable
                )));
            }
            preconditions.extend(before);
            Ok(Effect { conditions, fact })
        })?;
        let (_, cost) = self.number::<u32>("the operator's cost, which is not negative")?;
        Ok(Operator {
            name,
            preconditions: sorted(preconditions),
            effects,
            cost: if has_costs { cost } else { 1 },
        })
    }

    /// `None` for a rule that derives the value which its variable has anyway.
    fn axiom(&mut self, start: &[u32]) -> Parsed<Option<Effect>> {
        let conditions = sorted(self.facts("conditions")?);
        let line = self.line("the head of the rule")?;
        let (_, fact) = self.change(line, line.fields())?;
        let Some(layer) = self.variables[fact.variable].layer else {
            return Err(line.error(format_args!(
                "an axiom changes variable {}, which is not derived",
                fact.variable
            )));
        };
        if fact.value == start[fact.variable] {
            return Ok(None);
        }
        // That a fact cannot be derived is known only once its whole layer is done.
        let is_too_late = |condition: &&Fact| {
            let is_negated = condition.value == start[condition.variable];
            self.variables[condition.variable]
                .layer
                .is_some_and(|other| other > layer || (other == layer && is_negated))
        };
        match conditions.iter().find(is_too_late) {
            Some(late) => Err(line.error(format_args!(
                "the rule needs variable {} before its layer is settled",
                late.variable
            ))),
            None => Ok(Some(Effect { conditions, fact })),
        }
    }

    /// A variable, its value before (or -1), and its value after.
    fn change(
        &self,
        line: Line<'t>,
        mut fields: impl Iterator<Item = &'t str>,
    ) -> Parsed<(Option<Fact>, Fact)> {
        let variable = line.parse(fields.next(), "a variable")?;
        let before: i64 = line.parse(fields.next(), "the value before")?;
        let after = self.check(line, variable, line.parse(fields.next(), "the value after")?)?;
        line.end(fields.next())?;
        Ok(((before != -1).then(|| self.check(line, variable, before)).transpose()?, after))
    }

    fn facts(&mut self, what: &str) -> Parsed<Vec<Fact>> {
        self.list(what, |reader| {
            let line = reader.line("a variable and a value")?;
            let mut fields = line.fields();
            let fact = reader.fact(line, &mut fields)?;
            line.end(fields.next()).map(|()| fact)
        })
    }

    fn fact(&self, line: Line<'t>, fields: &mut impl Iterator<Item = &'t str>) -> Parsed<Fact> {
        self.check(
            line,
            line.parse(fields.next(), "a variable")?,
            line.parse(fields.next(), "a value")?,
        )
    }

    fn check(&self, line: Line<'t>, variable: i64, value: i64) -> Parsed<Fact> {
        let count = self.variables.len();
        let known = usize::try_from(variable).ok().filter(|&variable| variable < count);
        let variable = known.ok_or_else(|| {
            line.error(format_args!("there is no variable {variable}; the task has {count}"))
        })?;
        let size = self.variables[variable].size;
        let known = u32::try_from(value).ok().filter(|&value| value < size);
        let value = known.ok_or_else(|| {
            line.error(format_args!("variable {variable} has no value {value}; it has {size}"))
        })?;
        Ok(Fact { variable, value })
    }

    /// A count, and that many items. Nothing is allocated for items that are not there.
    fn list<T>(
        &mut self,
        what: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let (_, count) = self.number::<u32>(format_args!("the number of {what}"))?;
        (0..count).map(|_| item(self)).collect()
    }

    fn section<T>(&mut self, name: &str, body: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.keyword("begin_", name)?;
        let contents = body(self)?;
        self.keyword("end_", name).map(|()| contents)
    }

    fn keyword(&mut self, prefix: &str, name: &str) -> Parsed<()> {
        let line = self.line(format_args!("`{prefix}{name}`"))?;
        let is_keyword = line.text.split_at_checked(prefix.len()).is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(prefix) && rest.eq_ignore_ascii_case(name)
        });
        is_keyword.then_some(()).ok_or_else(|| {
            line.error(format_args!("expected `{prefix}{name}`, but found {}", quoted(line.text)))
        })
    }

    fn number<T: FromStr>(&mut self, what: impl Display) -> Parsed<(Line<'t>, T)> {
        let line = self.line(&what)?;
        Ok((line, line.parse(Some(line.text), what)?))
    }

    fn line(&mut self, what: impl Display) -> Parsed<Line<'t>> {
        self.lines
            .next()
            .ok_or_else(|| at_end(self.text, format_args!("the file ends where {what} should be")))
    }
}

fn sorted(mut facts: Vec<Fact>) -> Vec<Fact> {
    facts.sort_unstable();
    facts.dedup();
    facts
}
