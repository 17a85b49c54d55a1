//! An array that grows without moving.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};

use super::Region;
use crate::sync::{AtomicPtr, AtomicUsize, MODEL, Ordering};

/// Rungs per doubling, as a power of two. Four keep unused address space under a quarter.
const FINENESS: u32 = 2;
const RUNGS: usize = if MODEL { 12 } else { 92 };

/// Hands out uninitialised places for `T` to any thread. They lie in rungs of rising size, each
/// allocated when first reached. No `T` is ever dropped.
pub(crate) struct Ladder<T> {
    rungs: [AtomicPtr<u8>; RUNGS],
    claimed: AtomicUsize,
    places: PhantomData<fn(T) -> T>,
}

impl<T> Default for Ladder<T> {
    fn default() -> Self {
        Self {
            rungs: std::array::from_fn(|_| AtomicPtr::new(ptr::null_mut())),
            claimed: AtomicUsize::new(0),
            places: PhantomData,
        }
    }
}

impl<T> Ladder<T> {
    /// Takes a place that nobody else has, with its index.
    pub(crate) fn claim(&self) -> (usize, NonNull<T>) {
        let index = self.claimed.fetch_add(1, Ordering::Relaxed);
        let (rung, _) = Self::locate(index);
        if self.rungs[rung].load(Ordering::Acquire).is_null() {
            let region = Region::new(Self::layout(rung));
            let (null, ours) = (ptr::null_mut(), region.start().as_ptr());
            if self.rungs[rung]
                .compare_exchange(null, ours, Ordering::Release, Ordering::Acquire)
                .is_ok()
            {
                region.into_raw();
            }
        }
        (index, NonNull::new(self.place(index)).expect("its rung is allocated"))
    }

    /// The address of a place, which is valid if its `claim` happened before.
    #[inline(always)]
    pub(crate) fn place(&self, index: usize) -> *mut T {
        let (rung, offset) = Self::locate(index);
        self.rungs[rung].load(Ordering::Relaxed).cast::<T>().wrapping_add(offset)
    }

    /// How many places have been claimed.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.claimed.load(Ordering::Relaxed)
    }

    /// Takes every place back, and keeps the memory.
    pub(crate) fn rewind(&mut self) {
        self.claimed = AtomicUsize::new(0);
    }

    /// Reads the index as a small float: its exponent and leading bits name the rung.
    #[inline(always)]
    fn locate(index: usize) -> (usize, usize) {
        let shift = (index | 1 << FINENESS).ilog2() - FINENESS;
        (((shift as usize) << FINENESS) + (index >> shift), index & ((1 << shift) - 1))
    }

    fn layout(rung: usize) -> Layout {
        let len = 1 << (rung >> FINENESS).saturating_sub(1);
        Layout::array::<T>(len).expect("a rung fits the address space")
    }
}

impl<T> Drop for Ladder<T> {
    fn drop(&mut self) {
        for (rung, start) in self.rungs.iter().enumerate() {
            // Every index below a claimed one was claimed, so the rungs have no gaps.
            let Some(start) = NonNull::new(start.load(Ordering::Relaxed)) else { break };
            // SAFETY: `claim` gave up a region of this layout to the rung.
            drop(unsafe { Region::from_raw(start, Self::layout(rung)) });
        }
    }
}
