//! The very same closures, given to `pathfinding` and to manystar.

use std::hash::Hash;
use std::hint::black_box;
use std::time::Duration;

use manystar::domains::SlidingTile;
use manystar::{Algorithm, Cancel, Domain, Search};
use pathfinding::prelude as peer;

use crate::common::fifteen::{Board, KORF_1, KORF_2, KORF_6, shuffled};
use crate::common::{
    best_of, cell_cost, heading, in_turns, paired, percent, row, scramble, seconds, times,
};

const COLUMNS: [&str; 5] = ["", "expansions", "pathfinding", "1 thread", "default"];

/// Times A*, or Dijkstra's algorithm if there is no heuristic.
fn race<S: Clone + Eq + Hash + Send + Sync, I: IntoIterator<Item = (S, u32)>>(
    label: (&str, usize),
    start: S,
    successors: impl Fn(&S) -> I + Sync,
    heuristic: Option<impl Fn(&S) -> u32 + Sync>,
    is_goal: impl Fn(&S) -> bool + Sync,
) {
    let peer = || match &heuristic {
        Some(heuristic) => peer::astar(&start, &successors, heuristic, &is_goal),
        None => peer::dijkstra(&start, &successors, &is_goal),
    };
    let h = |state: &S| heuristic.as_ref().map_or(0, |heuristic| heuristic(state));
    let search = || Search::astar(start.clone(), &successors, h, &is_goal);
    time(label, || peer().map(|(_, cost)| cost), search);
}

fn race_breadth_first<S: Clone + Eq + Hash + Send + Sync, I: IntoIterator<Item = S>>(
    label: (&str, usize),
    start: S,
    successors: impl Fn(&S) -> I + Sync,
    is_goal: impl Fn(&S) -> bool + Sync,
) {
    let peer = || peer::bfs(&start, &successors, &is_goal).map(|path| path.len() as u32 - 1);
    time(label, peer, || Search::bfs(start.clone(), &successors, &is_goal));
}

fn time<'a, D: Domain<State: Send + Sync, Cost = u32> + Sync>(
    (name, runs): (&str, usize),
    peer: impl Fn() -> Option<u32>,
    search: impl Fn() -> Search<'a, D>,
) {
    let outcome = search().threads(1).run().expect("it cannot fail");
    let check = |mut search: Search<'a, D>| {
        assert_eq!(search.run().expect("it cannot fail").cost(), outcome.cost());
    };
    let [theirs, alone, default] = in_turns(
        runs,
        [&|| assert_eq!(peer(), outcome.cost()), &|| check(search().threads(1)), &|| {
            check(search())
        }],
    );
    row(&[
        name.into(),
        outcome.stats.expanded.to_string(),
        seconds(theirs),
        times(theirs / alone),
        times(theirs / default),
    ]);
}

fn tiles<const SIDE: usize>(label: (&str, usize), board: &[u8]) {
    race(
        label,
        Board::<SIDE>::new(board),
        Board::successors,
        Some(|board: &Board<SIDE>| board.h.into()),
        |board| board.h == 0,
    );
}

/// Flip the top of a stack until it is sorted. Each gap in the order takes a flip.
fn pancakes(label: (&str, usize), count: u8, ignored: u8) {
    let mut stack: Vec<u8> = (0..count).collect();
    stack.sort_by_key(|&pancake| scramble(pancake.into()));
    let flips = |stack: &Vec<u8>| {
        let flip = |top| (stack[..top].iter().rev().chain(&stack[top..]).copied().collect(), 1);
        (2..=stack.len()).map(flip).collect::<Vec<(Vec<u8>, u32)>>()
    };
    let is_gap = |pair: &&[u8]| pair[0].abs_diff(pair[1]) > 1 && pair[0].min(pair[1]) >= ignored;
    race(
        label,
        stack,
        flips,
        Some(|stack: &Vec<u8>| stack.windows(2).filter(is_gap).count() as u32),
        |stack| stack.is_sorted(),
    );
}

/// The 15-puzzle as a beginner would write it.
fn strings(label: (&str, usize), board: &[u8]) {
    let slides = |board: &String| {
        let blank = board.find('a').expect("a board has a blank");
        let cells =
            [(!blank.is_multiple_of(4), -1), (blank % 4 < 3, 1), (blank >= 4, -4), (blank < 12, 4)];
        let slide = |(_, offset)| {
            let mut bytes = board.clone().into_bytes();
            bytes.swap(blank, blank.wrapping_add_signed(offset));
            (String::from_utf8(bytes).expect("letters"), 1)
        };
        cells.into_iter().filter(|&(is_open, _)| is_open).map(slide).collect::<Vec<_>>()
    };
    let distance = |(cell, tile): (u32, u8)| {
        if tile == b'a' {
            0
        } else {
            (cell % 4).abs_diff(u32::from(tile - b'a') % 4)
                + (cell / 4).abs_diff(u32::from(tile - b'a') / 4)
        }
    };
    let start: String = board.iter().map(|&tile| char::from(b'a' + tile)).collect();
    race(
        label,
        start,
        slides,
        Some(|board: &String| (0..).zip(board.bytes()).map(distance).sum()),
        |board| board == "abcdefghijklmnop",
    );
}

