//! What a caller can ask of a search.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::cost::Cost;
use crate::error::Error;

/// The order in which states are taken, and so what is proved of the path.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Algorithm {
    /// Least g + h first. Finds an optimal path.
    #[default]
    AStar,
    /// Least g + w·h first. Finds a path that costs at most w times the optimum, usually far
    /// sooner. The weight is at least 1.
    Weighted(f64),
    /// Least h first, until the first goal. Promises nothing of the cost.
    Greedy,
    /// Like `Weighted`, but goes on to find [better paths](crate::Search::on_solution) until one is
    /// proved optimal. The weight falls towards 1 if it makes the search repeat itself.
    Anytime(f64),
    /// IDA*: depth-first searches to a rising threshold, from a first frontier that A* finds in a
    /// few megabytes. Finds an optimal path, quickly only if few paths lead to each state.
    IterativeDeepening,
}

/// Whether to tie each worker thread to a core. The caller's own thread is never tied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Pinning {
    /// Only if there is exactly one thread for each core that the process may use.
    #[default]
    Auto,
    /// Always, where the system allows it.
    On,
    /// Never.
    Off,
}

/// Stops searches from any thread. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(pub(super) Arc<AtomicBool>);

impl Cancel {
    /// A flag that is not raised.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops every search that was given this flag, once its current expansions are done.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Lowers the flag, so that those searches can be resumed.
    pub fn reset(&self) {
        self.0.store(false, Ordering::Relaxed);
    }

    /// Whether the flag is raised.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// The most threads that a search or a batch may ask for.
const MOST_THREADS: usize = 4096;

#[derive(Clone, Debug)]
pub(crate) struct Options<C> {
    pub(crate) algorithm: Algorithm,
    pub(crate) threads: Option<usize>,
    pub(crate) pinning: Pinning,
    pub(crate) starts_all_workers: bool,
    pub(crate) time_limit: Option<Duration>,
    pub(crate) expansion_limit: Option<u64>,
    pub(crate) cost_limit: Option<C>,
    pub(crate) memory_limit: Option<usize>,
    pub(crate) hands_over: bool,
    pub(crate) cancel: Option<Cancel>,
}

impl<C> Default for Options<C> {
    fn default() -> Self {
        Self {
            algorithm: Algorithm::AStar,
            threads: None,
            pinning: Pinning::Auto,
            starts_all_workers: false,
            time_limit: None,
            expansion_limit: None,
            cost_limit: None,
            memory_limit: None,
            hands_over: false,
            cancel: None,
        }
    }
}

impl<C: Cost> Options<C> {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let fault = match *self {
            Self {
                algorithm: Algorithm::Weighted(weight) | Algorithm::Anytime(weight), ..
            } if !(1.0..f64::INFINITY).contains(&weight) => {
                format!("the weight is {weight}, but it must be a finite number of at least 1")
            }
            Self { threads: Some(threads), .. } if !(1..=MOST_THREADS).contains(&threads) => {
                format!(
                    "the number of threads is {threads}, but it must be from 1 to {MOST_THREADS}"
                )
            }
            Self { cost_limit: Some(limit), .. } if !(C::ZERO..).contains(&limit) => {
                format!("the cost limit is {limit:?}, but it must not be negative or NaN")
            }
            _ => return Ok(()),
        };
        Err(Error::InvalidOption(fault))
    }
}
