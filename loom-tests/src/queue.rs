//! The multi-queue.

use loom::thread;
use manystar::open::Queue;

use crate::model;

fn drain(mut queue: Queue<u64>) -> Vec<u64> {
    std::iter::from_fn(|| queue.pop()).map(|(_, item)| item).collect()
}

/// The owner pushes and shares while the thieves pop.
fn conserves_items(preemptions: usize, thieves: usize) {
    model(preemptions, move || {
        let mut queues = Queue::linked(1 + thieves);
        let threads: Vec<_> =
            queues.drain(1..).map(|queue| thread::spawn(|| drain(queue))).collect();
        let mut owner = queues.remove(0);
        for item in 0..3 {
            owner.push(item, item);
            owner.share();
        }
        let mut popped = drain(owner);
        popped.extend(threads.into_iter().flat_map(|thread| thread.join().unwrap()));
        popped.sort_unstable();
        assert_eq!(popped, [0, 1, 2]);
    });
}

#[test]
fn push_against_steal_loses_and_doubles_nothing() {
    conserves_items(3, 1);
}

#[test]
fn two_thieves_never_get_the_same_parcel() {
    conserves_items(1, 2);
}
