//! Limits, callbacks, threads and the depth-first searches, on problems that are too big to finish.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

use manystar::domains::{MissionariesCannibals, SlidingTile};
use manystar::{Algorithm, Cancel, Limit, Pinning, Search, Status};

use crate::net::{Net, THREADS, Table};

const MIB: usize = 1 << 20;

/// Instance 6 of Korf's hundred, which takes 52 moves and some two million expansions.
fn puzzle() -> SlidingTile<4, 4> {
    SlidingTile::new([14, 7, 1, 9, 12, 3, 6, 15, 8, 11, 2, 5, 10, 0, 4, 13]).unwrap()
}

#[test]
fn one_huge_expansion_ends_within_the_limits() {
    let river = MissionariesCannibals::new(65535, 30000, 65535).unwrap();
    for threads in THREADS {
        let outcome = Search::new(river)
            .threads(threads)
            .time_limit(Duration::from_secs(1))
            .memory_limit(256 * MIB)
            .run()
            .unwrap();
        assert!(matches!(outcome.stopped_by, Some(Limit::Time | Limit::Memory)));
        assert!(outcome.stats.peak_memory < 270 * MIB && outcome.lower_bound == Some(3));
    }
}

#[test]
fn slices_of_no_time_but_a_little_get_past_a_huge_expansion() {
    let mut search =
        Search::bfs(0_u32, |&n| if n == 0 { 1..100_000 } else { 0..0 }, |&n| n == 99_999)
            .time_limit(Duration::from_micros(200));
    let outcome = std::iter::repeat_with(|| search.run().unwrap())
        .find(|outcome| outcome.stopped_by.is_none());
    assert_eq!(outcome.unwrap().cost(), Some(1));
}

#[test]
fn an_endless_space_stops_near_the_memory_limit() {
    for threads in THREADS {
        let plain = Search::bfs(2_u64, |&n| [n + 2, n.wrapping_mul(2)], |&n| n == 7)
            .threads(threads)
            .memory_limit(64 * MIB)
            .run()
            .unwrap();
        let heavy = |n: u64| (n, vec![0_u8; 1024]);
        let mut search = Search::bfs(
            heavy(2),
            |(n, _)| [heavy(n + 2), heavy(n.wrapping_mul(2))],
            |(n, _)| *n == 7,
        );
        search = search.threads(threads).memory_limit(64 * MIB);
        let heavy = search.run().unwrap();
        for (stopped_by, stats) in
            [(plain.stopped_by, plain.stats), (heavy.stopped_by, heavy.stats.clone())]
        {
            assert_eq!(stopped_by, Some(Limit::Memory));
            assert!((60 * MIB..68 * MIB).contains(&stats.peak_memory), "{stats:?}");
        }
        assert!(heavy.stats.expanded < 64 * 1024);
    }
}

#[test]
fn a_deadline_is_not_overrun_by_many_slow_expansions() {
    for threads in THREADS {
        let slow = |&n: &u32| {
            std::thread::sleep(Duration::from_millis(20));
            [n + 1]
        };
        let outcome = Search::bfs(0, slow, |_| false)
            .threads(threads)
            .time_limit(Duration::from_millis(100))
            .run()
            .unwrap();
        assert_eq!(outcome.stopped_by, Some(Limit::Time));
        assert!(outcome.stats.expanded <= 7, "{}", outcome.stats.expanded);
    }
}

#[test]
fn a_stopped_search_gives_the_closest_state() {
    let search =
        Search::astar(0_i32, |&n| [(n + 1, 1), (n - 1, 1)], |&n| n.abs_diff(100), |&n| n == 100);
    let outcome = search.threads(1).expansion_limit(10).run().unwrap();
    assert_eq!((outcome.status, outcome.lower_bound), (Status::Stopped, Some(100)));
    assert_eq!(outcome.closest.unwrap().states, (0..=10).collect::<Vec<_>>());
}

#[test]
fn a_cost_limit_below_the_start_leaves_it_closest() {
    let search = Search::astar(0_u32, |&n| [(n + 1, 1)], |&n| 10 - n.min(10), |&n| n == 10);
    let outcome = search.cost_limit(5).run().unwrap();
    assert_eq!((outcome.stopped_by, outcome.lower_bound), (Some(Limit::Cost), Some(10)));
    assert_eq!(outcome.closest.unwrap().states, [0]);
}

