//! How the search loop uses the closed table and the trail.
//!
//! With a perfect hash the table holds a mark for each state: twice the rank of its cost, plus one
//! while it is only queued. "Queued at g" thus sorts just above "expanded at g", and one lowering
//! serves for both. Without one, a state goes on the trail when it is filed, and an index links to
//! its best record. A record is retired when it is expanded or bettered.

use std::hash::Hash;

use super::frontier::{Entry, Loose, Stored};
use super::gait::{Gait, InBatches};
use crate::closed::index::{IndexPin, Lost, Verdict};
use crate::closed::{DenseView, KeyHasher, Lowered, Minima};
use crate::cost::{Cost, beats};
use crate::domain::Domain;
use crate::memory::{Arena, Cursor, Id};

/// Records within this many bytes of one that is in use are likely to be in the cache.
const NEAR_BYTES: usize = 512 << 10;

/// A state on the trail. Records never change, so a path adds up to its cost and has no cycle.
pub(crate) struct Record<S, C> {
    pub(crate) state: S,
    pub(crate) g: C,
    pub(crate) parent: Id,
}

impl<S: Eq, C: Cost> Record<S, C> {
    /// Whether it should take the place of `rival` in an index.
    #[inline(always)]
    fn judge(&self, rival: &Self) -> Verdict {
        match rival {
            rival if rival.state != self.state => Verdict::OtherKey,
            rival if beats(self.g, rival.g) => Verdict::Replace,
            _ => Verdict::Keep,
        }
    }
}

pub(crate) type Trail<S, C> = Arena<Record<S, C>>;

/// Where a worker writes to the trail, and what it notes as it does.
pub(crate) struct Pen<S, C> {
    pub(crate) cursor: Cursor<Record<S, C>>,
    /// Expanded states that were then reached more cheaply.
    pub(crate) reopened: u64,
    /// Whether a state went unmarked, because its cost or its perfect hash did not fit the table.
    pub(crate) needs_index: bool,
}

impl<S, C> Default for Pen<S, C> {
    fn default() -> Self {
        Self { cursor: Cursor::default(), reopened: 0, needs_index: false }
    }
}

/// A pinned table. Methods that take a `key` take that of their state.
pub(crate) trait Visited<
    D: Domain<State = S, Cost = C>,
    S = <D as Domain>::State,
    C: Cost = <D as Domain>::Cost,
>
{
    type Entry: Entry<S, C>;

    const IS_DENSE: bool = false;

    /// The table, if it is an array and so cheap to ask at once.
    #[inline(always)]
    fn dense(&self) -> Option<DenseView<'_>> {
        None
    }

    fn key(&self, domain: &D, state: &S) -> u64;

    /// Starts loading what [`file`](Visited::file) will read first.
    fn prefetch(&self, key: u64);

    /// Starts loading what it will read after that, or else a record that is `cached` anyway.
    /// Returns whether that is far from this one, and so was worth it.
    #[inline(always)]
    fn prefetch_rival(&self, _: &Trail<S, C>, _key: u64, _cached: Id) -> bool {
        false
    }

    /// Starts loading what [`claim`](Visited::claim) will read.
    fn prefetch_entry(&self, domain: &D, trail: &Trail<S, C>, entry: &Self::Entry);

    /// An entry that has not met the table, if the table allows such. Its h is zero.
    fn unfiled(record: Record<S, C>) -> Result<Self::Entry, Record<S, C>>;

    /// Files a state as queued, unless it is known at no greater cost. The entry's h is zero.
    fn file<'t, G: Gait>(
        &mut self,
        trail: &'t Trail<S, C>,
        pen: &mut Pen<S, C>,
        key: u64,
        record: Record<S, C>,
    ) -> Option<Filed<'t, Self::Entry, S, C>>;

    /// Wins the right to expand an entry, unless its state is known at less cost or has been
    /// expanded at the same.
    fn claim<'t>(
        &mut self,
        domain: &D,
        trail: &'t Trail<S, C>,
        pen: &mut Pen<S, C>,
        entry: Self::Entry,
    ) -> Option<(Id, &'t Record<S, C>)>;

    /// Whether `state` has been expanded at no more than `g`.
    fn is_closed(&self, trail: &Trail<S, C>, key: u64, state: &S, g: C) -> bool;

    /// Whether this record is one that was expanded at its state's least known cost.
    fn is_current(&self, trail: &Trail<S, C>, key: u64, id: Id) -> bool;

    /// Lets the table reuse what it has outgrown, and returns its size.
    fn repin(&mut self) -> usize;
}

/// A new entry, and its record if that is on the trail.
pub(crate) type Filed<'t, E, S, C> = (E, Option<&'t Record<S, C>>);

