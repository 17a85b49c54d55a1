//! Append-only records that any thread can read by a 32-bit id.

use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};
use std::num::NonZeroU32;
use std::ops::Range;
use std::ptr::{self, NonNull};

use super::{Ladder, prefetch};
use crate::sync::{AtomicBool, AtomicPtr, Ordering, Published, TINY};

const PAGE_LEN: u32 = if TINY { 4 } else { 256 };

const NEAR_PAGES: usize = if TINY { 5 } else { 128 };

/// Names a record, or stands in for one with a [tag](Id::tag).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Id(NonZeroU32);

impl Id {
    /// Records take the ids below this, and tags the rest.
    const FIRST_TAG: u32 = 3 << 30;

    /// Names nothing.
    pub(crate) const NONE: Self = Self(NonZeroU32::MAX);

    /// An id that carries a number instead of naming a record, if the number is below 2³⁰ − 1.
    #[cfg(feature = "mpi")]
    pub(crate) fn tag(number: usize) -> Option<Self> {
        let bits = u32::try_from(number).ok()?.checked_add(Self::FIRST_TAG)?;
        Self::from_bits(bits).filter(|&id| id != Self::NONE)
    }

    /// The number that was given to [`Id::tag`].
    #[cfg(feature = "mpi")]
    pub(crate) fn as_tag(self) -> Option<usize> {
        let number = self.bits().checked_sub(Self::FIRST_TAG).filter(|_| self != Self::NONE)?;
        Some(number as usize)
    }

    #[inline(always)]
    pub(crate) fn bits(self) -> u32 {
        self.0.get()
    }

    /// True of about one id in a thousand, each the first of a page.
    #[inline(always)]
    pub(crate) fn is_milestone(self) -> bool {
        self.bits().is_multiple_of(4 * PAGE_LEN)
    }

    #[inline(always)]
    fn slot(self) -> usize {
        (self.bits() % PAGE_LEN) as usize
    }

    /// The inverse of [`Id::bits`], for ids that were kept in an atomic word.
    #[inline(always)]
    pub(crate) fn from_bits(bits: u32) -> Option<Self> {
        NonZeroU32::new(bits).map(Self)
    }
}

/// Ids that follow one another.
#[derive(Default)]
pub(crate) struct Run(Range<u32>);

