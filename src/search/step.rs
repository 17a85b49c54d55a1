//! The one best-first loop: take an entry, expand it, and admit its successors.
//!
//! It has several [gaits](super::gait). A step can end anywhere without changing the order of what
//! follows.

use std::mem;
use std::ops::ControlFlow::{Break, Continue};

use super::admit::{Candidates, admit};
use super::frontier::Lane;
use super::gait::{Gait, InBatches, InLine, Singly};
use super::round::Round;
use super::take::{Hand, Taken};
use super::visited::Visited;
use super::worker::Desk;
use crate::cost::least;
use crate::domain::{Domain, Scratch};
use crate::memory::Id;

/// How many entries may pass between looks at the limits, however fast the last ones were.
const ENTRIES_PER_LOOK: u64 = 64;

/// A worker with its table pinned. It is handed to cold code as a [copy](Step::lend), so that its
/// own fields can stay in registers.
pub(crate) struct Step<'s, 'a, D: Domain, V: Visited<D>> {
    pub(crate) round: &'a Round<'a, D>,
    pub(crate) domain: &'s D,
    pub(crate) desk: &'s mut Desk<D::State, D::Cost>,
    pub(crate) lane: &'s mut Lane<V::Entry>,
    pub(crate) table: &'s mut V,
}

/// Works through about `budget` entries. With none, it only admits the candidates on the desk.
#[inline(never)]
pub(crate) fn step<'a, D: Domain, V: Visited<D>>(
    round: &'a Round<'a, D>,
    desk: &mut Desk<D::State, D::Cost>,
    lane: &mut Lane<V::Entry>,
    table: &mut V,
    mut budget: u64,
) {
    let (mut scratch, mut candidates, domain) =
        (mem::take(&mut desk.generator_scratch), mem::take(&mut desk.candidates), round.domain);
    if budget == 0 || (lane.batch.is_empty() && desk.unfinished.is_none()) {
        admit(round, domain, desk, lane, table, &mut candidates);
    }
    let mut step = Step { round, domain, desk, lane, table };
    while budget > 0 {
        let stint = budget.min(ENTRIES_PER_LOOK);
        let has_more = match round.rules.threshold {
            Some(threshold) if !step.is_expanding() => {
                step.route_and_admit(&mut candidates);
                step.lend().dive(threshold, stint, &mut scratch)
            }
            _ => {
                let is_singly =
                    step.goes_singly() && step.lane.batch.is_empty() && candidates.is_empty();
                let search = if step.is_in_line() {
                    search::<D, V, InLine>
                } else if is_singly {
                    search::<D, V, Singly>
                } else {
                    search::<D, V, InBatches>
                };
                search(
                    round,
                    domain,
                    step.desk,
                    step.lane,
                    step.table,
                    stint,
                    (&mut candidates, &mut scratch),
                )
            }
        };
        budget -= stint;
        if !has_more || round.crew.is_over() || (budget > 0 && round.is_past_deadline()) {
            break;
        }
    }
    // A candidate may better a state that is later in its batch. If the clock could decide whether
    // that is seen in time, a lone worker would not repeat itself.
    let is_in_mid_batch = !step.lane.batch.is_empty() || step.desk.unfinished.is_some();
    if !(is_in_mid_batch && round.is_alone()) {
        step.route_and_admit(&mut candidates);
    }
    lane.queue.tidy();
    (desk.generator_scratch, desk.candidates) = (scratch, candidates);
}

/// Returns whether there may be more to do in this step. The compiler knows that references are
/// distinct only if they are parameters, which is why this does not take a [`Step`].
#[inline(never)]
fn search<'a, D: Domain, V: Visited<D>, G: Gait>(
    round: &'a Round<'a, D>,
    domain: &D,
    desk: &mut Desk<D::State, D::Cost>,
    lane: &mut Lane<V::Entry>,
    table: &mut V,
    entries: u64,
    (candidates, scratch): (&mut Candidates<D>, &mut Scratch),
) -> bool {
    let mut step = Step { round, domain, desk, lane, table };
    let (mut hand, mut has_more) = (Hand::default(), true);
    for _ in 0..entries {
        let taken = if let Some(claimed) = step.desk.unfinished {
            std::hint::cold_path();
            step.desk.unfinished = None;
            Taken::new(claimed, &round.trail[claimed.id], round.trail)
        } else {
            match if G::IS_IN_LINE {
                step.take_from_line()
            } else if G::IS_SINGLY {
                step.take_singly(&mut hand)
            } else {
                step.take_from_batch(candidates)
            } {
                Continue(Some(taken)) if step.is_goal(&taken.record.state) => {
                    step.lend().reach_goal(taken.claimed.id, candidates);
                    hand.unsettle();
                    continue;
                }
                Continue(Some(taken)) => taken,
                Continue(None) => continue,
                Break(may_go_on) => {
                    has_more = may_go_on;
                    break;
                }
            }
        };
        let may_expand = step.desk.expanded < step.desk.pace.quota_end && !round.is_cancelled();
        let is_finished = may_expand && step.expand::<G>(&taken, &mut hand, candidates, scratch);
        // Only now, since a huge expansion admits candidates and forgets their bound as it goes.
        if !G::IS_SINGLY {
            let bound = round.rules.bound(taken.record.g, taken.claimed.h);
            step.desk.candidates_bound = least(step.desk.candidates_bound, Some(bound));
        }
        if !is_finished {
            (step.desk.unfinished, has_more) = (Some(taken.claimed), false);
            break;
        }
    }
    step.put_down(&mut hand);
    has_more
}

impl<'a, D: Domain, V: Visited<D>> Step<'_, 'a, D, V> {
    #[inline(always)]
    pub(crate) fn lend(&mut self) -> Step<'_, 'a, D, V> {
        let Self { round, domain, desk, lane, table } = self;
        Step { round, domain, desk, lane, table }
    }

    /// Among others, a worker always has cache misses to hide: the lines that they write.
    #[inline(always)]
    pub(super) fn goes_singly(&self) -> bool {
        self.desk.tuning.prefers_singly
            && self.round.is_alone()
            && self.round.rules.threshold.is_none()
    }

    /// Catches up with the incumbent.
    #[inline(always)]
    pub(crate) fn refresh(&mut self) {
        let incumbent = self.round.incumbent.get();
        if incumbent != self.desk.incumbent {
            self.desk.rescope(self.lane, incumbent, self.round.trail, &self.round.rules);
        }
    }

    #[inline(always)]
    pub(crate) fn is_goal(&mut self, state: &D::State) -> bool {
        self.domain.try_is_goal(state).unwrap_or_else(|error| {
            self.desk.faults.fail(error, &self.round.crew);
            false
        })
    }

    /// Where a step ends must not decide which candidates the incumbent prunes, so they go first.
    #[cold]
    fn reach_goal(mut self, goal: Id, candidates: &mut Candidates<D>) {
        self.route_and_admit(candidates);
        self.report_goal(goal);
    }

    #[cold]
    pub(crate) fn report_goal(mut self, goal: Id) {
        let round = self.round;
        if round.incumbent.offer(goal, round.trail) && round.terms.pauses_at_solutions {
            round.crew.end_round();
        }
        self.refresh();
    }

    #[inline(always)]
    pub(super) fn route_and_admit(&mut self, candidates: &mut Candidates<D>) {
        if let Some(route) = self.round.router {
            route(self.domain, candidates, &mut self.desk.outbox);
        }
        if !candidates.is_empty() {
            admit(self.round, self.domain, self.desk, self.lane, self.table, candidates);
        }
        self.desk.candidates_bound = None;
    }
}
