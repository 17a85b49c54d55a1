//! A* on sliding tiles with Manhattan distance, beside `pathfinding`.

use manystar::domains::SlidingTile;
use manystar::{Search, Stats};

use crate::chart;
use crate::common::fifteen::{Board, KORF_1, KORF_2, shuffled};
use crate::common::{best_of, cores, heading, percent, row, seconds, thread_counts, times};

pub fn run() {
    let curves = [("Korf's instance 2", KORF_2), ("Korf's instance 1", KORF_1)]
        .map(|(name, board)| (name, scale(name, board)));
    small();
    let path = concat!(env!("CARGO_TARGET_TMPDIR"), "/speed-up.svg");
    std::fs::write(path, chart::speed_up(&curves)).expect("the chart can be written");
    println!("\nThe measured speed-up is drawn in {path}");
}

/// Returns the speed-up for each number of threads.
fn scale(name: &str, board: [u8; 16]) -> Vec<(usize, f64)> {
    let columns = ["", "time", "M states/s", "speed-up", "vs peer", "extra states", "bytes/state"];
    heading(&format!("15-puzzle, {name}"), &columns);
    let (peer, (cost, expanded)) = best_of(1, || Board::<4>::new(&board).solve_with_pathfinding());
    let rate = |expanded: u64, time: f64| format!("{:.1}", expanded as f64 / time / 1e6);
    row(&["pathfinding".into(), seconds(peer), rate(expanded, peer)]);

    let puzzle = SlidingTile::<4, 4>::new(board).expect("a valid board");
    let (mut alone, mut curve) = (None::<(f64, Stats)>, Vec::new());
    for threads in thread_counts().into_iter().chain([8 * cores()]) {
        let (time, outcome) =
            best_of(3, || Search::new(&puzzle).threads(threads).run().expect("it cannot fail"));
        assert_eq!(outcome.cost().map(u32::from), Some(cost));
        let stats = outcome.stats;
        let (first_time, first) = alone.get_or_insert((time, stats.clone()));
        let is_crowded = threads > cores();
        row(&[
            format!("manystar, {threads} on {} cores", threads.min(cores())),
            seconds(time),
            rate(stats.expanded, time),
            times(*first_time / time),
            times(peer / time),
            percent(stats.expanded as f64 / first.expanded as f64 - 1.0),
            format!("{:.1}", stats.peak_memory as f64 / stats.expanded as f64),
        ]);
        curve.extend((!is_crowded).then_some((threads, *first_time / time)));
    }
    curve
}

fn small() {
    heading(
        "8-puzzles, default settings, each from nothing",
        &["", "expansions", "pathfinding", "manystar", "vs peer"],
    );
    for moves in [10, 20, 200] {
        let boards: Vec<_> = (0..200).map(|seed| shuffled::<3>(moves, seed)).collect();
        let (peer, expanded) = best_of(5, || {
            boards
                .iter()
                .map(|board| Board::<3>::new(board).solve_with_pathfinding().1)
                .sum::<u64>()
        });
        let puzzles: Vec<_> = boards.iter().flat_map(SlidingTile::<3, 3>::new).collect();
        let (ours, _) =
            best_of(5, || puzzles.iter().flat_map(|puzzle| Search::new(puzzle).run()).count());
        row(&[
            format!("{moves} random moves"),
            (expanded / 200).to_string(),
            seconds(peer / 200.0),
            seconds(ours / 200.0),
            times(peer / ours),
        ]);
    }
}
