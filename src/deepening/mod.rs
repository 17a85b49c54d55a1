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
mod steering;

pub(crate) use dive::Dive;
pub(crate) use iteration::Iteration;
