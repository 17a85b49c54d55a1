//! What a search remembers of the states that it has met: the closed table and the trail.
//!
//! With a perfect hash the table holds a mark for each state: twice the rank of its cost, plus one
//! while it is only queued. "Queued at g" thus sorts just above "expanded at g", and one lowering
//! serves for both. Any other state goes on the trail when it is first filed, and an index links
//! to its best record. So does a state whose cost has outgrown the room beside its perfect hash.

use crate::closed::index::{Fingerprint, Index, IndexHandle, IndexPin, Link, Verdict, Write};
use crate::closed::{DenseView, HashRange, Lowered, PerfectHandle, PerfectPin, PerfectTable};
use crate::cost::{Cost, beats};
use crate::domain::Domain;
use crate::memory::{Arena, Cursor, Id};

/// A state on the trail. Records never change, so a path adds up to its cost and has no cycle.
pub(crate) struct Record<S, C> {
    pub(crate) state: S,
    pub(crate) g: C,
    pub(crate) parent: Id,
}

pub(crate) type Trail<S, C> = Arena<Record<S, C>>;

/// A state that waits in a queue.
pub(crate) enum Entry<S, C> {
    /// Carries the state, which joins the trail only if it is expanded.
    Loose { state: S, g: C, h: C, parent: Id },
    /// Names a record that the index linked to.
    Stored { id: Id, print: Fingerprint, h: C },
}

impl<S, C: Cost> Entry<S, C> {
    /// The state, its cost and its parent.
    #[inline(always)]
    pub(crate) fn read<'a>(&'a self, trail: &'a Trail<S, C>) -> (&'a S, C, Id) {
        match self {
            Entry::Loose { state, g, parent, .. } => (state, *g, *parent),
            Entry::Stored { id, .. } => {
                let record = &trail[*id];
                (&record.state, record.g, record.parent)
            }
        }
    }

    #[inline(always)]
    pub(crate) fn h(&self) -> C {
        let (Entry::Loose { h, .. } | Entry::Stored { h, .. }) = self;
        *h
    }

    #[inline(always)]
    pub(crate) fn with_h(mut self, value: C) -> Self {
        let (Entry::Loose { h, .. } | Entry::Stored { h, .. }) = &mut self;
        *h = value;
        self
    }
}

/// What the table holds for a state with a perfect hash.
#[derive(Clone, Copy)]
pub(crate) struct Mark(u64);

impl Mark {
    #[inline(always)]
    fn new<C: Cost>(g: C, is_queued: bool) -> Self {
        // No table has room for the greatest value.
        let rank = g.rank();
        Self(if rank < 1 << 62 { (rank as u64) << 1 | u64::from(is_queued) } else { u64::MAX })
    }

    /// The greatest mark that makes it pointless to queue a state at cost `g`.
    #[inline(always)]
    pub(crate) fn covering<C: Cost>(g: C) -> u64 {
        Self::new(g, true).0.saturating_add(2 * u64::from(C::TOLERANCE))
    }

    /// Whether a state with this mark is still to be expanded at cost `g`.
    #[inline(always)]
    fn awaits<C: Cost>(self, g: C) -> bool {
        let slack = if self.is_expanded() { 2 * u64::from(C::TOLERANCE) } else { 0 };
        self.0 > Self::new(g, false).0.saturating_add(slack)
    }

    #[inline(always)]
    fn is_expanded(self) -> bool {
        self.0 & 1 == 0
    }
}

pub(crate) struct Tables {
    perfect: Option<PerfectTable>,
    index: Index,
    hasher: ahash::RandomState,
}

impl Default for Tables {
    fn default() -> Self {
        Self { perfect: None, index: Index::default(), hasher: crate::hasher() }
    }
}

impl Tables {
    /// Empties the tables, keeping what memory they can.
    pub(crate) fn reset(&mut self, range: Option<HashRange>) {
        if self.index.bytes() > 0 {
            self.index.clear();
        }
        match (&mut self.perfect, range) {
            (Some(table), Some(range)) => table.reset(range),
            _ => self.perfect = range.map(PerfectTable::new),
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.index.bytes() + self.perfect.as_ref().map_or(0, PerfectTable::bytes)
    }

    pub(crate) fn shared(&self) -> Handles<'_> {
        Handles::new(
            self.perfect.as_ref().map(PerfectTable::handle),
            self.index.handle(),
            &self.hasher,
        )
    }

