//! A worker's turn: trade with the others, take a step, and look at the limits.
//!
//! A turn never blocks, so threads, loom and a simulation can all drive it.

use std::time::Duration;

use crossbeam_utils::sync::Parker;

use super::worker::Active;
use crate::domain::Domain;
use crate::open::{Priority, Steal};
use crate::sync::MODEL;

/// Steps aim to last this long: far more than a trade costs, and little to wait for.
const STEP: Duration = Duration::from_micros(30);
const LARGEST_BUDGET: u64 = 1024;

/// How many steps a worker may take beyond another's best state before it must steal or wait.
/// Without a bound, a suspended worker would leave the rest to search layers that do not matter.
const STEPS_AHEAD: usize = if MODEL { 1 } else { 4 };

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Turn {
    Worked,
    /// It has work, but another worker has better.
    Waiting,
    Idle,
    Over,
}

/// How much a worker does between trades.
pub(crate) struct Pace {
    /// Expansions in a step.
    pub(crate) budget: u64,
    /// Whether the budget stays as it is, because time does not pass.
    pub(crate) is_fixed: bool,
    /// The hints of the steps that were taken ahead of another worker, until it catches up.
    debts: Vec<u64>,
    /// An expansion is broken off for a deadline only beyond this many successors. It doubles each
    /// time, so that a search run in short slices gets past the largest.
    patience: u64,
}

impl Default for Pace {
    fn default() -> Self {
        Self { budget: 1, is_fixed: MODEL, debts: Vec::new(), patience: 0 }
    }
}

impl Pace {
    fn adapt(&mut self, expanded: u64, took: Duration) {
        if !self.is_fixed {
            let fitting =
                (expanded.max(1) * STEP.as_nanos() as u64) / (took.as_nanos() as u64).max(1);
            self.budget = fitting.min(self.budget * 8).clamp(1, LARGEST_BUDGET);
        }
    }
}

impl<D: Domain> Active<'_, D> {
    /// Takes turns until the round is over. A worker that is not alone has a bed and its parker.
    pub(crate) fn work(&mut self, bed: Option<(usize, &Parker)>) {
        let crew = &self.round.crew;
        let mut looks = 0;
        let mut now = self.round.terms.clock.now();
        loop {
            match (self.turn(&mut now), bed) {
                (Turn::Worked, _) => {
                    looks = 0;
                    continue;
                }
                (Turn::Waiting, Some((_, parker))) => crew.wait(parker, looks),
                (Turn::Idle, Some((index, parker))) => crew.sleep(index, parker, looks),
                _ => return,
            }
            looks = looks.saturating_add(1);
            now = self.round.terms.clock.now();
        }
    }

    /// `now` is the time at which the turn starts, and becomes that at which it ends.
    pub(crate) fn turn(&mut self, now: &mut Duration) -> Turn {
        let (crew, terms) = (&self.round.crew, &self.round.terms);
        if crew.is_over() {
            return Turn::Over;
        }
        self.refresh();
        let leader = if crew.is_solo() {
            if self.worker.best(self.scope).is_none() {
                return Turn::Over;
            }
            u64::MAX
        } else {
            match self.trade() {
                Ok(leader) => leader,
                Err(turn) => return turn,
            }
        };

        let before = self.worker.expanded;
        self.step(self.worker.pace.budget);
        let reached = self.worker.held_priority.hint();
        if reached > leader {
            self.worker.pace.debts.push(reached);
        }

        let started = std::mem::replace(now, terms.clock.now());
        self.worker.pace.adapt(self.worker.expanded - before, now.saturating_sub(started));
        let is_spent =
            self.worker.expanded >= self.quota_end || self.footprint() >= self.allowance_end;
        if is_spent || *now >= terms.pause_at || self.round.is_cancelled() {
            crew.end_round();
        }
        Turn::Worked
    }

    /// Readies a step and returns the best hint known of another worker, or says why not.
    fn trade(&mut self) -> Result<u64, Turn> {
        let crew = &self.round.crew;
        self.worker.queue.reclaim();
        let leader = self.worker.queue.survey();
        self.worker.pace.debts.retain(|&debt| debt > leader);
        let is_in_debt = self.worker.pace.debts.len() >= STEPS_AHEAD;
        self.reach = if is_in_debt { leader } else { u64::MAX };

        let mut best = self.worker.best(self.scope);
        if best.is_none_or(|best| best.hint() > self.reach)
            && self.steal(best.unwrap_or(self.scope.horizon))
        {
            best = self.worker.best(self.scope);
        } else if best.is_some_and(|best| best.hint() > self.reach) {
            self.worker.queue.publish(best);
            return Err(Turn::Waiting);
        }
        self.worker.queue.publish(best);
        let Some(best) = best else {
            if std::mem::take(&mut self.is_busy) && crew.become_idle() {
                crew.end_round();
            }
            return Err(Turn::Idle);
        };

        // What was stolen is worth doing even if a third worker has better still.
        self.reach = self.reach.max(best.hint());
        self.offer();
        Ok(leader)
    }

    fn steal(&mut self, bar: Priority) -> bool {
        let Some(victim) = self.worker.queue.find_offer(bar, 2) else { return false };
        if !std::mem::replace(&mut self.is_busy, true) {
            self.round.crew.become_busy();
        }
        matches!(self.worker.queue.steal_from(victim), Steal::Taken(_))
    }

    /// Keeps the best work in hand, and offers the next best.
    fn offer(&mut self) {
        let budget = self.worker.pace.budget as usize;
        let (least, is_worth_it) = if self.round.rules.threshold.is_some() {
            self.ready_dive();
            (1, true)
        } else {
            if self.worker.held.is_empty() {
                self.claim_batch();
            }
            (
                budget.div_ceil(64),
                self.round.terms.always_shares || self.worker.queue.len() >= budget / 4,
            )
        };
        if is_worth_it && self.worker.queue.offer(least, budget.max(2), self.scope.horizon) {
            self.round.crew.wake_one();
        }
    }

    /// This worker's memory, and its share of what all of them fill.
    pub(crate) fn footprint(&self) -> usize {
        let common = self.tables.bytes() + self.round.trail.bytes();
        self.worker.bytes()
            + self.worker.owned.bytes().max(0).cast_unsigned()
            + common / self.round.crew.len()
    }

    /// Whether an expansion that has made this many successors must be broken off, and the round
    /// with it.
    pub(crate) fn must_interrupt(&mut self, successors: u64, uncounted_bytes: usize) -> bool {
        let is_late = successors > self.worker.pace.patience && self.round.is_past_deadline();
        if is_late {
            self.worker.pace.patience = 2 * successors;
        }
        let is_full = self.footprint() + uncounted_bytes >= self.allowance_end;
        let must =
            is_late || is_full || self.round.is_cancelled() || self.worker.faults.error.is_some();
        if must {
            self.round.crew.end_round();
        }
        must
    }
}
