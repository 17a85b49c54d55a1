//! The threads that help the caller, and the cores that they run on.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use core_affinity::CoreId;

use super::options::Pinning;
use crate::sync::{MODEL, mpsc, thread};

/// As much as a main thread usually has, so that user code which ran there also runs here.
const STACK_BYTES: usize = 8 << 20;

type Job<'a> = Box<dyn FnOnce() + Send + 'a>;
type Panic = Box<dyn Any + Send>;

struct Helper {
    /// `None` asks the thread to end.
    jobs: mpsc::Sender<Option<Job<'static>>>,
    results: mpsc::Receiver<Result<(), Panic>>,
    thread: thread::JoinHandle<()>,
}

#[derive(Default)]
pub(crate) struct Pool {
    helpers: Vec<Helper>,
    /// The cores that helpers take in turn; empty if they are not pinned.
    cores: Vec<CoreId>,
}

/// How many threads this process can run at once.
pub(crate) fn available_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl Pool {
    /// Makes ready for `threads` at once, the caller's included, of `most` that may come. Returns
    /// how many there are, which is fewer if the system refuses more.
    pub(crate) fn grow(&mut self, threads: usize, most: usize, pinning: Pinning) -> usize {
        let cores = choose_cores(most, pinning);
        if cores.len() != self.cores.len() {
            // A thread cannot be unpinned.
            *self = Self { helpers: Vec::new(), cores };
        }
        while self.helpers.len() + 1 < threads
            && let Ok(helper) = self.spawn()
        {
            self.helpers.push(helper);
        }
        threads.min(self.helpers.len() + 1)
    }

    fn spawn(&self) -> std::io::Result<Helper> {
        let number = self.helpers.len() + 1;
        let core = self.cores.iter().cycle().nth(number).copied();
        let (jobs, inbox) = mpsc::channel::<Option<Job<'static>>>();
        let (outbox, results) = mpsc::channel();
        let builder = thread::Builder::new().name(format!("manystar-{number}"));
        let builder = if MODEL { builder } else { builder.stack_size(STACK_BYTES) };
        let thread = builder.spawn(move || {
            // Some systems have no pinning, which is no error.
            core.map(core_affinity::set_for_current);
            while let Ok(Some(job)) = inbox.recv() {
                let _ = outbox.send(panic::catch_unwind(AssertUnwindSafe(job)));
            }
        })?;
        Ok(Helper { jobs, results, thread })
    }

    /// Calls `work` on each item at once, the first on this thread, and returns when all have. A
    /// panic in any of them is then passed on. There must be a thread for each item.
    pub(crate) fn run<T: Send>(&mut self, mut items: Vec<T>, work: impl Fn(T) + Sync) {
        let helpers = &self.helpers[..items.len() - 1];
        let work = &work;
        let jobs: Vec<_> =
            items.drain(1..).map(|item| Box::new(move || work(item)) as Job<'_>).collect();
        for (helper, job) in helpers.iter().zip(jobs) {
            // SAFETY: this only lengthens what the job borrows. Nothing below unwinds or returns
            // before every helper has reported that it has run and dropped its job, or has ended.
            let job = unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(job) };
            let _ = helper.jobs.send(Some(job));
        }
        let own = panic::catch_unwind(AssertUnwindSafe(|| items.into_iter().for_each(work)));
        let others: Vec<_> =
            helpers.iter().filter_map(|helper| helper.results.recv().ok()).collect();
        if let Some(panic) = std::iter::once(own).chain(others).find_map(Result::err) {
            panic::resume_unwind(panic);
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        for helper in &self.helpers {
            let _ = helper.jobs.send(None);
        }
        for helper in self.helpers.drain(..) {
            let _ = helper.thread.join();
        }
    }
}

/// The allowed cores, with the caller's first so that no helper starts on it.
fn choose_cores(threads: usize, pinning: Pinning) -> Vec<CoreId> {
    if MODEL || pinning == Pinning::Off {
        return Vec::new();
    }
    let mut cores = core_affinity::get_core_ids().unwrap_or_default();
    // Two processes that each pinned a few threads would choose the same cores.
    if pinning == Pinning::Auto && threads != cores.len() {
        return Vec::new();
    }
    let current = current_core();
    let first = cores.iter().position(|core| Some(core.id) == current);
    cores.rotate_left(first.unwrap_or(0));
    cores
}

#[cfg(target_os = "linux")]
fn current_core() -> Option<usize> {
    Some(rustix::thread::sched_getcpu())
}

#[cfg(not(target_os = "linux"))]
fn current_core() -> Option<usize> {
    None
}
