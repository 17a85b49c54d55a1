//! Lazy initialisation that never waits.

use std::marker::PhantomData;
use std::ptr;

use crate::sync::{AtomicPtr, Ordering, Published};

/// A box that is filled on first use. Racing threads each make a value, and one is kept.
pub(crate) struct OnceBox<T> {
    value: AtomicPtr<Published<T>>,
    owns: PhantomData<*mut T>,
}

// SAFETY: it owns its `T` like a `Box`.
unsafe impl<T: Send> Send for OnceBox<T> {}
// SAFETY: threads that share it share the `T`, and one may drop what another made.
unsafe impl<T: Send + Sync> Sync for OnceBox<T> {}

impl<T> Default for OnceBox<T> {
    fn default() -> Self {
        Self { value: AtomicPtr::new(ptr::null_mut()), owns: PhantomData }
    }
}

impl<T> OnceBox<T> {
    #[inline]
    pub(crate) fn get(&self) -> Option<&T> {
        // SAFETY: the pointer is null or a box that lives as long as `self`.
        unsafe { self.value.load(Ordering::Acquire).as_ref() }.map(Published::get)
    }

    #[inline]
    pub(crate) fn get_or_init(&self, create: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| self.init(create))
    }

    #[cold]
    fn init(&self, create: impl FnOnce() -> T) -> &T {
        let ours = Box::into_raw(Box::new(Published::new(create())));
        let race = self.value.compare_exchange(
            ptr::null_mut(),
            ours,
            Ordering::Release,
            Ordering::Acquire,
        );
        let kept = race.map_or_else(
            |theirs| {
                // SAFETY: no other thread has seen our box.
                drop(unsafe { Box::from_raw(ours) });
                theirs
            },
            |_| ours,
        );
        // SAFETY: the box that was kept lives as long as `self`.
        unsafe { &*kept }.get()
    }
}

impl<T> Drop for OnceBox<T> {
    fn drop(&mut self) {
        let value = self.value.load(Ordering::Relaxed);
        if !value.is_null() {
            // SAFETY: it came from `Box::into_raw`, and every borrow of it has ended.
            drop(unsafe { Box::from_raw(value) });
        }
    }
}
