//! Closures, cost types, failing user code, and the reusable searcher.

use std::cell::Cell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use manystar::{Cost, Search, Searcher};

use crate::net::{Net, TABLES, THREADS};

#[test]
fn states_may_own_or_borrow() {
    let words = ["cold", "cord", "card", "ward", "warm", "word"];
    let is_near = |a: &str, b: &str| a.bytes().zip(b.bytes()).filter(|(a, b)| a != b).count() == 1;
    let borrowed = manystar::bfs(
        "cold",
        |&word| words.into_iter().filter(move |next| is_near(word, next)),
        |&word| word == "warm",
    );
    assert_eq!(borrowed.unwrap().cost(), Some(4));
    let owned = manystar::dijkstra(
        String::new(),
        |text| [(format!("{text}a"), 2_u8), (format!("{text}ab"), 3)],
        |text| text == "aaba",
    );
    assert_eq!(owned.unwrap().path.unwrap().steps, [2, 3, 2]);
}

#[test]
fn one_thread_takes_mutable_closures_and_local_states() {
    let (mut calls, tests) = (0, Cell::new(0));
    let successors = |n: &Rc<u32>| {
        calls += 1;
        [Rc::new(**n + 1)]
    };
    let outcome = Search::bfs_mut(Rc::new(0), successors, |n| {
        tests.replace(tests.get() + 1) < 99 && **n == 5
    })
    .run_local()
    .unwrap();
    assert_eq!((outcome.cost(), calls), (Some(5), 5));
}

#[test]
fn every_kind_of_cost_tells_parallel_arcs_apart() {
    fn check<C: Cost>(cheap: C, dear: C) {
        let path = manystar::dijkstra(0, |&n| [(n + 1, dear), (n + 1, cheap)], |&n| n == 3)
            .unwrap()
            .path
            .unwrap();
        assert_eq!(path.steps, [cheap; 3]);
    }
    check(1_i8, 2);
    check(1_usize << 30, usize::MAX);
    check(0.1_f32, 0.2);
    check(0.1, 0.100_000_1);
    check(Duration::from_nanos(1), Duration::MAX);
}

#[test]
fn distances_reach_everything() {
    let distances = manystar::distances(0_u32, |&n| {
        [(n + 1, 3), (n + 2, 5)].into_iter().filter(|&(next, _)| next < 1000)
    })
    .unwrap();
    assert_eq!(distances.len(), 1000);
    assert!(distances.iter().all(|(&n, &distance)| distance == n / 2 * 5 + n % 2 * 3));
}

#[derive(Debug, PartialEq)]
struct Fault(&'static str);

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Fault {}

#[test]
fn an_error_of_the_users_own_type_reaches_the_caller() {
    for (threads, site) in THREADS
        .into_iter()
        .flat_map(|threads| ["successors", "heuristic", "goal"].map(|site| (threads, site)))
    {
        let check =
            |here, n: u32| if here == site && n == 5000 { Err(Fault(site)) } else { Ok(()) };
        let successors = |&n: &u32| check("successors", n).map(|()| [(2 * n, 1), (2 * n + 1, 1)]);
        let search = Search::try_astar(
            1,
            successors,
            |&n| check("heuristic", n).map(|()| 0),
            |&n| check("goal", n).map(|()| false),
        );
        let error = search.threads(threads).start_all_threads(true).run().unwrap_err();
        assert_eq!(error.downcast::<Fault>().unwrap(), Fault(site));
    }
}

/// Counts living states, and panics in one place once a fuse has burnt down.
struct Trap {
    site: &'static str,
    fuse: AtomicI64,
    living: AtomicI64,
}

impl Trap {
    fn pass(&self, site: &'static str) {
        if site == self.site && self.fuse.fetch_sub(1, Ordering::Relaxed) == 0 {
            std::panic::resume_unwind(Box::new(site));
        }
    }

    fn state(&self, n: u32) -> Trapped<'_> {
        self.living.fetch_add(1, Ordering::Relaxed);
        Trapped(n, self)
    }
}

struct Trapped<'t>(u32, &'t Trap);

