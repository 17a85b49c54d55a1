//! The one best-first loop.
//!
//! A worker takes a batch of its best entries, expands them into a buffer of candidates, and admits
//! those to its queue. Working in batches lets the table's cache misses overlap. A step can end
//! anywhere in a batch without changing the order of what follows.

use std::mem;

use super::admit::{Candidate, PREFETCH_FROM, admit};
use super::frontier::{Entry, Lane};
use super::round::Round;
use super::visited::{Mark, Record, Visited};
use super::worker::{Claimed, Desk};
use crate::closed::DenseView;
use crate::cost::{add_valid, least};
use crate::domain::{Domain, Node, Scratch, Successors};
use crate::error::{Error, UserError};
use crate::memory::{Appender, Id};
use crate::open::Priority;
use crate::sync::TINY;

/// Candidates are admitted, and limits looked at, at least once in this many successors.
pub(crate) const SUCCESSORS_PER_LOOK: u64 = if TINY { 3 } else { 1024 };

/// How many entries may pass between looks at the limits, however fast the last ones were.
const ENTRIES_PER_LOOK: u64 = 64;

/// How many entries ahead of the one being expanded to prefetch. In a large table each prefetch
/// also misses the TLB, and a burst of them would stall where these overlap with work.
const LOOK_AHEAD: usize = 6;

type Candidates<D> = Vec<Candidate<<D as Domain>::State, <D as Domain>::Cost>>;

/// A worker with its table pinned. It is handed to cold code as a [copy](Step::lend), so that its
/// own fields can stay in registers.
pub(crate) struct Step<'s, 'a, D: Domain, V: Visited<D, D::State, D::Cost>> {
    pub(crate) round: &'a Round<'a, D>,
    pub(crate) desk: &'s mut Desk<D::State, D::Cost>,
    pub(crate) lane: &'s mut Lane<V::Entry>,
    pub(crate) table: &'s mut V,
}

/// Works through about `budget` entries. With none, it only admits the candidates on the desk.
#[inline(never)]
pub(crate) fn step<'a, D: Domain, V: Visited<D, D::State, D::Cost>>(
    round: &'a Round<'a, D>,
    desk: &mut Desk<D::State, D::Cost>,
    lane: &mut Lane<V::Entry>,
    table: &mut V,
    mut budget: u64,
) {
    let (mut scratch, mut candidates) =
        (mem::take(&mut desk.generator_scratch), mem::take(&mut desk.candidates));
    if budget == 0 || (lane.batch.is_empty() && desk.unfinished.is_none()) {
        admit(round, round.domain, &round.rules, desk, lane, table, &mut candidates);
    }
    let mut step = Step { round, desk, lane, table };
    while budget > 0 {
        let stint = budget.min(ENTRIES_PER_LOOK);
        let has_more = match round.rules.threshold {
            Some(threshold) if !step.is_expanding() => {
                step.route_and_admit(&mut candidates);
                step.lend().dive(threshold, stint, &mut scratch)
            }
            _ => step.search(stint, &mut candidates, &mut scratch),
        };
        budget -= stint;
        if !has_more || round.crew.is_over() || (budget > 0 && round.is_past_deadline()) {
            break;
        }
    }
    // A candidate may better a state that is later in its batch. If the clock could decide whether
    // that is seen in time, a lone worker would not repeat itself.
    let is_in_mid_batch = !step.lane.batch.is_empty() || step.desk.unfinished.is_some();
    if !(is_in_mid_batch && round.crew.is_solo() && round.router.is_none()) {
        step.route_and_admit(&mut candidates);
    }
    lane.queue.tidy();
    (desk.generator_scratch, desk.candidates) = (scratch, candidates);
}

