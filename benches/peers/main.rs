//! `cargo bench peers`: closures, IDA*, grids and road networks, beside other libraries.
//!
//! The parts `peers/maps` and `peers/roads` read files from the folder in `MANYSTAR_DATA`.

mod closures;
#[path = "../common/mod.rs"]
mod common;
mod maps;
mod roads;
mod sweep;

use std::path::PathBuf;

fn main() {
    let parts: [(&str, fn()); 9] = [
        ("large", closures::large),
        ("small", closures::small),
        ("bfs", closures::breadth_first),
        ("limits", closures::limits),
        ("ida", closures::ida),
        ("sweep", sweep::run),
        ("weighted", maps::weighted),
        ("maps", maps::scenarios),
        ("roads", roads::run),
    ];
    for (name, run) in parts {
        if common::is_wanted(&[&format!("peers/{name}")]) {
            run();
        }
    }
}

/// A folder of the benchmark data, if there is any.
fn data(folder: &str) -> Option<PathBuf> {
    let data = std::env::var_os("MANYSTAR_DATA").map(|data| PathBuf::from(data).join(folder));
    if data.is_none() {
        println!("\nSkipped the {folder} files: MANYSTAR_DATA is not set.");
    }
    data
}
