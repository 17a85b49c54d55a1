//! Keeps a fast rank from searching far beyond a slow one, and filling its memory with states that
//! the search may never need.

use crate::domain::Domain;
use crate::open::Priority;
use crate::search::driver::{Driver, Lineup};
use crate::search::worker::Worker;

/// A rank may lead by this many expansions, and one part in `PARTS` of all that it has made.
const LEAST_LEAD: u64 = 1 << 14;
const PARTS: u64 = 16;

/// The least f of a rank that has nothing open.
pub(super) const NOTHING_OPEN: u128 = u128::MAX;

/// How far a rank has gone since the others last caught up. An f is given as its cost's rank.
#[derive(Default)]
pub(super) struct Lead {
    /// The least f that was open anywhere at the last wave.
    pub(super) floor: u128,
    /// The f at which the last round ended.
    reached: u128,
    /// One that the others have yet to reach, and the expansions when this rank had.
    awaited: u128,
    since: u64,
}

impl Lead {
    /// Runs the round that is planned, or what a rank that leads may do of it. Returns false if
    /// that is nothing.
    pub(super) fn run_round<D: Domain>(
        &mut self,
        driver: &mut Driver<'_, D>,
        lineup: Lineup,
    ) -> bool {
        let (expanded, workers) = (driver.engine.expanded(), driver.engine.workers().len() as u64);
        // Only in A* does the order rise, so in others no rank is ahead.
        if self.floor >= self.awaited || !driver.rules.priority_is_bound {
            (self.awaited, self.since) = (self.reached, expanded);
        }
        match (self.since + self.since / PARTS + LEAST_LEAD).saturating_sub(expanded) {
            0 if least_f(driver) > self.floor => return false,
            0 => driver.rules.fence = Some(self.floor),
            quota => driver.terms.quota = driver.terms.quota.min(quota.div_ceil(workers)),
        }
        driver.run_round(lineup);
        driver.rules.fence = None;
        let priorities = driver.engine.workers().iter().map(|worker| worker.desk.priority);
        self.reached =
            priorities.filter(|&last| last < Priority::NEVER).max().map_or(0, Priority::rank);
        true
    }
}

/// The least f of the work on this rank that is worth doing.
pub(super) fn least_f<D: Domain>(driver: &Driver<'_, D>) -> u128 {
    // What has arrived in the queue may be better than the work in hand.
    let bests = |worker: &Worker<_, _>| {
        Some([worker.best()?, worker.frontier.best_queued().unwrap_or(Priority::NEVER)])
    };
    driver
        .engine
        .workers()
        .iter()
        .filter_map(bests)
        .flatten()
        .min()
        .map_or(NOTHING_OPEN, Priority::rank)
}