const HEADINGS: [(i32, i32); 4] = [(1, 0), (0, 1), (-1, 0), (0, -1)];

/// A vehicle on a weighted grid that goes ahead or turns.
fn headings(label: (&str, usize), side: i32) {
    let costs: Vec<u32> = (0..side * side).map(|cell| cell_cost(cell as u32, 0).into()).collect();
    let moves = |&(x, y, heading): &(i32, i32, u8)| {
        let (to_x, to_y) =
            (x + HEADINGS[usize::from(heading % 4)].0, y + HEADINGS[usize::from(heading % 4)].1);
        let is_inside = (0..side).contains(&to_x) && (0..side).contains(&to_y);
        let ahead =
            is_inside.then(|| ((to_x, to_y, heading), costs[(to_y * side + to_x) as usize]));
        [((x, y, (heading + 1) % 4), 5), ((x, y, (heading + 3) % 4), 5)].into_iter().chain(ahead)
    };
    race(label, (0, 0, 0), moves, None::<fn(&_) -> u32>, |&(x, y, _)| {
        x == side - 1 && y == side - 1
    });
}

/// The open cells next to one, in a square.
fn neighbours(side: i32, is_open: &[bool], (x, y): (i32, i32)) -> impl Iterator<Item = (i32, i32)> {
    HEADINGS.into_iter().map(move |(dx, dy)| (x + dx, y + dy)).filter(move |&(x, y)| {
        (0..side).contains(&x) && (0..side).contains(&y) && is_open[(y * side + x) as usize]
    })
}

/// Corner to corner, with Manhattan distance.
fn walk(label: (&str, usize), side: i32, is_open: &[bool]) {
    let moves = |&cell: &(i32, i32)| neighbours(side, is_open, cell).map(|cell| (cell, 1));
    let distance = |&(x, y): &(i32, i32)| (2 * (side - 1) - x - y) as u32;
    race(label, (0, 0), moves, Some(distance), |cell| distance(cell) == 0);
}

/// Corner to corner, breadth-first.
fn flood(label: (&str, usize), side: i32, is_open: &[bool]) {
    let moves = |&cell: &(i32, i32)| neighbours(side, is_open, cell);
    race_breadth_first(label, (0, 0), moves, |&cell| cell == (side - 1, side - 1));
}

/// A square with so many walls in a hundred cells.
fn scattered(side: i32, walls: u64) -> Vec<bool> {
    let is_near_corner = |cell| cell < 3 || cell > side * side - 4;
    (0..side * side)
        .map(|cell| is_near_corner(cell) || scramble(cell as u64) % 100 >= walls)
        .collect()
}

/// A maze with long corridors and one way through. `side` is odd.
fn maze(side: i32) -> Vec<bool> {
    let mut is_open = vec![false; (side * side) as usize];
    let mut stack = vec![(0, 0, 0, 0)];
    while let Some((x, y, dx, dy)) = stack.pop() {
        if (0..side).contains(&x)
            && (0..side).contains(&y)
            && !std::mem::replace(&mut is_open[(y * side + x) as usize], true)
        {
            is_open[((y - dy) * side + x - dx) as usize] = true;
            let mut headings = HEADINGS;
            headings
                .sort_by_key(|&(dx, dy)| scramble(((y * side + x) * 9 + 3 * dx + dy + 4) as u64));
            stack.extend(headings.map(|(dx, dy)| (x + 2 * dx, y + 2 * dy, dx, dy)));
        }
    }
    is_open
}

pub fn large() {
    heading("Closures, large searches: how many times faster manystar is", &COLUMNS);
    tiles::<4>(("15-puzzle, Copy states", 2), &KORF_2);
    strings(("15-puzzle, String states", 2), &KORF_6);
    pancakes(("pancakes, Vec<u8> states", 2), 11, 4);
    headings(("(x, y, heading), 141 × 141", 20), 141);
    headings(("(x, y, heading), 1000 × 1000", 2), 1000);
    let slow = |board: &Board<4>| {
        black_box((0..15_000).fold(1, |word, _| scramble(black_box(word))));
        board.successors()
    };
    race(
        ("slow expansions", 2),
        Board::<4>::new(&shuffled::<4>(44, 3)),
        slow,
        Some(|board: &Board<4>| board.h.into()),
        |board| board.h == 0,
    );
}

