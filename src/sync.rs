//! The one place that picks `std` or `loom`, so that the models check the code that ships.

#[cfg(loom)]
use loom as platform;
#[cfg(not(loom))]
use std as platform;

pub(crate) use platform::sync::atomic::{
    AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, Ordering, fence,
};
/// Atomics on which only speed or statistics depend. Models see them change between any two other
/// operations, but do not spend schedules on them.
pub(crate) mod advisory {
    pub(crate) use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
}

pub(crate) use platform::sync::mpsc;
pub(crate) use platform::thread;

/// Whether this is a model check, in which time stands still.
pub(crate) const MODEL: bool = cfg!(loom);

/// Whether capacities shrink, so that a few states reach every path: in a model check, and in tests
/// that are built with the environment variable `MANYSTAR_TINY`.
pub(crate) const TINY: bool = MODEL || option_env!("MANYSTAR_TINY").is_some();

/// Goes between a `SeqCst` write and a `SeqCst` read. The language already orders those two, but
/// loom treats them as `AcqRel` and has to be told.
#[inline(always)]
pub(crate) fn order_seq_cst_accesses(written: &AtomicU64) {
    if MODEL {
        // Loom switches threads only at a write, and must be able to before the fence. This one fails.
        let _ = written.compare_exchange(0, 0, Ordering::Relaxed, Ordering::Relaxed);
        fence(Ordering::SeqCst);
    }
}

/// A value that one thread writes before others read it. Loom checks that it is in that order.
pub(crate) struct Published<T>(#[cfg(not(loom))] T, #[cfg(loom)] loom::cell::UnsafeCell<T>);

#[cfg(not(loom))]
impl<T> Published<T> {
    #[inline(always)]
    pub(crate) fn new(value: T) -> Self {
        Self(value)
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> &T {
        &self.0
    }

    #[inline(always)]
    pub(crate) fn into_inner(self) -> T {
        self.0
    }
}

#[cfg(loom)]
impl<T> Published<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(loom::cell::UnsafeCell::new(value))
    }

    pub(crate) fn get(&self) -> &T {
        // SAFETY: nothing writes to the cell after `new`.
        self.0.with(|value| unsafe { &*value })
    }

    pub(crate) fn into_inner(self) -> T {
        self.get();
        self.0.into_inner()
    }
}

// SAFETY: it gives out shared references only, like the plain `T` that it stands for.
#[cfg(loom)]
unsafe impl<T: Sync> Sync for Published<T> {}
