//! Ready-made problems. They use the same [`Domain`](crate::Domain) trait that yours does.

mod bits;
pub mod graph;
pub mod grid;
mod input;
mod missionaries;
mod parallel;
pub mod planning;
pub mod tiles;

pub use input::InputError;
pub use missionaries::MissionariesCannibals;
pub use tiles::{SequenceScore, SlidingTile};