pub fn small() {
    heading("Closures, small and narrow searches: how many times faster manystar is", &COLUMNS);
    tiles::<3>(("8-puzzle", 2000), &shuffled::<3>(18, 1));
    tiles::<3>(("8-puzzle", 500), &shuffled::<3>(200, 2));
    tiles::<3>(("8-puzzle", 100), &[8, 0, 6, 5, 4, 7, 2, 3, 1]);
    strings(("15-puzzle, String states", 200), &shuffled::<4>(26, 1));
    pancakes(("pancakes, Vec<u8> states", 200), 10, 1);
    for side in [5, 16, 50] {
        headings((&format!("(x, y, heading), {side} × {side}"), 500), side);
    }
    for side in [21, 65, 201, 1001] {
        walk((&format!("maze, {side} × {side}"), 100_000 / side as usize), side, &maze(side));
    }
    for side in [40, 200] {
        walk((&format!("scattered walls, {side} × {side}"), 500), side, &scattered(side, 28));
    }
    walk(("open ground, 64 × 64", 2000), 64, &[true; 64 * 64]);
}

pub fn breadth_first() {
    heading("Closures, breadth-first: how many times faster manystar is", &COLUMNS);
    for (side, runs) in [(13, 5000), (40, 1000), (115, 200), (1000, 5)] {
        flood((&format!("scattered walls, {side} × {side}"), runs), side, &scattered(side, 20));
        let maze_side = side | 1;
        flood((&format!("maze, {maze_side} × {maze_side}"), runs), maze_side, &maze(maze_side));
        let jumps = |&(x, y): &(i32, i32)| {
            [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]
                .map(|(dx, dy)| (x + dx, y + dy))
        };
        let name = format!("knight, {} squares away", side / 2);
        race_breadth_first((&name, runs), (0, 0), jumps, |&square| square == (side / 2, 3));
    }
    for (moves, runs) in [(10, 2000), (24, 100)] {
        let slides = |board: &Board<3>| board.successors().map(|(next, _)| next);
        let board = Board::<3>::new(&shuffled::<3>(moves, 1));
        race_breadth_first(("8-puzzle", runs), board, slides, |board| board.h == 0);
    }
}

pub fn limits() {
    heading("Every limit and a progress callback", &["", "pairs", "off", "slower by", "± 95%"]);
    for (states, pairs) in [(1009, 20_000), (200_003, 500), (3_000_017, 36)] {
        // There is no goal, so luck has no part in the amount of work.
        let maps = |&n: &u32| [n + 1, 3 * n + 2, 7 * n + 5].map(|next| (next % states, 1 + n % 3));
        for threads in [1, 2] {
            let search = || Search::dijkstra(0, maps, |_| false).threads(threads);
            let limited = || {
                let search = search().time_limit(Duration::from_secs(600)).memory_limit(8 << 30);
                let search = search.expansion_limit(1 << 40).cost_limit(1000_u32);
                search.cancel_on(&Cancel::new()).on_progress(|progress| {
                    black_box(progress);
                })
            };
            let (off, ratio, margin) =
                paired(pairs, &|| drop(search().run()), &|| drop(limited().run()));
            let name = format!("{states} states, {threads} threads");
            row(&[name, pairs.to_string(), seconds(off), percent(ratio - 1.0), percent(margin)]);
        }
    }
}

pub fn ida() {
    heading(
        "IDA* on the 15-puzzle, through the trait",
        &["", "pathfinding", "1 thread", "default", "M states/s"],
    );
    for (name, board) in [
        ("Korf's instance 2", KORF_2),
        ("Korf's instance 6", KORF_6),
        ("Korf's instance 1", KORF_1),
    ] {
        let (theirs, found) = best_of(1, || {
            peer::idastar(
                &Board::<4>::new(&board),
                Board::successors,
                |board| board.h.into(),
                |board| board.h == 0,
            )
        });
        let puzzle = SlidingTile::<4, 4>::new(board).expect("a valid board");
        let search = || Search::new(&puzzle).algorithm(Algorithm::IterativeDeepening);
        let (alone, outcome) = best_of(2, || search().threads(1).run().expect("it cannot fail"));
        let (default, _) = best_of(2, || search().run());
        assert_eq!(outcome.cost().map(u32::from), found.map(|(_, cost)| cost));
        let rate = format!("{:.1}", outcome.stats.expanded as f64 / alone / 1e6);
        row(&[name.into(), seconds(theirs), times(theirs / alone), times(theirs / default), rate]);
    }
}
