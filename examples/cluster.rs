//! Your own `Domain` across machines: the Towers of Hanoi on four pegs.
//!
//! `cargo build --release --features mpi --example cluster`
//! `mpirun -np 4 --bind-to none target/release/examples/cluster 13`

mod towers;

use std::error::Error;

use manystar::cluster::Cluster;
use manystar::{HashRange, Search};
use towers::Towers;

fn main() -> Result<(), Box<dyn Error>> {
    let discs = std::env::args().nth(1).map_or(Some(12), |discs| discs.parse().ok());
    let discs = discs
        .filter(|discs| (1..=32).contains(discs))
        .ok_or("give a number of discs from 1 to 32")?;

    let mut cluster = Cluster::join()?;
    let towers = Towers { discs, range: Some(HashRange::Sparse { bits: 2 * discs }) };
    let (outcome, traffic) = cluster.run(Search::new(towers))?;
    if cluster.rank() == 0 {
        match outcome.cost() {
            Some(moves) => println!("{discs} discs take {moves} moves"),
            None => println!(
                "stopped by {:?} with a bound of {:?}",
                outcome.stopped_by, outcome.lower_bound
            ),
        }
        println!(
            "{:.0}% of states were sent among {} ranks",
            100.0 * traffic.share_sent(&outcome.stats),
            cluster.ranks()
        );
    }
    Ok(())
}
