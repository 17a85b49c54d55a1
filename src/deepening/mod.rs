//! Iterative deepening from a frontier: IDA*, and what A* hands over to when memory runs out.
//!
//! The queues keep their entries. Instead of expanding one, a worker *dives* from it, depth-first
//! down to the iteration's threshold, and queues it again with its h raised to the least g + h
//! that the dive left unexplored (Bu and Korf's A*+IDA*, 2019). So stealing, bounds, limits and the
//! end of the search all work as they do for A*. When a worker is idle and nothing is queued, the
//! root of a dive is expanded after all, and its successors are shared.

mod dive;
mod iteration;
mod path;

pub(crate) use dive::Dive;
pub(crate) use iteration::Iteration;

/// IDA* finds its first frontier by A*, in at most this many expansions and bytes of open states.
/// That solves small problems outright, merges the duplicates near the start, and gives every
/// worker roots of its own.
pub(crate) const FIRST_EXPANSIONS: u64 = if crate::sync::TINY { 1 } else { 1 << 16 };
pub(crate) const FIRST_BYTES: usize = 32 << 20;
