//! Searches that say that they are breadth-first, whether or not they are.

use std::collections::VecDeque;

use manystar::{Algorithm, Limit, Search, Status};
use proptest::prelude::*;

use crate::net::{Net, Table};
use crate::oracle::config;

/// Arcs with their costs, starts, goals, the h of other states, and states with an h of 0.
type Spec = (Vec<(usize, usize, u64)>, Vec<usize>, Vec<usize>, u64, Vec<usize>);

const NODES: usize = 300;

/// Each rare exception to unit costs and one h ends the line at some other point.
fn graphs() -> impl Strategy<Value = Spec> {
    let arcs = prop_oneof![Just(1_000_000_u32), 20..400_u32].prop_flat_map(|rarity| {
        let cost = prop_oneof![rarity => Just(1), 1 => Just(0), 1 => 2..5_u64];
        prop::collection::vec((0..NODES, 0..NODES, cost), 2 * NODES..3 * NODES)
    });
    let nodes = |counts| prop::collection::vec(0..NODES, counts);
    (arcs, nodes(1..4), nodes(0..3), 0..2_u64, nodes(0..2))
}

fn build((arcs, starts, goals, h, exceptions): Spec) -> Net<u64> {
    let mut net = Net::new(NODES, arcs);
    (net.starts, net.goals, net.is_breadth_first) = (starts, goals, true);
    net.h = net.distances_to_goal().iter().map(|distance| distance.unwrap_or(h).min(h)).collect();
    exceptions.into_iter().for_each(|node| net.h[node] = 0);
    net
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn slices_have_true_bounds_and_end_as_the_whole_does(spec in graphs(), slice in 1..20_u64, table in prop::sample::select(&[Table::Hashed, Table::Hashed, Table::Dense][..])) {
        let mut net = build(spec);
        net.table = table;
        let (whole, optimum) = (net.search(1).run()?, net.optimum());
        net.replay_outcome(&whole);
        prop_assert_eq!((whole.cost(), whole.lower_bound), (optimum, optimum));

        let mut search = net.search(1).expansion_limit(slice);
        while let stopped = search.run()? && stopped.stopped_by.is_some() {
            net.replay_outcome(&stopped);
            prop_assert!(stopped.lower_bound.is_some_and(|bound| bound <= optimum.unwrap_or(u64::MAX)));
        }
        let sliced = search.expansion_limit(u64::MAX).run()?;
        prop_assert_eq!((sliced.path, sliced.stats.expanded), (whole.path, whole.stats.expanded));
    }

    #[test]
    fn a_search_goes_on_under_another_cost_limit_and_with_more_threads(spec in graphs(), slice in 0..40_u64, cap in 0..8_u64, threads in 1..=3_usize) {
        let net = build(spec);
        let optimum = net.optimum();
        let mut search = net.search(1).expansion_limit(slice);
        let found = search.run()?.cost();
        let mut search = search.expansion_limit(u64::MAX).cost_limit(cap);
        let capped = search.run()?;
        if found.is_none() {
            prop_assert_eq!(capped.cost(), optimum.filter(|&cost| cost <= cap));
        }
        if capped.status == Status::Stopped {
            prop_assert_eq!(capped.stopped_by, Some(Limit::Cost));
            prop_assert!(capped.lower_bound > Some(cap) && capped.lower_bound <= optimum.or(Some(u64::MAX)));
        }
        prop_assert_eq!(search.cost_limit(u64::MAX).threads(threads).run()?.cost(), optimum);
    }

    #[test]
    fn threads_take_over_in_mid_search(spec in graphs(), slice in 0..60_u64) {
        let net = build(spec);
        let mut search = net.search(1).expansion_limit(slice);
        net.replay_outcome(&search.run()?);
        let outcome = search.expansion_limit(u64::MAX).threads(3).run()?;
        net.replay_outcome(&outcome);
        prop_assert_eq!((outcome.cost(), outcome.lower_bound), (net.optimum(), net.optimum()));
    }
}

#[test]
fn a_small_search_takes_states_in_the_order_in_which_they_came() {
    let maps = |&n: &u32| [n + 1, 3 * n + 2, 7 * n + 5].map(|next| next % 5003);
    let (mut expected, mut waiting) = (vec![0, 77], VecDeque::from([0, 77]));
    while let Some(state) = waiting.pop_front() {
        for next in maps(&state) {
            if !expected.contains(&next) {
                expected.push(next);
                waiting.push_back(next);
            }
        }
    }
    let mut expanded = Vec::new();
    let successors = |state: &u32| {
        expanded.push(*state);
        maps(state)
    };
    let outcome = Search::bfs_mut(0, successors, |_| false).starts([0, 77]).run_local().unwrap();
    assert_eq!((outcome.status, expanded), (Status::Unsolvable, expected));
}

#[test]
fn a_cost_limit_gives_the_same_path_whole_and_in_slices() {
    let arcs = [vec![1], vec![2, 3], vec![4], vec![5, 6], vec![], vec![], vec![]];
    let search = || Search::bfs(0, |&n: &usize| arcs[n].clone(), |&n| n >= 5).cost_limit(3_u32);
    let mut sliced = search().expansion_limit(1);
    let mut paths = std::iter::repeat_with(|| sliced.run_local().unwrap().path);
    assert_eq!(paths.find(Option::is_some).unwrap().unwrap().states, [0, 1, 3, 5]);
    assert_eq!(search().run_local().unwrap().path.unwrap().states, [0, 1, 3, 5]);
}

#[test]
fn a_cost_limit_holds_for_costs_that_the_queue_cannot_order() {
    let mut net = Net::new(11, (0..10).map(|node| (node, node + 1, 1_u128 << 112)));
    net.is_breadth_first = true;
    let outcome = net.search(1).cost_limit(3_u128 << 112).run().unwrap();
    assert_eq!((outcome.status, outcome.lower_bound), (Status::Stopped, Some(4 << 112)));
}

/// Neither the end of the line nor the table's growth may come all at once.
#[test]
fn a_wide_search_of_consecutive_states_keeps_within_the_memory_limit() {
    for (branches, limits) in [(16, 2..12), (2_000_000, 2..12), (2_000_000, 59..62)] {
        for limit in limits.map(|mebibytes: usize| mebibytes << 20) {
            let tree = |&n: &u64| (1..=branches).map(move |k| n.wrapping_mul(branches) + k);
            let outcome = Search::bfs(0, tree, |_| false).memory_limit(limit).run_local().unwrap();
            assert_eq!(outcome.stopped_by, Some(Limit::Memory));
            let peak = outcome.stats.peak_memory;
            assert!(peak < limit + limit / 50 + (2 << 20), "{peak} of {limit}");
        }
    }
}

/// Both the queue and depth-first search take over from the line on the way.
#[test]
fn a_search_that_outgrows_its_line_is_still_optimal() {
    let tree = |&n: &u32| [2 * n, 2 * n + 1];
    for (algorithm, goal) in [(Algorithm::AStar, 700_001), (Algorithm::IterativeDeepening, 300_001)]
    {
        let mut search = Search::bfs(1, tree, |&n| n == goal).algorithm(algorithm).threads(1);
        assert_eq!(search.run().unwrap().cost(), Some(goal.ilog2()));
    }
}
