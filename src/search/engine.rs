//! All that a search keeps between rounds, and what can be read from it there.

use std::time::Duration;

use crossbeam_utils::CachePadded;

use super::round::Incumbent;
use super::rules::{Ending, Rules};
use super::visited::{Tables, Trail};
use super::worker::Worker;
use crate::closed::HashRange;
use crate::cost::{Cost, beats, least};
use crate::deepening::Iteration;
use crate::domain::Domain;
use crate::error::Error;
use crate::memory::Id;
use crate::outcome::{Limit, Outcome, Path, Stats, Status};

pub(crate) struct Engine<S, C> {
    /// Never empty. Those beyond `active` only keep their memory.
    workers: Vec<CachePadded<Worker<S, C>>>,
    active: usize,
    pub(crate) tables: Tables,
    pub(crate) trail: Trail<S, C>,
    pub(crate) incumbent: Incumbent,
    /// Set once the search is depth-first.
    pub(crate) iteration: Option<Iteration>,
    /// The greatest lower bound so far. With an inconsistent h, a later one can be less.
    floor: Option<C>,
    /// What a cluster holds for this search.
    pub(crate) other_bytes: usize,
    pub(crate) peak_bytes: usize,
    pub(crate) elapsed: Duration,
    /// Whether it holds so much of what there is that it should not be kept for another search.
    pub(crate) is_bloated: bool,
}

/// The parts of an engine that a round uses.
pub(crate) struct Parts<'e, S, C> {
    pub(crate) workers: &'e mut [CachePadded<Worker<S, C>>],
    pub(crate) tables: &'e mut Tables,
    pub(crate) trail: &'e Trail<S, C>,
    pub(crate) incumbent: &'e Incumbent,
}

impl<S, C> Default for Engine<S, C> {
    fn default() -> Self {
        Self {
            workers: vec![CachePadded::default()],
            active: 1,
            tables: Tables::default(),
            trail: Trail::default(),
            incumbent: Incumbent::default(),
            iteration: None,
            floor: None,
            other_bytes: 0,
            peak_bytes: 0,
            elapsed: Duration::ZERO,
            is_bloated: false,
        }
    }
}

impl<S, C: Cost> Engine<S, C> {
    /// Forgets the search and keeps its memory. All that names a record goes before the trail.
    pub(crate) fn clear(&mut self) {
        (self.incumbent, self.iteration, self.floor) = (Incumbent::default(), None, None);
        (self.active, self.peak_bytes, self.elapsed) = (1, 0, Duration::ZERO);
        for worker in &mut self.workers {
            **worker = Worker::with_queue(std::mem::take(&mut worker.queue));
        }
        self.trail.clear();
    }

