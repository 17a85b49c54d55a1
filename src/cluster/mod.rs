//! One search across the processes of an MPI job. It needs the feature `mpi`.
//!
//! This is hash-distributed A* (Kishimoto, Fukunaga and Botea, 2009). Each state has one owner,
//! which follows from its features. Every process, or *rank*, runs the usual workers on the states
//! that it owns, and between short rounds sends the successors that it does not own to those who do.

#[cfg(feature = "mpi")]
mod exchange;
#[cfg(feature = "mpi")]
mod job;
#[cfg(feature = "mpi")]
mod lead;
#[cfg(feature = "mpi")]
mod owners;
#[cfg(feature = "mpi")]
mod result;
// Public only so that tests can drive it without MPI.
#[doc(hidden)]
pub mod termination;
#[cfg(feature = "mpi")]
mod transport;

#[cfg(feature = "mpi")]
pub use job::Cluster;
#[cfg(feature = "mpi")]
pub use result::Traffic;
