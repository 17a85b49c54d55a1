//! Whole searches on real workers. Loom reports a worker that sleeps for ever as a deadlock, and
//! the driver asserts that a round which ran dry has left no work.

use manystar::{Domain, HashRange, Node, Search, Status, Successors};

use crate::model;

/// From node 0 to any node from `goals` on.
struct Graph {
    arcs: &'static [(u8, u8, u32)],
    goals: u8,
    range: Option<HashRange>,
}

const DENSE: Option<HashRange> = Some(HashRange::Dense { len: 6 });

impl Domain for Graph {
    type State = u8;
    type Cost = u32;

    fn initial_state(&self) -> u8 {
        0
    }

    fn is_goal(&self, &node: &u8) -> bool {
        node >= self.goals
    }

    fn heuristic(&self, _: &u8) -> u32 {
        0
    }

    fn for_each_successor(&self, node: Node<'_, u8, u32>, next: &mut impl Successors<u8, u32>) {
        self.arcs
            .iter()
            .filter(|arc| arc.0 == *node.state)
            .for_each(|&(_, to, cost)| next.push(to, cost));
    }

    fn perfect_hash_range(&self) -> Option<HashRange> {
        self.range
    }

    fn perfect_hash(&self, &node: &u8) -> u64 {
        node.into()
    }
}

fn check(preemptions: usize, threads: usize, graph: Graph, path: &'static [u8], cost: u32) {
    model(preemptions, move || {
        let outcome = Search::new(&graph).threads(threads).start_all_threads(true).run().unwrap();
        assert_eq!(
            outcome.status,
            if path.is_empty() { Status::Unsolvable } else { Status::Optimal }
        );
        assert_eq!(outcome.into_solution().unwrap_or_default(), (path.to_vec(), cost));
    });
}

/// The second worker never gets anything to do.
#[test]
fn a_sleeper_is_woken_by_the_end() {
    check(4, 2, Graph { arcs: &[], goals: 5, range: DENSE }, &[], 0);
}

#[test]
fn sleepers_are_woken_by_an_offer_or_the_end() {
    check(1, 3, Graph { arcs: &[(0, 1, 1), (0, 2, 1)], goals: 5, range: DENSE }, &[], 0);
}

/// The only way on is through the node that is on offer.
#[test]
fn the_search_does_not_end_with_work_in_flight() {
    check(
        3,
        2,
        Graph { arcs: &[(0, 1, 1), (0, 2, 2), (2, 3, 1)], goals: 3, range: DENSE },
        &[0, 2, 3],
        3,
    );
}

#[test]
fn racing_goals_leave_the_cheaper() {
    check(3, 2, Graph { arcs: &[(0, 1, 1), (0, 2, 2)], goals: 1, range: DENSE }, &[0, 1], 1);
}

/// A thief may take the dear way to node 2, which must then be reopened.
#[test]
fn two_workers_find_the_optimum() {
    let arcs = &[(0, 1, 1), (0, 2, 3), (1, 2, 1), (2, 3, 1)];
    check(2, 2, Graph { arcs, goals: 3, range: DENSE }, &[0, 1, 2, 3], 3);
}

/// The collector's own atomics multiply the schedules, so this graph is smaller.
#[test]
fn two_workers_share_a_sparse_or_hashed_table() {
    for range in [Some(HashRange::Sparse { bits: 8 }), None] {
        check(1, 2, Graph { arcs: &[(0, 1, 1), (0, 2, 2)], goals: 2, range }, &[0, 2], 2);
    }
}
