//! The multi-queue alone, beside a locked heap: pop an item, and push one a little later.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Mutex;

use manystar::open::Queue;

use crate::common::{best_of, heading, row, scramble, seconds, thread_counts, times};

const ITEMS: u64 = 1_000_000;
const POPS: u64 = 10_000_000;

/// Priorities lie within this much of the least.
const SPREAD: u64 = 1000;

pub fn run() {
    let columns = ["", "locked heap", "multi-queue", "vs peer", "mean rank", "worst rank"];
    heading(
        "Queue alone, 1 M items, 10 M pops and pushes; a pop's rank is how many better items there were",
        &columns,
    );
    for threads in thread_counts() {
        let (peer, ours) = (best_of(1, || locked(threads)).0, best_of(3, || relaxed(threads)).0);
        let (mean, worst) = rank_error(threads);
        row(&[
            format!("{threads} threads"),
            seconds(peer),
            seconds(ours),
            times(peer / ours),
            format!("{mean:.1}"),
            worst.to_string(),
        ]);
    }
}

fn later(priority: u64, item: u64) -> (u64, u64) {
    (priority + scramble(item) % SPREAD, scramble(item))
}

fn locked(threads: usize) {
    let heap =
        Mutex::new((0..ITEMS).map(|item| Reverse(later(0, item))).collect::<BinaryHeap<_>>());
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                for _ in 0..POPS / threads as u64 {
                    let Reverse((priority, item)) = heap.lock().unwrap().pop().unwrap();
                    heap.lock().unwrap().push(Reverse(later(priority, item)));
                }
            });
        }
    });
}

fn filled(threads: usize) -> Vec<Queue<u64>> {
    let mut queues = Queue::linked(threads);
    for (index, (priority, item)) in (0..ITEMS).map(|item| later(0, item)).enumerate() {
        queues[index % threads].push(priority, item);
    }
    queues
}

/// Returns the priorities that were popped and pushed.
fn cycle(queue: &mut Queue<u64>) -> Option<(usize, usize)> {
    let (priority, item) = queue.pop()?;
    let (next, item) = later(priority.rank() as u64, item);
    queue.push(next, item);
    Some((priority.rank() as usize, next as usize))
}

fn relaxed(threads: usize) {
    std::thread::scope(|scope| {
        for mut queue in filled(threads) {
            scope.spawn(move || {
                std::iter::from_fn(|| cycle(&mut queue)).take(POPS as usize / threads).count()
            });
        }
    });
}

/// Takes turns at random on one thread, so that counting does not disturb the order.
fn rank_error(threads: usize) -> (f64, u64) {
    let mut queues = filled(threads);
    let mut counts = vec![0_u64; 100 * SPREAD as usize];
    (0..ITEMS).for_each(|item| counts[later(0, item).0 as usize] += 1);
    let (mut least, mut total, mut worst) = (0, 0, 0);
    for turn in 0..ITEMS {
        let (popped, pushed) =
            cycle(&mut queues[scramble(turn) as usize % threads]).expect("no queue runs out");
        least += counts[least..].iter().take_while(|&&count| count == 0).count();
        let rank: u64 = counts[least..popped].iter().sum();
        (total, worst) = (total + rank, worst.max(rank));
        counts[popped] -= 1;
        counts[pushed] += 1;
    }
    (total as f64 / ITEMS as f64, worst)
}
