//! From a claimed state to its successors in the queue.

use std::mem;

use super::crew::Crew;
use super::round::Round;
use super::rules::Rules;
use super::visited::{Entry, Mark, Record};
use super::worker::{Active, Held};
use crate::closed::DenseView;
use crate::cost::{Cost, add_valid};
use crate::domain::{Domain, Node, Scratch, Successors};
use crate::error::{Error, UserError};
use crate::memory::Id;
use crate::open::Priority;

/// Candidates are admitted, and limits looked at, at least once in this many successors.
pub(crate) const SUCCESSORS_PER_LOOK: u64 = 1024;

/// A successor that has not yet met the table.
pub(crate) struct Candidate<S, C> {
    pub(crate) state: S,
    pub(crate) g: C,
    pub(crate) h: Option<C>,
    pub(crate) parent: Id,
}

/// What has gone wrong for a worker.
#[derive(Default)]
pub(crate) struct Faults {
    pub(crate) error: Option<Error>,
    /// Whether a path was dropped because its cost did not fit the type.
    pub(crate) overflowed: bool,
}

impl Faults {
    #[cold]
    pub(crate) fn fail(&mut self, error: UserError, crew: &Crew) {
        self.raise(Error::User(error), crew);
    }

    fn raise(&mut self, error: Error, crew: &Crew) {
        self.error.get_or_insert(error);
        crew.end_round();
    }

    /// Notes why `term` could not be added to a path. An infinite term is no fault.
    #[cold]
    pub(crate) fn refuse<C: Cost>(&mut self, term: C, invalid: fn(String) -> Error, crew: &Crew) {
        if term >= C::ZERO {
            self.overflowed |= C::ZERO.checked_add(term).is_some();
        } else {
            self.raise(invalid(format!("{term:?}")), crew);
        }
    }

    /// The h of a state at cost `g`, and the sum of the two if that fits. `None` for a state from
    /// which no path can be finished.
    #[inline(always)]
    pub(crate) fn rate<D: Domain>(
        &mut self,
        round: &Round<'_, D>,
        scratch: &mut Scratch,
        state: &D::State,
        g: D::Cost,
        h: Option<D::Cost>,
    ) -> Option<(D::Cost, Option<D::Cost>)> {
        let h = h.or_else(|| {
            round.domain.evaluate(state, scratch).unwrap_or_else(|error| {
                self.fail(error, &round.crew);
                None
            })
        })?;
        let f = add_valid(g, h);
        // That an overestimate overflows says nothing of the path.
        if f.is_none() && (round.rules.is_admissible || add_valid(D::Cost::ZERO, h).is_none()) {
            self.refuse(h, Error::InvalidHeuristic, &round.crew);
            return None;
        }
        Some((h, f))
    }
}

struct Sink<'s, 'a, D: Domain> {
    active: &'s mut Active<'a, D>,
    domain: &'a D,
    dense: Option<DenseView<'a>>,
    id: Id,
    g: D::Cost,
    parent: Option<&'a D::State>,
    count: u64,
    is_stopped: bool,
}

