//! Model checks of the code that ships, run by `cargo loom`.
//!
//! Under loom a segment has two slots, a page four records and a step one entry, so a few
//! operations reach growth, reuse and stealing. Each model names its preemption bound, and loom
//! then tries every schedule with at most that many. No model has a limit on time or schedules,
//! since loom would pass silently on reaching one.

#![cfg(all(loom, test))]

mod queue;
mod search;
mod table;

use std::sync::Arc;

fn model(preemptions: usize, check: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    (builder.preemption_bound, builder.max_branches) = (Some(preemptions), 20_000);
    (builder.max_duration, builder.max_permutations) = (None, None);
    builder.check(check);
}

/// The `Arc` is not loom's, so that it orders nothing.
fn spawn<T: Send + Sync + 'static, R: Send + 'static>(
    shared: &Arc<T>,
    work: impl FnOnce(&T) -> R + Send + 'static,
) -> loom::thread::JoinHandle<R> {
    let shared = shared.clone();
    loom::thread::spawn(move || work(&shared))
}

/// Runs `theirs` on a new thread and `ours` on this one.
fn race<T: Send + Sync + 'static, A, B: Send + 'static>(
    shared: &Arc<T>,
    ours: impl FnOnce(&T) -> A,
    theirs: impl FnOnce(&T) -> B + Send + 'static,
) -> (A, B) {
    let thread = spawn(shared, theirs);
    (ours(shared), thread.join().unwrap())
}
