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

/// More than a cell has neighbours.
const MANY_SUCCESSORS: u64 = 8;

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
            return Priority::last_of(rank);
        }
        // The exponent and leading bits of a float: exact up to 512, and in order at any scale.
        Priority::new(rank, ((h.to_f64() as f32).to_bits() >> 15) as u16)
    }
}

/// Where a worker stands when it reviews its tuning.
pub(crate) struct Tally {
    pub(crate) rank: u128,
    pub(crate) expanded: u64,
    pub(crate) generated: u64,
    pub(crate) reopened: u64,
    pub(crate) queued: usize,
    /// The size of the table, if it is an array.
    pub(crate) dense_bytes: Option<usize>,
    pub(crate) states_own_memory: bool,
    pub(crate) heuristic_is_costly: bool,
    pub(crate) priority_is_bound: bool,
}

#[derive(Clone)]
pub(crate) struct Tuning {
    pub(crate) order: Order,
    /// The bits of a rank that the priority of any queued entry may have left out.
    pub(crate) blur: u128,
    /// Whether successors should meet the table when they are generated, and not only when they
    /// are popped. That pays when many are duplicates.
    pub(crate) filters_early: bool,
    /// Whether a table that grows has outgrown the cache.
    pub(crate) is_large: bool,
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
    /// Since then too: how often the rank rose.
    layers: u64,
    /// The logarithms of its last eight rises, a byte each.
    rises: u64,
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
            blur: 0,
            filters_early: true,
            closer_at: 0,
            filed: 0,
            duplicates: 0,
            stale: 0,
            layers: 0,
            rises: 0,
            reviewed: (0, 0),
            rank: 0,
            milestones: [(0, 0); 2],
            layer_start: 0,
            largest_layer: 0,
            review_at: PARTS,
            widen_from: 0,
            is_large: false,
            prefers_singly: true,
            followed: 0,
        }
    }
}

impl Tuning {
    /// The same settings, for a worker that has done nothing yet.
    pub(crate) fn for_newcomer(&self) -> Self {
        let Self { order, filters_early, .. } = *self;
        Self {
            order,
            filters_early,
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
        if expanded == 0 {
            (self.rank, self.milestones) = (rank, [(0, rank); 2]);
        } else if rank > self.rank {
            self.layers += 1;
            self.rises = self.rises << 8 | u64::from((rank - self.rank).ilog2());
            self.largest_layer = self.largest_layer.max(expanded - self.layer_start);
            (self.rank, self.layer_start) = (rank, expanded);
        }
    }

    pub(crate) fn review(&mut self, tally: &Tally) {
        let Tally { expanded, generated, .. } = *tally;
        let work = expanded - self.reviewed.0;
        self.filters_early = if self.filters_early {
            self.duplicates * 5 >= self.filed
        } else {
            self.stale * 7 >= work * 3
        };
        self.is_large |= generated >= LARGE;
        // Batches have no cache misses to hide in a chain or a dive either.
        self.prefers_singly = self.is_cached(tally)
            || tally.queued < 4
            || self.batch(expanded) == 1
            || tally.heuristic_is_costly;
        self.order = self.choose_order(tally, work);
        self.blur |= !self.order.mask;

        (self.filed, self.duplicates, self.stale, self.layers) = (0, 0, 0, 0);
        self.reviewed = (expanded, tally.reopened);
        self.review_at = expanded + (expanded / 4).clamp(2 * PARTS, 1024);
    }

    /// Whether what an expansion reads is likely to be in the cache: in a small search, or on a map
    /// where one expansion often leads to the next.
    fn is_cached(&self, tally: &Tally) -> bool {
        // The words of an array lie far apart, as does what the domain knows of them.
        tally.dense_bytes.map_or(!self.is_large, |bytes| {
            tally.generated < LARGE / 16
                || (bytes <= CACHED_BYTES && self.followed * 5 >= tally.expanded)
        })
    }

    /// `work` is the number of expansions since the last review.
    fn choose_order(&mut self, tally: &Tally, work: u64) -> Order {
        let Tally { rank, expanded, .. } = *tally;
        if !tally.priority_is_bound || tally.heuristic_is_costly {
            return Order { mask: u128::MAX, breaks_ties: true };
        }
        let this_layer = expanded - self.layer_start;
        let layer = work.checked_div(self.layers).unwrap_or(this_layer);
        let wanted = (expanded / PARTS + 2).min(FULL_LAYER);
        // Layers show the width that entries got long ago, and alone would make it swing.
        let fitting = self.fitting_shift(rank, expanded, wanted);
        let mut shift = self.order.mask.trailing_zeros();
        if (tally.reopened - self.reviewed.1) * 32 > work {
            shift = shift.saturating_sub(1);
            self.widen_from = expanded + 8 * work;
        } else if layer > 8 * wanted && shift > fitting + u32::from(fitting > 0) {
            shift -= 1;
        } else if layer < wanted && self.layers > 2 && expanded >= self.widen_from {
            // One leap, as from a float's zero, makes the mean rise far more than the usual one.
            let mut rises = self.rises.to_le_bytes();
            rises.sort_unstable();
            let usual = shift.max(rises[3].into()) + (wanted / layer.max(1)).ilog2() + 1;
            shift = shift.max(usual.min(fitting));
        }

        let largest = self.largest_layer.max(this_layer);
        // An expansion then costs much more than a bucket does.
        let is_dear = tally.states_own_memory || tally.generated > MANY_SUCCESSORS * expanded;
        let is_worth_ties = is_dear || (largest > FULL_LAYER && !self.is_cached(tally));
        let breaks_ties = shift == 0 && largest * 16 > expanded && is_worth_ties;
        Order { mask: u128::MAX << shift, breaks_ties }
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
}