/// What a table of marks holds for a state.
#[derive(Clone, Copy)]
pub(crate) struct Mark(u64);

impl Mark {
    /// A cost that is too great for any table gets a mark that is too.
    #[inline(always)]
    fn new<C: Cost>(g: C, is_queued: bool) -> Self {
        Self(2 * g.rank().min(1 << 62) as u64 + u64::from(is_queued))
    }

    /// Whether it is pointless to queue a state at cost `g`.
    #[inline(always)]
    pub(crate) fn covers<C: Cost>(table: DenseView<'_>, key: u64, g: C) -> bool {
        table.has_half_at_most(key, g.rank().saturating_add(C::TOLERANCE.into()))
    }

    /// Whether a state with this mark is still to get `new`.
    #[inline(always)]
    fn yields_to<C: Cost>(self, new: Self) -> bool {
        let is_own = !self.is_expanded() & new.is_expanded();
        self.0 > new.0 + if is_own { 0 } else { 2 * u64::from(C::TOLERANCE) }
    }

    #[inline(always)]
    fn is_expanded(self) -> bool {
        self.0 & 1 == 0
    }
}

/// A table of marks, by perfect hash.
pub(crate) struct Marks<T>(pub(crate) T);

impl<T: Minima> Marks<T> {
    /// Whether the mark won. A state for which there is no room wins if it has no mark.
    #[inline(always)]
    fn lower<S, C: Cost>(&mut self, pen: &mut Pen<S, C>, key: u64, g: C, is_queued: bool) -> bool {
        let mark = Mark::new(g, is_queued);
        match self.0.lower_if(key, mark.0, |found| Mark(found).yields_to::<C>(mark)) {
            Lowered::Inserted => true,
            Lowered::Replaced(old) => {
                pen.reopened += u64::from(Mark(old).is_expanded());
                true
            }
            Lowered::Lost => false,
            Lowered::DoesNotFit => {
                pen.needs_index = true;
                true
            }
        }
    }
}

impl<T: Minima, D: Domain<State = S, Cost = C>, S, C: Cost> Visited<D, S, C> for Marks<T> {
    type Entry = Loose<S, C>;

    const IS_DENSE: bool = T::IS_DENSE;

    #[inline(always)]
    fn dense(&self) -> Option<DenseView<'_>> {
        self.0.as_dense()
    }

    #[inline(always)]
    fn key(&self, domain: &D, state: &S) -> u64 {
        domain.perfect_hash(state)
    }

    #[inline(always)]
    fn prefetch(&self, key: u64) {
        self.0.prefetch(key);
    }

    #[inline(always)]
    fn prefetch_entry(&self, domain: &D, trail: &Trail<S, C>, entry: &Loose<S, C>) {
        self.0.prefetch(domain.perfect_hash(&entry.state));
        if !T::IS_DENSE {
            trail.prefetch(entry.parent);
        }
    }

    #[inline(always)]
    fn unfiled(Record { state, g, parent }: Record<S, C>) -> Result<Loose<S, C>, Record<S, C>> {
        Ok(Loose { state, g, h: C::ZERO, parent })
    }

    #[inline(always)]
    fn file<'t, G: Gait>(
        &mut self,
        _: &'t Trail<S, C>,
        pen: &mut Pen<S, C>,
        key: u64,
        record: Record<S, C>,
    ) -> Option<Filed<'t, Loose<S, C>, S, C>> {
        let Record { state, g, parent } = record;
        self.lower(pen, key, g, true).then_some((Loose { state, g, h: C::ZERO, parent }, None))
    }

    #[inline(always)]
    fn claim<'t>(
        &mut self,
        domain: &D,
        trail: &'t Trail<S, C>,
        pen: &mut Pen<S, C>,
        entry: Loose<S, C>,
    ) -> Option<(Id, &'t Record<S, C>)> {
        let Loose { state, g, parent, .. } = entry;
        if !self.lower(pen, domain.perfect_hash(&state), g, false) {
            return None;
        }
        Some(trail.push(&mut pen.cursor, Record { state, g, parent }))
    }

    #[inline]
    fn is_closed(&self, _: &Trail<S, C>, key: u64, _: &S, g: C) -> bool {
        let found = self.0.get(key).map(Mark).filter(|found| found.is_expanded());
        found.is_some_and(|found| !found.yields_to::<C>(Mark::new(g, false)))
    }

    fn is_current(&self, trail: &Trail<S, C>, key: u64, id: Id) -> bool {
        self.0.get(key) == Some(Mark::new(trail[id].g, false).0)
    }

    fn repin(&mut self) -> usize {
        self.0.repin()
    }
}

