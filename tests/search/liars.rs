//! Domains that break their promises: `check_domain` names the lie, and a search survives it.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};

use manystar::{Algorithm, Domain, Fault, HashRange, Node, Search, Successors, check_domain};

use crate::net::THREADS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Lie {
    None,
    Collision,
    OutOfRange,
    ChangingPerfectHash,
    ChangingHash,
    Incremental,
    PositiveAtGoal,
    Inconsistent,
}

static NOISE: AtomicU64 = AtomicU64::new(0);

/// On the heap, so that a sanitizer sees any use of a state that is gone.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Number(Box<u64>, Lie);

impl Hash for Number {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(if self.1 == Lie::ChangingHash {
            NOISE.fetch_add(1, Ordering::Relaxed)
        } else {
            *self.0
        });
    }
}

/// From 0 to 5,000 in steps of 1 and 3.
struct Liar(Lie, Option<HashRange>);

const GOAL: u64 = 5000;

impl Domain for Liar {
    type State = Number;
    type Cost = u64;

    fn initial_state(&self) -> Number {
        Number(0.into(), self.0)
    }

    fn is_goal(&self, state: &Number) -> bool {
        *state.0 == GOAL
    }

    fn heuristic(&self, state: &Number) -> u64 {
        match self.0 {
            Lie::PositiveAtGoal => GOAL - *state.0 + 1,
            Lie::Inconsistent if *state.0 == 40 => 0,
            _ => GOAL - *state.0,
        }
    }

    fn for_each_successor(
        &self,
        node: Node<'_, Number, u64>,
        next: &mut impl Successors<Number, u64>,
    ) {
        for step in [1, 3].into_iter().filter(|step| *node.state.0 + step <= GOAL) {
            let given = (self.0 == Lie::Incremental).then(|| node.heuristic.saturating_sub(1));
            next.push_with(Number((*node.state.0 + step).into(), self.0), step, given);
        }
    }

    fn perfect_hash_range(&self) -> Option<HashRange> {
        self.1
    }

    fn perfect_hash(&self, state: &Number) -> u64 {
        match self.0 {
            Lie::Collision => *state.0 % 4001,
            Lie::OutOfRange => state.0.wrapping_mul(1 << 51),
            Lie::ChangingPerfectHash => NOISE.fetch_add(1, Ordering::Relaxed) % 8192,
            _ => *state.0,
        }
    }
}

const RANGES: [Option<HashRange>; 3] =
    [Some(HashRange::Dense { len: 8192 }), Some(HashRange::Sparse { bits: 13 }), None];

#[test]
fn check_domain_names_each_lie() {
    let faults = |lie| check_domain(&Liar(lie, RANGES[0]), 10_000).unwrap();
    assert_eq!(faults(Lie::None), []);
    assert!(
        matches!(&faults(Lie::Collision)[..], [Fault::Collision { states: [a, b], .. }] if a.0.abs_diff(*b.0) == 4001)
    );
    assert!(
        matches!(&faults(Lie::OutOfRange)[..], [Fault::OutOfRange { state, .. }] if *state.0 == 1)
    );
    assert!(
        matches!(&faults(Lie::ChangingHash)[..], [Fault::HashDisagreesWithEq { states: [a, b] }] if a == b)
    );
    assert!(matches!(
        &faults(Lie::Incremental)[..],
        [Fault::IncrementalHeuristic { given: 4999, computed: 4997, .. }]
    ));
    assert!(matches!(
        &faults(Lie::PositiveAtGoal)[..],
        [Fault::PositiveAtGoal { heuristic: Some(1), .. }]
    ));
    assert!(
        matches!(&faults(Lie::Inconsistent)[..], [fault @ Fault::Inconsistent { to, .. }] if *to.0 == 40 && fault.to_string().starts_with("h falls"))
    );
}

#[test]
fn a_lie_may_lose_the_answer_but_any_path_is_real() {
    for lie in [Lie::Collision, Lie::OutOfRange, Lie::ChangingPerfectHash, Lie::ChangingHash] {
        for (range, threads) in
            RANGES.into_iter().flat_map(|range| THREADS.map(|threads| (range, threads)))
        {
            for algorithm in
                [Algorithm::AStar, Algorithm::Anytime(2.0), Algorithm::IterativeDeepening]
            {
                let search = Search::new(Liar(lie, range))
                    .algorithm(algorithm)
                    .threads(threads)
                    .start_all_threads(true);
                let outcome = search.expansion_limit(100_000).run().unwrap();
                assert!(outcome.cost().is_none_or(|cost| cost == GOAL));
                assert!(lie != Lie::OutOfRange || outcome.cost() == Some(GOAL));
            }
        }
    }
}
