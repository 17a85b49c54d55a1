//! A naive reading of a SAS+ task, which shares no code with the library.

type Facts = Vec<(usize, i64)>;

/// Conditions, a variable, and its new value.
type Effect = (Facts, usize, i64);

struct Operator {
    name: String,
    preconditions: Facts,
    effects: Vec<Effect>,
    cost: u32,
}

pub struct Interpreter {
    layers: Vec<i64>,
    start: Vec<i64>,
    goal: Facts,
    operators: Vec<Operator>,
    rules: Vec<Effect>,
}

fn holds(facts: &Facts, state: &[i64]) -> bool {
    facts.iter().all(|&(variable, value)| state[variable] == value)
}

/// A count, and that many pairs.
fn facts(numbers: &mut impl Iterator<Item = i64>) -> Facts {
    (0..numbers.next().unwrap())
        .map(|_| (numbers.next().unwrap() as usize, numbers.next().unwrap()))
        .collect()
}

impl Interpreter {
    pub fn new(text: &str) -> Self {
        // The name, if `has_name`, and the numbers of each section of a kind.
        let sections = |kind: &str, has_name: bool| -> Vec<(String, std::vec::IntoIter<i64>)> {
            let section = |rest: &str| {
                let (name, body) =
                    if has_name { rest.split_once('\n').unwrap() } else { ("", rest) };
                (
                    name.trim().to_owned(),
                    body.split_whitespace()
                        .map_while(|word| word.parse().ok())
                        .collect::<Vec<_>>()
                        .into_iter(),
                )
            };
            text.split(&format!("begin_{kind}\n")).skip(1).map(section).collect()
        };
        let only = |kind| sections(kind, false).remove(0).1;
        let has_costs = only("metric").next() == Some(1);
        let effect = |numbers: &mut std::vec::IntoIter<i64>, preconditions: &mut Facts| {
            let conditions = facts(numbers);
            let [variable, before, after] = [(); 3].map(|()| numbers.next().unwrap());
            preconditions.extend((before >= 0).then_some((variable as usize, before)));
            (conditions, variable as usize, after)
        };
        let operators = sections("operator", true).into_iter().map(|(name, mut numbers)| {
            let mut preconditions = facts(&mut numbers);
            let effects = (0..numbers.next().unwrap())
                .map(|_| effect(&mut numbers, &mut preconditions))
                .collect();
            Operator {
                name,
                preconditions,
                effects,
                cost: if has_costs { numbers.next().unwrap() as u32 } else { 1 },
            }
        });
        Self {
            layers: sections("variable", true)
                .into_iter()
                .map(|(_, mut numbers)| numbers.next().unwrap())
                .collect(),
            start: only("state").collect(),
            goal: facts(&mut only("goal")),
            operators: operators.collect(),
            rules: sections("rule", false)
                .into_iter()
                .map(|(_, mut numbers)| effect(&mut numbers, &mut Vec::new()))
                .collect(),
        }
    }

    fn derive(&self, mut state: Vec<i64>) -> Vec<i64> {
        (0..state.len())
            .filter(|&variable| self.layers[variable] >= 0)
            .for_each(|variable| state[variable] = self.start[variable]);
        for layer in 0..=self.layers.iter().copied().max().unwrap_or(0) {
            let fires = |(conditions, variable, value): &Effect, state: &[i64]| {
                self.layers[*variable] == layer
                    && *value != self.start[*variable]
                    && state[*variable] != *value
                    && holds(conditions, state)
            };
            while let Some((_, variable, value)) =
                self.rules.iter().find(|rule| fires(rule, &state))
            {
                state[*variable] = *value;
            }
        }
        state
    }

    fn apply(&self, operator: &Operator, state: &[i64]) -> Option<(Vec<i64>, u32)> {
        holds(&operator.preconditions, state).then(|| {
            let mut next = state.to_vec();
            operator
                .effects
                .iter()
                .filter(|effect| holds(&effect.0, state))
                .for_each(|&(_, variable, value)| next[variable] = value);
            (self.derive(next), operator.cost)
        })
    }

    /// The cost of a plan, which must be valid.
    pub fn replay(&self, plan: &[&str]) -> u32 {
        let (state, cost) =
            plan.iter().fold((self.derive(self.start.clone()), 0), |(state, total), name| {
                let mut named = self.operators.iter().filter(|operator| operator.name == *name);
                let (next, cost) = named
                    .find_map(|operator| self.apply(operator, &state))
                    .unwrap_or_else(|| panic!("{name} does not apply"));
                (next, total + cost)
            });
        assert!(holds(&self.goal, &state), "the plan does not reach the goal");
        cost
    }

    pub fn optimum(&self) -> Option<u32> {
        let successors = |state: &Vec<i64>| {
            self.operators
                .iter()
                .filter_map(|operator| self.apply(operator, state))
                .collect::<Vec<_>>()
        };
        pathfinding::prelude::dijkstra(&self.derive(self.start.clone()), successors, |state| {
            holds(&self.goal, state)
        })
        .map(|(_, cost)| cost)
    }
}
