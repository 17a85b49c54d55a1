//! Linear probing over one-word slots, shared by both kinds of table.
//!
//! A slot is 0 while empty. Otherwise its high bits are those of a hash, less the leading ones that
//! chose the root segment, and its low bits are a payload that is never 0. A slot is never emptied
//! and never changes its key.

use crossbeam_epoch::{Collector, Guard, LocalHandle};

use super::directory::{Directory, Floor, Place};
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
pub(super) enum Write {
    Lost,
    /// With the payload that it replaced, or 0.
    Won(u64),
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
        Pin {
            directory: self.directory,
            floor: self.directory.floor(guard.as_ref()),
            long_probe: SHORT_PROBE,
            guard,
        }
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
    /// How far an offer probes before it asks whether its segment should grow.
    long_probe: usize,
    guard: Option<Guard>,
}

impl<'h> Pin<'h> {
    /// Lets the table reuse what it has outgrown, and returns its size.
    pub(super) fn repin(&mut self) -> usize {
        self.guard.iter_mut().for_each(Guard::repin);
        self.directory.bytes()
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, hash: u64) {
        let place = self.directory.find(self.floor, hash);
        if place.is_live() {
            let home = place.segment.start().wrapping_add(place.home());
            prefetch(home);
            prefetch(home.wrapping_add(7));
        }
    }

    /// The payload under `hash` if it lies at or next to its home, and otherwise `fallback`. This
    /// takes no branch that could be mispredicted, and orders nothing.
    #[inline(always)]
    pub(super) fn glance(&self, shape: Shape, hash: u64, fallback: u64) -> u64 {
        let place = self.directory.find(self.floor, hash);
        if !place.is_live() {
            return fallback;
        }
        // SAFETY: found under this pin.
        let slots = unsafe { place.segment.slots() };
        [0, 1].into_iter().fold(fallback, |found, step| {
            let word = slots[(place.home() + step) & (slots.len() - 1)].load(Ordering::Relaxed);
            let payload = word ^ hash << shape.root_depth;
            std::hint::select_unpredictable(
                payload.wrapping_sub(1) < !shape.key_mask,
                payload,
                found,
            )
        })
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
        let (key, home) = (hash << root_depth, place.home());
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
    ) -> Write {
        match self.seek(shape, hash, &mut judge) {
            Some(opening) => opening.fill(false, shape, payload, judge),
            None => Write::Lost,
        }
    }

    /// The first half of an [`offer`](Self::offer), which needs no payload. `None` if it is lost.
    #[inline(always)]
    pub(super) fn seek(
        &mut self,
        shape: Shape,
        hash: u64,
        mut judge: impl FnMut(u64) -> Verdict,
    ) -> Option<Opening<'_, 'h>> {
        let place = self.directory.find(self.floor, hash);
        Some(Opening { spot: self.probe(shape, place, self.long_probe, &mut judge)?, pin: self })
    }

    /// `first` is what the offer has done so far.
    #[cold]
    #[inline(never)]
    fn offer_again(
        &mut self,
        shape: Shape,
        hash: u64,
        payload: u64,
        mut first: Write,
        mut judge: impl FnMut(u64) -> Verdict,
    ) -> Write {
        loop {
            let place = self.directory.find(self.floor, hash);
            let Some(spot) = self.probe_patiently(shape, place, &mut judge) else {
                return first;
            };
            let attempt = self.try_fill(false, shape, spot, payload);
            if let (Write::Lost, Attempt::Settled(write) | Attempt::Unsettled(write)) =
                (first, attempt)
            {
                first = write;
            }
            match attempt {
                Attempt::Settled(_) => return first,
                Attempt::Unsettled(_) => {}
                Attempt::NoRoom => {
                    // SAFETY: found under this pin.
                    self.floor = unsafe { self.directory.make_room(place, self.guard.as_ref()) }
                }
            }
        }
    }

