//! Linear probing over one-word slots, shared by both kinds of table.
//!
//! A slot is 0 while empty. Otherwise its high bits are those of a hash, less the leading ones that
//! chose the root segment, and its low bits are a payload that is never 0. A slot is never emptied
//! and never changes its key.

use crossbeam_epoch::{Collector, Guard, LocalHandle};

use super::Access;
use super::directory::{Directory, Floor, Place};
use super::segment::FULL;
use crate::memory::{OnceBox, prefetch};
use crate::sync::{AtomicU64, MODEL, Ordering};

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

pub(super) struct Slots {
    /// Declared first, so that it frees what was retired while the directory's store still exists.
    collector: OnceBox<Collector>,
    directory: Directory,
}

impl Slots {
    /// Slots for hashes that have only their top `hash_bits` set.
    pub(super) fn new(hash_bits: u32, payload_bits: u32) -> Self {
        let (root_depth, key_mask) = Self::shape(hash_bits, payload_bits);
        Self { collector: OnceBox::default(), directory: Directory::new(root_depth, key_mask) }
    }

    /// Like [`Slots::new`], on the same memory.
    pub(super) fn reset(&mut self, hash_bits: u32, payload_bits: u32) {
        let (root_depth, key_mask) = Self::shape(hash_bits, payload_bits);
        self.collector = OnceBox::default();
        self.directory.reset(root_depth, key_mask);
    }

    fn shape(hash_bits: u32, payload_bits: u32) -> (u32, u64) {
        ((hash_bits + payload_bits).saturating_sub(64), u64::MAX << payload_bits)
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
pub(super) struct Pin<'h> {
    directory: &'h Directory,
    floor: Floor<'h>,
    guard: Option<Guard>,
}

impl Pin<'_> {
    #[inline(always)]
    pub(super) fn prefetch(&self, hash: u64) {
        let place = self.directory.find(self.floor, hash);
        if place.is_live() {
            prefetch(place.segment.start().wrapping_add(place.segment.home(hash << place.depth)));
        }
    }

    /// The first payload under `hash` that `is_wanted`.
    #[inline]
    pub(super) fn get(&self, hash: u64, mut is_wanted: impl FnMut(u64) -> bool) -> Option<u64> {
        let place = self.directory.find(self.floor, hash);
        if place.is_vacant() {
            return None;
        }
        // SAFETY: found under this pin. A sealed segment stays current until it is replaced.
        let slots = unsafe { place.segment.slots() };
        let (key, key_mask) = (hash << self.directory.root_depth, self.directory.key_mask);
        let home = place.segment.home(hash << place.depth);
        (home..home + slots.len())
            .map(|index| slots[index & (slots.len() - 1)].load(Ordering::Acquire))
            .take_while(|&word| word != 0)
            .find(|&word| word & key_mask == key && is_wanted(word & !key_mask))
            .map(|word| word & !key_mask)
    }

    /// Stores `payload` under `hash`, in the slot whose payload `judge` says to replace, or if it
    /// finds only other keys and `INSERT` is set, in an empty one. An offer may be repeated, so
    /// `judge` must keep `payload` itself and everything better.
    #[inline(always)]
    pub(super) fn offer<const INSERT: bool>(
        &mut self,
        hash: u64,
        payload: u64,
        mut judge: impl FnMut(u64) -> Verdict,
    ) -> Write<u64> {
        let mut result = Write::Lost;
        loop {
            let place = self.directory.find(self.floor, hash);
            if place.is_live()
                && let Some(write) = self.probe::<INSERT>(place, hash, payload, &mut judge)
            {
                if result == Write::Lost {
                    result = write;
                }
                if write == Write::Lost || self.guard.is_none() || place.is_still_live() {
                    return result;
                }
            } else {
                // SAFETY: found under this pin.
                unsafe { self.directory.make_room(place, hash, self.guard.as_ref()) };
                self.floor = self.directory.floor();
            }
        }
    }

    /// One offer to one segment; `None` if that is too full.
    #[inline(always)]
    fn probe<const INSERT: bool>(
        &self,
        place: Place<'_>,
        hash: u64,
        payload: u64,
        judge: &mut impl FnMut(u64) -> Verdict,
    ) -> Option<Write<u64>> {
        // SAFETY: found under this pin.
        let slots = unsafe { place.segment.slots() };
        let (key, key_mask) = (hash << self.directory.root_depth, self.directory.key_mask);
        let access = if self.guard.is_some() { Access::Shared } else { Access::Exclusive };
        let home = place.segment.home(hash << place.depth);
        let mut distance = 0;
        while distance < slots.len() {
            let slot = &slots[(home + distance) & (slots.len() - 1)];
            let word = slot.load(Ordering::Acquire);
            let write = if word == 0 {
                if !INSERT {
                    return Some(Write::Lost);
                }
                if distance >= SHORT_PROBE && is_crowded(slots, distance, place.depth) {
                    return None;
                }
                Write::Inserted
            } else {
                let found = word & !key_mask;
                match if word & key_mask == key { judge(found) } else { Verdict::OtherKey } {
                    Verdict::OtherKey => {
                        distance += 1;
                        continue;
                    }
                    Verdict::Keep => return Some(Write::Lost),
                    Verdict::Replace => Write::Replaced(found),
                }
            };
            if access.replace(slot, word, key | payload, Ordering::SeqCst) {
                return Some(write);
            }
        }
        (!INSERT).then_some(Write::Lost)
    }
}

/// Probes below this length never make a segment grow.
const SHORT_PROBE: usize = if MODEL { usize::MAX } else { 16 };

/// Judges fullness by the length of a probe, so that inserts share no counter.
#[inline]
fn is_crowded(slots: &[AtomicU64], distance: usize, depth: u32) -> bool {
    // Small tables trade memory for short probes. Large ones fill to about four fifths.
    let longest = match (slots.len() < 1 << FULL, depth) {
        (true, _) => SHORT_PROBE,
        (false, ..6) => 48,
        (false, _) => 160,
    };
    // Keys with equal hashes make long probes in an empty segment, and growth would not help.
    let sample = || slots.iter().step_by(slots.len().div_ceil(64));
    distance >= longest
        && sample().filter(|slot| slot.load(Ordering::Relaxed) != 0).count() * 2 > sample().len()
}
