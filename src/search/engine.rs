//! All that a search keeps between rounds, and what can be read from it there.

use std::hash::Hash;
use std::time::Duration;

use super::budget::MemoryBudget;
use super::easing::Easing;
use super::frontier::{Frontier, with_lane};
use super::round::Incumbent;
use super::rules::{Ending, Rules};
use super::table::{Handle, Table, with_table};
use super::visited::{Links, Record, Trail, Visited};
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
    workers: Vec<Worker<S, C>>,
    active: usize,
    pub(crate) table: Table,
    pub(crate) trail: Trail<S, C>,
    pub(crate) incumbent: Incumbent,
    /// Set once the search is depth-first.
    pub(crate) iteration: Option<Iteration>,
    /// Set in an anytime search.
    pub(super) easing: Option<Easing>,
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
    pub(crate) workers: &'e mut [Worker<S, C>],
    pub(crate) table: &'e mut Table,
    pub(crate) trail: &'e Trail<S, C>,
    pub(crate) incumbent: &'e Incumbent,
}

impl<S, C: Cost> Engine<S, C> {
    /// An engine whose table is for this range of a perfect hash, or for none.
    pub(crate) fn new(range: Option<HashRange>) -> Box<Self> {
        let (mut workers, table) = (Vec::with_capacity(1), Table::new(range));
        workers.push(Worker::new(range.is_some()));
        // With the memory there first, it is built in place.
        Box::write(
            Box::new_uninit(),
            Self {
                workers,
                active: 1,
                table,
                trail: Trail::default(),
                incumbent: Incumbent::default(),
                iteration: None,
                easing: None,
                floor: None,
                other_bytes: 0,
                peak_bytes: 0,
                elapsed: Duration::ZERO,
                is_bloated: false,
            },
        )
    }

    /// Like [`Engine::new`], on the same memory. All that names a record goes before the trail.
    pub(crate) fn reset(&mut self, range: Option<HashRange>) {
        (self.incumbent, self.iteration, self.easing, self.floor) =
            (Incumbent::default(), None, None, None);
        (self.active, self.peak_bytes, self.elapsed) = (1, 0, Duration::ZERO);
        self.workers.iter_mut().for_each(|worker| worker.reset(range.is_some()));
        self.table.reset(range);
        self.trail.clear();
    }

    /// Changes from a table of marks to an index of the trail, and returns the old frontiers.
    pub(crate) fn index_trail(&mut self) -> Vec<Frontier<S, C>>
    where
        S: Eq + Hash,
    {
        self.table = Table::new(None);
        if let Handle::Hashed(mut index, hasher) = self.table.exclusive() {
            let mut links = Links { index: index.pin(), hasher };
            for id in self.trail.ids() {
                let record = &self.trail[id];
                links.link(&self.trail, links.hasher.hash(&record.state), id, record);
                self.trail.retire(id);
            }
        }
        let replace = |worker: &mut Worker<S, C>| {
            worker.desk.pen.needs_index = false;
            std::mem::replace(&mut worker.frontier, Frontier::new(false))
        };
        self.workers.iter_mut().map(replace).collect()
    }

