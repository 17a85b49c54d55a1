//! A worker's turn: trade with the others, take a step, and look at the limits.
//!
//! A turn never blocks, so threads, loom and a simulation can all drive it.

use std::time::Duration;

use crossbeam_utils::sync::Parker;

use super::frontier::with_lane;
use super::round::Round;
use super::step::step;
use super::table::{Handle, with_table};
use super::worker::Worker;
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

/// How much a worker may do.
pub(crate) struct Pace {
    /// Entries in a step.
    pub(crate) budget: u64,
    /// Whether the budget stays as it is, because time does not pass.
    pub(crate) is_fixed: bool,
    /// Others cannot steal from a batch, so with company it is no longer than a step.
    pub(crate) largest_batch: usize,
    /// The last priority that this step may take from the queue.
    pub(crate) reach: Priority,
    /// The hints of the steps that were taken ahead of another worker, until it catches up.
    debts: Vec<u64>,
    /// The number of expansions, and the footprint, at which the round must end.
    pub(crate) quota_end: u64,
    pub(crate) allowance_end: usize,
    /// An expansion is broken off for a deadline only beyond this many successors. It doubles each
    /// time, so that a search run in short slices gets past the largest.
    pub(crate) patience: u64,
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            budget: 1,
            is_fixed: MODEL,
            largest_batch: 1,
            reach: Priority::NEVER,
            debts: Vec::new(),
            quota_end: 0,
            allowance_end: 0,
            patience: 0,
        }
    }
}

impl Pace {
    fn adapt(&mut self, expanded: u64, took: Duration) {
        if !self.is_fixed {
            let fitting =
                (expanded.max(1) * STEP.as_nanos() as u64) / (took.as_nanos() as u64).max(1);
            self.budget = fitting.min(self.budget * 32).clamp(1, LARGEST_BUDGET);
        }
    }
}

/// A worker during a round.
pub(crate) struct Active<'a, D: Domain> {
    pub(crate) worker: &'a mut Worker<D::State, D::Cost>,
    round: &'a Round<'a, D>,
    table: Handle<'a>,
    pub(crate) is_busy: bool,
}

impl<'a, D: Domain> Active<'a, D> {
    pub(crate) fn new(
        worker: &'a mut Worker<D::State, D::Cost>,
        round: &'a Round<'a, D>,
        table: Handle<'a>,
    ) -> Self {
        worker.rescope(round.incumbent.get(), round.trail, &round.rules);
        let active = Self { worker, round, table, is_busy: true };
        let allowance_end = active.footprint().saturating_add(round.terms.allowance);
        let desk = &mut active.worker.desk;
        (desk.pace.quota_end, desk.pace.allowance_end) =
            (desk.expanded.saturating_add(round.terms.quota), allowance_end);
        (desk.pace.reach, desk.pace.largest_batch) = (Priority::NEVER, usize::MAX);
        active
    }

    /// Works through about `budget` entries. With none, it only admits the candidates on the desk.
    pub(crate) fn step(&mut self, budget: u64) {
        let (round, Worker { frontier, desk, .. }) = (self.round, &mut *self.worker);
        with_table!(D, round.domain, &mut self.table, frontier, |mut table, lane| step(
            round, desk, lane, &mut table, budget
        ));
    }

    /// Takes turns until the round is over. A worker that is not alone has a bed and its parker.
    pub(crate) fn work(&mut self, bed: Option<(usize, &Parker)>, mut now: Duration) {
        let crew = &self.round.crew;
        let mut looks = 0;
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
        let leader = match if crew.is_solo() { Ok(u64::MAX) } else { self.trade() } {
            Ok(leader) => leader,
            Err(turn) => return turn,
        };
        let before = self.worker.desk.expanded;
        self.step(self.worker.desk.pace.budget);
        if crew.is_solo() && self.worker.best().is_none() {
            return Turn::Over;
        }

        let (footprint, desk) = (self.footprint(), &mut self.worker.desk);
        if desk.priority.hint() > leader {
            desk.pace.debts.push(desk.priority.hint());
        }
        let started = std::mem::replace(now, terms.clock.now());
        desk.pace.adapt(desk.expanded - before, now.saturating_sub(started));
        let is_spent = desk.expanded >= desk.pace.quota_end || footprint >= desk.pace.allowance_end;
        if is_spent || *now >= terms.pause_at || self.round.is_cancelled() {
            crew.end_round();
        }
        Turn::Worked
    }

    /// Readies a step and returns the best hint known of another worker, or says why not.
    fn trade(&mut self) -> Result<u64, Turn> {
        let Round { crew, incumbent, trail, rules, .. } = self.round;
        let leader = with_lane!(&mut self.worker.frontier, |lane| {
            lane.queue.reclaim();
            lane.queue.survey()
        });
        let incumbent = incumbent.get();
        if incumbent != self.worker.desk.incumbent {
            self.worker.rescope(incumbent, trail, rules);
        }
        let debts = &mut self.worker.desk.pace.debts;
        debts.retain(|&debt| debt > leader);
        let reach = if debts.len() >= STEPS_AHEAD {
            Priority::last_with_hint(leader)
        } else {
            Priority::NEVER
        };

        let mut best = self.worker.best();
        let may_work = best.is_some_and(|best| best <= reach)
            || self.steal(best.unwrap_or(self.worker.desk.scope.horizon));
        best = self.worker.best();
        with_lane!(&mut self.worker.frontier, |lane| lane.queue.publish(best));
        let Some(best) = best else {
            if std::mem::take(&mut self.is_busy) {
                crew.become_idle();
            }
            return Err(Turn::Idle);
        };
        if !may_work {
            return Err(Turn::Waiting);
        }
        // What was stolen is worth doing even if a third worker has better still.
        let pace = &mut self.worker.desk.pace;
        (pace.reach, pace.largest_batch) =
            (reach.max(Priority::last_with_hint(best.hint())), pace.budget as usize);
        self.offer();
        Ok(leader)
    }

    fn steal(&mut self, bar: Priority) -> bool {
        with_lane!(&mut self.worker.frontier, |lane| {
            let Some(victim) = lane.queue.find_offer(bar, 2) else { return false };
            if !std::mem::replace(&mut self.is_busy, true) {
                self.round.crew.become_busy();
            }
            matches!(lane.queue.steal_from(victim), Steal::Taken(_))
        })
    }

    /// Offers the best work but one.
    fn offer(&mut self) {
        let (Worker { frontier, desk, .. }, Round { crew, rules, terms, .. }) =
            (&mut *self.worker, self.round);
        let (budget, is_diving) = (desk.pace.budget as usize, rules.threshold.is_some());
        if !terms.may_share
            || !(is_diving || terms.always_shares || frontier.queued() >= budget / 4)
        {
            return;
        }
        let (least, spared) =
            (if is_diving { 1 } else { budget.div_ceil(64) }, usize::from(!frontier.has_batch()));
        if with_lane!(frontier, |lane| lane.queue.offer(
            spared,
            least..=budget.max(2),
            desk.scope.horizon
        )) {
            crew.wake_one();
        } else if let Some(dive) = &mut desk.dive {
            dive.is_wanted_by_others = crew.has_idlers();
        }
    }

    fn footprint(&self) -> usize {
        self.worker.desk.footprint(self.round, self.worker.frontier.bytes(), self.table.bytes())
    }
}
