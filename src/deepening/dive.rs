//! The depth-first search below one entry of the frontier.

use super::path::DivePath;
use crate::cost::{Cost, add_valid, least};
use crate::domain::{Domain, Node, Scratch, Successors};
use crate::error::{Error, UserError};
use crate::memory::{Appender, Id};
use crate::search::expand::SUCCESSORS_PER_LOOK;
use crate::search::frontier::Entry;
use crate::search::round::Round;
use crate::search::step::Step;
use crate::search::visited::Visited;
use crate::search::worker::Claimed;

/// The closed table is asked only this near to a root. Further down a hit is rare, and a miss
/// costs as much as several expansions.
const PRUNING_DEPTH: u32 = 2;

/// Below the roots it is asked until this many misses are left unpaid, and a hit pays for so many.
const PRUNING_CREDIT: u64 = 4096;
const MISSES_PER_HIT: u64 = 8;

/// How many roots a worker may expand for the sake of idle ones, which bounds the memory it takes.
const MOST_SPLITS: u32 = 1 << 14;

/// A state that a dive is still to visit.
struct Pending<S, C> {
    state: S,
    g: C,
    h: C,
    depth: u32,
}

/// What a dive has left unexplored.
#[derive(Clone, Copy)]
struct Beyond<C> {
    /// The least g + h over the threshold.
    least: Option<C>,
    /// Ranks that pass the limit by less than this would lower that.
    margin: u64,
    /// The least cost limit that cut off a path, where an overestimating h could not stand for it.
    capped_at: Option<u128>,
}

impl<C: Cost> Beyond<C> {
    const NOTHING: Self = Self { least: None, margin: u64::MAX, capped_at: None };

    /// Whether a state is within `limit`. If not, it is noted.
    #[inline(always)]
    fn admits(&mut self, f: C, limit: u128) -> bool {
        // The least seldom changes, so this one branch is predicted well. It is taken for any rank
        // that has more than 64 bits.
        let (rank, over) = (f.rank(), (f.rank() as u64).wrapping_sub(limit as u64).wrapping_sub(1));
        if over < self.margin || rank > u64::MAX.into() {
            self.note(f, limit);
        }
        rank <= limit
    }

    #[cold]
    fn note(&mut self, f: C, limit: u128) {
        self.least = least(self.least, Some(f).filter(|f| f.rank() > limit));
        self.set_margin(limit);
    }

    /// Called whenever the limit may have changed.
    fn set_margin(&mut self, limit: u128) {
        self.margin = self.least.map_or(u64::MAX, |least| {
            (least.rank().saturating_sub(limit).saturating_sub(1)).try_into().unwrap_or(u64::MAX)
        });
    }
}

/// A dive from the one entry in its worker's batch.
pub(crate) struct Dive<S, C> {
    /// The parent of its root, while it is under way.
    above: Option<Id>,
    path: DivePath<S, C>,
    pending: Vec<Pending<S, C>>,
    beyond: Beyond<C>,
    /// Whether other workers are idle, and this one has nothing else for them.
    pub(crate) is_wanted_by_others: bool,
    splits: u32,
    pruning_credit: u64,
}

impl<S, C: Cost> Dive<S, C> {
    fn new() -> Self {
        let (path, pending) = (DivePath::default(), Vec::new());
        Self {
            above: None,
            path,
            pending,
            beyond: Beyond::NOTHING,
            is_wanted_by_others: false,
            splits: 0,
            pruning_credit: PRUNING_CREDIT,
        }
    }

    /// Forgets all that was done below the root.
    pub(crate) fn abandon(&mut self) {
        self.path.truncate(0);
        self.pending.clear();
        (self.above, self.beyond, self.is_wanted_by_others) = (None, Beyond::NOTHING, false);
    }

    /// Its memory, if each state owns `owned` bytes.
    pub(crate) fn bytes(&self, owned: usize) -> usize {
        let states = self.path.frames().len() + self.pending.len();
        self.path.bytes() + self.pending.capacity() * size_of::<Pending<S, C>>() + states * owned
    }
}

struct Sink<'s, 'a, D: Domain, V: Visited<D>> {
    step: Step<'s, 'a, D, V>,
    pending: Appender<'s, Pending<D::State, D::Cost>>,
    beyond: &'s mut Beyond<D::Cost>,
    parent: Option<&'s D::State>,
    g: D::Cost,
    depth: u32,
    limit: u128,
    count: u64,
    is_stopped: bool,
}

