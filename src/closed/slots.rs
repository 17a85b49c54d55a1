//! Linear probing over one-word slots, shared by both kinds of table.
//!
//! A slot is 0 while empty. Otherwise its high bits are those of a hash, less the leading ones that
//! chose the root segment, and its low bits are a payload that is never 0. A slot is never emptied
//! and never changes its key.

use crossbeam_epoch::{Collector, Guard, LocalHandle};

use super::directory::{Directory, Floor};
use super::segment::FULL;
use crate::memory::{OnceBox, prefetch};
use crate::sync::{AtomicU64, Ordering, TINY};

/// What to do with a slot that has the hash being offered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    OtherKey,
    Keep,
    Replace,
}

/// What an offer did.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Write<T> {
    Lost,
    Inserted,
    Replaced(T),
}

impl<T> Write<T> {
    #[inline(always)]
    pub(super) fn map<U>(self, decode: impl FnOnce(T) -> U) -> Write<U> {
        match self {
            Write::Lost => Write::Lost,
            Write::Inserted => Write::Inserted,
            Write::Replaced(old) => Write::Replaced(decode(old)),
        }
    }
}

/// How a word is divided.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// The depth of the directory's first level. Slots leave out that many leading bits of a hash.
    pub(super) root_depth: u32,
    /// The bits of a slot that hold the rest of the hash.
    pub(super) key_mask: u64,
}

impl Shape {
    /// For hashes that have only their top `hash_bits` set.
    pub(super) const fn new(hash_bits: u32, payload_bits: u32) -> Self {
        Self {
            root_depth: (hash_bits + payload_bits).saturating_sub(64),
            key_mask: u64::MAX << payload_bits,
        }
    }
}

pub(super) struct Slots {
    collector: OnceBox<Collector>,
    directory: Directory,
}

impl Slots {
    pub(super) fn new(shape: Shape) -> Self {
        Self { collector: OnceBox::default(), directory: Directory::new(shape) }
    }

    /// Like [`Slots::new`], on the same memory.
    pub(super) fn reset(&mut self, shape: Shape) {
        self.collector = OnceBox::default();
        self.directory.reset(shape);
    }

    pub(super) fn handle(&self) -> Handle<'_> {
        let epoch = Some(self.collector.get_or_init(Collector::new).register());
        Handle { directory: &self.directory, epoch }
    }

    /// A handle that needs neither epochs nor compare-and-swap.
    pub(super) fn exclusive(&mut self) -> Handle<'_> {
        Handle { directory: &self.directory, epoch: None }
    }

    pub(super) fn bytes(&self) -> usize {
        self.directory.bytes()
    }
}

pub(super) struct Handle<'t> {
    directory: &'t Directory,
    epoch: Option<LocalHandle>,
}

impl Handle<'_> {
    #[inline(always)]
    pub(super) fn pin(&mut self) -> Pin<'_> {
        let guard = self.epoch.as_ref().map(LocalHandle::pin);
        Pin { directory: self.directory, floor: self.directory.floor(), guard }
    }

    pub(super) fn bytes(&self) -> usize {
        self.directory.bytes()
    }
}

/// Keeps every segment that it finds alive: by an epoch guard, or by being the only user.
///
/// Its methods take the table's [`Shape`], which some callers know as a constant.
pub(super) struct Pin<'h> {
    directory: &'h Directory,
    floor: Floor<'h>,
    guard: Option<Guard>,
}