/// The optimal path takes the last successor of one state of a batch, which others follow.
#[test]
fn the_bound_covers_the_end_of_a_huge_expansion() {
    const WIDE: u32 = 70_000;
    const DOOR: u32 = 2 * WIDE;
    const GOAL: u32 = 3 * WIDE;
    // Batches have begun by then, and not all of these end one.
    for hub in WIDE - 44..WIDE - 40 {
        let arcs = move |&n: &u32| -> Vec<(u32, u32)> {
            match n {
                0 => (1..WIDE).map(|next| (next, if next == hub { 1 } else { 50 })).collect(),
                DOOR => vec![(GOAL, 1)],
                _ if n == hub => {
                    (WIDE..WIDE + 1100).map(|next| (next, 50)).chain([(DOOR, 1)]).collect()
                }
                _ => Vec::new(),
            }
        };
        let search = Search::astar(0, arcs, |&n| u32::from(n != GOAL), |&n| n == GOAL);
        let mut search = search.algorithm(Algorithm::Greedy).threads(1).expansion_limit(1);
        for _ in 0..64 {
            assert!(search.run().unwrap().lower_bound <= Some(3), "hub {hub}");
        }
    }
}

#[test]
fn progress_is_reported_and_can_cancel() {
    let (cancel, mut bounds) = (Cancel::new(), Vec::new());
    let search =
        Search::bfs(0_u64, |&n| [n + 1], |_| false).cancel_on(&cancel).on_progress(|progress| {
            bounds.push(progress.lower_bound);
            if bounds.len() == 2 {
                cancel.cancel();
            }
        });
    assert_eq!({ search }.run().unwrap().stopped_by, Some(Limit::Cancel));
    assert!(0 < bounds[0] && bounds[0] < bounds[1]);
}

#[test]
fn anytime_search_closes_its_gap() {
    let puzzle = SlidingTile::<3, 3>::new([8, 0, 6, 5, 4, 7, 2, 3, 1]).unwrap();
    let mut reports = Vec::new();
    let search = Search::new(puzzle).threads(1).algorithm(Algorithm::Anytime(10.0));
    let outcome = search
        .on_solution(|path, progress| reports.push((path.cost, progress.gap().unwrap())))
        .run()
        .unwrap();
    assert_eq!((outcome.status, outcome.cost()), (Status::Optimal, Some(31)));
    assert!(reports.len() > 1 && reports[reports.len() - 1].0 == 31);
    assert!(reports.iter().all(|&(cost, gap)| f64::from(cost) * (1.0 - gap) <= 31.0 + 1e-9));
}

/// Cells of random costs, with a weak heuristic and many paths to each.
fn rough_ground(
    side: u32,
) -> Search<'static, impl manystar::Domain<State = (u32, u32), Cost = u64>> {
    let moves = move |&(x, y): &(u32, u32)| {
        let cells = [(x + 1, y), (x, y + 1), (x.wrapping_sub(1), y), (x, y.wrapping_sub(1))];
        cells
            .into_iter()
            .filter(move |&(x, y)| x.max(y) < side)
            .map(|(x, y)| ((x, y), 2 + noise(x << 16 | y) % 4))
    };
    Search::astar(
        (side - 1, side - 1),
        moves,
        |&(x, y)| u64::from(2 * (x + y)),
        |&cell| cell == (0, 0),
    )
    .threads(1)
}

