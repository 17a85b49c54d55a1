//! The depth-first search below one entry of the frontier.

use super::path::DivePath;
use crate::cost::{Cost, add_valid};
use crate::domain::{Domain, Node, Scratch, Successors};
use crate::error::{Error, UserError};
use crate::search::expand::{SUCCESSORS_PER_LOOK, push_if};
use crate::search::round::Round;
use crate::search::visited::Entry;
use crate::search::worker::{Active, Held};

/// The closed table is asked only this near to a root. Further down a hit is rare, and a miss
/// costs as much as several expansions.
const PRUNING_DEPTH: u32 = 2;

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
    /// The least g + h over the threshold, by its rank.
    least: (u128, C),
    has_any: bool,
    /// Whether there was a path that an overestimating h kept under the threshold, but that
    /// passed the cost limit.
    is_capped: bool,
}

impl<C: Cost> Beyond<C> {
    const NOTHING: Self = Self { least: (u128::MAX, C::ZERO), has_any: false, is_capped: false };

    /// Whether a state is within `limit`. If not, it is noted.
    #[inline(always)]
    fn admits(&mut self, f: C, limit: u128) -> bool {
        let rank = f.rank();
        let is_over = rank > limit;
        if is_over & (rank <= self.least.0) & (!self.has_any | (rank < self.least.0)) {
            (self.least, self.has_any) = ((rank, f), true);
        }
        !is_over
    }
}

pub(crate) struct Dive<S, C> {
    root: Option<Entry<S, C>>,
    path: DivePath<S, C>,
    pending: Vec<Pending<S, C>>,
    beyond: Beyond<C>,
    /// The worker's expansions when the dive began.
    began_at: u64,
    splits: u32,
}

impl<S, C: Cost> Dive<S, C> {
    fn new() -> Self {
        let (path, pending) = (DivePath::default(), Vec::new());
        Self { root: None, path, pending, beyond: Beyond::NOTHING, began_at: 0, splits: 0 }
    }

    pub(crate) fn is_active(&self) -> bool {
        self.root.is_some()
    }

    pub(crate) fn root(&self) -> Option<&Entry<S, C>> {
        self.root.as_ref()
    }

    /// Forgets the dive, and gives back its root.
    pub(crate) fn abandon(&mut self) -> Option<Entry<S, C>> {
        self.path.truncate(0);
        self.pending.clear();
        self.beyond = Beyond::NOTHING;
        self.root.take()
    }

    /// Its memory, if each state owns `owned` bytes.
    pub(crate) fn bytes(&self, owned: usize) -> usize {
        let states = self.path.frames().len() + self.pending.len();
        self.path.bytes() + self.pending.capacity() * size_of::<Pending<S, C>>() + states * owned
    }
}

struct Sink<'s, 'a, D: Domain> {
    active: &'s mut Active<'a, D>,
    pending: &'s mut Vec<Pending<D::State, D::Cost>>,
    beyond: &'s mut Beyond<D::Cost>,
    parent: Option<&'s D::State>,
    g: D::Cost,
    depth: u32,
    limit: u128,
    count: u64,
    is_stopped: bool,
}

impl<D: Domain> Successors<D::State, D::Cost> for Sink<'_, '_, D> {
    #[inline(always)]
    fn push_with(&mut self, state: D::State, cost: D::Cost, h: Option<D::Cost>) {
        self.count += 1;
        if self.count.is_multiple_of(SUCCESSORS_PER_LOOK) {
            let pending = self.pending.capacity() * size_of::<Pending<D::State, D::Cost>>();
            self.is_stopped = self.is_stopped || self.active.must_interrupt(self.count, pending);
            if self.is_stopped {
                self.pending.clear();
            }
        }
        let (worker, round) = (&mut *self.active.worker, self.active.round);
        let Some(g) = add_valid(self.g, cost) else {
            return worker.faults.refuse(cost, Error::InvalidCost, &round.crew);
        };
        if h.is_none() && self.parent == Some(&state) {
            return;
        }
        let Some((h, f)) = worker.faults.rate(round, &mut worker.heuristic_scratch, &state, g, h)
        else {
            return;
        };
        if !round.domain.heuristic_is_admissible() && g.rank() > round.rules.cap {
            self.beyond.is_capped = true;
            return;
        }
        let is_within = self.beyond.admits(f.unwrap_or(g), self.limit);
        push_if(self.pending, Pending { state, g, h, depth: self.depth }, is_within);
    }

    fn fail(&mut self, error: impl Into<UserError>) {
        self.active.worker.faults.fail(error.into(), &self.active.round.crew);
        self.is_stopped = true;
    }

    #[inline(always)]
    fn is_stopped(&self) -> bool {
        self.is_stopped
    }
}