    pub(crate) fn exclusive(&mut self) -> Handles<'_> {
        let perfect = self.perfect.as_mut().map(PerfectTable::exclusive);
        Handles::new(perfect, self.index.exclusive(), &self.hasher)
    }
}

/// One worker's way into the tables.
pub(crate) struct Handles<'t> {
    perfect: Option<PerfectHandle<'t>>,
    dense: Option<DenseView<'t>>,
    index: IndexHandle<'t>,
    hasher: &'t ahash::RandomState,
}

impl<'t> Handles<'t> {
    fn new(
        perfect: Option<PerfectHandle<'t>>,
        index: IndexHandle<'t>,
        hasher: &'t ahash::RandomState,
    ) -> Self {
        Self { dense: perfect.as_ref().and_then(PerfectHandle::as_dense), perfect, index, hasher }
    }

    /// Asking the domain first lets the compiler drop the paths that a domain never takes.
    #[inline(always)]
    pub(crate) fn dense(&self, domain: &impl Domain) -> Option<DenseView<'t>> {
        self.dense.filter(|_| matches!(domain.perfect_hash_range(), Some(HashRange::Dense { .. })))
    }

    /// The perfect hash of `state` if there is one, and otherwise its hash.
    #[inline(always)]
    pub(crate) fn key<D: Domain>(&self, domain: &D, state: &D::State) -> u64 {
        match domain.perfect_hash_range() {
            Some(_) => domain.perfect_hash(state),
            None => self.hasher.hash_one(state),
        }
    }

    #[inline(always)]
    pub(crate) fn pin(&mut self, domain: &impl Domain) -> Visited<'_> {
        let perfect = self.perfect.as_mut().filter(|_| domain.perfect_hash_range().is_some());
        Visited {
            perfect: perfect.map(PerfectHandle::pin),
            index: self.index.pin(),
            hasher: self.hasher,
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.index.bytes() + self.perfect.as_ref().map_or(0, PerfectHandle::bytes)
    }
}

/// Where a worker writes to the trail, and what it counts as it does.
pub(crate) struct Pen<S, C> {
    pub(crate) cursor: Cursor<Record<S, C>>,
    /// Expanded states that were then reached more cheaply.
    pub(crate) reopened: u64,
}

impl<S, C> Default for Pen<S, C> {
    fn default() -> Self {
        Self { cursor: Cursor::default(), reopened: 0 }
    }
}

/// A batch of operations on the tables. Each takes the [key](Handles::key) of its state.
pub(crate) struct Visited<'h> {
    perfect: Option<PerfectPin<'h>>,
    index: IndexPin<'h>,
    hasher: &'h ahash::RandomState,
}

