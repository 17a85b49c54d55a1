//! Small graphs of the kinds that have broken other search libraries.

use std::time::Duration;

use manystar::{Cancel, Cost, Error, Limit, Outcome, Search, Status};

use crate::net::{Net, Place, TABLES, THREADS, Table, id};

/// Calls `check` with each table and each number of threads.
fn everywhere<C: Cost>(mut net: Net<C>, check: impl Fn(&Net<C>, usize)) {
    for table in TABLES {
        net.table = table;
        THREADS.into_iter().for_each(|threads| check(&net, threads));
    }
}

/// Also when it is stopped and resumed after each expansion.
fn assert_optimum<C: Cost>(net: Net<C>, optimum: Option<C>) {
    everywhere(net, |net, threads| {
        for slice in [u64::MAX, 1] {
            let mut search = net.search(threads).expansion_limit(slice);
            let runs = std::iter::repeat_with(|| search.run().unwrap())
                .inspect(|outcome| net.replay_outcome(outcome));
            let outcome = { runs }.find(|outcome| outcome.stopped_by.is_none()).unwrap();
            assert_eq!(
                (outcome.cost(), outcome.status),
                (optimum, optimum.map_or(Status::Unsolvable, |_| Status::Optimal))
            );
        }
    });
}

fn chain(arcs: usize) -> Net<u64> {
    Net::new(arcs + 1, (0..arcs).map(|node| (node, node + 1, 1)))
}

fn inconsistent() -> Net<u64> {
    Net::parse("S>P 2, S>Q 7, P>Q 2, Q>T 6, S>T 12").with_h('P', 8)
}

#[test]
fn an_inconsistent_heuristic_reopens_states() {
    assert_optimum(inconsistent(), Some(10));
    everywhere(inconsistent(), |net, _| assert_eq!(net.search(1).run().unwrap().stats.reopened, 1));
}

#[test]
fn a_cheaper_way_to_a_queued_state_wins() {
    assert_optimum(Net::<u64>::parse("S>A 9, S>B 1, B>A 1, A>T 1, S>T 5"), Some(3));
}

#[test]
fn paths_add_up_to_their_cost_at_every_stop() {
    assert_optimum(Net::<u64>::parse("S>A 3, S>B 1, B>A 1, A>C 1, C>T 5").with_h('B', 7), Some(8));
}

#[test]
fn a_goal_waits_for_better_work_that_is_held() {
    let mut net = Net::<u64>::parse("S>T 9, S>A 1, A>B 1, B>T 1");
    net.on_expand = Some(Box::new(|node| {
        std::thread::sleep(Duration::from_millis(if node == id('A') { 50 } else { 0 }))
    }));
    assert_optimum(net, Some(3));
}

#[test]
fn a_chain_ends_neither_early_nor_never() {
    let mut broken = chain(2000);
    broken.arcs[1999].clear();
    for (net, optimum) in [(chain(2000), Some(2000)), (broken, None)] {
        everywhere(net, |net, threads| {
            assert_eq!(net.search(threads).run().unwrap().cost(), optimum)
        });
    }
}

#[test]
fn the_start_may_be_a_goal() {
    let mut net = Net::<u64>::parse("S>A 1, A>S 1");
    net.goals = vec![id('S')];
    everywhere(net, |net, threads| {
        assert_eq!(
            net.search(threads).run().unwrap().into_solution(),
            Some((vec![net.place(id('S'))], 0))
        );
    });
}

#[test]
fn zero_cost_cycles_end() {
    assert_optimum(Net::<u64>::parse("S>A 0, A>S 0, A>A 0, A>B 0, B>A 0, B>T 4"), Some(4));
}

#[test]
fn overflow_matters_only_on_the_only_path() {
    assert_optimum(
        Net::<u32>::parse("S>A 4000000000, A>T 300000000, S>T 4100000000"),
        Some(4_100_000_000),
    );
    everywhere(Net::<u32>::parse("S>A 4000000000, A>T 300000000"), |net, threads| {
        assert!(matches!(net.search(threads).run(), Err(Error::Overflow("u32"))));
    });
}

