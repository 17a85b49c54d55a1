//! What a worker adapts as it goes. All of it follows from counts, never from time, so one thread
//! repeats itself exactly.

use crate::cost::Cost;
use crate::open::Priority;
use crate::sync::TINY;

/// The most states that are claimed together. More would not hide more of memory's latency.
const LARGEST_BATCH: u64 = 64;

/// Buckets widen until a rank has this many states, which makes the heap of buckets a small cost.
const FULL_LAYER: u64 = 64;

/// A batch or a layer is at most one part in this many of the work so far, since the last may be
/// searched in vain.
const PARTS: u64 = if TINY { 1 } else { 16 };

/// From this many successors on, a search no longer fits in the second-level cache.
const LARGE: u64 = if TINY { 16 } else { 1 << 16 };

/// A dense table of this many bytes fits in the third.
const CACHED_BYTES: usize = if TINY { 256 } else { 16 << 20 };

/// How ranks become priorities.
#[derive(Clone, Copy)]
pub(crate) struct Order {
    /// The bits of a rank that count.
    mask: u128,
    /// Whether states of equal rank are ordered by h. That pays when the last rank is much of a
    /// large search, and otherwise only multiplies buckets.
    breaks_ties: bool,
}

impl Order {
    #[inline(always)]
    pub(crate) fn coarsen(self, rank: u128) -> u128 {
        rank & self.mask
    }

    #[inline(always)]
    pub(crate) fn priority(self, rank: u128, h: impl Cost) -> Priority {
        if !self.breaks_ties {
            return Priority::new(rank, u16::MAX);
        }
        // The exponent and leading bits of a float: exact up to 512, and in order at any scale.
        Priority::new(rank, ((h.to_f64() as f32).to_bits() >> 15) as u16)
    }
}

#[derive(Clone)]
pub(crate) struct Tuning {
    pub(crate) order: Order,
    /// Whether successors should meet the table when they are generated, and not only when they
    /// are popped. That pays when many are duplicates.
    pub(crate) filters_early: bool,
    /// Whether a table that grows has outgrown the cache.
    pub(crate) is_large: bool,
    /// Whether what an expansion reads is likely to be in the cache.
    is_cached: bool,
    /// Whether the worker would go singly if it were alone.
    pub(crate) prefers_singly: bool,
    /// How many expansions were of a successor of the one before.
    pub(crate) followed: u64,
    /// The number of expansions when the least h so far was reached.
    pub(crate) closer_at: u64,
    /// Since the last review: the successors that were filed and how many of them were duplicates,
    /// and the entries that could not be claimed.
    pub(crate) filed: u64,
    pub(crate) duplicates: u64,
    pub(crate) stale: u64,
    /// Since then too: how often the rank rose, and the least by which it did.
    layers: u64,
    least_gap: u128,
    /// The expansions and reopenings at the last review.
    reviewed: (u64, u64),
    rank: u128,
    /// The expansions and the rank at two earlier times, the older first.
    milestones: [(u64, u128); 2],
    layer_start: u64,
    largest_layer: u64,
    pub(crate) review_at: u64,
    widen_from: u64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            order: Order { mask: u128::MAX, breaks_ties: false },
            filters_early: true,
            closer_at: 0,
            filed: 0,
            duplicates: 0,
            stale: 0,
            layers: 0,
            least_gap: u128::MAX,
            reviewed: (0, 0),
            rank: 0,
            milestones: [(0, 0); 2],
            layer_start: 0,
            largest_layer: 0,
            review_at: 2 * PARTS,
            widen_from: 0,
            is_large: false,
            is_cached: true,
            prefers_singly: true,
            followed: 0,
        }
    }
}

impl Tuning {
    /// The same settings, for a worker that has done nothing yet.
    pub(crate) fn for_newcomer(&self) -> Self {
        let Self { order, filters_early, rank, .. } = *self;
        Self {
            order,
            filters_early,
            rank,
            milestones: [(0, rank); 2],
            review_at: 256 * PARTS,
            is_large: true,
            prefers_singly: false,
            ..Self::default()
        }
    }

