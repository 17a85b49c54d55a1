//! Appending to a `Vec` with no branch to mispredict.

/// The end of a `Vec`, held in registers.
pub(crate) struct Appender<'v, T> {
    items: &'v mut Vec<T>,
    /// Those of `items`.
    start: *mut T,
    len: usize,
    capacity: usize,
}

impl<'v, T> Appender<'v, T> {
    #[inline(always)]
    pub(crate) fn new(items: &'v mut Vec<T>) -> Self {
        Self { start: items.as_mut_ptr(), len: items.len(), capacity: items.capacity(), items }
    }

    /// Lends the `Vec`.
    #[inline(always)]
    pub(crate) fn with<R>(&mut self, act: impl FnOnce(&mut Vec<T>) -> R) -> R {
        // If `act` panics and that is caught, the next push looks at the `Vec` again.
        self.capacity = self.len;
        let result = act(self.items);
        (self.start, self.len, self.capacity) =
            (self.items.as_mut_ptr(), self.items.len(), self.items.capacity());
        result
    }

    /// Appends `item` if it is wanted. That takes a branch only if it has a destructor.
    #[inline(always)]
    pub(crate) fn push_if(&mut self, item: T, is_wanted: bool) {
        if std::mem::needs_drop::<T>() && !is_wanted {
            return;
        }
        if self.len == self.capacity {
            std::hint::cold_path();
            self.with(|items| items.reserve(1));
        }
        // SAFETY: there is room at `len`, and the item counts only once it is written.
        unsafe {
            self.start.add(self.len).write(item);
            self.len += usize::from(is_wanted);
            self.items.set_len(self.len);
        }
    }
}
