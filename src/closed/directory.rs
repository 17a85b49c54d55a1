//! Finds the segment for a hash, and grows the table.
//!
//! The directory is a binary tree stored by levels: at depth d, the top d bits of a hash index an
//! entry. An entry goes from vacant to live to sealed, and then either to live again with a larger
//! segment, or to split, with two live entries below it.
//!
//! Any thread that finds a sealed entry copies the segment into memory of its own and tries to
//! install the copy. Every copy is as good as any other, because each holds all the writes that
//! finished before the seal, so the first to be installed is kept and nobody waits. Writers look
//! at the entry again *after* their write, and repeat the write if it is no longer live.

use std::ptr;
use std::sync::Arc;

use crossbeam_epoch::Guard;

use super::segment::{FULL, LIVE, Segment, Store};
use super::slots::Shape;
use crate::memory::OnceBox;
use crate::sync::{AtomicPtr, AtomicU64, AtomicUsize, MODEL, Ordering, advisory, fence};

const VACANT: *mut u8 = ptr::null_mut();
const SPLIT: *mut u8 = ptr::without_provenance_mut(2);

const LEVELS: usize = if MODEL { 5 } else { 28 };

struct Level {
    entries: Box<[AtomicPtr<u8>]>,
    split: AtomicUsize,
}

/// An entry of the directory, and what it held when it was read.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    level: &'a [AtomicPtr<u8>],
    /// The leading bits of the hash, and the rest, at the top of a word.
    index: usize,
    rest: u64,
    pub(super) hash: u64,
    pub(super) segment: Segment,
}

impl<'a> Place<'a> {
    #[inline(always)]
    fn new(level: &'a [AtomicPtr<u8>], hash: u64) -> Self {
        let product = u128::from(hash) * level.len() as u128;
        let (index, rest) = ((product >> 64) as usize, product as u64);
        let place = Self { level, index, rest, hash, segment: Segment(VACANT) };
        Self { segment: Segment(place.entry().load(Ordering::Acquire)), ..place }
    }

    #[inline(always)]
    fn entry(self) -> &'a AtomicPtr<u8> {
        // SAFETY: the index is a fraction of the length, and no level is empty.
        unsafe { self.level.get_unchecked(self.index) }
    }

    /// The first slot to probe.
    #[inline(always)]
    pub(super) fn home(self) -> usize {
        self.segment.home(self.rest)
    }

    #[inline(always)]
    pub(super) fn depth(self) -> u32 {
        self.level.len().trailing_zeros()
    }

    #[inline(always)]
    pub(super) fn is_live(self) -> bool {
        self.segment.0.addr() & LIVE != 0
    }

    /// Whether a `SeqCst` write that was just made to `slot` will be in any copy of the segment.
    #[inline(always)]
    pub(super) fn is_still_live(self, slot: &AtomicU64) -> bool {
        crate::sync::order_seq_cst_accesses(slot);
        self.entry().load(Ordering::SeqCst) == self.segment.0
    }

    pub(super) fn is_vacant(self) -> bool {
        self.segment.0 == VACANT
    }
}

/// Where lookups start.
#[derive(Clone, Copy)]
pub(super) struct Floor<'a> {
    level: &'a [AtomicPtr<u8>],
    /// What the level holds, if it has one entry that is not stirred and that no other thread can
    /// change. A small search then reaches its slots a multiplication and a load sooner.
    sole: Segment,
}

pub(super) struct Directory {
    levels: [OnceBox<Level>; LEVELS],
    /// Every entry above this depth is split.
    floor: AtomicUsize,
    shape: Shape,
    /// Shared with retired segments, which a handle may free after the table has gone.
    store: Arc<Store>,
    /// The bytes of live segments that are not blocks of the store.
    loose_bytes: advisory::AtomicUsize,
}

impl Directory {
    pub(super) fn new(shape: Shape) -> Self {
        Self {
            levels: std::array::from_fn(|_| OnceBox::default()),
            floor: AtomicUsize::new(shape.root_depth as usize),
            shape,
            store: Arc::default(),
            loose_bytes: advisory::AtomicUsize::new(0),
        }
    }

