//! The one best-first loop.
//!
//! A worker claims a batch of its best entries, expands them into a buffer of candidates, and
//! admits those to its queue. Working in batches lets the table's cache misses overlap. A step
//! can end anywhere in a batch without changing the order of what follows.

use std::mem;

use super::expand::{Candidate, Faults, Filed};
use super::footprint::Owned;
use super::round::{Incumbent, Outbox, Round};
use super::rules::{Rules, Scope};
use super::tuning::Tuning;
use super::turn::Pace;
use super::visited::{Entry, Handles, Pen, Trail};
use crate::cost::{Cost, least};
use crate::deepening::Dive;
use crate::domain::{Domain, Scratch};
use crate::memory::Id;
use crate::open::{Priority, Queue};

/// Below this many expansions the tables are in the cache, and prefetching only costs.
const PREFETCH_FROM: u64 = 4096;

/// How many expansions may pass between looks at a deadline, however fast the last ones were.
const EXPANSIONS_PER_LOOK: u64 = 64;

/// A state that is claimed and not yet expanded.
#[derive(Clone, Copy)]
pub(crate) struct Held<C> {
    pub(crate) id: Id,
    pub(crate) h: C,
}

/// All that a worker keeps from one round to the next.
pub(crate) struct Worker<S, C> {
    pub(crate) queue: Queue<Entry<S, C>>,
    /// Entries beyond the cost limit, kept for a run that has a higher one.
    pub(crate) shelf: Vec<Entry<S, C>>,
    pub(crate) held: Vec<Held<C>>,
    /// The priority that the held batch had.
    pub(crate) held_priority: Priority,
    pub(crate) dive: Option<Box<Dive<S, C>>>,
    /// Entries on their way to being claimed, with their keys.
    popped: Vec<(Entry<S, C>, u64)>,
    pub(crate) candidates: Vec<Candidate<S, C>>,
    pub(crate) keys: Vec<u64>,
    pub(crate) filed: Vec<Filed<S, C>>,
    pub(crate) outbox: Outbox,
    pub(crate) pen: Pen<S, C>,
    pub(crate) heuristic_scratch: Scratch,
    pub(crate) generator_scratch: Scratch,
    pub(crate) expanded: u64,
    pub(crate) generated: u64,
    /// The claimed state with the least h.
    pub(crate) closest: Option<Held<C>>,
    pub(crate) faults: Faults,
    pub(crate) owned: Owned,
    pub(crate) tuning: Tuning,
    pub(crate) pace: Pace,
}

impl<S, C> Default for Worker<S, C> {
    fn default() -> Self {
        Self::with_queue(Queue::new())
    }
}

impl<S, C> Worker<S, C> {
    /// A worker that has done nothing, on the memory of an old queue.
    pub(crate) fn with_queue(mut queue: Queue<Entry<S, C>>) -> Self {
        queue.clear();
        Self {
            queue,
            shelf: Vec::new(),
            held: Vec::with_capacity(64),
            held_priority: Priority::NEVER,
            dive: None,
            popped: Vec::with_capacity(16),
            candidates: Vec::with_capacity(32),
            keys: Vec::with_capacity(32),
            filed: Vec::with_capacity(16),
            outbox: Outbox::new(),
            pen: Pen::default(),
            heuristic_scratch: Scratch::default(),
            generator_scratch: Scratch::default(),
            expanded: 0,
            generated: 0,
            closest: None,
            faults: Faults::default(),
            owned: Owned::default(),
            tuning: Tuning::default(),
            pace: Pace::default(),
        }
    }
}

impl<S, C: Cost> Worker<S, C> {
    /// The best priority of the work here that is worth doing.
    #[inline]
    pub(crate) fn best(&self, scope: Scope) -> Option<Priority> {
        let is_holding =
            !self.held.is_empty() || self.dive.as_ref().is_some_and(|dive| dive.is_active());
        if is_holding {
            Some(self.held_priority)
        } else {
            self.queue.best().filter(|&best| best < scope.horizon)
        }
    }

    /// Lets go of the work in hand that a new incumbent has made pointless.
    pub(crate) fn narrow(&mut self, trail: &Trail<S, C>, rules: &Rules, scope: Scope) {
        self.held.retain(|held| rules.bound(trail[held.id].g, held.h).rank() <= scope.worst);
        if self.held_priority >= scope.horizon {
            self.surface();
        }
    }

    /// Breaks off any dive, and puts its root back in the queue.
    pub(crate) fn surface(&mut self) {
        if let Some(root) = self.dive.as_mut().and_then(|dive| dive.abandon()) {
            self.queue.push(self.held_priority, root);
        }
    }

