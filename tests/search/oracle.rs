//! Random graphs against Dijkstra's algorithm.

use manystar::{Algorithm, Status};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::net::{Net, TABLES};

/// Arcs, a share in 256ths of its true distance as each node's h, starts and goals.
type Spec = (Vec<(usize, usize, u64)>, Vec<u8>, Vec<usize>, Vec<usize>);

fn graphs(most_nodes: usize) -> impl Strategy<Value = Spec> {
    (1..most_nodes).prop_flat_map(|nodes| {
        let cost = prop_oneof![2 => Just(0), 8 => 1..10_u64, 2 => 1..1000_u64, 1 => 1..1_u64 << 45];
        let some_nodes = || prop::collection::vec(0..nodes, 1..4);
        (
            prop::collection::vec((0..nodes, 0..nodes, cost), nodes..4 * nodes),
            prop::collection::vec(any::<u8>(), nodes),
            some_nodes(),
            some_nodes(),
        )
    })
}

/// Each node's h is a different share of its distance, so it is admissible and seldom consistent.
fn build((arcs, shares, starts, goals): Spec) -> Net<u64> {
    let mut net = Net::new(shares.len(), arcs);
    (net.starts, net.goals) = (starts, goals);
    net.h = net
        .distances_to_goal()
        .iter()
        .zip(shares)
        .map(|(distance, share)| distance.unwrap_or(500) * u64::from(share) / 255)
        .collect();
    net
}

pub fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn astar_is_optimal(spec in prop_oneof![graphs(20), graphs(1200)], table in 0..TABLES.len(), threads in 1..=8_usize, gives_h: bool) {
        let mut net = build(spec);
        (net.table, net.gives_h, net.stall_rate) = (TABLES[table], gives_h, 5);
        let outcome = net.search(threads).run()?;
        net.replay_outcome(&outcome);
        prop_assert_eq!((outcome.cost(), outcome.lower_bound), (net.optimum(), net.optimum()));
        prop_assert_eq!(outcome.status, if outcome.path.is_some() { Status::Optimal } else { Status::Unsolvable });
        prop_assert_eq!(outcome.stats.expanded, outcome.stats.expanded_by_worker.iter().sum::<u64>());
    }

    #[test]
    fn reached_gives_every_distance(spec in graphs(300), table in 0..TABLES.len(), threads in 1..=4_usize) {
        let mut net = build(spec);
        (net.table, net.goals) = (TABLES[table], Vec::new());
        let mut search = net.search(threads);
        prop_assert_eq!(search.run()?.status, Status::Unsolvable);
        let mut found = vec![None; net.arcs.len()];
        for (place, distance) in search.reached() {
            prop_assert!(found[place.id].replace(distance).is_none_or(|twin| twin == distance && threads > 1));
        }
        let arcs = net.arcs.iter().enumerate().flat_map(|(from, arcs)| arcs.iter().map(move |&(to, cost)| (to, from, cost)));
        let mut reversed = Net::new(net.arcs.len(), arcs);
        reversed.goals.clone_from(&net.starts);
        prop_assert_eq!(found, reversed.distances_to_goal());
    }

    #[test]
    fn one_thread_takes_the_same_course_however_it_is_sliced(spec in graphs(600), table in 0..TABLES.len(), slice in prop_oneof![Just(1), 1..50_u64]) {
        let mut net = build(spec);
        net.table = TABLES[table];
        let whole = net.search(1).run()?;
        let mut search = net.search(1).expansion_limit(slice);
        while search.run()?.stopped_by.is_some() {}
        // The bounds found between slices may prove the optimum before the frontier does.
        let sliced = search.expansion_limit(u64::MAX).run()?;
        prop_assert_eq!((sliced.path, sliced.stats.expanded), (whole.path, whole.stats.expanded));
    }
}

proptest! {
    #![proptest_config(config(40))]

    /// A chain in front uses up the first frontier, so the graph itself is searched depth-first.
    #[test]
    fn iterative_deepening_is_optimal(spec in graphs(12), table in 2..TABLES.len() + 1, threads in 1..=4_usize) {
        const CHAIN: usize = 66_000;
        let mut net = build(spec);
        let first = net.arcs.len();
        net.arcs.extend((1..CHAIN).map(|link| vec![(first + link, 0)]));
        net.arcs.push(net.starts.iter().map(|&start| (start, 0)).collect());
        net.h.resize(net.arcs.len(), 0);
        (net.starts, net.table) = (vec![first], TABLES[table % TABLES.len()]);
        let outcome = net.search(threads).algorithm(Algorithm::IterativeDeepening).run()?;
        net.replay_outcome(&outcome);
        prop_assert_eq!((outcome.cost(), outcome.lower_bound), (net.optimum(), net.optimum()));
    }
}
