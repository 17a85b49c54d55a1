//! `manystar grid`.

use anyhow::{Result, anyhow, ensure};
use manystar::domains::grid::{Grid, Length, Moves, Route, Scenario, parse_scenarios};
use manystar::{Path, Status};
use serde_json::{Value, json};

use crate::files::{self, Target};
use crate::report::{Describe, Report};
use crate::session::Session;
use crate::{args, picture};

type Ends = [(i64, i64); 2];

pub fn run(args: &args::Grid, session: &mut Session) -> Result<()> {
    ensure!(args.png.is_none() || !session.settings.options.mpi, "--png does not work with --mpi");
    let moves = if args.moves == "4" { Moves::Four } else { Moves::Eight };
    let grid = files::read(&args.map, |text| Grid::parse(text, moves))?;
    let png = args.png.as_deref().map(Target::new).transpose()?;
    let route = |ends: &Ends| route(&grid, *ends, args.no_jump);

    let last = if let Some(file) = &args.scen {
        let scenarios = files::read(file, |text| parse_scenarios(text, &grid))?;
        session.output.begin_table();
        // The first route prepares the map for jumps.
        session.prepare(|_| {
            scenarios.iter().any(|scenario| route(&[scenario.from, scenario.to]).is_ok())
        });
        let make = |scenario: &Scenario| {
            route(&[scenario.from, scenario.to])
                .map_err(|error| format!("{}: line {}: {error}", file.display(), scenario.line))
        };
        let mut comparison = Comparison::default();
        session.solve_all(
            &mut session.searcher(),
            (&scenarios, true),
            make,
            &Cells(&grid),
            |scenario, report| {
                if moves == Moves::Eight {
                    comparison.add(scenario, report);
                }
            },
        )?;
        session.output.end_table(comparison.verdict().as_deref())?;
        scenarios.iter().rev().find_map(|scenario| make(scenario).ok())
    } else {
        let ends = [args.from, args.to].map(Option::unwrap_or_default);
        let first = session.prepare(|_| route(&ends).ok());
        session.solve_all(
            &mut session.searcher(),
            (&[ends], false),
            route,
            &Cells(&grid),
            |_, _| (),
        )?;
        first
    };

    if let Some((png, route)) = png.zip(last) {
        let mut search = session.settings.search(&route);
        let outcome = search.run()?;
        let path = outcome
            .path
            .or(outcome.closest)
            .map(|path| grid.cells(&path.states))
            .unwrap_or_default();
        png.write(&picture::draw(
            &grid,
            search.reached().map(|(&state, _)| grid.cell(state)),
            &path,
        )?)?;
    }
    Ok(())
}

fn route(grid: &Grid, ends: Ends, no_jump: bool) -> Result<Route<'_>> {
    let cell = |(x, y): (i64, i64), name| {
        u32::try_from(x)
            .ok()
            .zip(y.try_into().ok())
            .ok_or_else(|| anyhow!("the {name} {x},{y} is outside the map"))
    };
    let (from, to) = (cell(ends[0], "start")?, cell(ends[1], "goal")?);
    Ok(if no_jump { grid.route_without_jumps(from, to) } else { grid.route(from, to) }?)
}

/// How the proved lengths stand to those of the file.
#[derive(Default)]
struct Comparison {
    same: usize,
    different: usize,
}

impl Comparison {
    fn add(&mut self, scenario: &Scenario, report: &mut Report) {
        if matches!(report.status, Some(Status::Optimal | Status::Unsolvable)) {
            let agrees = report.cost.as_f64().is_some_and(|length| scenario.agrees_with(length));
            report.extra.extend([
                ("expected".into(), scenario.length.into()),
                ("matches".into(), agrees.into()),
            ]);
            if agrees {
                self.same += 1;
            } else {
                self.different += 1;
                report.remark =
                    Some(format!("differs: line {} has {}", scenario.line, scenario.length));
            }
        }
    }

    fn verdict(&self) -> Option<String> {
        match (self.same, self.different) {
            (0, 0) => None,
            (same, 0) => Some(format!("All {same} proved lengths match the file's")),
            (same, different) => Some(format!(
                "{different} of {} proved lengths differ from the file's",
                same + different
            )),
        }
    }
}

struct Cells<'g>(&'g Grid);

impl Describe<u32, Length> for Cells<'_> {
    fn cost(&self, cost: &str) -> String {
        format!("Length {cost}")
    }

    fn steps(&self, path: &Path<u32, Length>) -> Vec<Value> {
        self.0.cells(&path.states).into_iter().map(|(x, y)| json!([x, y])).collect()
    }

    fn moves(&self, path: &Path<u32, Length>) -> (&'static str, Vec<String>) {
        ("Cells", self.0.cells(&path.states).into_iter().map(|(x, y)| format!("{x},{y}")).collect())
    }
}