    /// The least of `bound` and the bounds of all open states here.
    pub(crate) fn least_bound(
        &self,
        trail: &Trail<S, C>,
        rules: &Rules,
        mut bound: Option<C>,
    ) -> Option<C> {
        let bound_of = |entry: &Entry<S, C>| Some(rules.bound(entry.read(trail).1, entry.h()));
        let root = self.dive.as_ref().and_then(|dive| dive.root());
        bound = self.shelf.iter().chain(root).map(bound_of).fold(bound, least);
        bound = self
            .held
            .iter()
            .map(|held| Some(rules.bound(trail[held.id].g, held.h)))
            .fold(bound, least);
        for (priority, entries) in self.queue.iter() {
            for entry in entries {
                if rules.priority_is_bound()
                    && bound.is_some_and(|bound| bound.rank() <= priority.rank())
                {
                    break;
                }
                bound = least(bound, bound_of(entry));
            }
        }
        bound
    }

    pub(crate) fn bytes(&self) -> usize {
        let dive = self.dive.as_ref().map_or(0, |dive| dive.bytes(self.owned.mean()));
        let unsent: usize = self.outbox.iter().map(|(_, message)| message.capacity()).sum();
        self.queue.bytes() + size_of::<Entry<S, C>>() * self.shelf.capacity() + dive + unsent
    }
}

/// A worker during a round.
pub(crate) struct Active<'a, D: Domain> {
    pub(crate) worker: &'a mut Worker<D::State, D::Cost>,
    pub(crate) round: &'a Round<'a, D>,
    pub(crate) tables: Handles<'a>,
    /// The incumbent from which `scope` follows.
    incumbent: Option<Id>,
    pub(crate) scope: Scope,
    /// The last [hint](Priority::hint) that this step may take from the queue.
    pub(crate) reach: u64,
    /// The number of expansions, and the footprint, at which the round must end.
    pub(crate) quota_end: u64,
    pub(crate) allowance_end: usize,
    pub(crate) is_busy: bool,
}

impl<'a, D: Domain> Active<'a, D> {
    pub(crate) fn new(
        worker: &'a mut Worker<D::State, D::Cost>,
        round: &'a Round<'a, D>,
        tables: Handles<'a>,
    ) -> Self {
        let incumbent = round.incumbent.get();
        let scope = round.rules.scope::<D::Cost>(Incumbent::score(incumbent, round.trail));
        let quota_end = worker.expanded.saturating_add(round.terms.quota);
        let mut active = Self {
            worker,
            round,
            tables,
            incumbent,
            scope,
            reach: u64::MAX,
            quota_end,
            allowance_end: 0,
            is_busy: true,
        };
        active.worker.narrow(round.trail, &round.rules, scope);
        active.allowance_end = active.footprint().saturating_add(round.terms.allowance);
        active
    }

    /// Catches up with the incumbent.
    #[inline(always)]
    pub(crate) fn refresh(&mut self) {
        let incumbent = self.round.incumbent.get();
        if incumbent != self.incumbent {
            let Round { trail, rules, .. } = self.round;
            self.incumbent = incumbent;
            self.scope = rules.scope::<D::Cost>(Incumbent::score(incumbent, trail));
            self.worker.narrow(trail, rules, self.scope);
        }
    }

    /// Expands up to `budget` states.
    pub(crate) fn step(&mut self, budget: u64) {
        let mut scratch = mem::take(&mut self.worker.generator_scratch);
        let mut end = self.quota_end.min(self.worker.expanded + budget);
        while self.worker.expanded < end && !self.must_stop() {
            let look_at = end.min(self.worker.expanded + EXPANSIONS_PER_LOOK);
            while self.worker.expanded < look_at.min(end) && !self.round.is_cancelled() {
                if let Some(held) = self.worker.held.pop() {
                    if !self.expand(held, &mut scratch) {
                        end = 0;
                    }
                } else if let Some(threshold) = self.round.rules.threshold {
                    self.admit();
                    let more = self.dive(threshold, look_at, &mut scratch);
                    end = if more { end.saturating_sub(1) } else { 0 };
                } else {
                    self.admit();
                    // Entries that turn out to be stale use up the step too.
                    end = if self.claim_batch() {
                        end - u64::from(self.worker.held.is_empty())
                    } else {
                        0
                    };
                }
            }
        }
        self.admit();
        self.worker.generator_scratch = scratch;
    }

    #[inline]
    fn must_stop(&self) -> bool {
        self.round.crew.is_over() || self.round.is_cancelled() || self.round.is_past_deadline()
    }

    /// The priority of the next entry, if that is to be taken in this step.
    #[inline(always)]
    pub(crate) fn next_priority(&self) -> Option<Priority> {
        self.worker
            .queue
            .best()
            .filter(|&best| best < self.scope.horizon && best.hint() <= self.reach)
    }

