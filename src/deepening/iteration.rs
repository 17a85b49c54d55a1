//! How far each iteration goes.
//!
//! Going only to the least g + h that is open is best while each iteration is several times the
//! last. With real-valued costs it would add one state at a time, so the threshold then strides
//! further, and a goal is an incumbent until nothing below it is open. A stride that proves too
//! long is cut back in mid-iteration.

use crate::cost::Cost;
use crate::open::Priority;

/// An iteration with a stride may take this many times the expansions of the last.
const MOST_GROWTH: u64 = 16;

pub(crate) struct Iteration {
    /// The least rank that was open when it began, plus the tolerance.
    base: u128,
    stride: u128,
    /// The search's expansions when it began or was last cut back.
    began_at: u64,
    /// The expansions of the one before.
    previous: u64,
    /// The bytes at which to stop, once memory has run out.
    pub(super) ceiling: Option<usize>,
}

impl Iteration {
    pub(crate) fn new(expanded: u64) -> Self {
        Self { base: 0, stride: 0, began_at: expanded, previous: 0, ceiling: None }
    }

    pub(crate) fn threshold(&self) -> u128 {
        // The queue cannot tell later ranks apart, so one iteration must do for all of them.
        Priority::last_rank_like(self.base.saturating_add(self.stride))
    }

    /// Begins the next iteration, given the least rank that is open.
    pub(crate) fn advance<C: Cost>(&mut self, least: u128, expanded: u64) {
        let size = expanded - self.began_at;
        if size < 2 * self.previous {
            self.stride = self.stride.saturating_mul(2).max(least.saturating_sub(self.threshold()));
        } else if size > 4 * self.previous {
            self.stride /= 2;
        }
        self.base = least.saturating_add(C::TOLERANCE.into());
        (self.began_at, self.previous) = (expanded, size);
    }

    /// The expansions left before the stride counts as too long.
    pub(crate) fn quota(&self, expanded: u64) -> u64 {
        let allowed = if self.stride == 0 { u64::MAX } else { MOST_GROWTH * self.previous.max(64) };
        allowed.saturating_sub(expanded - self.began_at)
    }

    pub(crate) fn restrain(&mut self, expanded: u64) {
        if self.quota(expanded) == 0 {
            (self.stride, self.began_at) = (self.stride / 4, expanded);
        }
    }
}
