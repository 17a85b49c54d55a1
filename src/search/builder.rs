//! A search, its options, and the ways to run it.

use std::fmt;
use std::ops::ControlFlow::{Break, Continue};
use std::time::Duration;

use super::driver::{Driver, Spread, spread};
use super::engine::{Engine, table_range};
use super::options::{Algorithm, Cancel, Options, Pinning};
use super::pool::Pool;
use super::reports::Reports;
use crate::cost::Cost;
use crate::domain::Domain;
use crate::error::Error;
use crate::outcome::{Outcome, Path, Progress};

/// What a run of a search over `D` returns.
pub(crate) type Answer<D> = Result<Outcome<<D as Domain>::State, <D as Domain>::Cost>, Error>;

/// A search with its options, which can be run, stopped at a limit and run on.
///
/// By default it finds an optimal path, brings in the cores that help, and stops with
/// [`Limit::Memory`](crate::Limit::Memory) before the machine or its container runs out.
///
/// ```
/// use manystar::{Limit, Search};
///
/// let mut search = Search::bfs(1_u64, |&n| [n + 1, n * 2], |&n| n == 1_000).expansion_limit(50);
/// let outcome = loop {
///     let outcome = search.run()?; // One slice, as in one frame of a game.
///     if outcome.stopped_by != Some(Limit::Expansions) {
///         break outcome;
///     }
/// };
/// assert_eq!(outcome.cost(), Some(14));
/// # Ok::<(), manystar::Error>(())
/// ```
#[must_use = "a search does nothing until it is run"]
pub struct Search<'a, D: Domain> {
    /// First, so that no thread outlives anything else.
    pub(crate) pool: Pool,
    pub(crate) engine: Option<Box<Engine<D::State, D::Cost>>>,
    /// Whether the engine holds a search that can go on.
    pub(crate) is_resumable: bool,
    pub(crate) domain: D,
    pub(crate) starts: Option<Vec<D::State>>,
    pub(crate) options: Options<D::Cost>,
    pub(crate) reports: Reports<'a, D::State, D::Cost>,
}

impl<'a, D: Domain> Search<'a, D> {
    /// A search of `domain`, which may be a reference or an `Arc`.
    pub fn new(domain: D) -> Self {
        Self {
            pool: Pool::default(),
            engine: None,
            is_resumable: false,
            domain,
            starts: None,
            options: Options::default(),
            reports: Reports::default(),
        }
    }

    /// Sets the algorithm. A search that has been run starts over.
    pub fn algorithm(mut self, algorithm: Algorithm) -> Self {
        (self.options.algorithm, self.is_resumable) = (algorithm, false);
        self
    }

    /// Starts from these states instead of the domain's own. They must be states of the domain,
    /// which may otherwise panic. A search that has been run starts over.
    pub fn starts(mut self, starts: impl IntoIterator<Item = D::State>) -> Self {
        (self.starts, self.is_resumable) = (Some(starts.into_iter().collect()), false);
        self
    }

    /// Uses at most this many threads, the caller's included. The default is as many as the
    /// process may run at once. A search keeps the threads that it has brought in.
    pub fn threads(mut self, threads: usize) -> Self {
        self.options.threads = Some(threads);
        self
    }

    /// Starts all threads at once and has them share however little work there is, instead of
    /// waiting until that pays. This is for tests that must reach the parallel code.
    pub fn start_all_threads(mut self, enabled: bool) -> Self {
        self.options.starts_all_workers = enabled;
        self
    }

    /// Sets whether worker threads are tied to cores.
    pub fn pinning(mut self, pinning: Pinning) -> Self {
        self.options.pinning = pinning;
        self
    }

