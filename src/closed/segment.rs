//! Segments, the arrays of slots in which the table grows, and the memory behind them.

use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};

use crate::memory::{Ladder, Region};
use crate::random::mix;
use crate::sync::{AtomicPtr, AtomicU64, MODEL, Ordering, Published, TINY};

/// A segment of 2^FULL slots (256 KiB) splits instead of growing. The move then stays in the
/// second-level cache, and its memory can serve any later segment.
pub(super) const FULL: u32 = if MODEL {
    1
} else if TINY {
    3
} else {
    15
};

/// Leaves the low bits of a segment's address for its size and its state in the directory.
const ALIGN: usize = 128;

/// The bit of a segment's address that the directory sets while the segment takes writes.
pub(super) const LIVE: usize = 32;

/// The bit that marks a segment whose hashes have a pattern that would crowd them together.
const STIRRED: usize = 64;

/// The address of 2^n slots, with 32 − n in its low five bits. With [`LIVE`], they are the shift
/// that turns a hash into an index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Segment(pub(super) *mut u8);

impl Segment {
    #[inline(always)]
    pub(super) fn log_len(self) -> u32 {
        32 - (self.0.addr() % LIVE) as u32
    }

    #[inline(always)]
    pub(super) fn start(self) -> *mut AtomicU64 {
        self.0.map_addr(|address| address & !(ALIGN - 1)).cast()
    }

    #[inline(always)]
    pub(super) fn is_stirred(self) -> bool {
        self.0.addr() & STIRRED != 0
    }

    /// Marks an empty segment as stirred, or leaves it.
    pub(super) fn stirred_if(self, is_stirred: bool) -> Self {
        Self(self.0.map_addr(|address| address | if is_stirred { STIRRED } else { 0 }))
    }

    /// What chooses a slot here for the hash bits at the top of `bits`.
    #[inline(always)]
    pub(super) fn stir(self, bits: u64) -> u64 {
        if self.is_stirred() {
            std::hint::cold_path();
            return mix(bits);
        }
        bits
    }

    /// The first slot to probe, given what [`stir`](Self::stir) returned.
    #[inline(always)]
    pub(super) fn home(self, bits: u64) -> usize {
        bits.wrapping_shr((self.0.addr() | LIVE) as u32) as usize
    }

    /// # Safety
    /// The segment is not freed during `'a`.
    #[inline(always)]
    pub(super) unsafe fn slots<'a>(self) -> &'a [AtomicU64] {
        // SAFETY: `Store::allocate` initialised that many slots.
        unsafe { std::slice::from_raw_parts(self.start(), self.home(u64::MAX) + 1) }
    }
}

#[repr(align(128))]
struct Block(#[expect(dead_code, reason = "reached through `Segment`")] [AtomicU64; 1 << FULL]);

/// What a block holds while it waits to be used again.
struct Spare(Published<*mut Spare>);

/// Full-size segments are blocks of huge pages, recycled here. Others go to the allocator.
#[derive(Default)]
pub(super) struct Store {
    blocks: Ladder<Block>,
    /// A stack that is only ever pushed to or taken whole, which rules out the ABA problem.
    spares: AtomicPtr<Spare>,
}

impl Store {
    /// An empty segment of 2^`log_len` slots.
    pub(super) fn allocate(&self, log_len: u32) -> Segment {
        assert!((1..32).contains(&log_len), "too many keys have the same hash");
        let start: NonNull<AtomicU64> = if log_len == FULL {
            self.take_spare().map_or_else(|| self.blocks.claim().1.cast(), NonNull::cast)
        } else {
            Self::allocate_loose(log_len).cast()
        };
        // SAFETY: the memory is ours alone, and has room for that many.
        let slots = unsafe { std::slice::from_raw_parts_mut(start.as_ptr().cast(), 1 << log_len) };
        slots.fill_with(|| MaybeUninit::new(AtomicU64::new(0)));
        Segment(start.as_ptr().cast::<u8>().map_addr(|address| address | (32 - log_len as usize)))
    }

    /// # Safety
    /// The segment came from this store, and no thread will use it again.
    pub(super) unsafe fn free(&self, segment: Segment) {
        let start = NonNull::new(segment.start()).expect("a segment has an address");
        // SAFETY: the caller gives up the memory, which `allocate` got in the same way.
        unsafe {
            match segment.log_len() {
                FULL => self.push_spare(start.cast()),
                log_len => {
                    let region = start.cast::<NonNull<u8>>().sub(1).read();
                    drop(Region::from_raw(region, Self::layout(log_len)));
                }
            }
        }
    }

    /// The memory of all blocks, in use or spare.
    pub(super) fn block_bytes(&self) -> usize {
        self.blocks.indices().len() * size_of::<Block>()
    }

    /// Takes every block back.
    pub(super) fn rewind(&mut self) {
        self.blocks.rewind();
        self.spares = AtomicPtr::default();
    }

    fn take_spare(&self) -> Option<NonNull<Spare>> {
        let first = NonNull::new(self.spares.swap(ptr::null_mut(), Ordering::Acquire))?;
        // SAFETY: the swap made every block of the stack ours.
        unsafe {
            let mut rest = *first.as_ref().0.get();
            while let Some(spare) = NonNull::new(rest) {
                rest = *spare.as_ref().0.get();
                self.push_spare(spare);
            }
        }
        Some(first)
    }

    /// # Safety
    /// The block is the caller's to give.
    unsafe fn push_spare(&self, block: NonNull<Spare>) {
        let _ = self.spares.fetch_update(Ordering::Release, Ordering::Relaxed, |top| {
            // SAFETY: the block stays ours until the update succeeds.
            unsafe { block.write(Spare(Published::new(top))) };
            Some(block.as_ptr())
        });
    }

    /// Allocators are slow to align, so a region has room for that, and its address is kept in the
    /// word before the segment.
    fn allocate_loose(log_len: u32) -> NonNull<u8> {
        let region = Region::new(Self::layout(log_len)).into_raw();
        // SAFETY: this skips between one word and `ALIGN` bytes, which the layout adds.
        unsafe {
            let start = region.add(ALIGN - region.addr().get() % ALIGN);
            start.cast::<NonNull<u8>>().sub(1).write(region);
            start
        }
    }

    fn layout(log_len: u32) -> Layout {
        Layout::from_size_align(ALIGN + (size_of::<AtomicU64>() << log_len), align_of::<usize>())
            .expect("a segment fits the address space")
    }
}
