//! The built-in domains, each against a plain implementation of its own.

mod data;
mod graph;
mod grid;
mod interpreter;
mod planning;
mod puzzles;

use proptest::test_runner::{Config, RngSeed};

fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// The same file as other people's tools would save it.
fn resaved(text: &str) -> [String; 4] {
    [
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace('\n', "\r"),
        format!("\n{}", text.replace('\n', " \n\n")),
        format!("My notes\n{}", text.trim_end()),
    ]
}