    /// Stops each run after this long.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.set_time_limit(limit);
        self
    }

    /// Like [`time_limit`](Search::time_limit), for a search that is kept in a field.
    pub fn set_time_limit(&mut self, limit: Duration) {
        self.options.time_limit = Some(limit);
    }

    /// Stops each run after this many expansions.
    pub fn expansion_limit(mut self, limit: u64) -> Self {
        self.set_expansion_limit(limit);
        self
    }

    /// Like [`expansion_limit`](Search::expansion_limit), for a search that is kept in a field.
    pub fn set_expansion_limit(&mut self, limit: u64) {
        self.options.expansion_limit = Some(limit);
    }

    /// Looks only for paths that cost at most this much. One that an earlier run found is kept.
    pub fn cost_limit(mut self, limit: D::Cost) -> Self {
        // An infinite limit is none.
        let is_infinite = limit > D::Cost::ZERO && D::Cost::ZERO.checked_add(limit).is_none();
        self.options.cost_limit = (!is_infinite).then_some(limit);
        self
    }

    /// Stops when the search and [its states](Domain::heap_bytes) hold about this many bytes.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.options.memory_limit = Some(bytes);
        self
    }

    /// When A* runs out of memory, goes on depth-first from its frontier instead of stopping. The
    /// path is still optimal. This suits puzzles, and is hopeless where many paths lead to each
    /// state, as on a grid. Weighted, greedy and anytime searches stop as before.
    pub fn hand_over(mut self, enabled: bool) -> Self {
        self.options.hands_over = enabled;
        self
    }

    /// Stops when `cancel` is raised.
    pub fn cancel_on(mut self, cancel: &Cancel) -> Self {
        self.options.cancel = Some(cancel.clone());
        self
    }

    /// Calls `report` on the caller's thread, about ten times a second, while the workers pause.
    pub fn on_progress(mut self, report: impl FnMut(&Progress<D::Cost>) + Send + 'a) -> Self {
        self.reports.on_progress = Some(Box::new(report));
        self
    }

    /// Calls `report` on the caller's thread with each path that is better than the last.
    pub fn on_solution(
        mut self,
        report: impl FnMut(&Path<D::State, D::Cost>, &Progress<D::Cost>) + Send + 'a,
    ) -> Self {
        self.reports.on_solution = Some(Box::new(report));
        self
    }

    /// Searches until there is an answer or a limit is reached. Running again goes on from there.
    ///
    /// # Errors
    /// If an option or a cost is invalid, a cost overflows, or the domain fails. Running again
    /// then starts over.
    ///
    /// # Panics
    /// If the domain does, on any thread.
    pub fn run(&mut self) -> Result<Outcome<D::State, D::Cost>, Error>
    where
        D: Sync,
        D::State: Send + Sync,
    {
        self.run_with(Some(spread::<D>))
    }

    /// Like [`run`](Search::run) on the caller's thread alone, for any domain and any state.
    ///
    /// # Errors
    /// As for `run`, and so are its panics.
    pub fn run_local(&mut self) -> Result<Outcome<D::State, D::Cost>, Error> {
        self.run_with(None)
    }

    /// The states that have been expanded, each with the cost of the best path found to it. Once
    /// a search is [unsolvable](crate::Status::Unsolvable), these are the distances to all that
    /// is reachable, unless it went on depth-first, which keeps no states. A state that two threads
    /// expanded at once may be listed twice.
    pub fn reached(&mut self) -> impl Iterator<Item = (&D::State, D::Cost)> {
        let engine = self.engine.as_mut().filter(|_| self.is_resumable);
        engine.map(|engine| engine.reached(&self.domain)).into_iter().flatten()
    }

    fn run_with(&mut self, spread: Option<Spread<D>>) -> Answer<D> {
        let outcome = self.drive(spread, |driver, starts, reports| {
            match starts {
                Some(starts) => driver.seed(starts),
                None => driver.resume(),
            }
            let limit = loop {
                let plan = driver.plan()?;
                reports.deliver(driver);
                match plan {
                    Continue(lineup) => driver.run_round(lineup),
                    Break(limit) => break limit,
                }
            };
            driver.conclude(limit)
        })?;
        self.is_resumable = true;
        Ok(outcome)
    }

    /// Lends a driver to `act`, with the starts unless the search is to be resumed.
    pub(crate) fn drive<'s, R>(
        &'s mut self,
        spread: Option<Spread<D>>,
        act: impl FnOnce(
            &mut Driver<'s, D>,
            Option<Vec<D::State>>,
            &mut Reports<'a, D::State, D::Cost>,
        ) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.options.check()?;
        let starts = (!std::mem::take(&mut self.is_resumable)).then(|| {
            let range = table_range(&self.domain, self.options.memory_limit);
            // Taken out, so that a state which panics as it is dropped leaves no engine half reset.
            self.engine = Some(match self.engine.take() {
                Some(mut engine) => {
                    engine.reset(range);
                    engine
                }
                None => Engine::new(range),
            });
            self.reports.restart();
            self.starts
                .clone()
                .unwrap_or_else(|| self.domain.initial_states().into_iter().collect())
        });
        let engine = self.engine.as_mut().expect("a search that has started has an engine");
        let helpers = spread.map(|spread| (&mut self.pool, spread));
        act(
            &mut Driver::new(&self.domain, engine, &self.options, helpers),
            starts,
            &mut self.reports,
        )
    }
}

impl<D: Domain> fmt::Debug for Search<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search").field("options", &self.options).finish_non_exhaustive()
    }
}
