//! Parallel best-first search: A* and its family, on as many cores as help.
//!
//! ```
//! // From 1 to 1,000, where adding one costs 1 and doubling costs 3.
//! let outcome = manystar::dijkstra(1_u32, |&n| [(n + 1, 1), (n * 2, 3)], |&n| n == 1_000)?;
//! assert_eq!((outcome.status, outcome.cost()), (manystar::Status::Optimal, Some(30)));
//! # Ok::<(), manystar::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | search with closures | [`astar`], [`dijkstra`], [`bfs`], [`distances`] |
//! | set limits, threads or the [`Algorithm`], and resume | [`Search`] |
//! | go faster with a perfect hash or an incremental heuristic | [`Domain`], [`check_domain`] |
//! | run many queries | [`Searcher`] |
//! | read the result | [`Outcome`] |
//! | solve tiles, grids, road networks or planning tasks | [`domains`] |
//! | search across machines | [`cluster`] |
//! | use the lock-free table or the multi-queue alone | [`closed`], [`open`] |
//!
//! # Features
//!
//! - `cli` (default): the `manystar` command. A library needs `default-features = false`.
//! - `cache`: keeps pattern databases on disk.
//! - `mpi`: one search across the ranks of an MPI job.

/// Implements `Debug` for types whose insides would tell a user nothing.
macro_rules! opaque_debug {
    ($(<$($generic:ident),*>)? $name:ident $(<$($parameter:tt),*>)?) => {
        impl $(<$($generic),*>)? std::fmt::Debug for $name $(<$($parameter),*>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

mod check;
pub mod closed;
mod closures;
pub mod cluster;
mod cost;
mod deepening;
mod domain;
pub mod domains;
mod error;
mod memory;
pub mod open;
mod outcome;
mod portable;
mod random;
mod search;
mod sync;

pub use check::{Fault, check_domain};
pub use closed::HashRange;
pub use closures::{astar, bfs, dijkstra, distances};
pub use cost::Cost;
pub use domain::{Domain, Node, Scratch, Successors};
pub use error::{Error, UserError};
pub use outcome::{Limit, Outcome, Path, Progress, Stats, Status};
pub use portable::Portable;
pub use search::{Algorithm, Cancel, Pinning, Search, Searcher, Simulation};

/// Compiles and runs the manual's snippets.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/your-own-problem.md")]
#[doc = include_str!("../docs/control.md")]
#[cfg_attr(feature = "mpi", doc = include_str!("../docs/cluster.md"))]
struct Manual;
