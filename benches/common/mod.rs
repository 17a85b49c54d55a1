//! What the benchmarks share: timing, tables, random numbers and the peer's 15-puzzle.

#![allow(dead_code, reason = "each benchmark uses a part")]

pub mod fifteen;

use std::hint::black_box;
use std::time::Instant;

/// Whether the command line asks for any of these names, or for everything.
pub fn is_wanted(names: &[&str]) -> bool {
    let filters: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let is_benchmarking = std::env::args().any(|argument| argument == "--bench");
    is_benchmarking
        && (filters.is_empty()
            || filters.iter().any(|filter| names.iter().any(|name| name.contains(filter))))
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// 1, 2, 4, … and the machine's own number.
pub fn thread_counts() -> Vec<usize> {
    (0..)
        .map(|power| 1 << power)
        .take_while(|&threads| threads < cores())
        .chain([cores()])
        .collect()
}

/// The seconds that the fastest of `runs` took, and its result.
pub fn best_of<T>(runs: usize, mut work: impl FnMut() -> T) -> (f64, T) {
    let timed = (0..runs).map(|_| {
        let began = Instant::now();
        let result = black_box(work());
        (began.elapsed().as_secs_f64(), result)
    });
    timed.min_by(|a, b| a.0.total_cmp(&b.0)).expect("at least one run")
}

/// The least seconds that each of `works` took. They take turns, so that a slow spell of the machine
/// falls on all.
pub fn in_turns<const N: usize>(runs: usize, works: [&dyn Fn(); N]) -> [f64; N] {
    (0..runs).fold([f64::MAX; N], |best, _| {
        std::array::from_fn(|index| best[index].min(best_of(1, works[index]).0))
    })
}

/// Runs `base` and `other` in pairs, each first in half of them. Returns the least seconds of `base`,
/// the median ratio of `other` to it, and half the width of that median's 95% confidence interval.
pub fn paired(pairs: usize, base: &dyn Fn(), other: &dyn Fn()) -> (f64, f64, f64) {
    let (mut least, mut ratios) = (f64::MAX, Vec::new());
    for pair in 0..pairs {
        let (mut works, swap) = ([base, other], pair % 2);
        works.rotate_left(swap);
        let times = in_turns(1, works);
        least = least.min(times[swap]);
        ratios.push(times[1 - swap] / times[swap]);
    }
    ratios.sort_by(f64::total_cmp);
    let (middle, reach) = (pairs / 2, pairs.isqrt());
    (least, ratios[middle], (ratios[middle + reach] - ratios[middle - reach]) / 2.0)
}

/// Prints a title and the heads of a table's columns.
pub fn heading(title: &str, columns: &[&str]) {
    println!("\n{title}");
    row(&columns.iter().map(ToString::to_string).collect::<Vec<_>>());
}

pub fn row(cells: &[String]) {
    let rest: String = cells[1..].iter().map(|cell| format!("{cell:>14}")).collect();
    println!("  {:<34}{rest}", cells[0]);
}

pub fn seconds(time: f64) -> String {
    match time {
        1.0.. => format!("{time:.2} s"),
        1e-3.. => format!("{:.1} ms", time * 1e3),
        _ => format!("{:.1} µs", time * 1e6),
    }
}

pub fn times(ratio: f64) -> String {
    format!("{ratio:.2}×")
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// A random word for each word.
pub fn scramble(word: u64) -> u64 {
    let word = (word ^ word >> 31 ^ 0x5851_f42d).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word ^ word >> 32
}

/// A cost from 1 to 9 for each cell.
pub fn cell_cost(x: u32, y: u32) -> u16 {
    (scramble(u64::from(x) << 32 | u64::from(y)) % 9 + 1) as u16
}