    /// `pin` is `None` under exclusive access, and then this is good until room is next made.
    #[inline]
    pub(super) fn floor(&self, pin: Option<&Guard>) -> Floor<'_> {
        let level = &self.level(self.floor.load(Ordering::Acquire) as u32).entries[..];
        let sole = match (level, pin) {
            ([entry], None) => entry.load(Ordering::Relaxed),
            _ => VACANT,
        };
        Floor { level, sole: Segment(if Segment(sole).is_stirred() { VACANT } else { sole }) }
    }

    /// The entry for `hash` that is not split.
    #[inline(always)]
    pub(super) fn find<'a>(&'a self, floor: Floor<'a>, hash: u64) -> Place<'a> {
        let sole = Place { level: floor.level, index: 0, rest: hash, hash, segment: floor.sole };
        if sole.is_live() {
            return sole;
        }
        let mut place = Place::new(floor.level, hash);
        while !place.is_live() {
            std::hint::cold_path();
            if place.segment.0 != SPLIT {
                break;
            }
            let below = self.levels[place.depth() as usize + 1].get();
            place = Place::new(&below.expect("a split entry has two below it").entries, hash);
        }
        Place { rest: place.segment.stir(place.rest), ..place }
    }

    /// Takes an entry past the state that `place` saw: fills it if it was vacant, and
    /// otherwise moves its segment to more room. `pin` is `None` under exclusive access.
    ///
    /// # Safety
    /// `place` came from `find` on this directory, under the same pin or exclusive access.
    #[cold]
    pub(super) unsafe fn make_room(&self, place: Place<'_>, pin: Option<&Guard>) -> Floor<'_> {
        if place.is_vacant() {
            let log_len = if self.shape.root_depth == 0 { 9 } else { 6 };
            self.install(place.entry(), VACANT, self.store.allocate(FULL.min(log_len)));
            return self.floor(pin);
        }
        // SAFETY: the caller promises what `grow` asks. Only one thread can be the one that takes
        // the segment out of the directory.
        unsafe {
            // Reading the floor here lets a model switch threads before the collector's fence.
            let (has_replaced, floor) = (self.grow(place), self.floor(pin));
            if has_replaced {
                self.retire(place.segment, pin);
            }
            floor
        }
    }

    /// Returns whether this thread was the one to replace the segment.
    ///
    /// # Safety
    /// As for `make_room`.
    unsafe fn grow(&self, place: Place<'_>) -> bool {
        let sealed = Segment(place.segment.0.map_addr(|address| address & !LIVE));
        let seal = place.entry().compare_exchange(
            place.segment.0,
            sealed.0,
            Ordering::Relaxed,
            Ordering::Relaxed,
        );
        if seal.is_err_and(|current| current != sealed.0) {
            return false;
        }
        // Pairs with `is_still_live`: either the writer sees the seal, or we see the write.
        fence(Ordering::SeqCst);

        // SAFETY: the caller's pin keeps the segment alive.
        let slots = unsafe { sealed.slots() };
        let skip = place.depth() - self.shape.root_depth;
        let may_split =
            (place.depth() as usize) + 1 < LEVELS && skip + 1 < self.shape.key_mask.count_ones();
        if sealed.log_len() < FULL || !may_split {
            // Many roots fill together, and would all leap at once.
            let leap = (sealed.log_len() + 3).min(FULL - u32::from(self.shape.root_depth > 0));
            let ([larger], _) =
                self.copy(slots, skip, [leap.max(sealed.log_len() + 1)], sealed.is_stirred());
            self.install(place.entry(), sealed.0, larger)
        } else {
            self.split(place, sealed, slots)
        }
    }

    /// Returns whether this thread was the one to mark the entry as split.
    fn split(&self, place: Place<'_>, sealed: Segment, slots: &[AtomicU64]) -> bool {
        let skip = place.depth() - self.shape.root_depth;
        let (mut halves, counts) =
            self.copy(slots, skip, [sealed.log_len(); 2], sealed.is_stirred());
        // Keys with equal hashes never part, so a half that is still crowded needs more room.
        for (half, count) in halves.iter_mut().zip(counts) {
            if !MODEL && count * 100 > slots.len() * 48 {
                // SAFETY: no other thread has seen the half.
                unsafe {
                    let ([larger], _) =
                        self.copy(half.slots(), skip + 1, [half.log_len() + 1], half.is_stirred());
                    self.store.free(std::mem::replace(half, larger));
                }
            }
        }

        let below = &self.level(place.depth() + 1).entries[2 * place.index..];
        for (entry, half) in below.iter().zip(halves) {
            self.install(entry, VACANT, half);
        }
        if place
            .entry()
            .compare_exchange(sealed.0, SPLIT, Ordering::Release, Ordering::Relaxed)
            .is_err()
        {
            return false;
        }
        let level = self.level(place.depth());
        if level.split.fetch_add(1, Ordering::AcqRel) + 1 == level.entries.len() {
            self.floor.fetch_max(place.depth() as usize + 1, Ordering::Release);
        }
        true
    }

    /// Deals the words of a sealed segment into one or two new ones, none of them smaller, by the
    /// bits of the key that follow the first `skip`. Returns them with their numbers of words. They
    /// are stirred also if the words would lie much further from home than by chance.
    fn copy<const N: usize>(
        &self,
        from: &[AtomicU64],
        skip: u32,
        sizes: [u32; N],
        is_stirred: bool,
    ) -> ([Segment; N], [usize; N]) {
        let parts = sizes.map(|log_len| self.store.allocate(log_len).stirred_if(is_stirred));
        // SAFETY: the new segments are ours alone.
        let slots = parts.map(|part| unsafe { part.slots() });
        let (mut words, mut counts, key_mask) = ([0; 64], [0; N], self.shape.key_mask);
        let mut detours = 0;
        for run in from.chunks(words.len()) {
            let mut len = 0;
            for slot in run {
                let word = slot.load(Ordering::Acquire);
                words[len % 64] = word;
                len += usize::from(word != 0);
            }
            for &word in &words[..len] {
                let bits = (word & key_mask) << skip;
                let (part, bits) =
                    if N == 1 { (0, bits) } else { ((bits >> 63) as usize, bits << 1) };
                let (slots, mut index) = (slots[part], parts[part].home(parts[part].stir(bits)));
                while slots[index].load(Ordering::Relaxed) != 0 {
                    (index, detours) = ((index + 1) & (slots.len() - 1), detours + 1);
                }
                slots[index].store(word, Ordering::Relaxed);
                counts[part] += 1;
            }
        }
        if !is_stirred && 2 * detours > counts.iter().sum::<usize>() {
            // SAFETY: no other thread has seen them.
            parts.into_iter().for_each(|part| unsafe { self.store.free(part) });
            return self.copy(from, skip, sizes, true);
        }
        (parts, counts)
    }

    /// Makes a new segment live if the entry still holds `expected`, and frees it if not.
    fn install(&self, entry: &AtomicPtr<u8>, expected: *mut u8, segment: Segment) -> bool {
        let live = segment.0.map_addr(|address| address | LIVE);
        let won =
            entry.compare_exchange(expected, live, Ordering::Release, Ordering::Relaxed).is_ok();
        if won {
            self.loose_bytes.fetch_add(Self::loose_bytes(segment), Ordering::Relaxed);
        } else {
            // SAFETY: no other thread has seen it.
            unsafe { self.store.free(segment) };
        }
        won
    }

    /// # Safety
    /// The segment has left the directory, and is retired once.
    unsafe fn retire(&self, segment: Segment, pin: Option<&Guard>) {
        self.loose_bytes.fetch_sub(Self::loose_bytes(segment), Ordering::Relaxed);
        let store = self.store.clone();
        // SAFETY: this runs once every thread that could have found the segment has unpinned.
        let free = move || unsafe { store.free(segment) };
        let Some(guard) = pin else { return free() };
        // SAFETY: any thread may free a segment.
        unsafe { guard.defer_unchecked(free) };
        // The collector counts objects, not bytes, and would sit on large ones.
        if segment.log_len() >= FULL {
            guard.flush();
        }
    }

    pub(super) fn bytes(&self) -> usize {
        // A segment can be retired before the thread that installed it has counted it.
        let loose = self.loose_bytes.load(Ordering::Relaxed).cast_signed().max(0);
        self.store.block_bytes() + loose.cast_unsigned()
    }

    /// Starts over with another shape, and keeps the blocks unless some are still retired.
    pub(super) fn reset(&mut self, shape: Shape) {
        self.free_loose_segments();
        self.levels.fill_with(OnceBox::default);
        match Arc::get_mut(&mut self.store) {
            Some(store) => store.rewind(),
            None => self.store = Arc::default(),
        }
        self.floor = AtomicUsize::new(shape.root_depth as usize);
        self.loose_bytes = advisory::AtomicUsize::new(0);
        self.shape = shape;
    }

    fn free_loose_segments(&mut self) {
        let levels = self.levels[self.shape.root_depth as usize..].iter().map_while(OnceBox::get);
        for entry in levels.flat_map(|level| &level.entries) {
            let segment = Segment(entry.load(Ordering::Relaxed));
            if !segment.start().is_null() && segment.log_len() != FULL {
                // SAFETY: access is exclusive, and both callers discard the entries.
                unsafe { self.store.free(segment) };
            }
        }
    }

    fn loose_bytes(segment: Segment) -> usize {
        if segment.log_len() == FULL { 0 } else { size_of::<AtomicU64>() << segment.log_len() }
    }

    #[inline]
    fn level(&self, depth: u32) -> &Level {
        self.levels[depth as usize].get_or_init(|| Level {
            entries: (0..1 << depth).map(|_| AtomicPtr::new(VACANT)).collect(),
            split: AtomicUsize::new(0),
        })
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        self.free_loose_segments();
    }
}