impl<'a, D: Domain, V: Visited<D, D::State, D::Cost>> Step<'_, 'a, D, V> {
    #[inline(always)]
    pub(crate) fn lend(&mut self) -> Step<'_, 'a, D, V> {
        Step { round: self.round, desk: self.desk, lane: self.lane, table: self.table }
    }

    /// Returns whether there may be more to do in this step.
    #[inline(always)]
    fn search(
        &mut self,
        entries: u64,
        candidates: &mut Candidates<D>,
        scratch: &mut Scratch,
    ) -> bool {
        let Round { domain, trail, .. } = *self.round;
        for _ in 0..entries {
            let (id, record, h) = if let Some(Claimed { id, h }) = self.desk.unfinished {
                std::hint::cold_path();
                self.desk.unfinished = None;
                (id, &trail[id], h)
            } else {
                if self.lane.batch.is_empty() && !self.take_batch(candidates) {
                    return self.round.rules.threshold.is_some();
                }
                let Some(entry) = self.lane.batch.pop() else { continue };
                if !V::IS_DENSE
                    && let Some(ahead) = self.lane.batch.len().checked_sub(LOOK_AHEAD)
                {
                    self.table.prefetch_entry(domain, trail, &self.lane.batch[ahead]);
                }
                let h = entry.h();
                let Some((id, record)) = self.table.claim(domain, trail, &mut self.desk.pen, entry)
                else {
                    self.desk.tuning.stale += 1;
                    self.desk.owned.count::<D::State>(-isize::from(V::Entry::OWNS_STATE));
                    continue;
                };
                if self.desk.is_closer(h) {
                    self.desk.closest = Some(Claimed { id, h });
                    self.desk.tuning.closer_at = self.desk.expanded;
                }
                if self.is_goal(&record.state) {
                    // Where a step ends must not decide which candidates the incumbent prunes.
                    self.route_and_admit(candidates);
                    self.lend().report_goal(id);
                    continue;
                }
                (id, record, h)
            };
            let may_expand =
                self.desk.expanded < self.desk.pace.quota_end && !self.round.is_cancelled();
            if !may_expand || !self.expand(id, record, h, candidates, scratch) {
                self.desk.unfinished = Some(Claimed { id, h });
                return false;
            }
        }
        true
    }

    /// Admits what the last batch generated, and takes entries of the best rank, if there are any
    /// for this step.
    #[inline(always)]
    fn take_batch(&mut self, candidates: &mut Candidates<D>) -> bool {
        self.route_and_admit(candidates);
        self.lane.queue.tidy();
        self.refresh();
        let Round { domain, trail, ref rules, .. } = *self.round;
        if V::Entry::OWNS_STATE && self.desk.pen.needs_index && rules.threshold.is_none() {
            self.round.crew.end_round();
            return false;
        }
        let Some(priority) = self.next_priority().filter(|_| rules.threshold.is_none()) else {
            return false;
        };
        let (desk, lane) = (&mut *self.desk, &mut *self.lane);
        let is_costly = domain.heuristic_is_costly();
        desk.tuning.observe(priority.rank(), desk.expanded, desk.pen.reopened, || {
            rules.priority_is_bound && !is_costly
        });
        desk.priority = priority;

        let size = if is_costly {
            1
        } else {
            desk.tuning.batch(desk.expanded).min(desk.pace.largest_batch)
        };
        lane.queue.pop_rank(size, &mut lane.batch);
        if desk.scope.is_narrow {
            desk.owned.count::<D::State>(-lane.sift(trail, rules, desk.scope).cast_signed());
        }
        if V::IS_DENSE || desk.generated >= PREFETCH_FROM {
            let first = if !V::IS_DENSE { LOOK_AHEAD } else { usize::MAX };
            lane.batch
                .iter()
                .rev()
                .take(first)
                .for_each(|entry| self.table.prefetch_entry(domain, trail, entry));
            lane.batch.iter().rev().for_each(|entry| domain.prefetch(entry.read(trail).0));
        }
        true
    }

    /// The priority of the next entry, if that is to be taken in this step.
    #[inline(always)]
    pub(crate) fn next_priority(&self) -> Option<Priority> {
        self.lane
            .queue
            .best()
            .filter(|&best| best < self.desk.scope.horizon && best <= self.desk.pace.reach)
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
        self.round.domain.try_is_goal(state).unwrap_or_else(|error| {
            self.desk.faults.fail(error, &self.round.crew);
            false
        })
    }

    #[cold]
    pub(crate) fn report_goal(mut self, goal: Id) {
        let round = self.round;
        if round.incumbent.offer(goal, round.trail) && round.terms.pauses_at_solutions {
            round.crew.end_round();
        }
        self.refresh();
    }

    /// Returns whether the expansion was finished.
    #[inline(always)]
    fn expand(
        &mut self,
        id: Id,
        record: &'a Record<D::State, D::Cost>,
        heuristic: D::Cost,
        candidates: &mut Candidates<D>,
        scratch: &mut Scratch,
    ) -> bool {
        let Round { domain, trail, .. } = *self.round;
        let (state, parent) = (&record.state, trail.get(record.parent).map(|parent| &parent.state));
        let (candidates, dense) = (Appender::new(candidates), self.table.dense());
        let mut sink = Sink {
            step: self.lend(),
            candidates,
            domain,
            dense,
            id,
            g: record.g,
            parent,
            count: 0,
            is_stopped: false,
        };
        domain.for_each_successor(Node { state, parent, heuristic, scratch }, &mut sink);
        let Sink { count, is_stopped, .. } = sink;
        self.desk.generated += count;
        self.desk.candidates_bound =
            least(self.desk.candidates_bound, Some(self.round.rules.bound(record.g, heuristic)));
        self.desk.expanded += u64::from(!is_stopped);
        !is_stopped
    }

    /// Returns whether to break the expansion off. It will then start over, so its successors must
    /// meet the table at once.
    #[cold]
    fn pause_huge_expansion(
        mut self,
        candidates: &mut Candidates<D>,
        successors: u64,
        is_stopped: bool,
    ) -> bool {
        if is_stopped {
            candidates.clear();
            return true;
        }
        self.desk.tuning.filters_early = true;
        self.route_and_admit(candidates);
        self.must_interrupt(successors, 0)
    }

    /// Whether an expansion that has made this many successors must be broken off, and the round
    /// with it.
    #[cold]
    pub(crate) fn must_interrupt(self, successors: u64, uncounted_bytes: usize) -> bool {
        let (desk, round) = (&mut *self.desk, self.round);
        let is_late = successors > desk.pace.patience && round.is_past_deadline();
        if is_late {
            desk.pace.patience = 2 * successors;
        }
        let is_full =
            desk.footprint(round, self.lane.bytes() + uncounted_bytes, self.table.repin())
                >= desk.pace.allowance_end;
        let must = is_late || is_full || round.is_cancelled() || desk.faults.error.is_some();
        if must {
            round.crew.end_round();
        }
        must
    }

    #[inline(always)]
    fn route_and_admit(&mut self, candidates: &mut Candidates<D>) {
        let round = self.round;
        if let Some(route) = round.router {
            route(round.domain, candidates, &mut self.desk.outbox);
        }
        admit(round, round.domain, &round.rules, self.desk, self.lane, self.table, candidates);
        self.desk.candidates_bound = None;
    }
}