/// An index of the trail, by hash.
pub(crate) struct Links<'h> {
    pub(crate) index: IndexPin<'h>,
    pub(crate) hasher: KeyHasher,
}

impl Links<'_> {
    /// Starts over, so that the usual way has no call across which to keep anything.
    #[cold]
    #[inline(never)]
    fn file_slowly<'t, D: Domain<State = S, Cost = C>, S: Eq + Hash, C: Cost>(
        &mut self,
        trail: &'t Trail<S, C>,
        pen: &mut Pen<S, C>,
        state: S,
        g: C,
        parent: Id,
    ) -> Option<(Id, &'t Record<S, C>)> {
        let key = self.hasher.hash(&state);
        let (entry, record) =
            Visited::<D>::file::<InBatches>(self, trail, pen, key, Record { state, g, parent })?;
        Some((entry.id, record?))
    }

    /// Links a record that is on the trail, unless its state has one that is no dearer.
    #[inline(always)]
    pub(crate) fn link<S: Eq, C: Cost>(
        &mut self,
        trail: &Trail<S, C>,
        key: u64,
        id: Id,
        record: &Record<S, C>,
    ) {
        if let Some(opening) = self.index.seek(key, |rival| record.judge(&trail[rival])) {
            let _ = opening.link(false, id, |rival| record.judge(&trail[rival]));
        }
    }
}

impl<D: Domain<State = S, Cost = C>, S: Eq + Hash, C: Cost> Visited<D, S, C> for Links<'_> {
    type Entry = Stored<C>;

    #[inline(always)]
    fn key(&self, _: &D, state: &S) -> u64 {
        self.hasher.hash(state)
    }

    #[inline(always)]
    fn prefetch(&self, key: u64) {
        self.index.prefetch(key);
    }

    #[inline(always)]
    fn prefetch_rival(&self, trail: &Trail<S, C>, key: u64, cached: Id) -> bool {
        let rival = self.index.glance(key, cached);
        trail.prefetch(rival);
        rival.bits().abs_diff(cached.bits()) as usize > NEAR_BYTES / size_of::<Record<S, C>>()
    }

    #[inline(always)]
    fn prefetch_entry(&self, _: &D, trail: &Trail<S, C>, entry: &Stored<C>) {
        trail.prefetch_with_flag(entry.id);
    }

    #[inline(always)]
    fn unfiled(record: Record<S, C>) -> Result<Stored<C>, Record<S, C>> {
        Err(record)
    }

    #[inline(always)]
    fn file<'t, G: Gait>(
        &mut self,
        trail: &'t Trail<S, C>,
        pen: &mut Pen<S, C>,
        key: u64,
        record: Record<S, C>,
    ) -> Option<Filed<'t, Stored<C>, S, C>> {
        let opening = self.index.seek(
            key,
            #[inline(always)]
            |rival| record.judge(&trail[rival]),
        )?;
        if G::IS_SINGLY && !(opening.is_ready() && pen.cursor.has_room()) {
            let (id, record) =
                self.file_slowly::<D, S, C>(trail, pen, record.state, record.g, record.parent)?;
            return Some((Stored { id, h: C::ZERO }, Some(record)));
        }
        let (id, record) = trail.push_if(
            &mut pen.cursor,
            record,
            #[inline(always)]
            |id, record| match opening
                .link(G::IS_SINGLY, id, move |rival| record.judge(&trail[rival]))
            {
                Err(Lost) => false,
                Ok(None) => true,
                Ok(Some(rival)) => {
                    pen.reopened += u64::from(trail.retire(rival).is_none());
                    true
                }
            },
        )?;
        Some((Stored { id, h: C::ZERO }, Some(record)))
    }

    #[inline(always)]
    fn claim<'t>(
        &mut self,
        _: &D,
        trail: &'t Trail<S, C>,
        _: &mut Pen<S, C>,
        entry: Stored<C>,
    ) -> Option<(Id, &'t Record<S, C>)> {
        trail.retire(entry.id).map(|record| (entry.id, record))
    }

    #[inline]
    fn is_closed(&self, trail: &Trail<S, C>, key: u64, state: &S, g: C) -> bool {
        self.index
            .get(key, |id| trail[id].state == *state)
            .is_some_and(|id| trail.is_retired(id) && !beats(g, trail[id].g))
    }

    fn is_current(&self, trail: &Trail<S, C>, key: u64, id: Id) -> bool {
        trail.is_retired(id) && self.index.get(key, |found| found == id).is_some()
    }

    fn repin(&mut self) -> usize {
        self.index.repin()
    }
}
