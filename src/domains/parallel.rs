//! Spreads the work of building a table over threads.

use std::sync::Mutex;

/// Calls `work` on each item, on up to `threads` threads.
pub(super) fn for_each<T>(
    threads: usize,
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) + Sync,
) {
    let items = Mutex::new(items);
    let drain = || std::iter::from_fn(|| items.lock().ok()?.next()).for_each(&work);
    std::thread::scope(|scope| {
        for _ in 1..threads {
            // If the system refuses a thread, the others do its share.
            let _ = std::thread::Builder::new().spawn_scoped(scope, drain);
        }
        drain();
    });
}
