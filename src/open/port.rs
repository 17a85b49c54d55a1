//! What one queue shows to the others.

use std::marker::PhantomData;
use std::ptr;

use super::Priority;
use crate::sync::advisory::{AtomicU64, AtomicUsize};
use crate::sync::{AtomicPtr, Ordering, Published};

/// Items on offer, best first.
pub(super) type Parcel<T> = Vec<(Priority, T)>;

/// Written by its owner, except that anyone may take the parcel. Whoever swaps the pointer out
/// owns the parcel, so none is lost or doubled. All else is a hint, and may be stale.
pub(super) struct Port<T> {
    parcel: AtomicPtr<Published<Parcel<T>>>,
    /// The [hint](Priority::hint) of the parcel's best item.
    parcel_hint: AtomicU64,
    /// The hint of the best item that the owner has anywhere.
    pub(super) best: AtomicU64,
    /// The queue that the owner believes to have the best item of all.
    pub(super) leader: AtomicUsize,
    owns: PhantomData<*mut T>,
}

// SAFETY: items only move between threads, and are never shared.
unsafe impl<T: Send> Send for Port<T> {}
// SAFETY: as above.
unsafe impl<T: Send> Sync for Port<T> {}

impl<T> Port<T> {
    pub(super) fn new() -> Self {
        Self {
            parcel: AtomicPtr::new(ptr::null_mut()),
            parcel_hint: AtomicU64::new(u64::MAX),
            best: AtomicU64::new(u64::MAX),
            leader: AtomicUsize::new(0),
            owns: PhantomData,
        }
    }

    /// Only the owner offers, and only after it has seen the last parcel gone.
    pub(super) fn offer(&self, parcel: Parcel<T>, hint: u64) {
        self.parcel_hint.store(hint, Ordering::Relaxed);
        let before =
            self.parcel.swap(Box::into_raw(Box::new(Published::new(parcel))), Ordering::Release);
        debug_assert!(before.is_null());
    }

    /// The hint of the parcel, if there seems to be one.
    pub(super) fn peek(&self) -> Option<u64> {
        (!self.parcel.load(Ordering::Relaxed).is_null())
            .then(|| self.parcel_hint.load(Ordering::Relaxed))
    }

    /// An owner that finds its parcel gone also sees all that the thief did before taking it.
    pub(super) fn take(&self) -> Option<Parcel<T>> {
        let parcel = self.parcel.swap(ptr::null_mut(), Ordering::AcqRel);
        // SAFETY: it came from `Box::into_raw` in `offer`, and only one swap can have returned it.
        (!parcel.is_null()).then(|| unsafe { Box::from_raw(parcel) }.into_inner())
    }
}

impl<T> Drop for Port<T> {
    fn drop(&mut self) {
        self.take();
    }
}
