//! Planning, against a naive interpreter.

use manystar::domains::planning::{Heuristic, Problem, Solver, Task, Words};
use manystar::{Search, Status};
use proptest::prelude::*;

use crate::interpreter::Interpreter;

/// Finds a plan on so many threads.
pub struct Planner(pub usize);

impl<'t> Solver<'t> for Planner {
    type Output = (Status, Option<(Vec<&'t str>, u32)>);

    fn solve<W: Words>(self, problem: Problem<'t, W>) -> Self::Output {
        let outcome = Search::new(&problem).threads(self.0).start_all_threads(true).run().unwrap();
        (outcome.status, outcome.path.map(|path| (problem.operator_names(&path), path.cost)))
    }
}

type Facts = Vec<(usize, usize)>;

/// Five variables of up to five values, then two layers of two derived ones, then `padding` that
/// nothing changes, to make states wide.
fn tasks() -> impl Strategy<Value = String> {
    let fact = |variables: usize| (0..variables, 0..5_usize);
    let features = (
        any::<bool>(),
        any::<bool>(),
        prop::sample::select(vec![0, 0, 0, 25, 50, 100, 600, 1200]),
        prop::sample::select(vec![12, 12, 30, 700]),
    );
    features.prop_flat_map(move |(has_conditions, has_axioms, padding, most)| {
        let facts = move |sizes: std::ops::Range<usize>| {
            prop::collection::vec(fact(if has_axioms { 9 } else { 5 }), sizes)
        };
        let effect = (facts(0..1 + usize::from(has_conditions)), fact(5));
        let operator = (
            facts(if most > 100 { 3..6 } else { 0..3 }),
            prop::collection::vec(effect, 1..3),
            0..6_u32,
        );
        let rules =
            prop::collection::vec((facts(0..3), 5..9_usize), if has_axioms { 1..7 } else { 0..1 });
        (prop::collection::vec(operator, most / 2..most), rules, facts(1..4), any::<bool>())
            .prop_map(move |(operators, rules, goal, has_costs)| {
                let size = |variable: usize| {
                    [2, 3, 5, 1, 4, 2, 2, 2, 2].get(variable).copied().unwrap_or(4)
                };
                let layer = |variable: usize| {
                    if (5..9).contains(&variable) { (variable as i32 - 5) / 2 } else { -1 }
                };
                let list = |facts: &Facts, end: &str| {
                    facts.iter().fold(
                        format!("{}{end}", facts.len()),
                        |text, &(variable, value)| {
                            text + &format!("{variable} {}{end}", value % size(variable))
                        },
                    )
                };
                let mut text = format!(
                    "begin_version\n3\nend_version\nbegin_metric\n{}\nend_metric\n{}\n",
                    u8::from(has_costs),
                    9 + padding
                );
                for variable in 0..9 + padding {
                    text += &format!(
                        "begin_variable\nv\n{}\n{}\n{}end_variable\n",
                        layer(variable),
                        size(variable),
                        "Atom x\n".repeat(size(variable))
                    );
                }
                text += &format!(
                    "0\nbegin_state\n{}end_state\nbegin_goal\n{}end_goal\n{}\n",
                    "0\n".repeat(9 + padding),
                    list(&goal, "\n"),
                    operators.len()
                );
                for (index, (prevail, effects, cost)) in operators.iter().enumerate() {
                    let effect = |(conditions, (variable, value)): &(Facts, (usize, usize))| {
                        format!(
                            "{}{variable} -1 {}\n",
                            list(conditions, " "),
                            value % size(*variable)
                        )
                    };
                    text += &format!(
                        "begin_operator\nop {index}\n{}{}\n{}{cost}\nend_operator\n",
                        list(prevail, "\n"),
                        effects.len(),
                        effects.iter().map(effect).collect::<String>()
                    );
                }
                text += &format!("{}\n", rules.len());
                for (conditions, head) in rules {
                    let is_settled = |&(variable, value): &(usize, usize)| {
                        layer(variable) < layer(head)
                            || (layer(variable) == layer(head) && value % 2 == 1)
                    };
                    text += &format!(
                        "begin_rule\n{}{head} 0 1\nend_rule\n",
                        list(&conditions.into_iter().filter(is_settled).collect(), "\n")
                    );
                }
                text
            })
    })
}

proptest! {
    #![proptest_config(crate::cases(300))]

    #[test]
    fn plans_are_valid_and_optimal(text in tasks(), threads in 1..3_usize) {
        let (task, interpreter) = (Task::parse(&text)?, Interpreter::new(&text));
        let optimum = interpreter.optimum();
        for heuristic in [Heuristic::Blind, Heuristic::HMax, task.strongest_heuristic(), Heuristic::Ff] {
            let (status, plan) = task.with_problem(heuristic, Planner(threads))?;
            prop_assert_eq!(plan.is_some(), optimum.is_some());
            let Some((plan, cost)) = plan else { continue };
            prop_assert_eq!(interpreter.replay(&plan), cost);
            prop_assert_eq!(status, if heuristic == Heuristic::Ff { Status::Solved } else { Status::Optimal });
            prop_assert!(heuristic == Heuristic::Ff || Some(cost) == optimum);
        }
    }
}

const FERRY: &str = include_str!("../fixtures/ferry.sas");

#[test]
fn a_task_reads_the_same_however_it_was_saved() {
    for text in crate::resaved(FERRY) {
        let task = Task::parse(&text).unwrap();
        let plan = task.with_problem(Heuristic::HMax, Planner(1)).unwrap().1;
        assert_eq!(plan, Some((vec!["board car", "sail east", "land car"], 6)));
    }
}

#[test]
fn an_unsound_heuristic_is_refused() {
    let error = Task::parse(FERRY).unwrap().with_problem(Heuristic::LmCut, Planner(1)).unwrap_err();
    assert!(error.cause.contains("which has conditional effects and axioms"));
}

#[test]
fn faults_name_their_line() {
    let fault = |from, to| Task::parse(&FERRY.replace(from, to)).unwrap_err().to_string();
    assert_eq!(fault("version\n3", "version\n2"), "line 2: the version is 2, and only 3 is known");
    assert_eq!(fault("0 1 0 2", "0 1 0 3"), "line 54: variable 1 has no value 3; it has 3");
    assert_eq!(
        fault("0 1 0 2", "0 3 0 1"),
        "line 54: an operator changes variable 3, which is derived"
    );
    assert_eq!(
        fault("2 1\n3 1 0", "3 1\n3 1 0"),
        "line 85: the rule needs variable 3 before its layer is settled"
    );
    assert!(fault("\n5\nend", "\n-5\nend").starts_with("line 63: expected the operator's cost"));
    assert!(Task::parse("(define (problem p))").unwrap_err().cause.contains("PDDL"));
    for lines in 1..FERRY.lines().count() {
        let truncated: String = FERRY.split_inclusive('\n').take(lines).collect();
        assert_eq!(Task::parse(&truncated).unwrap_err().line, Some(lines));
    }
}