impl Pin<'_> {
    /// Lets the table reuse what it has outgrown, and returns its size.
    pub(super) fn repin(&mut self) -> usize {
        self.guard.iter_mut().for_each(Guard::repin);
        self.directory.bytes()
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, hash: u64) {
        let place = self.directory.find(self.floor, hash);
        if place.is_live() {
            let home = place.segment.start().wrapping_add(place.segment.home(hash << place.depth));
            prefetch(home);
            prefetch(home.wrapping_add(7));
        }
    }

    /// The first payload under `hash` that `is_wanted`.
    #[inline(always)]
    pub(super) fn get(
        &self,
        Shape { root_depth, key_mask }: Shape,
        hash: u64,
        mut is_wanted: impl FnMut(u64) -> bool,
    ) -> Option<u64> {
        let place = self.directory.find(self.floor, hash);
        if place.is_vacant() {
            return None;
        }
        // SAFETY: found under this pin. A sealed segment stays current until it is replaced.
        let slots = unsafe { place.segment.slots() };
        let (key, home) = (hash << root_depth, place.segment.home(hash << place.depth));
        for index in home..home + slots.len() {
            match slots[index & (slots.len() - 1)].load(Ordering::Acquire) {
                0 => break,
                word if word & key_mask == key && is_wanted(word & !key_mask) => {
                    return Some(word & !key_mask);
                }
                _ => {}
            }
        }
        None
    }

    /// Stores `payload` under `hash`, in the slot whose payload `judge` says to replace, or if it
    /// finds only other keys, in an empty one. An offer may be repeated, so `judge` must keep
    /// `payload` itself and everything better.
    #[inline(always)]
    pub(super) fn offer(
        &mut self,
        shape: Shape,
        hash: u64,
        payload: u64,
        mut judge: impl FnMut(u64) -> Verdict,
    ) -> Write<u64> {
        match self.try_offer(shape, hash, payload, &mut judge) {
            Ok(write) => write,
            Err(unsettled) => self.offer_again(shape, hash, payload, unsettled, judge),
        }
    }

    #[cold]
    fn offer_again(
        &mut self,
        shape: Shape,
        hash: u64,
        payload: u64,
        mut first: Write<u64>,
        mut judge: impl FnMut(u64) -> Verdict,
    ) -> Write<u64> {
        loop {
            let attempt = self.try_offer(shape, hash, payload, &mut judge);
            if let (Write::Lost, Ok(write) | Err(write)) = (first, attempt) {
                first = write;
            }
            if attempt.is_ok() {
                return first;
            }
        }
    }

    /// An error says that the offer must be repeated, and what it has done so far.
    #[inline(always)]
    fn try_offer(
        &mut self,
        shape: Shape,
        hash: u64,
        payload: u64,
        judge: &mut impl FnMut(u64) -> Verdict,
    ) -> Result<Write<u64>, Write<u64>> {
        let place = self.directory.find(self.floor, hash);
        if place.is_live() {
            // SAFETY: found under this pin.
            let slots = unsafe { place.segment.slots() };
            let (key, home) = (hash << shape.root_depth, place.segment.home(hash << place.depth));
            let mut distance = 0;
            loop {
                let slot = &slots[(home + distance) & (slots.len() - 1)];
                let word = slot.load(Ordering::Acquire);
                let write = if word == 0 {
                    if distance >= SHORT_PROBE && is_crowded(slots, distance, place.depth) {
                        break;
                    }
                    Write::Inserted
                } else {
                    let found = word & !shape.key_mask;
                    match if word & shape.key_mask == key {
                        judge(found)
                    } else {
                        Verdict::OtherKey
                    } {
                        Verdict::OtherKey if distance == slots.len() - 1 => break,
                        Verdict::OtherKey => {
                            distance += 1;
                            continue;
                        }
                        Verdict::Keep => return Ok(Write::Lost),
                        Verdict::Replace => Write::Replaced(found),
                    }
                };
                if self.guard.is_none() {
                    slot.store(key | payload, Ordering::Relaxed);
                    return Ok(write);
                }
                if slot
                    .compare_exchange(word, key | payload, Ordering::SeqCst, Ordering::Relaxed)
                    .is_ok()
                {
                    return if place.is_still_live() { Ok(write) } else { Err(write) };
                }
            }
        }
        // SAFETY: found under this pin.
        self.floor = unsafe { self.directory.make_room(place, hash, self.guard.as_ref()) };
        Err(Write::Lost)
    }
}

/// Probes below this length never make a segment grow.
const SHORT_PROBE: usize = if TINY { 1 << 30 } else { 6 };

/// Judges fullness by the length of a probe, so that inserts share no counter.
#[cold]
#[inline(never)]
fn is_crowded(slots: &[AtomicU64], distance: usize, depth: u32) -> bool {
    // Small tables trade memory for short probes. Large ones fill to about three quarters.
    let (longest, eighths) = match (slots.len() < 1 << FULL, depth) {
        (true, _) => (SHORT_PROBE, 3),
        (false, ..7) => (32, 4),
        (false, _) => (128, 5),
    };
    // Keys with equal hashes make long probes in an empty segment, and growth would not help.
    let sample = || slots.iter().take(128);
    distance >= longest
        && sample().filter(|slot| slot.load(Ordering::Relaxed) != 0).count() * 8
            > sample().len() * eighths
}