struct Sink<'s, 'a, 't, D: Domain, V: Visited<D, D::State, D::Cost>> {
    step: Step<'s, 'a, D, V>,
    candidates: Appender<'s, Candidate<D::State, D::Cost>>,
    domain: &'a D,
    dense: Option<DenseView<'t>>,
    id: Id,
    g: D::Cost,
    parent: Option<&'a D::State>,
    count: u64,
    is_stopped: bool,
}

impl<D: Domain, V: Visited<D, D::State, D::Cost>> Successors<D::State, D::Cost>
    for Sink<'_, '_, '_, D, V>
{
    #[inline(always)]
    fn push_with(&mut self, state: D::State, cost: D::Cost, h: Option<D::Cost>) {
        self.count += 1;
        if self.count.is_multiple_of(SUCCESSORS_PER_LOOK) {
            let (step, count, is_stopped) = (self.step.lend(), self.count, self.is_stopped);
            self.is_stopped = self
                .candidates
                .with(|candidates| step.pause_huge_expansion(candidates, count, is_stopped));
        }
        let Some(g) = add_valid(self.g, cost) else {
            return self.step.desk.faults.refuse(cost, Error::InvalidCost, &self.step.round.crew);
        };
        let is_new = if V::IS_DENSE {
            !self
                .dense
                .is_some_and(|table| Mark::covers(table, self.domain.perfect_hash(&state), g))
        } else {
            self.parent != Some(&state)
        };
        self.candidates.push_if(Candidate { state, g, h, parent: self.id }, is_new);
    }

    #[inline(always)]
    fn fail(&mut self, error: impl Into<UserError>) {
        self.step.desk.faults.fail(error.into(), &self.step.round.crew);
        self.is_stopped = true;
    }

    #[inline(always)]
    fn is_stopped(&self) -> bool {
        self.is_stopped
    }
}