    /// A search that is closing in on a goal takes one state at a time, and so stays on its way.
    #[inline(always)]
    pub(crate) fn batch(&self, expanded: u64) -> usize {
        ((expanded - self.closer_at) / PARTS + 1).min(LARGEST_BATCH) as usize
    }

    /// Notes the rank of the next entries.
    #[inline(always)]
    pub(crate) fn observe(&mut self, rank: u128, expanded: u64) {
        if rank > self.rank {
            self.layers += 1;
            self.least_gap = self.least_gap.min(rank - self.rank);
            self.largest_layer = self.largest_layer.max(expanded - self.layer_start);
            (self.rank, self.layer_start) = (rank, expanded);
        }
    }

    /// Goes singly unless batches have cache misses to hide. They have none in a small search, a
    /// chain or a dive, or on a map where one expansion often leads to the next.
    pub(crate) fn choose_gait(
        &mut self,
        expanded: u64,
        generated: u64,
        queued: usize,
        dense_bytes: Option<usize>,
        is_costly: bool,
    ) {
        self.is_large |= generated >= LARGE;
        self.is_cached = match dense_bytes {
            // Its words lie far apart, as does what the domain knows of them.
            Some(bytes) => {
                generated < LARGE / 16 || (bytes <= CACHED_BYTES && self.followed * 5 >= expanded)
            }
            None => !self.is_large,
        };
        self.prefers_singly =
            self.is_cached || queued < 4 || self.batch(expanded) == 1 || is_costly;
    }

    /// The bits to ignore for `wanted` states to share a rank, at the rate at which it has been rising.
    fn fitting_shift(&mut self, rank: u128, expanded: u64, wanted: u64) -> u32 {
        let [(since, from), (newer, _)] = self.milestones;
        if expanded >= newer + newer / 2 {
            self.milestones = [self.milestones[1], (expanded, rank)];
        }
        let width = rank.abs_diff(from) as f64 * wanted as f64 / (expanded - since) as f64;
        u128::BITS - (width as u128).min(Priority::LAST_RANK).leading_zeros()
    }

    /// `may_widen` is false if the order must stay exact, and `is_dear` is true if an expansion
    /// costs much more than a bucket does.
    pub(crate) fn review(
        &mut self,
        rank: u128,
        expanded: u64,
        reopened: u64,
        may_widen: bool,
        is_dear: bool,
    ) {
        let (work, repeats) = (expanded - self.reviewed.0, reopened - self.reviewed.1);
        self.filters_early = if self.filters_early {
            self.duplicates * 5 >= self.filed
        } else {
            self.stale * 7 >= work * 3
        };

        let this_layer = expanded - self.layer_start;
        let layer = work.checked_div(self.layers).unwrap_or(this_layer);
        let wanted = (expanded / PARTS).min(FULL_LAYER);
        // Layers show the width that entries got long ago, and alone would make it swing.
        let fitting = self.fitting_shift(rank, expanded, wanted);
        let mut shift = self.order.mask.trailing_zeros();
        if repeats * 32 > work {
            shift = shift.saturating_sub(1);
            self.widen_from = expanded + 8 * work;
        } else if layer > 8 * wanted && shift > fitting + u32::from(fitting > 0) {
            shift -= 1;
        } else if may_widen && layer < wanted && self.layers > 2 && expanded >= self.widen_from {
            shift = (shift.max(self.least_gap.ilog2()) + 3).min(fitting).max(shift);
        }
        let largest = self.largest_layer.max(this_layer);
        let is_worth_ties = is_dear || (largest > FULL_LAYER && !self.is_cached);
        let breaks_ties = !may_widen || (shift == 0 && largest * 16 > expanded && is_worth_ties);
        self.order = Order { mask: u128::MAX << shift, breaks_ties };

        (self.filed, self.duplicates, self.stale, self.layers, self.least_gap) =
            (0, 0, 0, 0, u128::MAX);
        (self.reviewed, self.review_at) =
            ((expanded, reopened), expanded + (expanded / 4).clamp(2 * PARTS, 1024));
    }
}