    /// Takes entries of the best rank, and holds those that are to be expanded. Returns whether
    /// there were any to take.
    #[inline(always)]
    pub(crate) fn claim_batch(&mut self) -> bool {
        self.refresh();
        let Some(priority) = self.next_priority() else { return false };
        let (worker, Round { domain, rules, crew, .. }) = (&mut *self.worker, self.round);
        let is_costly = domain.heuristic_is_costly();
        let may_widen = rules.priority_is_bound() && !is_costly;
        worker.tuning.observe(priority.rank(), worker.expanded, worker.pen.reopened, may_widen);

        let mut room = if is_costly { 1 } else { worker.tuning.batch(worker.expanded) };
        if !crew.is_solo() {
            room = room.min(worker.pace.budget as usize);
        }
        loop {
            room -= worker.queue.pop_run(room, |entry| worker.popped.push((entry, 0)));
            if room == 0 || worker.queue.best().is_none_or(|next| next.rank() != priority.rank()) {
                break;
            }
        }
        worker.held_priority = priority;
        self.claim_popped();
        true
    }

    /// Claims one entry outside the usual order.
    pub(crate) fn claim(&mut self, entry: Entry<D::State, D::Cost>) {
        self.worker.popped.push((entry, 0));
        self.claim_popped();
    }

    #[inline(always)]
    pub(crate) fn should_prefetch(&self) -> bool {
        self.worker.expanded >= PREFETCH_FROM
    }

    #[inline(always)]
    fn claim_popped(&mut self) {
        let should_prefetch = self.should_prefetch();
        let (worker, &Round { domain, trail, ref rules, .. }) = (&mut *self.worker, self.round);
        if self.scope.worst.min(rules.cap) < u128::MAX {
            worker.sift(trail, rules, self.scope);
        }
        for (entry, key) in &mut worker.popped {
            if let Entry::Loose { state, .. } = entry {
                *key = self.tables.key(domain, state);
            }
        }

        let mut visited = self.tables.pin(domain);
        if should_prefetch {
            for (entry, key) in &worker.popped {
                match *entry {
                    Entry::Loose { g, parent, .. } => {
                        visited.prefetch(*key, g);
                        trail.prefetch(parent);
                    }
                    Entry::Stored { id, print, .. } => {
                        visited.prefetch_stored(print);
                        trail.prefetch(id);
                    }
                }
            }
        }
        let popped = worker.popped.len();
        for (entry, key) in worker.popped.drain(..) {
            let (h, is_loose) = (entry.h(), matches!(entry, Entry::Loose { .. }));
            match visited.claim(trail, &mut worker.pen, key, entry) {
                Some(id) => worker.held.push(Held { id, h }),
                None => worker.owned.count::<D::State>(-isize::from(is_loose)),
            }
        }
        drop(visited);
        if !worker.tuning.filters_early {
            worker.tuning.count_checks(popped, popped - worker.held.len());
        }

        for index in (0..self.worker.held.len()).rev() {
            let held = self.worker.held[index];
            if self.worker.is_closer(held.h) {
                self.worker.closest = Some(held);
                self.worker.tuning.closer_at = self.worker.expanded;
            }
            if self.is_goal(&trail[held.id].state) {
                self.worker.held.remove(index);
                self.report_goal(held.id);
            }
        }
        self.refresh();
    }

    #[inline(always)]
    pub(crate) fn is_goal(&mut self, state: &D::State) -> bool {
        self.round.domain.try_is_goal(state).unwrap_or_else(|error| {
            self.worker.faults.fail(error, &self.round.crew);
            false
        })
    }

    #[cold]
    pub(crate) fn report_goal(&mut self, goal: Id) {
        let round = self.round;
        if round.incumbent.offer(goal, round.trail) && round.terms.pauses_at_solutions {
            round.crew.end_round();
        }
    }
}

impl<S, C: Cost> Worker<S, C> {
    #[inline(always)]
    pub(crate) fn is_closer(&self, h: C) -> bool {
        self.closest.is_none_or(|closest| h < closest.h)
    }

    /// Drops the popped entries that cannot beat the incumbent, and shelves those over the cap.
    fn sift(&mut self, trail: &Trail<S, C>, rules: &Rules, scope: Scope) {
        let rank = |entry: &Entry<S, C>| rules.bound(entry.read(trail).1, entry.h()).rank();
        for (entry, _) in
            self.popped.extract_if(.., |(entry, _)| rank(entry) > scope.worst.min(rules.cap))
        {
            if rank(&entry) <= scope.worst {
                self.shelf.push(entry);
            } else if let Entry::Loose { .. } = entry {
                self.owned.count::<S>(-1);
            }
        }
    }
}
