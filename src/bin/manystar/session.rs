//! Runs searches with the options that all commands share.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{BinaryBytes, HumanCount, ProgressBar};
use manystar::{Algorithm, Cancel, Domain, Outcome, Portable, Progress, Search, Searcher};

use crate::args::Options;
use crate::output::{Exit, Output};
use crate::report::{Describe, Detail, Number, Report, show};

/// Anything that is done sooner shows no progress.
const QUIET_FOR: Duration = Duration::from_secs(1);

/// The instances that each thread takes between two spells of printing.
const BATCH_PER_THREAD: usize = 256;

/// A domain that the command can run and print.
pub trait Problem: Domain<State: Portable + Send + Sync, Cost: Number> + Sync {}

impl<D: Domain<State: Portable + Send + Sync, Cost: Number> + Sync> Problem for D {}

/// The options of each search.
pub struct Settings {
    pub options: Options,
    pub hands_over: bool,
    pub cancel: Cancel,
    algorithm: Algorithm,
}

impl Settings {
    pub fn search<'a, D: Domain>(&self, domain: D) -> Search<'a, D> {
        let mut search = Search::new(domain)
            .algorithm(self.algorithm)
            .pinning(self.options.pinning())
            .hand_over(self.hands_over)
            .cancel_on(&self.cancel);
        if let Some(threads) = self.options.threads {
            search = search.threads(threads.into());
        }
        if let Some(limit) = self.options.time_limit {
            search = search.time_limit(limit);
        }
        if let Some(limit) = self.options.memory_limit {
            search = search.memory_limit(limit.as_u64().try_into().unwrap_or(usize::MAX));
        }
        search
    }

    pub fn threads(&self) -> usize {
        self.options.threads.map_or_else(
            || std::thread::available_parallelism().map_or(1, usize::from),
            usize::from,
        )
    }
}

pub struct Session {
    pub settings: Settings,
    pub output: Output,
    /// Time spent preparing, which the next instance is charged with.
    preparation: Duration,
    #[cfg(feature = "mpi")]
    cluster: Option<manystar::cluster::Cluster>,
}

/// A report, and the outcome behind it unless the search failed.
pub type Solved<D> = (Report, Option<Outcome<<D as Domain>::State, <D as Domain>::Cost>>);

impl Session {
    pub fn new(options: Options) -> Result<Self> {
        let (algorithm, cancel) = (options.algorithm()?, Cancel::new());
        let interrupt = cancel.clone();
        ctrlc::set_handler(move || {
            if interrupt.is_cancelled() {
                // A second Ctrl-C does not wait.
                std::process::exit(Exit::Stopped.code().into());
            }
            interrupt.cancel();
        })?;
        anyhow::ensure!(
            cfg!(feature = "mpi") || !options.mpi,
            "this build has no MPI; install an MPI (on Debian: libopenmpi-dev openmpi-bin libclang-dev) and build again with `--features mpi`"
        );
        let mut session = Self {
            #[cfg(feature = "mpi")]
            cluster: options.mpi.then(manystar::cluster::Cluster::join).transpose()?,
            output: Output::new(options.json, options.path, false),
            settings: Settings { options, hands_over: false, cancel, algorithm },
            preparation: Duration::ZERO,
        };
        if session.is_silent() {
            session.output = Output::new(false, false, true);
        }
        Ok(session)
    }

    /// Whether another rank does the printing.
    pub fn is_silent(&self) -> bool {
        #[cfg(feature = "mpi")]
        return self.cluster.as_ref().is_some_and(|cluster| cluster.rank() > 0);
        #[cfg(not(feature = "mpi"))]
        false
    }

    /// Does work that searches will need, and counts its time as theirs.
    pub fn prepare<T>(&mut self, work: impl FnOnce(&Settings) -> T) -> T {
        let began = Instant::now();
        let result = work(&self.settings);
        self.preparation += began.elapsed();
        result
    }

    pub fn print(&mut self, mut report: Report) -> Result<()> {
        report.stats.elapsed += std::mem::take(&mut self.preparation);
        Ok(self.output.print(report)?)
    }

    pub fn finish(&mut self) -> Result<Exit> {
        let exit = self.output.finish()?;
        // `mpirun` ends the job at the first rank that fails, perhaps before the answer is out.
        Ok(if self.is_silent() { Exit::Solved } else { exit })
    }

    pub fn searcher<S, C: Number>(&self) -> Searcher<S, C> {
        Searcher::new().threads(self.settings.threads()).pinning(self.settings.options.pinning())
    }