#[test]
fn the_greatest_cost_of_a_type_is_a_cost() {
    assert_optimum(Net::<u32>::parse("S>T 4294967295"), Some(u32::MAX));
    assert_optimum(Net::<u64>::parse("S>A 18446744073709551614, A>T 1"), Some(u64::MAX));
    let huge = Net::new(
        4,
        [(0, 3, u128::MAX), (0, 1, u128::MAX - 9), (0, 2, u128::MAX - 8), (1, 3, 7), (2, 3, 1)],
    );
    assert_optimum(huge, Some(u128::MAX - 7));
}

#[test]
fn negative_and_nan_costs_are_named() {
    let nets = [
        (Net::parse("S>A 4, A>T -3"), "a step costs -3.0"),
        (Net::parse("S>T NaN"), "a step costs NaN"),
        (Net::parse("S>T 1").with_h('S', f64::NAN), "the heuristic returned NaN"),
        (Net::parse("S>A 1, A>T 1").with_h('A', -1.0), "the heuristic returned -1.0"),
    ];
    for (net, message) in nets {
        everywhere(net, |net, threads| {
            assert!(net.search(threads).run().unwrap_err().to_string().starts_with(message))
        });
    }
}

#[test]
fn floats_may_be_tiny_signed_or_infinite() {
    assert_optimum(Net::parse("S>T 3e-9, S>A 1e-9, A>T 1e-9"), Some(2e-9));
    assert_optimum(Net::parse("S>T -0.0"), Some(0.0));
    assert_optimum(Net::parse("S>T inf"), None::<f64>);
    assert_optimum(Net::parse("S>A 1, A>T 1, S>T 5").with_h('A', f64::INFINITY), Some(5.0));
}

#[test]
fn float_rounding_does_not_reopen_states() {
    fn expansions<C: Cost>(length: fn(u32, u32) -> C, threads: usize) -> u64 {
        let moves = |&(x, y): &(i32, i32)| {
            let steps = (-1..=1)
                .flat_map(|dx| (-1..=1).map(move |dy| (dx, dy)))
                .filter(|&step| step != (0, 0));
            steps.map(move |(dx, dy)| {
                ((x + dx, y + dy), if dx * dy == 0 { length(1, 0) } else { length(0, 1) })
            })
        };
        let octile = |&(x, y): &(i32, i32)| {
            length(x.abs_diff(255).abs_diff(y.abs_diff(140)), x.abs_diff(255).min(y.abs_diff(140)))
        };
        Search::astar((0, 0), moves, octile, |&cell| cell == (255, 140))
            .threads(threads)
            .run()
            .unwrap()
            .stats
            .expanded
    }
    let exact = expansions(
        |straight, diagonal| u64::from(straight) * 470_832 + u64::from(diagonal) * 665_857,
        1,
    );
    assert!(exact < 300, "{exact}");
    for threads in THREADS {
        let rounded = expansions(
            |straight, diagonal| {
                f64::from(straight) + f64::from(diagonal) * std::f64::consts::SQRT_2
            },
            threads,
        );
        assert!(rounded <= exact * if threads == 1 { 2 } else { 50 }, "{rounded}");
    }
}

#[test]
fn costs_of_every_scale_take_little_memory() {
    let net = || {
        Net::<u64>::parse(
            "S>A 1, A>B 1000000000000000, B>T 1, S>T 1000000000000003, A>C 1, C>B 999999999999998",
        )
    };
    assert_optimum(net(), Some(1_000_000_000_000_001));
    everywhere(net(), |net, threads| {
        assert!(net.search(threads).run().unwrap().stats.peak_memory < 1 << 20)
    });
}

#[test]
fn a_cost_may_outgrow_its_field() {
    let arcs = (0..45).flat_map(|node| {
        [
            (node, node + 1, 1_u64 << node),
            (node, node + 2, (3 << node) + node as u64 % 3 - 1),
            (node + 1, node / 2, 1),
        ]
    });
    let net = Net::new(47, arcs);
    let optimum = net.optimum();
    assert!(optimum > Some(1 << 40));
    assert_optimum(net, optimum);
}

