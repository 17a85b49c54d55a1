//! What a search found, and what it proved.

use std::fmt::{self, Display};
use std::time::Duration;

use crate::cost::Cost;

/// The result of a search that did not fail.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Outcome<S, C> {
    /// What was proved.
    pub status: Status,
    /// The best path found to a goal.
    pub path: Option<Path<S, C>>,
    /// No path to a goal costs less. `None` if there is no such path.
    pub lower_bound: Option<C>,
    /// The limit that ended the search early.
    pub stopped_by: Option<Limit>,
    /// If the search [stopped](Status::Stopped), the path to the state with the least heuristic.
    pub closest: Option<Path<S, C>>,
    /// The work done so far, over all runs of this search.
    pub stats: Stats,
}

impl<S, C: Cost> Outcome<S, C> {
    /// The cost of the best path found.
    pub fn cost(&self) -> Option<C> {
        self.path.as_ref().map(|path| path.cost)
    }

    /// The states and cost of the best path found.
    pub fn into_solution(self) -> Option<(Vec<S>, C)> {
        self.path.map(|path| (path.states, path.cost))
    }
}

/// What a search proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    /// There is a path, and none is cheaper.
    Optimal,
    /// There is a path, but a cheaper one may exist.
    Solved,
    /// There is no path.
    Unsolvable,
    /// A limit was reached before any path was found.
    Stopped,
}

impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Status::Optimal => "optimal",
            Status::Solved => "solved",
            Status::Unsolvable => "unsolvable",
            Status::Stopped => "stopped",
        })
    }
}

/// What can end a search early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "mpi", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
pub enum Limit {
    /// The time limit.
    Time,
    /// The memory limit, or the memory that the machine or container has left.
    Memory,
    /// The expansion limit.
    Expansions,
    /// Every path left costs more than the cost limit.
    Cost,
    /// A [`Cancel`](crate::Cancel).
    Cancel,
}

impl Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Limit::Time => "time",
            Limit::Memory => "memory",
            Limit::Expansions => "expansions",
            Limit::Cost => "cost",
            Limit::Cancel => "cancel",
        })
    }
}

/// A path from a start.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Path<S, C> {
    /// The states, from the start to the end.
    pub states: Vec<S>,
    /// `steps[i]` is the cost of going from `states[i]` to `states[i + 1]`.
    pub steps: Vec<C>,
    /// The sum of the steps.
    pub cost: C,
}

/// The work that a search has done.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// States whose successors were generated, repeats included.
    pub expanded: u64,
    /// Successors that the domain generated.
    pub generated: u64,
    /// Expanded states that were then reached more cheaply.
    pub reopened: u64,
    /// The expansions of each worker that the search brought in.
    pub expanded_by_worker: Vec<u64>,
    /// The most bytes that the search and its states held at once.
    pub peak_memory: usize,
    /// Time spent running.
    pub elapsed: Duration,
}

impl Stats {
    /// How many workers the search brought in.
    pub fn threads(&self) -> usize {
        self.expanded_by_worker.len()
    }
}

/// A running search, as [`on_progress`](crate::Search::on_progress) sees it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress<C> {
    /// The cost of the best path so far.
    pub cost: Option<C>,
    /// No path to a goal costs less.
    pub lower_bound: C,
    /// The work done so far.
    pub stats: Stats,
}

impl<C: Cost> Progress<C> {
    /// The most by which the best path can exceed the optimum, as a share of its cost: 0 once it
    /// is proved optimal.
    pub fn gap(&self) -> Option<f64> {
        let (cost, bound) = (self.cost?.to_f64(), self.lower_bound.to_f64());
        Some(if bound < cost { 1.0 - bound / cost } else { 0.0 })
    }
}