    pub(crate) fn parts(&mut self) -> Parts<'_, S, C> {
        let Self { workers, active, tables, trail, incumbent, .. } = self;
        Parts { workers: &mut workers[..*active], tables, trail, incumbent }
    }

    pub(crate) fn workers(&self) -> &[CachePadded<Worker<S, C>>] {
        &self.workers[..self.active]
    }

    /// Brings the workers up to `count`.
    pub(crate) fn recruit(&mut self, count: usize) {
        self.workers.resize_with(count.max(self.workers.len()), CachePadded::default);
        let (first, rest) = self.workers.split_at_mut(1);
        for worker in rest.iter_mut().take(count - 1).skip(self.active - 1) {
            worker.tuning = first[0].tuning.for_newcomer();
            worker.owned = first[0].owned.for_newcomer();
        }
        self.active = self.active.max(count);
    }

    pub(crate) fn expanded(&self) -> u64 {
        self.workers().iter().map(|worker| worker.expanded).sum()
    }

    pub(crate) fn bytes(&self) -> usize {
        let owned: isize = self.workers().iter().map(|worker| worker.owned.bytes()).sum();
        let queued: usize = self.workers().iter().map(|worker| worker.bytes()).sum();
        self.tables.bytes()
            + self.trail.bytes()
            + self.other_bytes
            + queued
            + owned.max(0).cast_unsigned()
    }

    pub(crate) fn stats(&self, running_for: Duration) -> Stats {
        Stats {
            expanded: self.expanded(),
            generated: self.workers().iter().map(|worker| worker.generated).sum(),
            reopened: self.workers().iter().map(|worker| worker.pen.reopened).sum(),
            expanded_by_worker: self.workers().iter().map(|worker| worker.expanded).collect(),
            peak_memory: self.peak_bytes.max(self.bytes()),
            elapsed: self.elapsed + running_for,
        }
    }

    /// The least of `bound` and the bounds of all open states.
    pub(crate) fn least_bound(&self, rules: &Rules, bound: Option<C>) -> Option<C> {
        self.workers()
            .iter()
            .fold(bound, |bound, worker| worker.least_bound(&self.trail, rules, bound))
    }

    pub(crate) fn standing(&mut self, rules: &Rules) -> Standing<C> {
        let best = self.incumbent.get().map(|id| self.trail[id].g);
        let bound = self.least_bound(rules, best);
        self.floor = bound.map(|bound| self.floor.filter(|&floor| floor > bound).unwrap_or(bound));
        Standing { best, bound: least(self.floor, best), overflowed: self.has_overflowed() }
    }

    pub(crate) fn has_overflowed(&self) -> bool {
        self.workers().iter().any(|worker| worker.faults.overflowed)
    }

    pub(crate) fn take_error(&mut self) -> Option<Error> {
        self.workers.iter_mut().find_map(|worker| worker.faults.error.take())
    }

    /// The record and the h of the state that looked closest to a goal.
    pub(crate) fn closest(&self) -> Option<(Id, C)> {
        let closest = self.workers().iter().filter_map(|worker| worker.closest);
        closest.min_by_key(|held| held.h.rank()).map(|held| (held.id, held.h))
    }

    /// Appends the states and costs from `id` back towards a start, and returns the id that names
    /// no record at which they end.
    pub(crate) fn trace(&self, mut id: Id, states: &mut Vec<S>, costs: &mut Vec<C>) -> Id
    where
        S: Clone,
    {
        while let Some(record) = self.trail.get(id) {
            states.push(record.state.clone());
            costs.push(record.g);
            id = record.parent;
        }
        id
    }

    pub(crate) fn path<D: Domain<State = S, Cost = C>>(&self, domain: &D, end: Id) -> Path<S, C>
    where
        S: Clone,
    {
        let (mut states, mut costs) = (Vec::with_capacity(32), Vec::with_capacity(32));
        self.trace(end, &mut states, &mut costs);
        super::path::from_trace(domain, states, costs)
    }

    /// The states that were expanded at the least cost known for them.
    pub(crate) fn reached<'e, D: Domain<State = S, Cost = C>>(
        &'e mut self,
        domain: &'e D,
    ) -> impl Iterator<Item = (&'e S, C)> {
        let mut tables = self.tables.exclusive();
        self.trail.iter().filter_map(move |(id, record)| {
            let key = tables.key(domain, &record.state);
            tables.pin(domain).is_current(key, id, record.g).then_some((&record.state, record.g))
        })
    }
}

/// The table that suits a domain. An array that would take much of the limit is no bargain.
pub(crate) fn table_range(
    domain: &impl Domain,
    room: impl FnOnce(usize) -> usize,
) -> Option<HashRange> {
    let range = domain.perfect_hash_range()?;
    let HashRange::Dense { len } = range else { return Some(range) };
    let bytes = usize::try_from(len.saturating_mul(8)).unwrap_or(usize::MAX);
    Some(if bytes <= room(bytes) / 2 { range } else { HashRange::Sparse { bits: range.bits() } })
}

/// What is known of a search between rounds.
#[derive(Clone, Copy)]
pub(crate) struct Standing<C> {
    /// The cost of the best path.
    pub(crate) best: Option<C>,
    /// No path costs less. `None` if there is no path and nothing is open.
    pub(crate) bound: Option<C>,
    pub(crate) overflowed: bool,
}

impl<C: Cost> Standing<C> {
    /// An outcome without its paths. `limit` is `None` if the search had nothing left to do.
    pub(crate) fn conclude<S>(
        self,
        rules: &Rules,
        limit: Option<Limit>,
        stats: Stats,
    ) -> Result<Outcome<S, C>, Error> {
        let (status, lower_bound, stopped_by) = match (self.best, self.bound) {
            (None, None) if self.overflowed => {
                return Err(Error::Overflow(std::any::type_name::<C>()));
            }
            (_, None) => (Status::Unsolvable, None, None),
            (None, bound) => (Status::Stopped, bound, limit.or(Some(Limit::Cost))),
            (Some(best), Some(bound)) if rules.may_claim_optimum() && !beats(bound, best) => {
                (Status::Optimal, Some(best), None)
            }
            (Some(_), bound) => (
                Status::Solved,
                bound,
                limit.or((rules.ending == Ending::Proof).then_some(Limit::Cost)),
            ),
        };
        Ok(Outcome { status, path: None, lower_bound, stopped_by, closest: None, stats })
    }
}