#[test]
fn limits_work_at_their_ends() {
    let summary = |outcome: Result<Outcome<Place, u64>, Error>| {
        outcome.map(|outcome| (outcome.cost(), outcome.stopped_by)).unwrap()
    };
    everywhere(Net::parse("S>A 2, A>T 3"), |net, threads| {
        assert_eq!(
            summary(net.search(threads).time_limit(Duration::ZERO).run()),
            (None, Some(Limit::Time))
        );
        assert_eq!(
            summary(net.search(threads).expansion_limit(0).run()),
            (None, Some(Limit::Expansions))
        );
        assert_eq!(summary(net.search(threads).expansion_limit(2).run()), (Some(5), None));
        assert_eq!(summary(net.search(threads).memory_limit(0).run()), (None, Some(Limit::Memory)));
        assert_eq!(summary(net.search(threads).time_limit(Duration::MAX).run()), (Some(5), None));
        assert_eq!(summary(net.search(threads).cost_limit(4).run()), (None, Some(Limit::Cost)));
        assert_eq!(summary(net.search(threads).cost_limit(5).run()), (Some(5), None));
    });
}

#[test]
fn the_bound_after_a_stop_is_true() {
    let (mut net, cancel) =
        (Net::<u64>::parse("S>T 20, S>A 1, A>B 1, B>C 1, C>T 1"), Cancel::new());
    let raise = cancel.clone();
    net.on_expand = Some(Box::new(move |node| {
        if node == id('B') {
            raise.cancel();
        }
    }));
    everywhere(net, |net, threads| {
        cancel.reset();
        let outcome = net.search(threads).cancel_on(&cancel).run().unwrap();
        assert_eq!(outcome.stopped_by, Some(Limit::Cancel));
        assert!(outcome.lower_bound <= Some(4) && outcome.status != Status::Optimal);
    });
}

#[test]
fn ties_do_not_flood_a_plateau() {
    let moves = |&(x, y): &(i32, i32)| {
        [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
            .into_iter()
            .filter(|&(x, y)| (0..64).contains(&x) && (0..64).contains(&y))
            .map(|cell| (cell, 1))
    };
    for threads in THREADS {
        let outcome = Search::astar((0, 0), moves, |&(x, y)| 126 - x - y, |&cell| cell == (63, 63))
            .threads(threads)
            .run()
            .unwrap();
        assert_eq!(outcome.cost(), Some(126));
        assert!(threads > 1 || outcome.stats.expanded == 126);
    }
}

/// Each search has a hasher with other keys, as each process would.
#[test]
fn one_thread_always_takes_the_same_path() {
    everywhere(Net::<u64>::parse("S>A 1, S>B 1, A>T 1, B>T 1"), |net, _| {
        assert_eq!(net.search(1).run().unwrap().path.unwrap().states[1].id, id('B'));
    });
}

#[test]
fn a_deep_path_needs_no_deep_stack() {
    for (threads, algorithm) in THREADS.into_iter().zip(
        [manystar::Algorithm::IterativeDeepening, manystar::Algorithm::AStar].into_iter().cycle(),
    ) {
        let search =
            move || chain(300_000).search(threads).algorithm(algorithm).run().unwrap().cost();
        assert_eq!(
            std::thread::Builder::new()
                .stack_size(256 << 10)
                .spawn(search)
                .unwrap()
                .join()
                .unwrap(),
            Some(300_000)
        );
    }
}

#[test]
fn there_may_be_several_starts_or_none() {
    for (starts, optimum) in [("XYZY", Some(2)), ("", None)] {
        let mut net = Net::<u64>::parse("X>Y 5, Y>T 2, X>T 9");
        net.starts = starts.chars().map(id).collect();
        assert_optimum(net, optimum);
    }
}

#[test]
fn there_may_be_several_goals() {
    let mut net = Net::<u64>::parse("S>T 5, S>A 1, A>U 3");
    net.goals.push(id('U'));
    assert_optimum(net, Some(4));
}

#[test]
fn colliding_hashes_do_not_grow_the_table_without_end() {
    let mut net = chain(10_000);
    net.table = Table::Colliding;
    for threads in THREADS {
        let outcome = net.search(threads).run().unwrap();
        assert_eq!(outcome.cost(), Some(10_000));
        assert!(outcome.stats.peak_memory < 8 << 20, "{}", outcome.stats.peak_memory);
    }
}
