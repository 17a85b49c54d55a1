//! Random problems, costs, algorithms, limits and cancellations, with stalls, against the oracle.
//!
//! `MANYSTAR_SOAK` sets the number of searches, and `MANYSTAR_SEED` the seed of the first.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use manystar::{Algorithm, Cancel, Cost, Limit, Outcome, Pinning, Status};

use crate::net::{Net, Place, TABLES};

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((self.0 ^ self.0 >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }
}

#[test]
fn no_wrong_cost_false_bound_hang_or_leak() {
    let setting = |name, default| {
        std::env::var(name).map_or(default, |value| value.parse().expect("a number"))
    };
    let first: u64 = setting("MANYSTAR_SEED", 0);
    for seed in first..first + setting("MANYSTAR_SOAK", 2000) {
        let mut dice = Dice(seed);
        let run = std::panic::catch_unwind(move || {
            if dice.one_in(3) {
                soak(&mut dice, |real| real)
            } else {
                soak(&mut dice, |real| real as u64)
            }
        });
        assert!(run.is_ok(), "the search with MANYSTAR_SEED={seed} failed");
    }
}

fn problem<C: Cost>(dice: &mut Dice, most_nodes: usize, cost: fn(f64) -> C) -> Net<C> {
    let nodes = 1 + dice.below(most_nodes);
    let scales = dice.pick(&[[1.0, 1.0], [0.3, 17.7], [1.0, 1e12], [0.0, 1.0]]);
    // Arcs between near numbers make paths long.
    let span = dice.pick(&[nodes, 3, 12]);
    let arcs: Vec<_> = (0..nodes * (1 + dice.below(4)))
        .map(|_| {
            let from = dice.below(nodes);
            (
                from,
                (from + dice.below(span + 2)).saturating_sub(1) % nodes,
                cost(dice.below(8) as f64 * dice.pick(&scales)),
            )
        })
        .collect();
    let mut net = Net::new(nodes, arcs);
    net.starts =
        (0..dice.pick(&[0, 1, 1, 1, 1, 1, 1, 3])).map(|_| dice.below(nodes.div_ceil(4))).collect();
    net.goals = (0..=dice.below(3)).map(|_| nodes - 1 - dice.below(nodes.div_ceil(2))).collect();
    net.is_admissible = !dice.one_in(6);
    let shares = if net.is_admissible {
        dice.pick(&[[0.0, 0.0], [0.5, 0.5], [0.0, 0.999], [0.7, 0.999]])
    } else {
        [0.5, 4.0]
    };
    net.h = net
        .distances_to_goal()
        .iter()
        .map(|distance| cost(distance.map_or(9.0, C::to_f64) * dice.pick(&shares)))
        .collect();
    (net.table, net.gives_h, net.is_costly) = (dice.pick(&TABLES), dice.one_in(2), dice.one_in(5));
    net.is_breadth_first = dice.one_in(2);
    net.stall_rate = dice.pick(&[0, 1, 3, 20]);
    net
}

