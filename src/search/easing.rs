//! Lowers the weight of an anytime search that keeps expanding the same states.
//!
//! A weight sends a search down dear paths first, and each cheaper one then reopens all that lies
//! beyond. Where there are many paths to each state, proving the optimum so can take dozens of times
//! the work of A*.

use super::driver::Driver;
use super::frontier::with_lane;
use super::options::Algorithm;
use crate::domain::Domain;
use crate::sync::TINY;

/// The expansions before the first look. Each later one comes when they have grown by half.
const FIRST_LOOK: u64 = if TINY { 2 } else { 64 };

/// A weight that is nearer to 1 than this becomes 1.
const LEAST_EXCESS: f64 = 1.0 / 16.0;

/// The weight of h, and the expansions and reopenings at the last look.
#[derive(Clone, Copy)]
pub(crate) struct Easing {
    pub(crate) weight: f64,
    expanded: u64,
    reopened: u64,
}

impl Easing {
    fn next_look(self) -> u64 {
        FIRST_LOOK.max(self.expanded + self.expanded.div_ceil(2))
    }
}

impl<D: Domain> Driver<'_, D> {
    /// Halves the weight's excess if there is a path and over an eighth of recent expansions were
    /// repeats, and there is `room` to copy a queue. Returns the expansions after which to look again.
    pub(crate) fn ease_weight(&mut self, expanded: u64, room: usize) -> u64 {
        let Algorithm::Anytime(weight) = self.options.algorithm else { return u64::MAX };
        let last = *self.engine.easing.get_or_insert(Easing { weight, expanded: 0, reopened: 0 });
        if last.weight == 1.0 {
            return u64::MAX;
        }
        // A quota stops a worker with a state claimed. The clock may stop it just short of that,
        // and must not change the course of a search.
        let is_stopped_by_quota =
            self.engine.workers().iter().any(|worker| worker.desk.unfinished.is_some());
        if expanded < last.next_look() || !is_stopped_by_quota {
            return last.next_look().saturating_sub(expanded);
        }
        let mut now = Easing { expanded, reopened: self.engine.reopened(), ..last };
        let has_path = self.engine.incumbent.get().is_some() || self.rules.best_elsewhere.is_some();
        let has_room =
            self.engine.workers().iter().all(|worker| 2 * worker.frontier.bytes() < room);
        if has_path && has_room && (now.reopened - last.reopened) * 8 > expanded - last.expanded {
            let excess = (last.weight - 1.0).min(2.0) / 2.0;
            now.weight = if excess < LEAST_EXCESS { 1.0 } else { 1.0 + excess };
            self.rules.weights = Some((1.0, now.weight));
            let parts = self.engine.parts();
            for worker in parts.workers {
                with_lane!(&mut worker.frontier, |lane| lane.reorder(parts.trail, &self.rules));
            }
        }
        self.engine.easing = Some(now);
        now.next_look() - expanded
    }
}
