//! Many searches on the same memory and threads.

use std::mem;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::builder::{Answer, Search};
use super::engine::Engine;
use super::options::{Options, Pinning};
use super::pool::{Pool, available_threads};
use crate::cost::Cost;
use crate::domain::Domain;
use crate::error::Error;
use crate::outcome::Outcome;

/// Keeps memory and threads from one search to the next, and runs batches side by side.
///
/// Memory is given back when the searcher is dropped, and after any search that took more than
/// half of what it was allowed.
///
/// ```
/// use manystar::{Search, Searcher};
///
/// let reach = |&goal: &u32| Search::bfs(1_u32, |&n| [n + 1, n * 2], move |&n| n == goal);
/// let mut searcher = Searcher::new();
/// assert_eq!(searcher.run(reach(&100))?.cost(), Some(8));
///
/// let costs = searcher.run_batch(&[2, 3, 1_000], reach, |_, outcome| outcome.map(|found| found.cost()))?;
/// assert_eq!(costs.into_iter().collect::<Result<Vec<_>, _>>()?, [Some(1), Some(2), Some(14)]);
/// # Ok::<(), manystar::Error>(())
/// ```
pub struct Searcher<S, C> {
    pool: Pool,
    /// One for each thread of a batch. A single search uses the first.
    engines: Vec<Option<Box<Engine<S, C>>>>,
    threads: Option<usize>,
    pinning: Pinning,
}

impl<S, C> Default for Searcher<S, C> {
    fn default() -> Self {
        Self { pool: Pool::default(), engines: vec![None], threads: None, pinning: Pinning::Auto }
    }
}

impl<S, C: Cost> Searcher<S, C> {
    /// A searcher that has no memory or threads yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses at most this many threads for a batch, and for a search that names no number itself.
    #[must_use]
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Sets whether the threads of a batch are tied to cores.
    #[must_use]
    pub fn pinning(mut self, pinning: Pinning) -> Self {
        self.pinning = pinning;
        self
    }

    /// Runs a search from its start. It cannot be resumed, since its memory goes to the next.
    ///
    /// # Errors
    /// As for [`Search::run`], and so are its panics.
    pub fn run<D>(&mut self, mut search: Search<'_, D>) -> Result<Outcome<S, C>, Error>
    where
        D: Domain<State = S, Cost = C> + Sync,
        S: Send + Sync,
    {
        search.options.threads = search.options.threads.or(self.threads);
        lend(&mut self.engines[0], &mut search, |search| {
            search.pool = mem::take(&mut self.pool);
            let answer = search.run();
            self.pool = mem::take(&mut search.pool);
            answer
        })
    }

    /// Like [`run`](Searcher::run) on the caller's thread alone, for any domain and any state.
    ///
    /// # Errors
    /// As for [`Search::run`], and so are its panics.
    pub fn run_local<D: Domain<State = S, Cost = C>>(
        &mut self,
        mut search: Search<'_, D>,
    ) -> Result<Outcome<S, C>, Error> {
        lend(&mut self.engines[0], &mut search, Search::run_local)
    }

    /// Runs the search that `search` makes of each query, each on one thread and several at once.
    /// Returns what `keep` makes of their answers, in the order of the queries.
    ///
    /// # Errors
    /// If the number of threads is invalid. A search's own error goes to `keep`.
    ///
    /// # Panics
    /// If a search or either closure does, on any thread.
    pub fn run_batch<'a, 'q, Q, D, R>(
        &mut self,
        queries: &'q [Q],
        search: impl Fn(&'q Q) -> Search<'a, D> + Sync,
        keep: impl Fn(&'q Q, Result<Outcome<S, C>, Error>) -> R + Sync,
    ) -> Result<Vec<R>, Error>
    where
        Q: Sync,
        D: Domain<State = S, Cost = C>,
        S: Send,
        R: Send,
    {
        Options::<C> { threads: self.threads, ..Options::default() }.check()?;
        let most = *self.threads.get_or_insert_with(available_threads);
        let threads = self.pool.grow(most.min(queries.len()).max(1), most, self.pinning);
        self.engines.resize_with(threads.max(self.engines.len()), || None);

        let next = AtomicUsize::new(0);
        let mut kept: Vec<Vec<(usize, R)>> = (0..threads).map(|_| Vec::new()).collect();
        self.pool.run(self.engines.iter_mut().zip(&mut kept).collect(), |(engine, kept)| {
            let _abandons_the_rest = SkipsTo(&next, queries.len());
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(query) = queries.get(index) else { break };
                kept.push((
                    index,
                    keep(query, lend(engine, &mut search(query), Search::run_local)),
                ));
            }
        });
        let mut kept: Vec<_> = kept.into_iter().flatten().collect();
        kept.sort_by_key(|&(index, _)| index);
        Ok(kept.into_iter().map(|(_, result)| result).collect())
    }
}

/// Ends a batch when dropped, so that a panic reaches the caller promptly.
struct SkipsTo<'n>(&'n AtomicUsize, usize);

impl Drop for SkipsTo<'_> {
    fn drop(&mut self) {
        self.0.store(self.1, Ordering::Relaxed);
    }
}

fn lend<'a, D: Domain>(
    engine: &mut Option<Box<Engine<D::State, D::Cost>>>,
    search: &mut Search<'a, D>,
    run: impl FnOnce(&mut Search<'a, D>) -> Answer<D>,
) -> Answer<D> {
    (search.engine, search.is_resumable) = (engine.take(), false);
    let answer = run(search);
    *engine = search.engine.take().filter(|engine| !engine.is_bloated);
    answer
}

opaque_debug!(<S, C> Searcher<S, C>);
