//! The open states of one worker.

use super::rules::Rules;
use super::visited::Trail;
use crate::cost::{Cost, least};
use crate::memory::Id;
use crate::open::{Priority, Queue};

/// A state that waits to be expanded.
pub(crate) trait Entry<S, C: Cost>: Sized {
    /// Whether dropping it drops its state.
    const OWNS_STATE: bool;

    /// The entry for a record on the trail, if entries of this kind are such.
    #[inline(always)]
    fn of_record(_: Id, _h: C) -> Option<Self> {
        None
    }

    /// Its record, if it has one.
    #[inline(always)]
    fn id(&self) -> Option<Id> {
        None
    }

    /// The state, its cost and its parent.
    fn read<'a>(&'a self, trail: &'a Trail<S, C>) -> (&'a S, C, Id);

    fn h(&self) -> C;

    fn set_h(&mut self, h: C);

    /// The least that a path through it can cost.
    #[inline(always)]
    fn bound(&self, trail: &Trail<S, C>, rules: &Rules) -> C {
        rules.bound(self.read(trail).1, self.h())
    }
}

/// With a perfect hash an entry carries its state, which joins the trail only if it is expanded.
pub(crate) struct Loose<S, C> {
    pub(crate) state: S,
    pub(crate) g: C,
    pub(crate) h: C,
    pub(crate) parent: Id,
}

/// Without one the table needs the state, which is therefore on the trail already.
pub(crate) struct Stored<C> {
    pub(crate) id: Id,
    pub(crate) h: C,
}

impl<S, C: Cost> Entry<S, C> for Loose<S, C> {
    const OWNS_STATE: bool = true;

    #[inline(always)]
    fn read<'a>(&'a self, _: &'a Trail<S, C>) -> (&'a S, C, Id) {
        (&self.state, self.g, self.parent)
    }

    #[inline(always)]
    fn h(&self) -> C {
        self.h
    }

    #[inline(always)]
    fn set_h(&mut self, h: C) {
        self.h = h;
    }
}

impl<S, C: Cost> Entry<S, C> for Stored<C> {
    const OWNS_STATE: bool = false;

    #[inline(always)]
    fn of_record(id: Id, h: C) -> Option<Self> {
        Some(Self { id, h })
    }

    #[inline(always)]
    fn id(&self) -> Option<Id> {
        Some(self.id)
    }

    #[inline(always)]
    fn read<'a>(&'a self, trail: &'a Trail<S, C>) -> (&'a S, C, Id) {
        let record = &trail[self.id];
        (&record.state, record.g, record.parent)
    }

    #[inline(always)]
    fn h(&self) -> C {
        self.h
    }

    #[inline(always)]
    fn set_h(&mut self, h: C) {
        self.h = h;
    }
}

/// Entries of one kind.
pub(crate) struct Lane<E> {
    pub(crate) queue: Queue<E>,
    /// Taken from the queue, and next to be expanded, last first. In a dive, its root.
    pub(crate) batch: Vec<E>,
    /// Beyond the cost limit, and kept for a run that has a higher one.
    pub(crate) shelf: Vec<E>,
}

impl<E> Default for Lane<E> {
    fn default() -> Self {
        Self { queue: Queue::new(), batch: Vec::new(), shelf: Vec::new() }
    }
}

impl<E> Lane<E> {
    pub(crate) fn clear(&mut self) {
        self.queue.clear();
        self.batch.clear();
        self.shelf = Vec::new();
    }

    pub(crate) fn bytes(&self) -> usize {
        self.queue.bytes() + size_of::<E>() * self.shelf.capacity()
    }

    pub(crate) fn unshelve<S, C: Cost>(&mut self, trail: &Trail<S, C>, rules: &Rules)
    where
        E: Entry<S, C>,
    {
        let shelf = std::mem::take(&mut self.shelf);
        self.requeue(shelf, trail, rules);
    }

    /// Queues all entries anew, under rules that have changed.
    pub(crate) fn reorder<S, C: Cost>(&mut self, trail: &Trail<S, C>, rules: &Rules)
    where
        E: Entry<S, C>,
    {
        let mut old = std::mem::replace(&mut self.queue, Queue::new());
        old.unlink();
        self.requeue(std::iter::from_fn(|| old.pop()).map(|(_, entry)| entry), trail, rules);
    }

    fn requeue<S, C: Cost>(
        &mut self,
        entries: impl IntoIterator<Item = E>,
        trail: &Trail<S, C>,
        rules: &Rules,
    ) where
        E: Entry<S, C>,
    {
        for entry in entries {
            self.queue.push(Priority::new(rules.rank(entry.read(trail).1, entry.h()), 0), entry);
        }
    }

    /// The least of `bound` and the bounds of all entries.
    pub(crate) fn least_bound<S, C: Cost>(
        &self,
        trail: &Trail<S, C>,
        rules: &Rules,
        bound: Option<C>,
    ) -> Option<C>
    where
        E: Entry<S, C>,
    {
        let bound_of = |entry: &E| Some(entry.bound(trail, rules));
        let mut bound = self.shelf.iter().chain(&self.batch).map(bound_of).fold(bound, least);
        for (priority, entries) in self.queue.iter() {
            for entry in entries {
                if rules.priority_is_bound
                    && bound.is_some_and(|bound| bound.rank() <= priority.rank())
                {
                    break;
                }
                bound = least(bound, bound_of(entry));
            }
        }
        bound
    }
}

/// The lane that suits the search's table.
pub(crate) enum Frontier<S, C> {
    Loose(Lane<Loose<S, C>>),
    Stored(Lane<Stored<C>>),
}

/// Does the same with either kind of lane.
macro_rules! with_lane {
    ($frontier:expr, |$lane:ident| $body:expr) => {
        match $frontier {
            $crate::search::frontier::Frontier::Loose($lane) => $body,
            $crate::search::frontier::Frontier::Stored($lane) => $body,
        }
    };
}

pub(crate) use with_lane;

impl<S, C> Frontier<S, C> {
    #[inline(always)]
    pub(crate) fn new(is_loose: bool) -> Self {
        if is_loose { Self::Loose(Lane::default()) } else { Self::Stored(Lane::default()) }
    }

    pub(crate) fn is_loose(&self) -> bool {
        matches!(self, Self::Loose(_))
    }

    /// Lets these frontiers, all of one kind, steal from each other.
    pub(crate) fn link<'f>(frontiers: impl Iterator<Item = &'f mut Self>)
    where
        Self: 'f,
    {
        let (mut loose, mut stored) = (Vec::new(), Vec::new());
        for frontier in frontiers {
            match frontier {
                Self::Loose(lane) => loose.push(&mut lane.queue),
                Self::Stored(lane) => stored.push(&mut lane.queue),
            }
        }
        Queue::link(loose.into_iter());
        Queue::link(stored.into_iter());
    }

    pub(crate) fn queued(&self) -> usize {
        with_lane!(self, |lane| lane.queue.len())
    }

    pub(crate) fn best_queued(&self) -> Option<Priority> {
        with_lane!(self, |lane| lane.queue.best())
    }

    pub(crate) fn has_batch(&self) -> bool {
        with_lane!(self, |lane| !lane.batch.is_empty())
    }

    pub(crate) fn bytes(&self) -> usize {
        with_lane!(self, |lane| lane.bytes())
    }
}
