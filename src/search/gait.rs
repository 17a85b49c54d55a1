//! The ways to run the one loop, which is compiled for each that a domain can use.

pub(crate) trait Gait {
    /// Whether each successor is admitted as it comes. Only a worker that is alone does so.
    const IS_SINGLY: bool;
    const IS_IN_LINE: bool = false;
}

/// Takes many of the best entries and admits all their successors together, so that the table's
/// cache misses overlap.
pub(super) struct InBatches;

/// For when there are no misses to hide. The successor that is next stays in hand.
pub(super) struct Singly;

/// Singly, and from the [line](super::line) instead of the queue.
pub(super) struct InLine;

impl Gait for InBatches {
    const IS_SINGLY: bool = false;
}

impl Gait for Singly {
    const IS_SINGLY: bool = true;
}

impl Gait for InLine {
    const IS_SINGLY: bool = true;
    const IS_IN_LINE: bool = true;
}