impl<D: Domain> Active<'_, D> {
    /// Goes on diving until the worker has `until` expansions or a dive ends. Returns whether
    /// there is more to do in this step.
    pub(crate) fn dive(&mut self, threshold: u128, until: u64, scratch: &mut Scratch) -> bool {
        self.refresh();
        self.begin_dive();
        let Some(mut dive) = self.worker.dive.take_if(|dive| dive.is_active()) else {
            return self.next_priority().is_some();
        };
        let is_whole = self.descend(&mut dive, threshold, until, scratch);
        if is_whole && dive.pending.is_empty() {
            let beyond = dive.beyond;
            if let Some(root) = dive.abandon() {
                self.requeue(root, beyond, threshold);
            }
        }
        self.worker.dive = Some(dive);
        if !is_whole {
            self.worker.surface();
        }
        is_whole
    }

    /// Before a trade: holds a root, and breaks it up if others have nothing to do.
    pub(crate) fn ready_dive(&mut self) {
        if self.round.crew.has_idlers()
            && self.next_priority().is_none()
            && let Some(dive) = &mut self.worker.dive
            && dive.splits < MOST_SPLITS
            && dive.began_at < self.worker.expanded
            && let Some(root) = dive.abandon()
        {
            dive.splits += 1;
            if let Some(h) = self.own_h(&root) {
                self.claim(root.with_h(h));
            }
        }
        if self.worker.held.is_empty() {
            self.begin_dive();
        }
    }

    /// The domain's h, where an entry may have a raised one.
    fn own_h(&mut self, entry: &Entry<D::State, D::Cost>) -> Option<D::Cost> {
        let (worker, (state, g, _)) = (&mut *self.worker, entry.read(self.round.trail));
        worker
            .faults
            .rate(self.round, &mut worker.heuristic_scratch, state, g, None)
            .map(|(h, _)| h)
    }

    /// Takes the next entry as a root, unless a dive is under way.
    fn begin_dive(&mut self) {
        if self.worker.dive.get_or_insert_with(|| Box::new(Dive::new())).is_active() {
            return;
        }
        let Some(priority) = self.next_priority() else { return };
        let mut root = None;
        self.worker.queue.pop_run(1, |entry| root = Some(entry));
        let Some((h, root)) = root.and_then(|root| Some((self.own_h(&root)?, root))) else {
            return;
        };
        let (worker, (state, g, _)) = (&mut *self.worker, root.read(self.round.trail));
        if self.round.rules.bound(g, root.h()).rank() > self.round.rules.cap {
            return worker.shelf.push(root);
        }
        let Some(dive) = &mut worker.dive else { return };
        dive.pending.push(Pending { state: state.clone(), g, h, depth: 0 });
        (dive.root, dive.began_at, worker.held_priority) = (Some(root), worker.expanded, priority);
    }

    /// Returns false if an expansion was broken off, which spoils the dive.
    #[inline(always)]
    fn descend(
        &mut self,
        dive: &mut Dive<D::State, D::Cost>,
        threshold: u128,
        until: u64,
        scratch: &mut Scratch,
    ) -> bool {
        let Round { domain, trail, ref rules, .. } = *self.round;
        let Some((_, _, above)) = dive.root.as_ref().map(|root| root.read(trail)) else {
            return true;
        };
        let state_above = trail.get(above).map(|record| &record.state);
        let limit = if rules.is_admissible {
            threshold.min(self.scope.worst).min(rules.cap)
        } else {
            threshold
        };

        while self.worker.expanded < until
            && let Some(Pending { state, g, h, depth }) = dive.pending.pop()
        {
            // The limit may have fallen since this was put aside.
            if !dive.beyond.admits(g.checked_add(h).unwrap_or(g), limit) {
                continue;
            }
            let key = self.tables.key(domain, &state);
            if depth <= PRUNING_DEPTH && self.tables.pin(domain).is_closed(trail, key, &state, g) {
                continue;
            }
            dive.path.truncate(depth as usize);
            if !dive.path.push(key, state, g) {
                continue;
            }
            if self.worker.is_closer(h) {
                let id = dive.path.record(trail, &mut self.worker.pen, above);
                self.worker.closest = Some(Held { id, h });
            }
            let [before @ .., frame] = dive.path.frames() else { continue };
            if self.is_goal(&frame.state) {
                let goal = dive.path.record(trail, &mut self.worker.pen, above);
                self.report_goal(goal);
                break;
            }

            let parent = before.last().map(|frame| &frame.state).or(state_above);
            let (pending, beyond, depth) = (&mut dive.pending, &mut dive.beyond, depth + 1);
            let mut sink = Sink {
                active: self,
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
            self.worker.generated += count;
            if is_stopped {
                return false;
            }
            self.worker.expanded += 1;
        }
        true
    }

    /// Queues the root of a finished dive for the iteration that will reach further below it.
    fn requeue(
        &mut self,
        root: Entry<D::State, D::Cost>,
        beyond: Beyond<D::Cost>,
        threshold: u128,
    ) {
        let (worker, g) = (&mut *self.worker, root.read(self.round.trail).1);
        let (rank, f) = beyond.least;
        if beyond.has_any && self.round.rules.bound(g, f.minus(g)).rank() <= self.scope.worst {
            let coarse = worker.tuning.coarsen(rank).max(rank.min(threshold.saturating_add(1)));
            worker.queue.push(worker.tuning.priority(coarse, f.minus(g)), root.with_h(f.minus(g)));
        } else if beyond.is_capped {
            worker.shelf.push(root);
        } else if let Entry::Loose { .. } = root {
            worker.owned.count::<D::State>(-1);
        }
    }
}