    /// Gives up a long probe only in a segment that should grow.
    fn probe_patiently(
        &mut self,
        shape: Shape,
        place: Place<'h>,
        judge: &mut impl FnMut(u64) -> Verdict,
    ) -> Option<Spot<'h>> {
        if !place.is_live() {
            return Some(Spot::none(place));
        }
        // SAFETY: found under this pin.
        let slots = unsafe { place.segment.slots() };
        let (long_probe, eighths) = limits(slots, place);
        self.long_probe = long_probe.min(slots.len());
        let spot = self.probe(shape, place, self.long_probe, judge)?;
        if spot.slot.is_some() || self.long_probe == slots.len() || is_fuller(slots, eighths) {
            return Some(spot);
        }
        // Chance would not make it this long, but a pattern can, and growth would then stir it.
        let reach = if place.segment.is_stirred() { slots.len() } else { 4 * self.long_probe };
        self.probe(shape, place, reach.min(slots.len()), judge)
    }

    /// Looks at up to `reach` slots. `place` was found under this pin.
    #[inline(always)]
    fn probe(
        &self,
        shape: Shape,
        place: Place<'h>,
        mut reach: usize,
        judge: &mut impl FnMut(u64) -> Verdict,
    ) -> Option<Spot<'h>> {
        if !place.is_live() {
            std::hint::cold_path();
            return Some(Spot::none(place));
        }
        // SAFETY: found under this pin.
        let slots = unsafe { place.segment.slots() };
        let (key, mut index) = (place.hash << shape.root_depth, place.home());
        // SAFETY: a home is a slot of its segment.
        let mut slot = unsafe { slots.get_unchecked(index) };
        let mut word = slot.load(Ordering::Acquire);
        while word != 0 {
            if word ^ key <= !shape.key_mask {
                match judge(word & !shape.key_mask) {
                    Verdict::OtherKey => {}
                    Verdict::Keep => return None,
                    Verdict::Replace => break,
                }
            }
            // It is not rare, but a compiler that expects many turns spills all else for them.
            std::hint::cold_path();
            (index, reach) = ((index + 1) & (slots.len() - 1), reach - 1);
            if reach == 0 {
                return Some(Spot::none(place));
            }
            slot = &slots[index];
            word = slot.load(Ordering::Acquire);
        }
        Some(Spot { place, slot: Some(slot), word })
    }

    #[inline(always)]
    fn try_fill(&self, is_alone: bool, shape: Shape, spot: Spot<'_>, payload: u64) -> Attempt {
        let Spot { place, slot: Some(slot), word } = spot else { return Attempt::NoRoom };
        let key = place.hash << shape.root_depth;
        let write = Write::Won(word & !shape.key_mask);
        if is_alone || self.guard.is_none() {
            slot.store(key | payload, Ordering::Relaxed);
            return Attempt::Settled(write);
        }
        match slot.compare_exchange(word, key | payload, Ordering::SeqCst, Ordering::Relaxed) {
            Ok(_) if place.is_still_live(slot) => Attempt::Settled(write),
            Ok(_) => Attempt::Unsettled(write),
            Err(_) => Attempt::Unsettled(Write::Lost),
        }
    }
}

/// An offer that has not lost so far. It holds the pin, so that its segment stays alive.
pub(super) struct Opening<'p, 'h> {
    pin: &'p mut Pin<'h>,
    spot: Spot<'h>,
}

impl Opening<'_, '_> {
    /// Whether it has a slot, so that the table need not grow or be searched further.
    #[inline(always)]
    pub(super) fn is_ready(&self) -> bool {
        self.spot.slot.is_some()
    }

    /// The second half of the offer. A caller that knows that it `is_alone` saves a test.
    #[inline(always)]
    pub(super) fn fill(
        self,
        is_alone: bool,
        shape: Shape,
        payload: u64,
        judge: impl FnMut(u64) -> Verdict,
    ) -> Write {
        let (pin, spot, hash) = (self.pin, self.spot, self.spot.place.hash);
        match pin.try_fill(is_alone, shape, spot, payload) {
            Attempt::Settled(write) => write,
            Attempt::Unsettled(write) => pin.offer_again(shape, hash, payload, write, judge),
            Attempt::NoRoom => pin.offer_again(shape, hash, payload, Write::Lost, judge),
        }
    }

    /// Like [`fill`](Self::fill), but first splits a segment that has filled up without a long
    /// probe. Even hashes do that to all segments alike, which would then split at once.
    #[cold]
    #[inline(never)]
    pub(super) fn inspect_and_fill(
        self,
        shape: Shape,
        payload: u64,
        judge: impl FnMut(u64) -> Verdict,
    ) -> Write {
        let (pin, place) = (self.pin, self.spot.place);
        if place.is_live() && place.segment.log_len() >= FULL {
            // SAFETY: found under this pin.
            unsafe {
                let slots = place.segment.slots();
                if is_fuller(slots, limits(slots, place).1 + 1) {
                    pin.floor = pin.directory.make_room(place, pin.guard.as_ref());
                }
            }
        }
        pin.offer_again(shape, place.hash, payload, Write::Lost, judge)
    }
}

/// Where an offer that may win would go, and the word that was there.
#[derive(Clone, Copy)]
struct Spot<'h> {
    place: Place<'h>,
    /// `None` if the segment is missing, sealed or full.
    slot: Option<&'h AtomicU64>,
    word: u64,
}

impl<'h> Spot<'h> {
    #[inline(always)]
    fn none(place: Place<'h>) -> Self {
        Self { place, slot: None, word: 0 }
    }
}

/// How one try at an offer ended.
#[derive(Clone, Copy)]
enum Attempt {
    Settled(Write),
    /// It did this much, and must be repeated.
    Unsettled(Write),
    /// The segment is missing, sealed or full.
    NoRoom,
}

/// Probes below this length never make a segment grow.
const SHORT_PROBE: usize = if TINY { 8 } else { 6 };

/// The length of a probe at which a segment is looked at, and the eighths of it that may be used.
/// Small tables trade memory for short probes. Large ones fill to about three quarters.
#[inline(always)]
fn limits(slots: &[AtomicU64], place: Place<'_>) -> (usize, usize) {
    match place.depth() {
        _ if slots.len() < 1 << FULL => (SHORT_PROBE, 3),
        ..2 => (12, 3),
        2..6 => (32, 4),
        _ => (128, 5),
    }
}

/// Whether over so many eighths of the slots are used. It is seldom asked, so that inserts share no
/// counter. Keys with equal hashes make long probes in an empty segment, and growth would not help.
/// They fill one stretch, so the sample is of cache lines from all over.
fn is_fuller(slots: &[AtomicU64], eighths: usize) -> bool {
    let sample = || slots.chunks((slots.len() / 16).max(8)).flat_map(|part| part.iter().take(8));
    let used = sample().filter(|slot| slot.load(Ordering::Relaxed) != 0).count();
    used * 8 > sample().count() * eighths
}
