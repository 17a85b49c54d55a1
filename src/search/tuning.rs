//! What a worker adapts as it goes. All of it follows from counts, never from time, so one thread
//! repeats itself exactly.

use crate::cost::Cost;
use crate::open::Priority;

/// The most states that are claimed together. More would not hide more of memory's latency.
const LARGEST_BATCH: u64 = 64;

/// Buckets widen until a rank has this many states, which makes the heap of buckets a small cost.
const FULL_LAYER: u64 = 64;

/// The work done since the last review.
#[derive(Clone, Copy)]
struct Window {
    expanded_before: u64,
    reopened_before: u64,
    /// How often the rank rose, and the least by which it did.
    layers: u64,
    least_gap: u128,
    /// States that met the table for the first time, and those of them that were duplicates.
    checked: u64,
    duplicates: u64,
}

impl Window {
    fn new(expanded_before: u64, reopened_before: u64) -> Self {
        Self {
            expanded_before,
            reopened_before,
            layers: 0,
            least_gap: u128::MAX,
            checked: 0,
            duplicates: 0,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Tuning {
    /// The low bits of a rank that a priority leaves out, as a count and as the mask of the rest.
    shift: u32,
    mask: u128,
    /// Whether states of equal rank are ordered by h. That pays when the last rank is much of the
    /// whole search, and otherwise only multiplies buckets.
    breaks_ties: bool,
    /// Whether successors meet the table when they are generated, and not only when they are
    /// popped. That pays when many are duplicates.
    pub(crate) filters_early: bool,
    /// The number of expansions when the least h so far was reached.
    pub(crate) closer_at: u64,
    rank: u128,
    layer_start: u64,
    largest_layer: u64,
    window: Window,
    review_at: u64,
    widen_from: u64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            shift: 0,
            mask: u128::MAX,
            breaks_ties: true,
            filters_early: true,
            closer_at: 0,
            rank: 0,
            layer_start: 0,
            largest_layer: 0,
            window: Window::new(0, 0),
            review_at: 32,
            widen_from: 0,
        }
    }
}

impl Tuning {
    /// The same settings, for a worker that has done nothing yet.
    pub(crate) fn for_newcomer(&self) -> Self {
        let Self { shift, mask, breaks_ties, filters_early, rank, .. } = *self;
        Self { shift, mask, breaks_ties, filters_early, rank, review_at: 4096, ..Self::default() }
    }

    #[inline(always)]
    pub(crate) fn coarsen(&self, rank: u128) -> u128 {
        rank & self.mask
    }

    #[inline(always)]
    pub(crate) fn priority(&self, rank: u128, h: impl Cost) -> Priority {
        // The exponent and leading bits of a float: exact up to 512, and in order at any scale.
        let tie = if self.breaks_ties { ((h.to_f64() as f32).to_bits() >> 15) as u16 } else { 0 };
        Priority::new(rank, tie)
    }

    /// A search that is closing in on a goal takes one state at a time, and so stays on its way.
    #[inline(always)]
    pub(crate) fn batch(&self, expanded: u64) -> usize {
        ((expanded - self.closer_at) / 16 + 1).min(LARGEST_BATCH) as usize
    }

    #[inline(always)]
    pub(crate) fn count_checks(&mut self, checked: usize, duplicates: usize) {
        self.window.checked += checked as u64;
        self.window.duplicates += duplicates as u64;
    }

    /// Notes the rank of the next batch. `may_widen` is false if the order must stay exact.
    #[inline(always)]
    pub(crate) fn observe(&mut self, rank: u128, expanded: u64, reopened: u64, may_widen: bool) {
        if rank > self.rank {
            self.window.layers += 1;
            self.window.least_gap = self.window.least_gap.min(rank - self.rank);
            self.largest_layer = self.largest_layer.max(expanded - self.layer_start);
            (self.rank, self.layer_start) = (rank, expanded);
        }
        if expanded >= self.review_at {
            self.review(expanded, reopened, may_widen);
        }
    }

    #[cold]
    fn review(&mut self, expanded: u64, reopened: u64, may_widen: bool) {
        let window = std::mem::replace(&mut self.window, Window::new(expanded, reopened));
        self.review_at = expanded + (expanded / 4).clamp(32, 1024);
        let percent = if self.filters_early { 20 } else { 30 };
        self.filters_early = window.duplicates * 100 >= window.checked * percent;
        if !may_widen {
            return;
        }

        let work = expanded - window.expanded_before;
        let this_layer = expanded - self.layer_start;
        let layer = work.checked_div(window.layers).unwrap_or(this_layer);
        // The last layer may be searched in vain, so none is to be much of the whole.
        let wanted = (expanded / 32).min(FULL_LAYER);
        if (reopened - window.reopened_before) * 32 > work {
            self.shift = self.shift.saturating_sub(1);
            self.widen_from = expanded + 8 * work;
        } else if layer > 8 * wanted {
            self.shift = self.shift.saturating_sub(1);
        } else if layer < wanted && window.layers > 1 && expanded >= self.widen_from {
            self.shift = (self.shift.max(window.least_gap.ilog2()) + 1).min(u128::BITS - 1);
        }
        self.mask = u128::MAX << self.shift;
        self.breaks_ties = self.shift == 0 && self.largest_layer.max(this_layer) * 16 > expanded;
    }
}