fn noise(seed: u32) -> u64 {
    let word = u64::from(seed).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (word ^ word >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32
}

#[test]
fn anytime_search_does_not_reopen_without_end() {
    let astar = rough_ground(300).run().unwrap();
    let anytime = || rough_ground(300).algorithm(Algorithm::Anytime(1.5));
    let whole = anytime().run().unwrap();
    assert_eq!((whole.status, whole.cost()), (Status::Optimal, astar.cost()));
    assert!(whole.stats.expanded < 2 * astar.stats.expanded, "{:?}", whole.stats);

    let mut sliced = anytime().expansion_limit(7);
    let last =
        std::iter::repeat_with(|| sliced.run().unwrap()).find(|run| run.stopped_by.is_none());
    assert_eq!(
        last.map(|last| (last.path, last.stats.expanded)),
        Some((whole.path, whole.stats.expanded))
    );
}

/// A bucket for each state would double it.
#[test]
fn costs_of_a_wide_range_take_no_more_memory_than_the_states() {
    let arcs =
        |&n: &u32| [n + 1, 3 * n + 2, 7 * n + 5].map(|to| (to % 100_003, noise(to ^ n << 8)));
    let stats = Search::dijkstra(0, arcs, |_| false).threads(1).run().unwrap().stats;
    assert!(stats.peak_memory < 90 * 100_003, "{stats:?}");
}

/// The limit falls inside a bucket, which holds states from both sides of it.
#[test]
fn a_cost_limit_is_exact_in_wide_buckets() {
    let arcs = |&n: &u32| [n + 1, 3 * n + 2, 7 * n + 5].map(|to| (to % 20_011, noise(to ^ n << 8)));
    let all = pathfinding::prelude::dijkstra_all(&0, arcs);
    let mut costs: Vec<u64> = all.values().map(|&(_, cost)| cost).chain([0]).collect();
    costs.sort_unstable();
    for (within, threads) in [300, 4000, 15_000].into_iter().flat_map(|n| [(n, 1), (n, 3)]) {
        let search = Search::dijkstra(0, arcs, |_| false).cost_limit(costs[within - 1]);
        let mut search = search.threads(threads).start_all_threads(true);
        let bound = search.run().unwrap().lower_bound.unwrap();
        assert!(costs[within - 1] < bound && bound <= costs[within]);
        let reached: HashSet<_> = search.reached().collect();
        assert_eq!(reached.len(), within);
    }
}

/// Some of these limits are near when the buckets widen.
#[test]
fn a_cost_limit_is_exact_at_every_cost() {
    for limit in 0..600 {
        let arcs = |&n: &u32| [(n + 1, 1), (n + 2, 2 + noise(n) % 2)];
        let mut search = Search::dijkstra(0, arcs, |_| false).cost_limit(limit).threads(1);
        assert_eq!(search.run().unwrap().lower_bound, Some(limit + 1));
        assert_eq!(search.reached().count() as u64, limit + 1);
    }
}

/// In buckets as wide as the first step, the search would dive without end.
#[test]
fn one_dear_step_does_not_blur_the_order_of_the_cheap_ones() {
    let cost = |n: u32| if n < 4 { 1 << 50 } else { 1000 + noise(n) % 1000 };
    let children = |&n: &u32| [2 * n, 2 * n + 1].map(|child| (child, cost(child)));
    for goal in [100, 1_000, 10_000] {
        let mut exact = 0;
        let theirs = pathfinding::prelude::dijkstra(&1, children, |&n| (exact += 1, n == goal).1);
        let outcome = Search::dijkstra(1, children, |&n| n == goal).threads(1).run().unwrap();
        assert_eq!(outcome.cost(), theirs.map(|(_, cost)| cost));
        assert!(outcome.stats.expanded < 2 * exact, "{} for {exact}", outcome.stats.expanded);
    }
}

#[test]
fn options_that_mean_nothing_are_errors() {
    let search = || Search::dijkstra(0, |&n| [(n + 1, 1.0)], |&n| n == 3);
    let faults = [
        (search().threads(0), "threads is 0"),
        (search().algorithm(Algorithm::Weighted(0.5)), "weight is 0.5"),
        (search().algorithm(Algorithm::Anytime(f64::NAN)), "weight is NaN"),
        (search().cost_limit(-1.0), "limit is -1.0"),
    ];
    for (mut search, message) in faults {
        assert!(search.run().unwrap_err().to_string().contains(message));
    }
    assert_eq!(search().cost_limit(f64::INFINITY).run().unwrap().cost(), Some(3.0));
}

#[test]
fn depth_first_searches_are_optimal_in_little_memory() {
    for threads in THREADS {
        let search = || Search::new(puzzle()).threads(threads).memory_limit(16 * MIB);
        assert_eq!(search().run().unwrap().stopped_by, Some(Limit::Memory));
        for mut search in
            [search().hand_over(true), search().algorithm(Algorithm::IterativeDeepening)]
        {
            let outcome = search.run().unwrap();
            assert_eq!((outcome.status, outcome.cost()), (Status::Optimal, Some(52)));
            assert!(outcome.stats.peak_memory <= 17 * MIB);
        }
    }
}

#[test]
fn iterative_deepening_ends_with_costs_that_the_queue_cannot_order() {
    let children = |&n: &u32| {
        [2 * n, 2 * n + 1]
            .into_iter()
            .filter(|&child| child < 1 << 18)
            .map(|child| (child, 1_u128 << 112))
    };
    let search = Search::dijkstra(1, children, |&n| n == (1 << 18) - 7);
    assert_eq!(
        search.algorithm(Algorithm::IterativeDeepening).run().unwrap().cost(),
        Some(17 << 112)
    );
}

/// A threshold that rose by one state at a time would take a thousand times as many expansions.
#[test]
fn iterative_deepening_strides_over_real_costs() {
    let step = |node: u64| {
        1.0 + (node.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as f64 / (1 << 24) as f64
    };
    let search = || {
        Search::dijkstra(
            1_u64,
            |&n| [2 * n, 2 * n + 1].map(|child| (child, step(child))),
            |&n| n == (1 << 18) + 12_345,
        )
    };
    let best = search().run().unwrap();
    for threads in THREADS {
        let outcome =
            search().threads(threads).algorithm(Algorithm::IterativeDeepening).run().unwrap();
        assert_eq!((outcome.status, outcome.cost()), (Status::Optimal, best.cost()));
        assert!(
            outcome.stats.expanded < 40 * best.stats.expanded,
            "{} for {}",
            outcome.stats.expanded,
            best.stats.expanded
        );
    }
}

#[test]
fn a_large_search_brings_in_its_threads_and_a_tiny_one_does_not() {
    let stats = Search::new(puzzle()).threads(3).run().unwrap().stats;
    assert!(
        stats.threads() == 3 && stats.expanded_by_worker.iter().all(|&load| load > 0),
        "{stats:?}"
    );
    assert_eq!(
        Search::bfs(0, |&n| [n + 1], |&n| n == 50_000).threads(8).run().unwrap().stats.threads(),
        1
    );
}

#[cfg(target_os = "linux")]
#[test]
fn only_the_helpers_are_pinned() {
    let cores = || core_affinity::get_core_ids().unwrap().len();
    let (caller, allowed) = (std::thread::current().id(), cores());
    for (pinning, expected) in [(Pinning::On, 1), (Pinning::Off, allowed)] {
        let (seen, cancel) = (Mutex::new(HashSet::new()), Cancel::new());
        let successors = |&n: &u64| {
            let mut seen = seen.lock().unwrap();
            seen.insert((std::thread::current().id() == caller, cores()));
            if seen.len() >= 2 {
                cancel.cancel();
            }
            [2 * n, 2 * n + 1]
        };
        let _ = Search::bfs(1, successors, |_| false)
            .threads(2)
            .pinning(pinning)
            .cancel_on(&cancel)
            .run()
            .unwrap();
        assert_eq!(seen.into_inner().unwrap(), HashSet::from([(true, allowed), (false, expected)]));
        assert_eq!(cores(), allowed);
    }
}

#[test]
fn a_simulation_repeats_and_keeps_64_workers_busy() {
    let [first, second] = [(); 2].map(|()| Search::new(puzzle()).simulate(64, 100, 7).unwrap());
    assert_eq!(first, second);
    assert_eq!(first.outcome.cost(), Some(52));
    assert!(first.busy_share > 0.7, "{}", first.busy_share);
}

/// With no memory it goes depth-first at once, and keeps a table that has no room for floats.
#[test]
fn idle_workers_do_not_split_a_dive_round_a_cycle_for_ever() {
    let clique = (1..8).flat_map(|from| (1..8).map(move |to| (from, to, 0.0)));
    let mut net = Net::new(9, clique.chain([(0, 1, 1.0)]));
    (net.table, net.stall_rate) = (Table::Sparse(20), 20);
    let search = net.search(8).algorithm(Algorithm::IterativeDeepening);
    let mut search = search.memory_limit(0).expansion_limit(1);
    assert_eq!(search.run().unwrap().status, Status::Stopped);
    let outcome = search.memory_limit(usize::MAX).expansion_limit(1_000_000).run().unwrap();
    assert_eq!(outcome.status, Status::Unsolvable, "{:?}", outcome.stats);
}