    pub(crate) fn parts(&mut self) -> Parts<'_, S, C> {
        let Self { workers, active, table, trail, incumbent, .. } = self;
        Parts { workers: &mut workers[..*active], table, trail, incumbent }
    }

    pub(crate) fn workers(&self) -> &[Worker<S, C>] {
        &self.workers[..self.active]
    }

    /// Brings the workers up to `count`.
    pub(crate) fn recruit(&mut self, count: usize) {
        self.workers
            .resize_with(count.max(self.workers.len()), || Worker::new(self.table.is_perfect()));
        let (first, rest) = self.workers.split_at_mut(1);
        with_lane!(&mut first[0].frontier, |lane| first[0].desk.end_line(lane, &self.trail));
        for worker in rest.iter_mut().take(count - 1).skip(self.active - 1) {
            worker.desk.tuning = first[0].desk.tuning.for_newcomer();
            worker.desk.owned = first[0].desk.owned.for_newcomer();
        }
        // Entries will come from others, whose buckets may be of any width.
        self.workers.iter_mut().for_each(|worker| worker.desk.tuning.blur = u128::MAX);
        self.active = self.active.max(count);
    }

    pub(crate) fn expanded(&self) -> u64 {
        self.workers().iter().map(|worker| worker.desk.expanded).sum()
    }

    pub(crate) fn reopened(&self) -> u64 {
        self.workers().iter().map(|worker| worker.desk.pen.reopened).sum()
    }

    pub(crate) fn bytes(&self) -> usize {
        let owned: isize = self.workers().iter().map(|worker| worker.desk.owned.bytes()).sum();
        let queued: usize = self.workers().iter().map(|worker| worker.bytes()).sum();
        self.table.bytes()
            + self.trail.bytes()
            + self.other_bytes
            + queued
            + owned.max(0).cast_unsigned()
    }

    pub(crate) fn stats(&self, running_for: Duration) -> Stats {
        Stats {
            expanded: self.expanded(),
            generated: self.workers().iter().map(|worker| worker.desk.generated).sum(),
            reopened: self.reopened(),
            expanded_by_worker: self.workers().iter().map(|worker| worker.desk.expanded).collect(),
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
        self.workers().iter().any(|worker| worker.desk.faults.overflowed)
    }

    pub(crate) fn take_error(&mut self) -> Option<Error> {
        self.workers.iter_mut().find_map(|worker| worker.desk.faults.error.take())
    }

    /// The record and the h of the state that looked closest to a goal.
    pub(crate) fn closest(&self) -> Option<(Id, C)> {
        let closest = self.workers().iter().filter_map(|worker| worker.desk.closest);
        closest.min_by_key(|held| held.h.rank()).map(|held| (held.id, held.h))
    }

    /// Appends the states and costs from `id` back towards a start, and returns the id that names
    /// no record at which they end.
    pub(crate) fn trace(&self, id: Id, states: &mut Vec<S>, costs: &mut Vec<C>) -> Id
    where
        S: Clone,
    {
        self.trail.follow(id, |record| {
            states.push(record.state.clone());
            costs.push(record.g);
            record.parent
        })
    }

    pub(crate) fn path<D: Domain<State = S, Cost = C>>(&self, domain: &D, end: Id) -> Path<S, C>
    where
        S: Clone,
    {
        let (mut states, mut costs) = (Vec::with_capacity(64), Vec::with_capacity(64));
        self.trace(end, &mut states, &mut costs);
        super::path::from_trace(domain, states, costs)
    }

    /// The states that were expanded at the least cost known for them.
    pub(crate) fn reached<'e, D: Domain<State = S, Cost = C>>(
        &'e mut self,
        domain: &'e D,
    ) -> impl Iterator<Item = (&'e S, C)>
    where
        S: Eq + Hash,
    {
        let Self { table, trail, workers, .. } = self;
        let (ids, trail, mut handle) = (trail.ids(), &*trail, table.exclusive());
        ids.filter_map(move |id| {
            let Record { state, g, .. } = &trail[id];
            let is_current =
                with_table!(D, domain, &mut handle, &workers[0].frontier, |table, _| {
                    Visited::<D>::is_current(&table, trail, table.key(domain, state), id)
                });
            is_current.then_some((state, *g))
        })
    }
}

/// The table that suits a domain. An array that would take much of the limit is no bargain.
pub(crate) fn table_range<D: Domain>(domain: &D, memory_limit: Option<usize>) -> Option<HashRange> {
    let range = domain.perfect_hash_range().filter(|_| D::MAY_HAVE_PERFECT_HASH)?;
    let HashRange::Dense { len } = range else { return Some(range) };
    let bytes = usize::try_from(len.saturating_mul(8)).unwrap_or(usize::MAX);
    Some(if bytes <= MemoryBudget::new(memory_limit).room_for(bytes) / 2 {
        range
    } else {
        HashRange::Sparse { bits: range.bits() }
    })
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
