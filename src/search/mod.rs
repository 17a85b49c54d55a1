//! Best-first search on any number of threads.
//!
//! From the outside in: a [`Search`] holds the options and an `engine`, which is all the memory.
//! Each run has a `driver`, which runs it in `round`s. In a round each `worker` takes `turn`s,
//! trading with its `crew` and then taking a step of the one search loop. `rules` make that loop
//! A*, weighted, greedy or anytime search, and `visited` is how it uses the closed table.

pub(crate) mod admit;
mod budget;
pub(crate) mod builder;
pub(crate) mod crew;
pub(crate) mod driver;
mod easing;
pub(crate) mod engine;
pub(crate) mod expand;
mod faults;
mod footprint;
pub(crate) mod frontier;
mod gait;
mod line;
mod options;
pub(crate) mod path;
pub(crate) mod pool;
pub(crate) mod reports;
pub(crate) mod round;
pub(crate) mod rules;
mod searcher;
mod simulation;
pub(crate) mod step;
mod table;
mod take;
mod tuning;
mod turn;
pub(crate) mod visited;
pub(crate) mod worker;

pub use builder::Search;
pub use options::{Algorithm, Cancel, Pinning};
pub use searcher::Searcher;
pub use simulation::Simulation;
