//! `manystar plan`.

use anyhow::{Context, Result};
use manystar::Path;
use manystar::domains::planning::{Heuristic, Problem, Solver, Task, Words};
use serde_json::Value;

use crate::args::{Algorithm, Plan, PlanHeuristic};
use crate::files::{self, Target};
use crate::report::{Describe, Report};
use crate::session::Session;

pub fn run(args: &Plan, session: &mut Session) -> Result<()> {
    let task = files::read(&args.task, Task::parse)?;
    let target =
        args.plan_file.as_deref().filter(|_| !session.is_silent()).map(Target::new).transpose()?;
    let heuristic = match args.heuristic {
        Some(PlanHeuristic::Blind) => Heuristic::Blind,
        Some(PlanHeuristic::Hmax) => Heuristic::HMax,
        Some(PlanHeuristic::Lmcut) => Heuristic::LmCut,
        Some(PlanHeuristic::Ff) => Heuristic::Ff,
        None if session.settings.options.algorithm == Algorithm::Greedy => Heuristic::Ff,
        None => task.strongest_heuristic(),
    };
    let (report, plan) = task
        .with_problem(heuristic, Planner(session))
        .with_context(|| args.task.display().to_string())?;
    let written = target.zip(plan).map_or(Ok(()), |(target, plan)| {
        let mut text: String = plan.iter().map(|name| format!("({name})\n")).collect();
        text += &format!(
            "; cost = {} ({} cost)\n",
            report.cost,
            if task.has_unit_costs() { "unit" } else { "general" }
        );
        target.write(text.as_bytes())
    });
    // The plan is printed even if it could not be written.
    session.print(report)?;
    session.output.flush()?;
    written
}

struct Planner<'s>(&'s mut Session);

impl<'t> Solver<'t> for Planner<'_> {
    type Output = (Report, Option<Vec<&'t str>>);

    fn solve<W: Words>(self, problem: Problem<'t, W>) -> Self::Output {
        let (report, outcome) = self.0.solve(&mut self.0.searcher(), &problem, &problem);
        (report, outcome.and_then(|outcome| Some(problem.operator_names(&outcome.path?))))
    }
}

impl<W: Words> Describe<W, u32> for Problem<'_, W> {
    fn steps(&self, path: &Path<W, u32>) -> Vec<Value> {
        self.operator_names(path).into_iter().map(Value::from).collect()
    }

    fn moves(&self, path: &Path<W, u32>) -> (&'static str, Vec<String>) {
        ("Plan", self.operator_names(path).into_iter().map(str::to_owned).collect())
    }
}
