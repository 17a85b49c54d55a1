//! From a claimed state to its successors.

use std::marker::PhantomData;

use super::admit::{Candidate, Candidates};
use super::gait::Gait;
use super::step::Step;
use super::take::{Hand, Taken};
use super::visited::Visited;
use crate::cost::add_valid;
use crate::domain::{Domain, Node, Scratch, Successors};
use crate::error::{Error, UserError};
use crate::memory::{Appender, Id};
use crate::sync::TINY;

/// Candidates are admitted, and limits looked at, at least once in this many successors.
pub(crate) const SUCCESSORS_PER_LOOK: u64 = if TINY { 3 } else { 1024 };

impl<'a, D: Domain, V: Visited<D>> Step<'_, 'a, D, V> {
    /// Returns whether the expansion was finished.
    #[inline(always)]
    pub(super) fn expand<G: Gait>(
        &mut self,
        &Taken { claimed, record, parent }: &Taken<'a, D>,
        hand: &mut Hand<'a, D, V::Entry>,
        candidates: &mut Candidates<D>,
        scratch: &mut Scratch,
    ) -> bool {
        let (domain, state) = (self.domain, &record.state);
        let mut sink = Sink::<D, V, G> {
            step: self.lend(),
            candidates: Appender::new(candidates),
            hand: Hand::default(),
            id: claimed.id,
            g: record.g,
            parent,
            count: 0,
            is_stopped: false,
            gait: PhantomData,
        };
        domain.for_each_successor(Node { state, parent, heuristic: claimed.h, scratch }, &mut sink);
        let Sink { count, is_stopped, .. } = sink;
        (hand.held, hand.parent) = (sink.hand.held, Some(state));
        self.desk.tuning.followed += u64::from(V::IS_DENSE && hand.held.is_some());
        self.desk.generated += count;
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
        if self.desk.is_line_too_long::<V::Entry>() {
            self.desk.end_line(self.lane, self.round.trail);
        }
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
}

/// Successors go to the `candidates` of a batch, or singly to the `hand` and the queue.
struct Sink<'s, 'a, D: Domain, V: Visited<D>, G: Gait> {
    step: Step<'s, 'a, D, V>,
    candidates: Appender<'s, Candidate<D::State, D::Cost>>,
    hand: Hand<'a, D, V::Entry>,
    id: Id,
    g: D::Cost,
    parent: Option<&'a D::State>,
    count: u64,
    is_stopped: bool,
    gait: PhantomData<G>,
}

impl<D: Domain, V: Visited<D>, G: Gait> Successors<D::State, D::Cost> for Sink<'_, '_, D, V, G> {
    #[inline(always)]
    fn push_with(&mut self, state: D::State, cost: D::Cost, h: Option<D::Cost>) {
        self.count += 1;
        if self.count.is_multiple_of(SUCCESSORS_PER_LOOK) {
            let (step, count, is_stopped) = (self.step.lend(), self.count, self.is_stopped);
            self.is_stopped = self
                .candidates
                .with(|candidates| step.pause_huge_expansion(candidates, count, is_stopped));
        }
        if G::IS_SINGLY && self.is_stopped {
            return;
        }
        let Step { round, domain, desk, table, .. } = self.step.lend();
        let Some(g) = add_valid(self.g, cost) else {
            return desk.faults.refuse(cost, Error::InvalidCost, &round.crew);
        };
        if V::IS_DENSE && !G::IS_SINGLY {
            table.prefetch(domain.perfect_hash(&state));
        }
        let is_new = V::IS_DENSE || self.parent != Some(&state);
        let candidate = Candidate { state, g, h, parent: self.id };
        if !G::IS_SINGLY {
            self.candidates.push_if(candidate, is_new);
        } else if is_new {
            desk.owned.sample(domain, &candidate.state, desk.generated + self.count);
            self.step.admit::<G>(candidate, None, &mut self.hand);
        }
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