fn soak<C: Cost>(dice: &mut Dice, cost: fn(f64) -> C) {
    let weight = dice.pick(&[1.0, 1.1, 2.0, 10.0]);
    let algorithms = [
        Algorithm::AStar,
        Algorithm::AStar,
        Algorithm::Weighted(weight),
        Algorithm::Anytime(weight),
        Algorithm::Greedy,
        Algorithm::IterativeDeepening,
    ];
    let algorithm = dice.pick(&algorithms);
    let most_nodes =
        if algorithm == Algorithm::IterativeDeepening { 12 } else { dice.pick(&[8, 60, 400]) };
    let mut net = problem(dice, most_nodes, cost);
    let optimum = net.optimum().map(C::to_f64);

    let (cancel, cancel_every, expansions) =
        (Cancel::new(), dice.pick(&[0, 0, 0, 7, 40]), AtomicUsize::new(1));
    let raise = cancel.clone();
    net.on_expand = Some(Box::new(move |_| {
        // Ever more rarely, since a dive whose expansion is broken off starts over.
        let count = expansions.fetch_add(1, Ordering::Relaxed);
        if count.checked_rem(cancel_every) == Some(0) && (count / cancel_every).is_power_of_two() {
            raise.cancel();
        }
    }));
    let reported = Mutex::new(Vec::new());
    let mut search =
        (net.search(dice.pick(&[1, 1, 2, 2, 3, 4, 8, 32])).algorithm(algorithm).cancel_on(&cancel))
            .pinning(dice.pick(&[Pinning::Auto, Pinning::On, Pinning::Off]));
    if dice.one_in(2) {
        search = search.on_solution(|path, progress| {
            net.replay(path);
            assert!(is_at_most(progress.lower_bound.to_f64(), optimum.unwrap()));
            reported.lock().unwrap().push(path.cost);
        });
    }

    let mut expanded = 0;
    for _ in 0..dice.below(6) {
        let (quota, cap) = (
            dice.pick(&[0, 1, 5, 100, u64::MAX]),
            cost(optimum.unwrap_or(50.0) * dice.pick(&[0.5, 0.99, 1.01, 1e3])),
        );
        search = (search.expansion_limit(quota).cost_limit(cap))
            .time_limit(dice.pick(&[
                Duration::ZERO,
                Duration::from_micros(100),
                Duration::MAX,
                Duration::MAX,
            ]))
            .memory_limit(dice.pick(&[0, 20_000, usize::MAX, usize::MAX]));
        let outcome = search.run().unwrap();
        check(&net, &outcome, optimum);
        assert!(
            outcome.stats.expanded - std::mem::replace(&mut expanded, outcome.stats.expanded)
                <= quota
        );
        if (outcome.status, outcome.stopped_by) == (Status::Stopped, Some(Limit::Cost)) {
            assert!(optimum.is_none_or(|optimum| optimum > cap.to_f64()));
            assert!(outcome.lower_bound > Some(cap) || !net.is_admissible);
        }
        cancel.reset();
    }

    search = search
        .expansion_limit(u64::MAX)
        .cost_limit(cost(1e18))
        .time_limit(Duration::MAX)
        .memory_limit(usize::MAX);
    let outcome = loop {
        let outcome = search.run().unwrap();
        check(&net, &outcome, optimum);
        match outcome.stopped_by {
            Some(limit) => assert_eq!(limit, Limit::Cancel),
            None => break outcome,
        }
        cancel.reset();
    };
    assert_eq!(outcome.path.is_some(), optimum.is_some());
    if let Some((found, optimum)) = outcome.cost().zip(optimum) {
        match algorithm {
            Algorithm::Anytime(_) => assert_eq!(outcome.status, Status::Optimal),
            _ if !net.is_admissible => assert_eq!(outcome.status, Status::Solved),
            Algorithm::Weighted(weight) => assert!(is_at_most(found.to_f64(), weight * optimum)),
            Algorithm::Greedy => {}
            _ => assert_eq!(outcome.status, Status::Optimal),
        }
    }
    drop(search);
    let reported = reported.into_inner().unwrap();
    assert!(reported.is_sorted_by(|earlier, later| earlier > later));
    assert!(reported.last().is_none_or(|&last| Some(last) == outcome.cost()));
    drop(outcome);
    assert_eq!(net.living_states(), 0);
}

/// Allows for the rounding of a few hundred steps.
fn is_at_most(a: f64, b: f64) -> bool {
    a <= b * (1.0 + 1e-9)
}

/// Whatever stopped it, an outcome claims nothing false.
fn check<C: Cost>(net: &Net<C>, outcome: &Outcome<Place, C>, optimum: Option<f64>) {
    net.replay_outcome(outcome);
    let exact = |cost: Option<C>| cost.map(|cost| if C::TOLERANCE == 0 { cost.rank() } else { 0 });
    assert_eq!(outcome.path.is_some(), matches!(outcome.status, Status::Optimal | Status::Solved));
    match (outcome.status, optimum) {
        (Status::Unsolvable, optimum) => assert_eq!((optimum, outcome.lower_bound), (None, None)),
        (Status::Optimal, optimum) => {
            assert!(is_at_most(outcome.cost().unwrap().to_f64(), optimum.unwrap()));
            assert_eq!(exact(outcome.cost()), exact(net.optimum()));
        }
        (status, optimum) => {
            assert!(
                optimum.is_none_or(|optimum| is_at_most(
                    outcome.lower_bound.unwrap().to_f64(),
                    optimum
                ))
            );
            assert!(status == Status::Solved || outcome.stopped_by.is_some());
        }
    }
}
