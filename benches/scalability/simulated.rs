//! The real workers on simulated cores.

use std::fmt::Write;

use manystar::domains::SlidingTile;
use manystar::domains::grid::{Grid, Moves, Terrain};
use manystar::domains::planning::{Heuristic, Problem, Solver, Task, Words};
use manystar::{Domain, Search};

use crate::common::fifteen::KORF_1;
use crate::common::{cell_cost, heading, percent, row, times};

pub fn run() {
    println!(
        "\nSIMULATED from here on: every expansion takes the same time, and memory is no bottleneck."
    );
    simulate(
        "15-puzzle, Korf's instance 1",
        &SlidingTile::<4, 4>::new(KORF_1).expect("a valid board"),
        400,
    );

    struct Simulate;

    impl Solver<'_> for Simulate {
        type Output = ();

        fn solve<W: Words>(self, problem: Problem<'_, W>) {
            // The task fits one word, and compiling the other widths would only take time.
            if W::LEN == Some(1) {
                simulate("planning, 14 balls and two grippers, blind", &problem, 150);
            }
        }
    }
    let task = Task::parse(&gripper(14)).expect("a valid task");
    task.with_problem(Heuristic::Blind, Simulate).expect("blind is always sound");

    let grid = Grid::from_fn(1000, 1000, Moves::Eight, |_, _| Terrain::Land)
        .expect("a valid size")
        .with_costs(cell_cost);
    simulate(
        "1,000 × 1,000 weighted grid",
        &grid.route((0, 0), (999, 999)).expect("open cells"),
        300,
    );
}

/// `step` is about how many expansions of this domain take 30 µs.
fn simulate<D: Domain>(name: &str, domain: &D, step: u64) {
    heading(
        &format!("Simulated: {name}"),
        &["", "speed-up", "wasted", "busy", "most / mean", "writes / 1000"],
    );
    let alone = Search::new(domain).run_local().expect("it cannot fail");
    for workers in [4, 16, 64, 128] {
        let simulation = Search::new(domain).simulate(workers, step, 1).expect("it cannot fail");
        assert_eq!(simulation.outcome.cost(), alone.cost());
        let stats = &simulation.outcome.stats;
        let (expanded, most) =
            (stats.expanded as f64, stats.expanded_by_worker.iter().copied().max().unwrap_or(0));
        row(&[
            format!("{workers} workers"),
            times(alone.stats.expanded as f64 / simulation.time as f64),
            percent(expanded / alone.stats.expanded as f64 - 1.0),
            percent(simulation.busy_share),
            format!("{:.2}", most as f64 * workers as f64 / expanded),
            format!("{:.1}", 1000.0 * simulation.shared_writes as f64 / expanded),
        ]);
    }
}

/// A robot carries balls from one room to another. The variables are its room, whether each
/// gripper is full, and where each ball is: in a room (0, 1) or a gripper (2, 3).
fn gripper(balls: usize) -> String {
    let sizes: Vec<usize> = [2, 2, 2].into_iter().chain(vec![4; balls]).collect();
    let mut operators = vec!["0\n1\n0 0 0 1".to_owned(), "0\n1\n0 0 1 0".to_owned()];
    for ball in 3..sizes.len() {
        for (room, hand) in [(0, 1), (0, 2), (1, 1), (1, 2)] {
            operators.push(format!("1\n0 {room}\n2\n0 {hand} 0 1\n0 {ball} {room} {}", hand + 1));
            operators.push(format!("1\n0 {room}\n2\n0 {hand} 1 0\n0 {ball} {} {room}", hand + 1));
        }
    }
    let mut text =
        format!("begin_version\n3\nend_version\nbegin_metric\n0\nend_metric\n{}\n", sizes.len());
    for size in &sizes {
        let _ = write!(
            text,
            "begin_variable\nvar\n-1\n{size}\n{}end_variable\n",
            "value\n".repeat(*size)
        );
    }
    let goals: String = (3..sizes.len()).map(|ball| format!("{ball} 1\n")).collect();
    let _ = write!(
        text,
        "0\nbegin_state\n{}end_state\nbegin_goal\n{balls}\n{goals}end_goal\n{}\n",
        "0\n".repeat(sizes.len()),
        operators.len()
    );
    for operator in operators {
        let _ = write!(text, "begin_operator\nstep\n{operator}\n1\nend_operator\n");
    }
    text + "0\n"
}
