//! What the driver decides between rounds: when to go depth-first, and when an iteration is done.

use crate::cost::Cost;
use crate::domain::Domain;
use crate::search::Algorithm;
use crate::search::driver::Driver;
use crate::sync::TINY;

/// IDA* finds its first frontier by A*, in at most this many expansions and bytes of open states.
/// That solves small problems outright, merges the duplicates near the start, and gives every
/// worker roots of its own.
const FIRST_EXPANSIONS: u64 = if TINY { 1 } else { 1 << 16 };
const FIRST_BYTES: usize = 32 << 20;

/// What a worker may take beyond the memory limit to finish its dives.
const DIVE_BYTES: usize = 96 << 10;

impl<D: Domain> Driver<'_, D> {
    /// Whether to go depth-first now. If that is to come, cuts the bytes and the expansions of the
    /// next round so that it does not pass the moment.
    pub(crate) fn should_deepen(&self, bytes: usize, room: &mut usize, quota: &mut u64) -> bool {
        let is_ida = self.options.algorithm == Algorithm::IterativeDeepening;
        if self.engine.iteration.is_some()
            || !self.may_deepen
            || !(is_ida || self.options.hands_over)
        {
            return false;
        }
        // Dives need a little memory of their own.
        *room = room.saturating_sub(bytes / 16);
        if is_ida {
            *room = FIRST_BYTES.saturating_sub(bytes - self.engine.table.bytes()).min(*room);
            *quota = FIRST_EXPANSIONS.saturating_sub(self.engine.expanded()).min(*quota);
        }
        *room <= bytes / 64 || *quota == 0
    }

    /// A little more room, for a depth-first search that has run out. Stolen entries take new
    /// memory, so its workers then keep their own, and only their stacks can grow.
    pub(crate) fn room_for_dives(&mut self, bytes: usize) -> Option<usize> {
        let grace = bytes / 32 + self.engine.workers().len() * DIVE_BYTES;
        let ceiling = &mut self.engine.iteration.as_mut()?.ceiling;
        *ceiling = (!self.terms.may_share).then(|| ceiling.unwrap_or(bytes + grace));
        ceiling.map(|ceiling| ceiling.saturating_sub(bytes))
    }

    /// Starts the next iteration of a depth-first search when one is done, or cuts back one that
    /// went too far. Returns the expansions after which to look again.
    pub(crate) fn steer_iteration(&mut self, expanded: u64) -> u64 {
        let Some(mut iteration) = self.engine.iteration.take() else { return u64::MAX };
        iteration.restrain(expanded);
        self.rules.threshold = Some(iteration.threshold());
        if self.leader().is_none() {
            self.rules.threshold = None;
            if self.leader().is_some() {
                iteration.advance::<D::Cost>(self.next_rank(), expanded);
            }
            self.rules.threshold = Some(iteration.threshold());
        }
        self.engine.iteration.insert(iteration).quota(expanded)
    }

    /// The least rank of g + h among open states.
    fn next_rank(&self) -> u128 {
        let queued =
            self.engine.workers().iter().filter_map(|worker| worker.frontier.best_queued()).min();
        let queued = queued.map_or(0, |priority| priority.rank());
        let bound = self.rules.is_admissible.then(|| self.engine.least_bound(&self.rules, None));
        bound.flatten().map_or(queued, |bound| bound.rank().max(queued))
    }
}