impl<D: Domain> Successors<D::State, D::Cost> for Sink<'_, '_, D> {
    #[inline(always)]
    fn push_with(&mut self, state: D::State, cost: D::Cost, h: Option<D::Cost>) {
        self.count += 1;
        if self.count.is_multiple_of(SUCCESSORS_PER_LOOK) {
            self.is_stopped = self.active.pause_huge_expansion(self.count, self.is_stopped);
        }
        let Some(g) = add_valid(self.g, cost) else {
            return self.active.worker.faults.refuse(
                cost,
                Error::InvalidCost,
                &self.active.round.crew,
            );
        };
        let is_new = match self.dense {
            Some(table) => !table.has_at_most(self.domain.perfect_hash(&state), Mark::covering(g)),
            None => self.parent != Some(&state),
        };
        push_if(
            &mut self.active.worker.candidates,
            Candidate { state, g, h, parent: self.id },
            is_new,
        );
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

/// Has no branch to mispredict, unless the item has a destructor.
#[inline(always)]
pub(crate) fn push_if<T>(items: &mut Vec<T>, item: T, is_wanted: bool) {
    let len = items.len();
    items.push(item);
    items.truncate(len + usize::from(is_wanted));
}

impl<D: Domain> Active<'_, D> {
    /// Returns whether the expansion was finished. If not, the state is held again.
    #[inline(always)]
    pub(super) fn expand(&mut self, held: Held<D::Cost>, scratch: &mut Scratch) -> bool {
        let Round { domain, trail, .. } = *self.round;
        let Record { ref state, g, parent } = trail[held.id];
        let parent = trail.get(parent).map(|parent| &parent.state);
        let dense = self.tables.dense(domain);
        let mut sink = Sink {
            active: self,
            domain,
            dense,
            id: held.id,
            g,
            parent,
            count: 0,
            is_stopped: false,
        };
        domain.for_each_successor(Node { state, parent, heuristic: held.h, scratch }, &mut sink);
        let Sink { count, is_stopped, .. } = sink;

        self.worker.generated += count;
        if is_stopped {
            self.worker.held.push(held);
            return false;
        }
        self.worker.expanded += 1;
        if self.worker.candidates.len() as u64 >= SUCCESSORS_PER_LOOK {
            self.admit();
        }
        true
    }

    /// Returns whether to break the expansion off. It will then start over, so its successors must
    /// meet the table at once.
    #[cold]
    fn pause_huge_expansion(&mut self, successors: u64, is_stopped: bool) -> bool {
        if is_stopped {
            self.worker.candidates.clear();
            return true;
        }
        self.worker.tuning.filters_early = true;
        self.admit();
        self.must_interrupt(successors, 0)
    }

    /// Sends away the candidates that belong elsewhere, and queues the rest.
    #[inline(always)]
    pub(crate) fn admit(&mut self) {
        if !self.worker.candidates.is_empty() {
            if let Some(route) = self.round.router {
                route(self.round.domain, &mut self.worker.candidates, &mut self.worker.outbox);
            }
            self.admit_here();
        }
    }

    #[inline(never)]
    pub(crate) fn admit_here(&mut self) {
        let Round { domain, ref rules, .. } = *self.round;
        if let Some(candidate) = self.worker.candidates.last() {
            self.worker.owned.sample(domain, &candidate.state, self.worker.generated);
        }
        let must_filter = domain.heuristic_is_costly()
            || rules.defers_reopening
            || self.tables.dense(domain).is_some();
        if must_filter || self.worker.tuning.filters_early {
            self.file_candidates();
            let mut filed = mem::take(&mut self.worker.filed);
            filed.drain(..).for_each(|(entry, g, h)| self.enqueue(entry, g, h));
            self.worker.filed = filed;
        } else {
            let mut candidates = mem::take(&mut self.worker.candidates);
            for Candidate { state, g, h, parent } in candidates.drain(..) {
                self.enqueue(Entry::Loose { state, g, h: D::Cost::ZERO, parent }, g, h);
            }
            self.worker.candidates = candidates;
        }
    }

    #[inline(always)]
    fn file_candidates(&mut self) {
        let Round { domain, trail, ref rules, .. } = *self.round;
        let should_prefetch = self.should_prefetch() && self.tables.dense(domain).is_none();
        let worker = &mut *self.worker;
        worker.keys.clear();
        worker.keys.extend(
            worker.candidates.iter().map(|candidate| self.tables.key(domain, &candidate.state)),
        );

        let mut visited = self.tables.pin(domain);
        if should_prefetch {
            for (candidate, &key) in worker.candidates.iter().zip(&worker.keys) {
                visited.prefetch(key, candidate.g);
            }
            worker.keys.iter().for_each(|&key| visited.prefetch_rival(trail, key));
        }
        let mut deferred = Vec::new();
        for (Candidate { state, g, h, parent }, &key) in
            worker.candidates.drain(..).zip(&worker.keys)
        {
            let reopened = worker.pen.reopened;
            if let Some(entry) =
                visited.file(trail, &mut worker.pen, key, Record { state, g, parent })
            {
                let is_deferred = rules.defers_reopening && worker.pen.reopened > reopened;
                if is_deferred { &mut deferred } else { &mut worker.filed }.push((entry, g, h));
            }
        }
        drop(visited);
        worker.tuning.count_checks(worker.keys.len(), worker.keys.len() - worker.filed.len());
        if !deferred.is_empty() {
            self.defer(deferred);
        }
    }

    #[cold]
    fn defer(&mut self, entries: Vec<Filed<D::State, D::Cost>>) {
        for (entry, g, h) in entries {
            if let Some((_, entry)) = self.prioritise(entry, g, h) {
                self.worker.queue.push(Priority::new(u128::MAX, 0), entry);
            }
        }
    }

    #[inline(always)]
    pub(crate) fn enqueue(
        &mut self,
        entry: Entry<D::State, D::Cost>,
        g: D::Cost,
        h: Option<D::Cost>,
    ) {
        if let Some((priority, entry)) = self.prioritise(entry, g, h) {
            self.worker.queue.push(priority, entry);
        }
    }

    /// Gives an entry its h and its priority, unless it is of no use.
    #[inline(always)]
    fn prioritise(
        &mut self,
        entry: Entry<D::State, D::Cost>,
        g: D::Cost,
        h: Option<D::Cost>,
    ) -> Option<(Priority, Entry<D::State, D::Cost>)> {
        let (worker, round) = (&mut *self.worker, self.round);
        let state = entry.read(round.trail).0;
        let (h, f) = worker.faults.rate(round, &mut worker.heuristic_scratch, state, g, h)?;
        if round.rules.bound(g, h).rank() > self.scope.worst {
            return None;
        }
        let rank = match round.rules.weights {
            None => worker.tuning.coarsen(f.map_or(u128::MAX, Cost::rank)),
            Some((of_g, of_h)) => Rules::weighted_rank(of_g * g.to_f64() + of_h * h.to_f64()),
        };
        worker.owned.count::<D::State>(1);
        Some((worker.tuning.priority(rank, h), entry.with_h(h)))
    }
}

/// A candidate that the table took, with its cost, and its h if the domain gave one.
pub(crate) type Filed<S, C> = (Entry<S, C>, C, Option<C>);