impl<D: Domain, V: Visited<D>> Successors<D::State, D::Cost> for Sink<'_, '_, D, V> {
    #[inline(always)]
    fn push_with(&mut self, state: D::State, cost: D::Cost, h: Option<D::Cost>) {
        self.count += 1;
        if self.count.is_multiple_of(SUCCESSORS_PER_LOOK) {
            std::hint::cold_path();
            let pending = self.pending.with(|pending| size_of_val(&pending[..]));
            self.is_stopped =
                self.is_stopped || self.step.lend().must_interrupt(self.count, pending);
            if self.is_stopped {
                self.pending.with(Vec::clear);
            }
        }
        let (desk, round) = (&mut *self.step.desk, self.step.round);
        let Some(g) = add_valid(self.g, cost) else {
            return desk.faults.refuse(cost, Error::InvalidCost, &round.crew);
        };
        if h.is_none() && self.parent == Some(&state) {
            return;
        }
        let Some((h, f)) =
            desk.faults.rate(round, round.domain, &mut desk.heuristic_scratch, &state, g, h)
        else {
            return;
        };
        if !round.domain.heuristic_is_admissible() && g.rank() > round.rules.cap {
            self.beyond.capped_at = least(self.beyond.capped_at, Some(round.rules.cap));
            return;
        }
        let is_within = self.beyond.admits(f.unwrap_or(g), self.limit);
        self.pending.push_if(Pending { state, g, h, depth: self.depth }, is_within);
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

impl<D: Domain, V: Visited<D>> Step<'_, '_, D, V> {
    /// Whether the work in hand is to be expanded best-first: it is left from before the first
    /// dive, or is a root that is being broken up.
    #[inline(always)]
    pub(crate) fn is_expanding(&self) -> bool {
        let is_diving = self.desk.dive.as_ref().is_some_and(|dive| dive.above.is_some());
        self.desk.unfinished.is_some() || !(is_diving || self.lane.batch.is_empty())
    }

    /// Goes on diving for about `visits` states. Returns whether there may be more to do in this step.
    #[inline(never)]
    pub(crate) fn dive(mut self, threshold: u128, mut visits: u64, scratch: &mut Scratch) -> bool {
        self.refresh();
        let mut dive = self.desk.dive.take().unwrap_or_else(|| Box::new(Dive::new()));
        let has_more = loop {
            // Only the table can keep splits from going round a cycle.
            let may_split = dive.splits < MOST_SPLITS && !self.needs_index();
            if dive.above.is_some() && dive.is_wanted_by_others && may_split {
                dive.splits += 1;
                dive.abandon();
                self.restore_h();
                break true;
            }
            if visits == 0 {
                break true;
            }
            if dive.above.is_none() && !self.begin(&mut dive) {
                break false;
            }
            let has_more = self.descend(&mut dive, threshold, &mut visits, scratch);
            if dive.above.is_some() && dive.pending.is_empty() && !self.lane.batch.is_empty() {
                self.requeue(dive.beyond, threshold);
            }
            if self.lane.batch.is_empty() {
                dive.abandon();
            }
            if !has_more {
                break false;
            }
        };
        self.desk.dive = Some(dive);
        has_more
    }

    /// The domain's h for the root, whose entry may have a raised one. Drops a dead end.
    fn own_h(&mut self) -> Option<D::Cost> {
        let (state, g, _) = self.lane.batch.last()?.read(self.round.trail);
        let rated = self.desk.faults.rate(
            self.round,
            self.round.domain,
            &mut self.desk.heuristic_scratch,
            state,
            g,
            None,
        );
        self.lane.batch.truncate(usize::from(rated.is_some()));
        rated.map(|(h, _)| h)
    }

    fn restore_h(&mut self) {
        if let Some(h) = self.own_h() {
            self.lane.batch[0].set_h(h);
        }
    }

    /// Takes the next entry as a root. Returns whether there was one to take.
    fn begin(&mut self, dive: &mut Dive<D::State, D::Cost>) -> bool {
        self.lane.queue.tidy();
        let Some(priority) = self.next_priority() else { return false };
        self.desk.priority = priority;
        self.lane.queue.pop_rank(1, &mut self.lane.batch);
        self.desk.sift(self.lane, self.round.trail, &self.round.rules);
        if let Some(h) = self.own_h() {
            let (state, g, parent) = self.lane.batch[0].read(self.round.trail);
            dive.pending.push(Pending { state: state.clone(), g, h, depth: 0 });
            dive.above = Some(parent);
        }
        true
    }

    /// Uses up at least one visit. Returns whether there may be more to do in this step.
    #[inline(always)]
    fn descend(
        &mut self,
        dive: &mut Dive<D::State, D::Cost>,
        threshold: u128,
        visits: &mut u64,
        scratch: &mut Scratch,
    ) -> bool {
        let Round { domain, trail, ref rules, .. } = *self.round;
        let above = dive.above.unwrap_or(Id::NONE);
        let state_above = trail.get(above).map(|record| &record.state);
        let limit =
            if rules.is_admissible { threshold.min(self.desk.scope.last) } else { threshold };

        dive.beyond.set_margin(limit);

        while *visits > 0 {
            *visits -= 1;
            if self.desk.expanded >= self.desk.pace.quota_end || self.round.is_cancelled() {
                return false;
            }
            let Some(Pending { state, g, h, depth }) = dive.pending.pop() else { break };
            // The limit may have fallen since this was put aside.
            if !dive.beyond.admits(g.checked_add(h).unwrap_or(g), limit) {
                continue;
            }
            let key = self.table.key(domain, &state);
            if depth <= PRUNING_DEPTH && (depth == 0 || dive.pruning_credit > 0) {
                let is_below_root = u64::from(depth > 0);
                if self.table.is_closed(trail, key, &state, g) {
                    dive.pruning_credit += is_below_root * MISSES_PER_HIT;
                    continue;
                }
                dive.pruning_credit -= is_below_root;
            }
            dive.path.truncate(depth as usize);
            if !dive.path.push(key, state, g) {
                continue;
            }
            if self.desk.is_closer(h) {
                self.desk.closest =
                    Some(Claimed { id: dive.path.record(trail, &mut self.desk.pen, above), h });
            }
            let [before @ .., frame] = dive.path.frames() else { continue };
            if self.is_goal(&frame.state) {
                let goal = dive.path.record(trail, &mut self.desk.pen, above);
                self.lend().report_goal(goal);
                return false;
            }

            let parent = before.last().map(|frame| &frame.state).or(state_above);
            let (pending, beyond, depth) =
                (Appender::new(&mut dive.pending), &mut dive.beyond, depth + 1);
            let mut sink = Sink {
                step: self.lend(),
                pending,
                beyond,
                parent,
                g,
                depth,
                limit,
                count: 0,
                is_stopped: false,
            };
            domain.for_each_successor(
                Node { state: &frame.state, parent, heuristic: h, scratch },
                &mut sink,
            );
            let Sink { count, is_stopped, .. } = sink;
            self.desk.generated += count;
            if is_stopped {
                self.lane
                    .batch
                    .drain(..)
                    .for_each(|root| self.lane.queue.push(self.desk.priority, root));
                return false;
            }
            self.desk.expanded += 1;
        }
        true
    }

    /// Queues the root of a finished dive for the iteration that will reach further below it.
    fn requeue(&mut self, beyond: Beyond<D::Cost>, threshold: u128) {
        let Some(mut root) = self.lane.batch.pop() else { return };
        let (g, order) = (root.read(self.round.trail).1, self.desk.tuning.order);
        match beyond
            .least
            .filter(|&f| self.round.rules.bound(g, f.minus(g)).rank() <= self.desk.scope.worst)
        {
            Some(f) => {
                root.set_h(f.minus(g));
                let rank = order.coarsen(f.rank()).max(f.rank().min(threshold.saturating_add(1)));
                self.lane.queue.push(order.priority(rank, root.h()), root);
            }
            // The limit has been raised since.
            None if beyond.capped_at.is_some_and(|cap| cap < self.round.rules.cap) => {
                self.lane.queue.push(self.desk.priority, root)
            }
            None if beyond.capped_at.is_some() => self.lane.shelf.push(root),
            None => self.desk.owned.count::<D::State>(-isize::from(V::Entry::OWNS_STATE)),
        }
    }
}
