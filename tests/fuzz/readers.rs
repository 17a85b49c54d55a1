//! Feeds text to the reader that `READER` names, and searches a little of whatever it accepts.

#![no_main]

use std::sync::LazyLock;

use manystar::domains::graph::{Graph, parse_queries};
use manystar::domains::grid::{Grid, Moves, parse_scenarios};
use manystar::domains::planning::{Heuristic, Problem, Solver, Task, Words};
use manystar::domains::tiles::{Puzzle, Shape, parse_board, parse_boards};
use manystar::{Domain, Outcome, Search, Status};

static READER: LazyLock<String> =
    LazyLock::new(|| std::env::var("READER").expect("READER names a reader"));

fn search<D: Domain>(domain: D) -> Option<Outcome<D::State, D::Cost>> {
    Search::new(domain).expansion_limit(200).memory_limit(1 << 20).run_local().ok()
}

/// The cost, if the search came to an end.
fn answer<D: Domain>(domain: D) -> Option<Option<D::Cost>> {
    search(domain)
        .filter(|outcome| matches!(outcome.status, Status::Optimal | Status::Unsolvable))
        .map(|outcome| outcome.cost())
}

fn assert_agree<T: PartialEq + std::fmt::Debug>(answers: impl IntoIterator<Item = Option<T>>) {
    let answers: Vec<T> = answers.into_iter().flatten().collect();
    assert!(answers.windows(2).all(|pair| pair[0] == pair[1]), "{answers:?}");
}

struct Answer;

impl Solver<'_> for Answer {
    type Output = Option<Option<u32>>;

    fn solve<W: Words>(self, problem: Problem<'_, W>) -> Self::Output {
        if W::LEN == Some(1) { answer(&problem) } else { None }
    }
}

fn read(text: &str) -> Option<()> {
    let town = || Graph::parse(include_str!("../fixtures/town.gr")).ok();
    match READER.as_str() {
        "boards" => {
            let _ = (parse_board(text), parse_boards(text, Shape::new(3, 2).ok()));
            for board in parse_boards(text, None).ok()?.into_iter().flatten().take(2) {
                let shape = Shape::square(board.len()).expect("only squares are accepted");
                search(
                    Puzzle::<u128>::new(shape, &board, &shape.korf_goal())
                        .expect("only boards are accepted"),
                );
            }
        }
        "map" => {
            let grid = Grid::parse(text, Moves::Eight).ok()?;
            let corner = (grid.width() - 1, grid.height() - 1);
            assert_agree(
                [grid.route((0, 0), corner), grid.route_without_jumps((0, 0), corner)]
                    .map(|route| answer(route.ok()?)),
            );
        }
        "scen" => drop(parse_scenarios(
            text,
            &Grid::parse(include_str!("../fixtures/yard.map"), Moves::Eight).ok()?,
        )),
        "gr" => drop(search(Graph::parse(text).ok()?.trip(1, 2).ok()?)),
        "co" => assert_eq!(
            answer(town()?.parse_coordinates(text).ok()?.trip(1, 4).ok()?),
            Some(Some(10))
        ),
        "queries" => drop(parse_queries(text)),
        "sas" => {
            let task = Task::parse(text).ok()?;
            assert_agree(
                [Heuristic::Blind, Heuristic::HMax, Heuristic::LmCut]
                    .map(|heuristic| task.with_problem(heuristic, Answer).ok()?),
            );
            let _ = task.with_problem(Heuristic::Ff, Answer);
        }
        other => panic!("there is no reader {other}"),
    }
    Some(())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    read(text);
});
