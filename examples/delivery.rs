//! The shortest round of 30 deliveries: anytime search with float costs and a time limit.
//!
//! `cargo run --release --example delivery`

use std::time::Duration;

use manystar::{Algorithm, Search};

const STOPS: usize = 30;
const DEPOT: usize = 0;

/// Where the van is, and a bit for each stop that is still to be made.
type Van = (usize, u32);

fn main() -> Result<(), manystar::Error> {
    let places: [_; STOPS] =
        std::array::from_fn(|stop| ((stop * stop * 37 % 101) as f64, (stop * 53 % 97) as f64));
    let distance =
        |a: usize, b: usize| (places[a].0 - places[b].0).hypot(places[a].1 - places[b].1);
    let members = |set: u32| (0..STOPS).filter(move |stop| set >> stop & 1 == 1);

    // The depot is the last stop.
    let drive = |&(here, left): &Van| {
        let stops = members(left).filter(move |&stop| stop != DEPOT || left == 1 << DEPOT);
        stops.map(move |stop| ((stop, left & !(1 << stop)), distance(here, stop)))
    };
    // What is left of a round joins the van to all the stops left, so it is no shorter than their
    // minimum spanning tree.
    let spanning_tree = |&(here, left): &Van| {
        let mut outside: Vec<_> = members(left).map(|stop| (stop, distance(here, stop))).collect();
        let mut length = 0.0;
        while let Some(nearest) =
            (0..outside.len()).min_by(|&a, &b| outside[a].1.total_cmp(&outside[b].1))
        {
            let (joined, gap) = outside.swap_remove(nearest);
            length += gap;
            outside.iter_mut().for_each(|(stop, gap)| *gap = gap.min(distance(joined, *stop)));
        }
        length
    };

    let outcome =
        Search::astar((DEPOT, (1 << STOPS) - 1), drive, spanning_tree, |&(_, left)| left == 0)
            .algorithm(Algorithm::Anytime(1.5))
            .time_limit(Duration::from_secs(5))
            .on_solution(|path, progress| {
                println!("{:.1} km, and none is under {:.1}", path.cost, progress.lower_bound)
            })
            .run()?;
    let stops: Vec<_> =
        outcome.path.iter().flat_map(|path| &path.states).map(|&(stop, _)| stop).collect();
    println!("{:?}: {stops:?}", outcome.status);
    Ok(())
}
