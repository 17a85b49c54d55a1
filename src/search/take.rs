//! From entries in the queue to states that are claimed.

use std::mem;
use std::ops::ControlFlow::{self, Break, Continue};

use super::admit::Candidates;
use super::frontier::Entry;
use super::round::Round;
use super::step::Step;
use super::tuning::Tally;
use super::visited::{Filed, Record, Trail, Visited};
use super::worker::Claimed;
use crate::domain::Domain;
use crate::open::Priority;

/// How many entries ahead of the one being expanded to prefetch. In a large table each prefetch
/// also misses the TLB, and a burst of them would stall where these overlap with work.
const LOOK_AHEAD: usize = 6;

/// A state that is claimed, and ready to be expanded.
pub(super) struct Taken<'a, D: Domain> {
    pub(super) claimed: Claimed<D::Cost>,
    pub(super) record: &'a Record<D::State, D::Cost>,
    pub(super) parent: Option<&'a D::State>,
}

impl<'a, D: Domain> Taken<'a, D> {
    #[inline(always)]
    pub(super) fn new(
        claimed: Claimed<D::Cost>,
        record: &'a Record<D::State, D::Cost>,
        trail: &'a Trail<D::State, D::Cost>,
    ) -> Self {
        Self { claimed, record, parent: trail.get(record.parent).map(|parent| &parent.state) }
    }
}

/// A state, or `None` for an entry that was of no use. A break says whether there may be more to
/// do in this step.
pub(super) type Take<'a, D> = ControlFlow<bool, Option<Taken<'a, D>>>;

/// A worker that goes singly holds back the successor that the queue would return next. In a
/// corridor or a dive, states then pass from one expansion to the next in registers.
pub(super) struct Hand<'a, D: Domain, E> {
    /// Its priority is the desk's.
    pub(super) held: Option<Filed<'a, E, D::State, D::Cost>>,
    pub(super) parent: Option<&'a D::State>,
    /// Until this many expansions, entries of the desk's priority need no further thought.
    settled_until: u64,
}

impl<D: Domain, E> Default for Hand<'_, D, E> {
    fn default() -> Self {
        Self { held: None, parent: None, settled_until: 0 }
    }
}

impl<'a, D: Domain, E> Hand<'a, D, E> {
    pub(super) fn unsettle(&mut self) {
        self.settled_until = 0;
    }
}