    /// Solves one instance with all the threads or ranks.
    pub fn solve<D: Problem>(
        &mut self,
        searcher: &mut Searcher<D::State, D::Cost>,
        domain: D,
        describe: &impl Describe<D::State, D::Cost>,
    ) -> Solved<D> {
        let (search, detail) = (self.settings.search(domain), self.output.detail());
        #[cfg(feature = "mpi")]
        if let Some(cluster) = &mut self.cluster {
            return match cluster.run(search) {
                Ok((outcome, traffic)) => {
                    (Report::new(&outcome, describe, detail).with_traffic(&traffic), Some(outcome))
                }
                Err(error) => (Report::error(error), None),
            };
        }
        let status = StatusLine::new();
        let mut search = search.on_progress(|progress| status.show(|| describe_progress(progress)));
        if matches!(self.settings.algorithm, Algorithm::Anytime(_))
            && !self.settings.options.json
            && detail == Detail::Moves
        {
            search = search.on_solution(|path, progress| {
                let (cost, gap) = (show(&path.cost.json()), 100.0 * progress.gap().unwrap_or(0.0));
                let _ = status.suspend(|| {
                    writeln!(
                        io::stderr(),
                        "found {cost}, within {gap:.1}% of the optimum, after {:.2?}",
                        progress.stats.elapsed
                    )
                });
            });
        }
        match searcher.run(search) {
            Ok(outcome) => (Report::new(&outcome, describe, detail), Some(outcome)),
            Err(error) => (Report::error(error), None),
        }
    }

    /// Solves and prints the instance that `make` makes of each query, and lets `amend` add to its
    /// report. Small ones are run side by side, each on one thread.
    pub fn solve_all<Q: Sync, D: Problem, E: Display>(
        &mut self,
        searcher: &mut Searcher<D::State, D::Cost>,
        (queries, are_small): (&[Q], bool),
        make: impl Fn(&Q) -> Result<D, E> + Sync,
        describe: &(impl Describe<D::State, D::Cost> + Sync),
        mut amend: impl FnMut(&Q, &mut Report),
    ) -> Result<()> {
        let threads = self.settings.threads();
        let is_batch =
            are_small && !self.settings.options.mpi && queries.len() > threads.div_ceil(2);
        let status = StatusLine::new();
        let size = if is_batch { BATCH_PER_THREAD * threads } else { 1 };
        for (index, chunk) in queries.chunks(size).enumerate() {
            let domains: Vec<_> = chunk.iter().map(&make).collect();
            let valid: Vec<&D> = domains.iter().flatten().collect();
            let mut reports = if is_batch {
                let (settings, detail, done) =
                    (&self.settings, self.output.detail(), AtomicUsize::new(index * size));
                searcher.run_batch(
                    &valid,
                    |&domain| settings.search(domain),
                    |_, answer| {
                        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
                        status.show(|| format!("{done} of {} instances", queries.len()));
                        answer.map_or_else(Report::error, |outcome| {
                            Report::new(&outcome, describe, detail)
                        })
                    },
                )?
            } else {
                valid.into_iter().map(|domain| self.solve(searcher, domain, describe).0).collect()
            }
            .into_iter();
            status.suspend(|| {
                for (query, domain) in chunk.iter().zip(&domains) {
                    let mut report = domain
                        .as_ref()
                        .map_or_else(Report::error, |_| reports.next().unwrap_or_default());
                    amend(query, &mut report);
                    self.print(report)?;
                }
                anyhow::Ok(self.output.flush()?)
            })?;
        }
        Ok(())
    }
}

fn describe_progress<C: Number>(Progress { cost, lower_bound, stats, .. }: &Progress<C>) -> String {
    let rate = HumanCount((stats.expanded as f64 / stats.elapsed.as_secs_f64()) as u64);
    let best = cost.map(|cost| format!(", best {}", show(&cost.json()))).unwrap_or_default();
    let (expanded, memory) = (HumanCount(stats.expanded), BinaryBytes(stats.peak_memory as u64));
    format!(
        "{expanded} states, {rate}/s, lower bound {}{best}, {memory}",
        show(&lower_bound.json())
    )
}

/// A line of progress on standard error, if that is a terminal. It is gone once dropped.
pub struct StatusLine {
    bar: LazyLock<ProgressBar>,
    began: Instant,
}

impl StatusLine {
    pub fn new() -> Self {
        Self { bar: LazyLock::new(ProgressBar::new_spinner), began: Instant::now() }
    }

    pub fn show(&self, text: impl FnOnce() -> String) {
        if self.began.elapsed() >= QUIET_FOR && !self.bar.is_hidden() {
            self.bar.set_message(text());
            self.bar.tick();
        }
    }

    /// Takes the line away while `print` runs.
    fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        match LazyLock::get(&self.bar) {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}
