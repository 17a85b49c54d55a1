//! Public benchmark files with known answers, in the folder that `MANYSTAR_DATA` names.
//!
//! These tests are ignored by default, and fail without the folder. Those with `quick` in their
//! name take seconds; the others need `--release`, minutes, and some 20 GiB.

use std::ops::ControlFlow::Continue;
use std::path::PathBuf;

use manystar::domains::MissionariesCannibals;
use manystar::domains::graph::{Graph, parse_queries};
use manystar::domains::grid::{Grid, Moves, parse_scenarios};
use manystar::domains::planning::{Heuristic, Task};
use manystar::domains::tiles::{PatternDatabases, Puzzle, Shape, parse_board, parse_boards};
use manystar::{Cost, Domain, Search, Searcher};

use crate::interpreter::Interpreter;
use crate::planning::Planner;

fn read(file: &str) -> String {
    let path = PathBuf::from(
        std::env::var_os("MANYSTAR_DATA")
            .expect("MANYSTAR_DATA names the folder of benchmark files"),
    )
    .join(file);
    let opened =
        std::fs::File::open(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    if file.ends_with(".gz") {
        std::io::read_to_string(flate2::read::GzDecoder::new(opened))
    } else {
        std::io::read_to_string(opened)
    }
    .unwrap()
}

fn rows(file: &str) -> Vec<Vec<String>> {
    let rows: Vec<_> = read(file)
        .lines()
        .skip(1)
        .map(|line| line.split('\t').map(str::to_owned).collect())
        .collect();
    assert!(!rows.is_empty());
    rows
}

#[test]
#[ignore = "needs MANYSTAR_DATA"]
fn quick_puzzle_vectors() {
    for row in rows("puzzles/missionaries.tsv") {
        let [m, c, seats] = [0, 1, 2].map(|column| row[column].parse().unwrap());
        assert_eq!(
            Search::new(MissionariesCannibals::new(m, c, seats).unwrap()).run().unwrap().cost(),
            row[3].parse().ok(),
            "{row:?}"
        );
    }
    for row in rows("puzzles/sequence_score.tsv") {
        let shape = Shape::new(row[0].parse().unwrap(), row[1].parse().unwrap()).unwrap();
        let puzzle = Puzzle::<u128>::new(
            shape,
            &parse_board(&row[3]).unwrap(),
            &parse_board(&row[2]).unwrap(),
        )
        .unwrap();
        let (start, scored) = (puzzle.initial_state(), puzzle.with_sequence_score());
        let found = [
            puzzle.manhattan(start),
            scored.sequence_score(start),
            scored.heuristic(&start),
            Search::new(puzzle).run().unwrap().cost().unwrap(),
        ];
        assert_eq!(found.map(|number| number.to_string()), row[4..], "{row:?}");
    }
}

fn boards(file: &str) -> Vec<Vec<u8>> {
    parse_boards(&read(&format!("tiles/{file}")), None)
        .unwrap()
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

#[test]
#[ignore = "needs MANYSTAR_DATA"]
fn quick_layouts() {
    assert_eq!(boards("layouts/korf100-indexed-crlf.txt"), boards("korf100.txt"));
    assert_eq!(boards("layouts/korf100-first10.csv"), boards("korf100.txt")[..10]);
    assert_eq!(boards("layouts/korf-felner50-table.txt"), boards("korf-felner50.txt"));
    for file in ["korf100-multiline.txt", "korf12-positions.txt"] {
        assert_eq!(
            parse_boards(&read(&format!("tiles/layouts/{file}")), None).unwrap_err().line,
            Some(1)
        );
    }
}

fn korf(step: usize, solve: impl Fn(&Puzzle<u64>) -> Option<u16>) {
    let shape = Shape::square(16).unwrap();
    for (board, optimum) in
        boards("korf100.txt").iter().zip(read("tiles/korf100.optimal").lines()).step_by(step)
    {
        assert_eq!(
            solve(&Puzzle::new(shape, board, &shape.korf_goal()).unwrap()),
            Some(optimum.parse().unwrap())
        );
    }
}

#[test]
#[ignore = "needs MANYSTAR_DATA"]
fn quick_korf_with_pattern_databases() {
    let databases = std::sync::OnceLock::new();
    korf(5, |puzzle| {
        let databases =
            databases.get_or_init(|| PatternDatabases::build(puzzle, 2, |_| Continue(())).unwrap());
        Search::new(puzzle.with_patterns(databases).unwrap()).run().unwrap().cost()
    });
}

#[test]
#[ignore = "needs MANYSTAR_DATA"]
fn korf_with_manhattan_distance() {
    korf(1, |puzzle| Search::new(puzzle).hand_over(true).run().unwrap().cost());
}

fn scenarios(step: usize) {
    let maps = [
        "arena",
        "brc202d",
        "orz900d",
        "AR0011SR",
        "TheFrozenSea",
        "Berlin_0_1024",
        "8room_000",
        "random512-10-0",
        "maze512-1-0",
        "maze512-32-0",
    ];
    let others = [
        ("wc3/battleground", ".computed"),
        ("wc3/swampofsorrows", ".computed"),
        ("mapf/random-32-32-10", "-random-1"),
    ];
    for (name, suffix) in maps.map(|name| (name, ".map")).into_iter().chain(others) {
        let grid = Grid::parse(&read(&format!("grid/{name}.map")), Moves::Eight).unwrap();
        let rows: Vec<_> = parse_scenarios(&read(&format!("grid/{name}{suffix}.scen")), &grid)
            .unwrap()
            .into_iter()
            .step_by(step)
            .collect();
        for route in [Grid::route, Grid::route_without_jumps] {
            let cell = |(x, y): (i64, i64)| (x as u32, y as u32);
            let wrong = Searcher::new().run_batch(
                &rows,
                |row| Search::new(route(&grid, cell(row.from), cell(row.to)).unwrap()),
                |row, outcome| {
                    (!row.agrees_with(outcome.unwrap().cost().unwrap().to_f64()))
                        .then_some(row.line)
                },
            );
            assert_eq!(wrong.unwrap().into_iter().flatten().next(), None, "{name}");
        }
    }
}

#[test]
#[ignore = "needs MANYSTAR_DATA"]
fn quick_scenarios() {
    scenarios(97);
}

#[test]
#[ignore = "needs MANYSTAR_DATA"]
fn all_scenarios() {
    scenarios(1);
}

#[test]
#[ignore = "needs MANYSTAR_DATA"]
fn quick_road_networks() {
    let parse = |file: &str| Graph::parse(&read(&format!("graph/{file}"))).unwrap();
    let california =
        parse("california.gr").parse_coordinates(&read("graph/california.co")).unwrap();
    for (name, mut graph) in [
        ("rome99", parse("rome99.gr")),
        ("california", california),
        ("USA-road-d.NY", parse("USA-road-d.NY.gr.gz")),
    ] {
        let file = format!("graph/{name}.queries.tsv");
        let expected: Vec<_> = rows(&file).iter().map(|row| row[2].parse().ok()).collect();
        for landmarks in [0, 4] {
            graph.add_landmarks(landmarks, 2);
            let queries = parse_queries(&read(&file)).unwrap();
            let costs = Searcher::new().run_batch(
                &queries,
                |query| Search::new(graph.trip(query.from, query.to).unwrap()),
                |_, outcome| outcome.unwrap().cost(),
            );
            assert_eq!(costs.unwrap(), expected, "{name}");
        }
    }
}

fn tasks(most_expansions: u64) {
    for row in rows("planning/optimal.tsv")
        .into_iter()
        .filter(|row| row[4].parse::<u64>().unwrap() <= most_expansions)
    {
        let text = read(&format!("planning/{}", row[0]));
        let (task, interpreter) = (Task::parse(&text).unwrap(), Interpreter::new(&text));
        for heuristic in [Heuristic::Blind, task.strongest_heuristic()] {
            let costs = task
                .with_problem(heuristic, Planner(2))
                .unwrap()
                .1
                .map(|(plan, cost)| [interpreter.replay(&plan), cost]);
            assert_eq!(
                costs,
                row[1].parse().ok().map(|cost| [cost; 2]),
                "{} with {heuristic:?}",
                row[0]
            );
        }
    }
}

#[test]
#[ignore = "needs MANYSTAR_DATA"]
fn quick_planning_tasks() {
    tasks(40_000);
}

#[test]
#[ignore = "needs MANYSTAR_DATA"]
fn all_planning_tasks() {
    tasks(u64::MAX);
}
