//! Keeps a fast rank from searching far beyond a slow one, and filling its memory with states that
//! the search may never need.

/// A rank may lead by this many expansions, and one part in `PARTS` of all that it has made.
const LEAST_LEAD: u64 = 1 << 14;
const PARTS: u64 = 16;

/// Stands for the best open state of a rank that has none.
pub(super) const NOTHING_OPEN: u128 = u128::MAX;

/// How far a rank has gone since the others last caught up. An f is given as its cost's rank.
#[derive(Default)]
pub(super) struct Lead {
    /// The least f that was open anywhere at the last wave.
    pub(super) floor: u128,
    /// The f that the others have yet to reach, and the expansions when this rank did.
    awaited: u128,
    since: u64,
}

impl Lead {
    /// How many more expansions a rank may make, whose best open state has this `f`.
    pub(super) fn quota(&mut self, f: u128, expanded: u64) -> u64 {
        self.awaited = self.awaited.min(f);
        if self.floor >= self.awaited {
            (self.awaited, self.since) = (f, expanded);
        }
        (self.since + self.since / PARTS + LEAST_LEAD).saturating_sub(expanded)
    }
}