impl<'a, D: Domain, V: Visited<D>> Step<'_, 'a, D, V> {
    #[inline(always)]
    pub(super) fn take_singly(&mut self, hand: &mut Hand<'a, D, V::Entry>) -> Take<'a, D> {
        let is_settled = self.desk.expanded < hand.settled_until && !self.needs_index();
        if is_settled && let Some((entry, stored)) = hand.held.take() {
            let Some(Taken { claimed, record, .. }) = self.claim(entry) else {
                return Continue(None);
            };
            // It is the same record, but known long before the claim has looked it up.
            let record = if V::Entry::OWNS_STATE { record } else { stored.expect("it was filed") };
            return Continue(Some(Taken { claimed, record, parent: hand.parent }));
        }
        let mut entry = if is_settled { self.lane.queue.pop_at(self.desk.priority) } else { None };
        if entry.is_none() {
            self.put_down(hand);
            self.choose_priority(true)?;
            hand.settled_until = self.desk.tuning.review_at;
            entry = self.lane.queue.pop_at(self.desk.priority);
        }
        let Some(entry) = entry else { return Continue(None) };
        Continue(self.claim(entry))
    }

    #[inline(always)]
    pub(super) fn put_down(&mut self, hand: &mut Hand<'a, D, V::Entry>) {
        if let Some((entry, _)) = hand.held.take() {
            self.lane.queue.push(self.desk.priority, entry);
        }
    }

    #[inline(always)]
    pub(super) fn take_from_batch(&mut self, candidates: &mut Candidates<D>) -> Take<'a, D> {
        if self.lane.batch.is_empty() {
            self.route_and_admit(candidates);
            self.choose_priority(false)?;
            self.fill_batch();
        }
        let Some(entry) = self.lane.batch.pop() else { return Continue(None) };
        if !V::IS_DENSE
            && let Some(ahead) = self.lane.batch.len().checked_sub(LOOK_AHEAD)
        {
            self.table.prefetch_entry(self.domain, self.round.trail, &self.lane.batch[ahead]);
        }
        Continue(self.claim(entry))
    }

    /// Takes entries of the best rank.
    #[inline(always)]
    fn fill_batch(&mut self) {
        let Self { round, domain, desk, lane, table } = self;
        let size = if domain.heuristic_is_costly() {
            1
        } else {
            desk.tuning.batch(desk.expanded).min(desk.pace.largest_batch)
        };
        lane.queue.pop_rank(size, &mut lane.batch);
        let (entries, first) =
            (lane.batch.iter().rev(), if V::IS_DENSE { usize::MAX } else { LOOK_AHEAD });
        entries
            .clone()
            .take(first)
            .for_each(|entry| table.prefetch_entry(domain, round.trail, entry));
        entries.for_each(|entry| domain.prefetch(entry.read(round.trail).0));
    }

    /// Moves on to the best priority, unless the step or its gait must end.
    #[inline(always)]
    fn choose_priority(&mut self, is_singly: bool) -> ControlFlow<bool> {
        self.lane.queue.tidy();
        // Neither can change under a worker that is alone.
        if !is_singly {
            self.refresh();
            if self.round.rules.threshold.is_some() {
                return Break(true);
            }
        }
        if self.needs_index() {
            self.round.crew.end_round();
            return Break(false);
        }
        let Some(priority) = self.next_priority() else { return Break(false) };
        self.desk.priority = priority;
        self.desk.tuning.observe(priority.rank(), self.desk.expanded);
        let is_review_due = self.desk.expanded >= self.desk.tuning.review_at;
        if is_review_due {
            self.lend().review();
        }
        // Only now, since a review may widen the bucket.
        if self.round.rules.priority_is_bound {
            self.desk.scope.expect_up_to(priority.rank() | self.desk.tuning.blur);
        }
        if is_singly && !is_review_due {
            return Continue(());
        }
        if self.goes_singly() == is_singly { Continue(()) } else { Break(true) }
    }

    #[cold]
    fn review(self) {
        let Self { round, domain, desk, lane, table } = self;
        desk.tuning.review(&Tally {
            rank: desk.priority.rank(),
            expanded: desk.expanded,
            generated: desk.generated,
            reopened: desk.pen.reopened,
            queued: lane.queue.len(),
            dense_bytes: table.dense().map(|dense| dense.bytes()),
            states_own_memory: mem::needs_drop::<D::State>(),
            heuristic_is_costly: domain.heuristic_is_costly(),
            priority_is_bound: round.rules.priority_is_bound,
        });
    }

    /// The priority of the next entry, if that is to be taken in this step.
    #[inline(always)]
    pub(crate) fn next_priority(&self) -> Option<Priority> {
        self.lane
            .queue
            .best()
            .filter(|&best| best < self.desk.scope.horizon && best <= self.desk.pace.reach)
    }

    #[inline(always)]
    pub(crate) fn needs_index(&self) -> bool {
        V::Entry::OWNS_STATE && self.desk.pen.needs_index
    }

    #[inline(always)]
    pub(super) fn claim(&mut self, entry: V::Entry) -> Option<Taken<'a, D>> {
        let (Round { trail, rules, .. }, desk) = (self.round, &mut *self.desk);
        if desk.scope.is_narrow && !desk.scope.holds(entry.bound(trail, rules)) {
            desk.set_aside(self.lane, entry, trail, rules);
            return None;
        }
        self.claim_in_scope(entry)
    }

    #[inline(always)]
    pub(super) fn claim_in_scope(&mut self, entry: V::Entry) -> Option<Taken<'a, D>> {
        let (trail, desk, h) = (self.round.trail, &mut *self.desk, entry.h());
        debug_assert!(desk.scope.holds(entry.bound(trail, &self.round.rules)));
        let Some((id, record)) = self.table.claim(self.domain, trail, &mut desk.pen, entry) else {
            desk.tuning.stale += 1;
            desk.owned.count::<D::State>(-isize::from(V::Entry::OWNS_STATE));
            return None;
        };
        if desk.is_closer(h) {
            (desk.closest, desk.tuning.closer_at) = (Some(Claimed { id, h }), desk.expanded);
        }
        Some(Taken::new(Claimed { id, h }, record, trail))
    }
}