impl Run {
    pub(crate) fn of(id: Id) -> Self {
        Self(id.bits()..id.bits().saturating_add(1))
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn first(&self) -> Option<Id> {
        Id::from_bits(self.0.clone().next()?)
    }

    /// Adds the id of a record if it is the next, and returns whether it was.
    #[inline(always)]
    pub(crate) fn push(&mut self, id: Id) -> bool {
        let is_next = id.bits() == self.0.end;
        if is_next {
            self.0.end += 1;
        }
        is_next
    }

    /// Takes the first.
    #[inline(always)]
    pub(crate) fn pop(&mut self) -> Option<Id> {
        Id::from_bits(self.0.next()?)
    }
}

#[repr(C)]
struct Page<T> {
    records: [MaybeUninit<Published<T>>; PAGE_LEN as usize],
    /// One for each record, and the only thing about it that changes.
    is_retired: [AtomicBool; PAGE_LEN as usize],
    /// Written by the page's cursor, and read only with exclusive access to the arena.
    len: u32,
}

/// Threads append to pages of their own, through a [`Cursor`] each.
///
/// Ids and cursors never leave this crate, and their holders keep three rules on which the code
/// below relies: they go only to the arena that made them; an id reaches another thread through
/// a release and an acquire; both are discarded when the arena is cleared.
pub(crate) struct Arena<T> {
    pages: Ladder<Page<T>>,
    /// The addresses of the first pages, which take longer to work out than to look up.
    near: [AtomicPtr<Page<T>>; NEAR_PAGES],
    owns: PhantomData<*mut T>,
}

// SAFETY: it owns its records like a `Vec`.
unsafe impl<T: Send> Send for Arena<T> {}
// SAFETY: threads that share it share the records, and one may drop what another pushed.
unsafe impl<T: Send + Sync> Sync for Arena<T> {}

/// Where one thread appends next.
pub(crate) struct Cursor<T> {
    page: NonNull<Page<T>>,
    /// The id of the page's first record.
    first: u32,
    len: u32,
}

// SAFETY: a cursor is only an address; using it takes a reference to its arena.
unsafe impl<T> Send for Cursor<T> {}

impl<T> Default for Cursor<T> {
    fn default() -> Self {
        Self { page: NonNull::dangling(), first: 0, len: PAGE_LEN }
    }
}

impl<T> Cursor<T> {
    /// Whether the next record needs no new page.
    #[inline(always)]
    pub(crate) fn has_room(&self) -> bool {
        self.len != PAGE_LEN
    }
}

impl<T> Default for Arena<T> {
    #[inline(always)]
    fn default() -> Self {
        Self {
            pages: Ladder::default(),
            near: std::array::from_fn(|_| AtomicPtr::new(ptr::dangling_mut())),
            owns: PhantomData,
        }
    }
}

impl<T> Arena<T> {
    /// Appends a record, and lets `publish` read it and share its id. If `publish` says that it
    /// did not, the record is dropped and its place used again.
    ///
    /// # Panics
    /// Beyond 3 × 2³⁰ records.
    #[inline(always)]
    pub(crate) fn push_if<'a>(
        &'a self,
        cursor: &mut Cursor<T>,
        record: T,
        publish: impl FnOnce(Id, &T) -> bool,
    ) -> Option<(Id, &'a T)> {
        if cursor.len == PAGE_LEN {
            self.turn_page(cursor);
        }
        let (page, slot) = (cursor.page.as_ptr(), cursor.len);
        // SAFETY: no page has the index 0, and `turn_page` keeps ids from wrapping. Only this cursor writes to the page, and the place is
        // vacant. A record that is taken back was never shared, and `publish` cannot keep its
        // reference.
        unsafe {
            let id = Id(NonZeroU32::new_unchecked(cursor.first + slot));
            let place = (&raw mut (*page).records).cast::<Published<T>>().add(slot as usize);
            place.write(Published::new(record));
            (cursor.len, (*page).len) = (slot + 1, slot + 1);
            if publish(id, (*place).get()) {
                return Some((id, (*place).get()));
            }
            (cursor.len, (*page).len) = (slot, slot);
            place.drop_in_place();
        }
        None
    }

    #[inline(always)]
    pub(crate) fn push(&self, cursor: &mut Cursor<T>, record: T) -> (Id, &T) {
        self.push_if(cursor, record, |_, _| true).expect("it was kept")
    }

    #[cold]
    fn turn_page(&self, cursor: &mut Cursor<T>) {
        let (index, page) = self.pages.claim();
        // SAFETY: the page is ours alone.
        unsafe {
            (&raw mut (*page.as_ptr()).len).write(0);
            (&raw mut (*page.as_ptr()).is_retired)
                .write(std::array::from_fn(|_| AtomicBool::new(false)));
        }
        assert!(index < Id::FIRST_TAG / PAGE_LEN, "more than 3 × 2^30 records");
        if let Some(near) = self.near.get(index as usize) {
            near.store(page.as_ptr(), Ordering::Relaxed);
        }
        *cursor = Cursor { page, first: index * PAGE_LEN, len: 0 };
    }

    /// The record, or `None` for a tag.
    #[inline(always)]
    pub(crate) fn get(&self, id: Id) -> Option<&T> {
        self.find(id).map(|(record, _)| record.get())
    }

    /// Visits the records from `id` on, each of which names the next, and returns the tag at the end.
    #[inline(always)]
    pub(crate) fn follow(&self, mut id: Id, mut visit: impl FnMut(&T) -> Id) -> Id {
        // Neighbours often share a page, and finding that is most of the time that a record takes.
        while let Some(page) = self.page(id) {
            let first = id.bits() - id.bits() % PAGE_LEN;
            while let slot @ ..PAGE_LEN = id.bits().wrapping_sub(first) {
                // SAFETY: as in `find`.
                id = visit(unsafe { (*page).records[slot as usize].assume_init_ref() }.get());
            }
        }
        id
    }

    /// Starts loading a record. This reads nothing of it, so the id may have come by any way.
    #[inline(always)]
    pub(crate) fn prefetch(&self, id: Id) {
        if let Some(page) = self.page(id) {
            prefetch(page.cast::<Published<T>>().wrapping_add(id.slot()));
        }
    }

