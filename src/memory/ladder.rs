//! An array that grows without moving.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::{self, NonNull};

use super::Region;
use crate::sync::{AtomicPtr, AtomicUsize, MODEL, Ordering};

/// Rungs per doubling, as a power of two. Four keep unused address space under a quarter.
const FINENESS: u32 = 2;
const RUNGS: usize = if MODEL { 8 } else { 88 };

/// The index of the first place. From here on, an index has the bits that name a rung.
const FIRST: u32 = 1 << FINENESS;
const END: u32 = FIRST << (RUNGS >> FINENESS);

/// An odd address, and so no rung's.
const VACANT: *mut u8 = ptr::without_provenance_mut(1);

/// Hands out uninitialised places for `T` to any thread. They lie in rungs of rising size, each
/// allocated when first reached. No `T` is ever dropped.
pub(crate) struct Ladder<T> {
    /// For each rung, where index 0 would be if the rung went back that far.
    origins: [AtomicPtr<u8>; RUNGS],
    next: AtomicUsize,
    places: PhantomData<fn(T) -> T>,
}

impl<T> Default for Ladder<T> {
    #[inline(always)]
    fn default() -> Self {
        const { assert!(align_of::<T>() > 1) };
        Self {
            origins: std::array::from_fn(|_| AtomicPtr::new(VACANT)),
            next: AtomicUsize::new(FIRST as usize),
            places: PhantomData,
        }
    }
}

impl<T> Ladder<T> {
    /// Takes a place that nobody else has, with its index, which is above 0 and below 2²⁴.
    pub(crate) fn claim(&self) -> (u32, NonNull<T>) {
        let index = self.next.fetch_add(1, Ordering::Relaxed).min(END as usize) as u32;
        assert!(index < END, "a ladder is full");
        let rung = Self::rung(index);
        if self.origins[rung].load(Ordering::Acquire) == VACANT {
            let (first, layout) = Self::extent(rung);
            let region = Region::new(layout);
            let origin = region.start().as_ptr().cast::<T>().wrapping_sub(first).cast();
            if self.origins[rung]
                .compare_exchange(VACANT, origin, Ordering::Release, Ordering::Acquire)
                .is_ok()
            {
                region.into_raw();
            }
        }
        // SAFETY: it has just been claimed.
        (index, unsafe { self.place(index) })
    }

    /// The address of a place, which is valid if its `claim` happened before.
    ///
    /// # Safety
    /// A `claim` on this ladder returned `index`.
    #[inline(always)]
    pub(crate) unsafe fn place(&self, index: u32) -> NonNull<T> {
        // SAFETY: `claim` checked that there is such a rung. The address is in it, or else odd.
        unsafe {
            let origin = self.origins.get_unchecked(Self::rung(index)).load(Ordering::Relaxed);
            NonNull::new_unchecked(origin.cast::<T>().wrapping_add(index as usize))
        }
    }

    /// The indices that have been claimed.
    #[inline]
    pub(crate) fn indices(&self) -> Range<u32> {
        FIRST..self.next.load(Ordering::Relaxed).min(END as usize) as u32
    }

    /// Takes every place back, and keeps the memory.
    pub(crate) fn rewind(&mut self) {
        self.next = AtomicUsize::new(FIRST as usize);
    }

    /// The exponent and leading bits of the index as a float, which is exact below 2²⁴.
    #[inline(always)]
    fn rung(index: u32) -> usize {
        let leading = |index| ((index as f32).to_bits() >> (23 - FINENESS)) as usize;
        leading(index) - leading(FIRST)
    }

    /// A rung's first index, and its memory.
    fn extent(rung: usize) -> (usize, Layout) {
        let len = 1 << (rung >> FINENESS);
        let layout = Layout::array::<T>(len).expect("a rung fits the address space");
        ((FIRST as usize + rung % (1 << FINENESS)) * len, layout)
    }
}

impl<T> Drop for Ladder<T> {
    fn drop(&mut self) {
        // Every index below a claimed one was claimed, so the rungs have no gaps.
        let origins = self.origins.iter().map(|origin| origin.load(Ordering::Relaxed));
        for (rung, origin) in origins.take_while(|&origin| origin != VACANT).enumerate() {
            let (first, layout) = Self::extent(rung);
            // SAFETY: `claim` gave up a region of this layout, which starts at the first index.
            drop(unsafe {
                let start = NonNull::new_unchecked(origin.cast::<T>().wrapping_add(first));
                Region::from_raw(start.cast(), layout)
            });
        }
    }
}