impl Clone for Trapped<'_> {
    fn clone(&self) -> Self {
        self.1.pass("Clone");
        self.1.state(self.0)
    }
}

impl Drop for Trapped<'_> {
    fn drop(&mut self) {
        self.1.living.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Hash for Trapped<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.1.pass("Hash");
        self.0.hash(hasher);
    }
}

impl PartialEq for Trapped<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.1.pass("Eq");
        self.0 == other.0
    }
}

impl Eq for Trapped<'_> {}

#[test]
fn a_panic_reaches_the_caller_and_each_state_is_dropped_once() {
    for (site, threads) in ["successors", "heuristic", "goal", "Hash", "Eq", "Clone"]
        .into_iter()
        .flat_map(|site| THREADS.map(|threads| (site, threads)))
    {
        for fuse in [0, 3, if site == "Clone" { 9 } else { 3000 }] {
            let trap = Trap { site, fuse: fuse.into(), living: 0.into() };
            let successors = |state: &Trapped<'_>| {
                trap.pass("successors");
                [state.0 + 1, 2 * state.0, 3 * state.0].map(|n| (trap.state(n % 20_011), 1))
            };
            let heuristic = |_: &Trapped<'_>| (trap.pass("heuristic"), 0_u32).1;
            let search = Search::astar(trap.state(1), successors, heuristic, |state| {
                (trap.pass("goal"), state.0 == 20_010).1
            });
            let panic = catch_unwind(AssertUnwindSafe(|| {
                search.threads(threads).start_all_threads(true).run().is_ok()
            }))
            .unwrap_err();
            assert_eq!(panic.downcast_ref(), Some(&site));
            assert_eq!(trap.living.into_inner(), 0, "{site} on {threads} threads");
        }
    }
}

#[test]
fn no_thread_outlives_its_search() {
    thread_local!(static HELD: Cell<Option<std::sync::Arc<()>>> = const { Cell::new(None) });
    let token = std::sync::Arc::new(());
    let successors = |&n: &u32| {
        HELD.set(Some(token.clone()));
        assert!(n != 60_000);
        [2 * n, 2 * n + 1]
    };
    assert!(
        catch_unwind(AssertUnwindSafe(|| Search::bfs(1, successors, |_| false)
            .threads(4)
            .start_all_threads(true)
            .run()))
        .is_err()
    );
    HELD.take();
    assert_eq!(std::sync::Arc::strong_count(&token), 1);
}

/// A dense table's stamp wraps after 4,095 searches.
#[test]
fn a_searcher_answers_each_query_as_if_fresh() {
    let mut net = Net::new(
        40,
        (0..40).flat_map(|node| [(node, (node + 1) % 40, 2_u64), (node, node * 7 % 40, 5)]),
    );
    let mut searcher = Searcher::new();
    for (table, queries) in
        TABLES.into_iter().chain(TABLES).zip([50, 50, 9000].into_iter().chain([50; 9]))
    {
        net.table = table;
        for query in 0..queries {
            // Most queries are short, so old marks stay on the far nodes.
            let start = if query % 4095 < 2 || query < 50 { query * 11 % 40 } else { 38 };
            net.starts = vec![start];
            let threads = if query < 50 { THREADS[query % 3] } else { 1 };
            assert_eq!(searcher.run(net.search(threads)).unwrap().cost(), net.optimum());
        }
    }
}

#[test]
fn a_batch_keeps_its_order_and_its_errors_apart() {
    let queries: Vec<i32> = (0..500).collect();
    for threads in THREADS {
        let search = |&goal: &i32| {
            Search::dijkstra(
                0,
                move |&n| [(n + 1, if goal == 77 { -1 } else { 2 })],
                move |&n| n == goal,
            )
        };
        let costs = Searcher::new()
            .threads(threads)
            .run_batch(&queries, search, |_, outcome| outcome.ok()?.cost())
            .unwrap();
        assert_eq!(
            costs,
            queries.iter().map(|&goal| (goal != 77).then_some(2 * goal)).collect::<Vec<_>>()
        );
    }
}
