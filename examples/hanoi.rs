//! The Towers of Hanoi on four pegs, from closures to a perfect hash, with the time of each step.
//! `docs/your-own-problem.md` walks through it.
//!
//! `cargo run --release --example hanoi`

mod towers;

use manystar::{Domain, HashRange, Search};
use towers::Towers;

const DISCS: u32 = 12;

fn main() -> Result<(), manystar::Error> {
    // The peg of each disc, smallest first.
    let moves = |pegs: &Vec<u8>| {
        let top = |peg| pegs.iter().position(|&other| other == peg).unwrap_or(usize::MAX);
        let tops = [0, 1, 2, 3].map(top);
        let pairs = (0..4)
            .flat_map(|from| (0..4).map(move |to| (from, to)))
            .filter(|&(from, to)| tops[from] < tops[to]);
        pairs
            .map(|(from, to)| [&pegs[..tops[from]], &[to as u8], &pegs[tops[from] + 1..]].concat())
            .collect::<Vec<_>>()
    };
    time(
        "closures over Vec<u8>",
        Search::bfs(vec![0; DISCS as usize], moves, |pegs| pegs.iter().all(|&peg| peg == 3)),
    )?;

    let towers = Towers { discs: DISCS, range: None };
    time(
        "closures over u64",
        Search::bfs(0, |&state| towers.moves(state), |state| towers.is_goal(state)),
    )?;
    time("a Domain", Search::new(towers))?;
    for (name, range) in [
        ("a sparse perfect hash", HashRange::Sparse { bits: 2 * DISCS }),
        ("a dense perfect hash", HashRange::Dense { len: 1 << (2 * DISCS) }),
    ] {
        let towers = Towers { range: Some(range), ..towers };
        assert_eq!(manystar::check_domain(&towers, 1000)?, []);
        time(name, Search::new(towers))?;
    }
    Ok(())
}

fn time<D: Domain<State: Send + Sync> + Sync>(
    name: &str,
    mut search: Search<'_, D>,
) -> Result<(), manystar::Error> {
    let outcome = search.run()?;
    let (stats, moves) = (&outcome.stats, outcome.cost());
    println!(
        "{name:<22} {moves:?} moves, {:>8} expanded, {:>6.2?}, {:>4} MiB",
        stats.expanded,
        stats.elapsed,
        stats.peak_memory >> 20
    );
    Ok(())
}