    #[inline(always)]
    pub(crate) fn prefetch_with_flag(&self, id: Id) {
        self.prefetch(id);
        if let Some(page) = self.page(id) {
            let flags = page.wrapping_byte_add(mem::offset_of!(Page<T>, is_retired));
            prefetch(flags.cast::<AtomicBool>().wrapping_add(id.slot()));
        }
    }

    /// Retires a record, and returns it unless it was retired before. Two threads that race may
    /// both get it.
    #[inline(always)]
    pub(crate) fn retire(&self, id: Id) -> Option<&T> {
        let (record, flag) = self.find(id).expect("the id names a record");
        (!flag.load(Ordering::Relaxed)).then(|| {
            flag.store(true, Ordering::Relaxed);
            record.get()
        })
    }

    #[inline]
    pub(crate) fn is_retired(&self, id: Id) -> bool {
        self.find(id).is_some_and(|(_, flag)| flag.load(Ordering::Relaxed))
    }

    /// The record and its flag, or `None` for a tag.
    #[inline(always)]
    fn find(&self, id: Id) -> Option<(&Published<T>, &AtomicBool)> {
        let (page, slot) = (self.page(id)?, id.slot());
        // SAFETY: by the rules above the record was written before, and it never changes.
        Some(unsafe { ((*page).records[slot].assume_init_ref(), &(*page).is_retired[slot]) })
    }

    #[inline(always)]
    fn page(&self, id: Id) -> Option<*const Page<T>> {
        if let Some(near) = self.near.get((id.bits() / PAGE_LEN) as usize) {
            // SAFETY: it is never null. By the rules above, whoever may read the page sees it here.
            return Some(unsafe { NonNull::new_unchecked(near.load(Ordering::Relaxed)) }.as_ptr());
        }
        // SAFETY: by the rules above this arena claimed the page.
        (id.bits() < Id::FIRST_TAG)
            .then(|| unsafe { self.pages.place(id.bits() / PAGE_LEN) }.as_ptr().cast_const())
    }

    /// The id with these bits, if it names a record.
    #[cfg(feature = "mpi")]
    pub(crate) fn verify(&mut self, bits: u32) -> Option<Id> {
        let page = Some(bits / PAGE_LEN).filter(|page| self.pages.indices().contains(page))?;
        // SAFETY: the page was claimed, and access is exclusive.
        Id::from_bits(bits)
            .filter(|_| ((bits % PAGE_LEN) as usize) < unsafe { self.records(page) }.len())
    }

    /// Whether the ids are about to run out.
    pub(crate) fn is_nearly_full(&self) -> bool {
        self.pages.indices().end > (Id::FIRST_TAG - (1 << 26)) / PAGE_LEN
    }

    pub(crate) fn bytes(&self) -> usize {
        self.pages.indices().len() * size_of::<Page<T>>()
    }

    /// The ids of all records so far.
    pub(crate) fn ids(&mut self) -> impl Iterator<Item = Id> + use<T> {
        // SAFETY: the pages were claimed, and nobody appends while `self` is borrowed.
        let len = |page| unsafe { self.records(page) }.len() as u32;
        let runs: Vec<_> =
            self.pages.indices().map(|page| page * PAGE_LEN..page * PAGE_LEN + len(page)).collect();
        runs.into_iter().flatten().filter_map(Id::from_bits)
    }

    /// Drops the records and keeps their memory.
    pub(crate) fn clear(&mut self) {
        let pages = self.pages.indices();
        self.pages.rewind();
        if mem::needs_drop::<T>() {
            for page in pages {
                // SAFETY: the records are initialised, and unreachable since the rewind.
                unsafe { self.records(page).drop_in_place() };
            }
        }
    }

    /// # Safety
    /// The page was claimed, and no thread is appending.
    unsafe fn records(&self, page: u32) -> *mut [Published<T>] {
        // SAFETY: `turn_page` initialises the length of each page that it claims.
        unsafe {
            let page = self.pages.place(page).as_ptr();
            ptr::slice_from_raw_parts_mut(page.cast(), (*page).len as usize)
        }
    }
}

impl<T> std::ops::Index<Id> for Arena<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: Id) -> &T {
        self.get(id).expect("the id names a record")
    }
}

impl<T> Drop for Arena<T> {
    fn drop(&mut self) {
        self.clear();
    }
}
