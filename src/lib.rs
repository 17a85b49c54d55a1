//! Parallel best-first search: A* and its family.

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
pub use search::{Algorithm, Cancel, Pinning, Search, Searcher, Simulation};

/// A model must take the same path each time that it is replayed.
fn hasher() -> ahash::RandomState {
    if sync::MODEL { ahash::RandomState::with_seeds(1, 2, 3, 4) } else { ahash::RandomState::new() }
}

/// A state or a cost that can be sent to another process. With the feature `mpi` that is whatever
/// implements the traits of `borsh`, and without it anything.
#[cfg(feature = "mpi")]
pub trait Portable: borsh::BorshSerialize + borsh::BorshDeserialize {}
#[cfg(feature = "mpi")]
impl<T: borsh::BorshSerialize + borsh::BorshDeserialize> Portable for T {}

/// A state or a cost that can be sent to another process. With the feature `mpi` that is whatever
/// implements the traits of `borsh`, and without it anything.
#[cfg(not(feature = "mpi"))]
pub trait Portable {}
#[cfg(not(feature = "mpi"))]
impl<T> Portable for T {}