impl Visited<'_> {
    #[inline(always)]
    fn fingerprint(&self, key: u64) -> Fingerprint {
        Fingerprint::of(if self.perfect.is_some() { self.hasher.hash_one(key) } else { key })
    }

    #[inline(always)]
    pub(crate) fn prefetch<C: Cost>(&self, key: u64, g: C) {
        match &self.perfect {
            Some(table) if table.has_room_for(Mark::new(g, true).0) => table.prefetch(key),
            _ => self.index.prefetch(self.fingerprint(key)),
        }
    }

    #[inline(always)]
    pub(crate) fn prefetch_stored(&self, print: Fingerprint) {
        self.index.prefetch(print);
    }

    /// Once the slot of `key` is loaded, starts loading the record that it would be compared with.
    #[inline(always)]
    pub(crate) fn prefetch_rival<S, C>(&self, trail: &Trail<S, C>, key: u64) {
        if self.perfect.is_none()
            && let Some(link) = self.index.get(self.fingerprint(key), |_| true)
        {
            trail.prefetch(link.id);
        }
    }

    /// Files a state as queued, unless it is known at no greater cost. The entry's h is zero.
    #[inline(always)]
    pub(crate) fn file<S: Eq, C: Cost>(
        &mut self,
        trail: &Trail<S, C>,
        pen: &mut Pen<S, C>,
        key: u64,
        record: Record<S, C>,
    ) -> Option<Entry<S, C>> {
        let (g, h) = (record.g, C::ZERO);
        match self.lower(pen, key, Mark::new(g, true), |mark| mark.0 > Mark::covering(g)) {
            Some(true) => Some(Entry::Loose { state: record.state, g, h, parent: record.parent }),
            Some(false) => None,
            None => {
                let print = self.fingerprint(key);
                self.link(trail, pen, print, record, false).map(|id| Entry::Stored { id, print, h })
            }
        }
    }

    /// Wins the right to expand an entry, unless its state is known at less cost or has been
    /// expanded at the same. Only a loose entry needs its `key`.
    #[inline(always)]
    pub(crate) fn claim<S: Eq, C: Cost>(
        &mut self,
        trail: &Trail<S, C>,
        pen: &mut Pen<S, C>,
        key: u64,
        entry: Entry<S, C>,
    ) -> Option<Id> {
        match entry {
            Entry::Stored { id, print, .. } => self.index.raise_flag(print, id).then_some(id),
            Entry::Loose { state, g, parent, .. } => {
                let record = Record { state, g, parent };
                match self.lower(pen, key, Mark::new(g, false), |mark| mark.awaits(g)) {
                    Some(won) => won.then(|| trail.push(&mut pen.cursor, record).0),
                    None => self.link(trail, pen, self.fingerprint(key), record, true),
                }
            }
        }
    }

    /// Whether the mark won, or `None` if the state belongs in the index.
    #[inline(always)]
    fn lower<S, C>(
        &mut self,
        pen: &mut Pen<S, C>,
        key: u64,
        mark: Mark,
        beats: impl Fn(Mark) -> bool,
    ) -> Option<bool> {
        match self.perfect.as_mut()?.lower_if(key, mark.0, |found| beats(Mark(found))) {
            Lowered::Inserted => Some(true),
            Lowered::Replaced(old) => {
                pen.reopened += u64::from(Mark(old).is_expanded());
                Some(true)
            }
            Lowered::Lost => Some(false),
            Lowered::DoesNotFit => None,
        }
    }

    #[inline(always)]
    fn link<S: Eq, C: Cost>(
        &mut self,
        trail: &Trail<S, C>,
        pen: &mut Pen<S, C>,
        print: Fingerprint,
        record: Record<S, C>,
        is_expanded: bool,
    ) -> Option<Id> {
        let kept = trail.push_if(&mut pen.cursor, record, |id, record| {
            let judge = |rival| match &trail[rival] {
                rival if rival.state != record.state => Verdict::OtherKey,
                rival if beats(record.g, rival.g) => Verdict::Replace,
                _ => Verdict::Keep,
            };
            let write = self.index.offer(print, Link { id, flag: is_expanded }, judge);
            pen.reopened += u64::from(matches!(write, Write::Replaced(Link { flag: true, .. })));
            write != Write::Lost
        });
        kept.map(|(id, _)| id)
    }

    /// Whether `state` has been expanded at no more than `g`.
    #[inline]
    pub(crate) fn is_closed<S: Eq, C: Cost>(
        &self,
        trail: &Trail<S, C>,
        key: u64,
        state: &S,
        g: C,
    ) -> bool {
        match self.mark(key) {
            Some(mark) => mark.is_expanded() && !mark.awaits(g),
            None => (self.index.get(self.fingerprint(key), |id| trail[id].state == *state))
                .is_some_and(|link| link.flag && !beats(g, trail[link.id].g)),
        }
    }

    /// Whether this record is the one that was expanded at its state's least known cost.
    pub(crate) fn is_current<C: Cost>(&self, key: u64, id: Id, g: C) -> bool {
        match self.mark(key) {
            Some(mark) => mark.0 == Mark::new(g, false).0,
            None => self
                .index
                .get(self.fingerprint(key), |found| found == id)
                .is_some_and(|link| link.flag),
        }
    }

    #[inline(always)]
    fn mark(&self, key: u64) -> Option<Mark> {
        self.perfect.as_ref()?.get(key).map(Mark)
    }
}
