//! `cargo bench scalability`: the search, the table and the queue, by threads and beside peers.

mod chart;
#[path = "../common/mod.rs"]
mod common;
mod queue;
mod search;
mod simulated;
mod table;

fn main() {
    let parts: [(&str, fn()); 4] = [
        ("search", search::run),
        ("table", table::run),
        ("queue", queue::run),
        ("simulated", simulated::run),
    ];
    for (name, run) in parts {
        if common::is_wanted(&[&format!("scalability/{name}")]) {
            run();
        }
    }
}
