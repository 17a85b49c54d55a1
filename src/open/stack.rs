//! Stacks of items in linked chunks, and the pool that the chunks come from.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::ptr::NonNull;

use crate::memory::{Region, prefetch};
use crate::sync::TINY;

/// A stack's chunks grow through these capacities, so that small stacks stay small.
const CAPACITIES: [u32; 3] = if TINY { [1, 2, 3] } else { [8, 64, 512] };

/// The start of a chunk. Its items follow.
#[repr(C)]
struct Chunk<T> {
    /// The full chunk below this one in a stack, or the next one in a free list.
    below: Option<NonNull<Chunk<T>>>,
    class: usize,
    items: [T; 0],
}

/// Hands out chunks from regions of rising size, and takes them back for reuse.
pub(super) struct Pool<T> {
    regions: Vec<Region>,
    /// Regions before this one are used up, and this one up to `offset`.
    region: usize,
    offset: usize,
    free: [Option<NonNull<Chunk<T>>>; CAPACITIES.len()],
    bytes: usize,
}

// SAFETY: the pointers lead only into the pool's own regions.
unsafe impl<T: Send> Send for Pool<T> {}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { regions: Vec::new(), region: 0, offset: 0, free: [None; _], bytes: 0 }
    }
}

impl<T> Pool<T> {
    /// The memory that has been handed out at some time.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Takes every chunk back.
    ///
    /// # Safety
    /// No stack that holds a chunk of this pool is used again.
    pub(super) unsafe fn rewind(&mut self) {
        *self = Self { regions: std::mem::take(&mut self.regions), ..Self::default() };
    }

    #[inline]
    fn take(&mut self, class: usize) -> NonNull<Chunk<T>> {
        let Some(chunk) = self.free[class] else { return self.carve(class) };
        // SAFETY: a free chunk's header links the list.
        self.free[class] = unsafe { chunk.as_ref().below };
        chunk
    }

    fn carve(&mut self, class: usize) -> NonNull<Chunk<T>> {
        let align = align_of::<Chunk<T>>();
        let size = size_of::<Chunk<T>>() + CAPACITIES[class] as usize * size_of::<T>();
        let size = size.next_multiple_of(align);
        while self.regions.get(self.region).is_some_and(|region| region.len() - self.offset < size)
        {
            (self.region, self.offset) = (self.region + 1, 0);
        }
        if self.region == self.regions.len() {
            // Quadruple up to a huge page, and from there grow by about a quarter.
            let len = (self.bytes * 3).clamp(4 << 10, 2 << 20).max(self.bytes / 8).max(size);
            let layout = Layout::from_size_align(len.next_power_of_two(), align);
            self.regions.push(Region::new(layout.expect("a region fits the address space")));
        }
        // SAFETY: the region has `size` bytes left at this offset, which is a multiple of `align`.
        let chunk = unsafe { self.regions[self.region].start().add(self.offset) };
        self.offset += size;
        self.bytes += size;
        chunk.cast()
    }
}

/// Last in, first out. Its top chunk is empty only if it is the last. It does not drop its items.
pub(super) struct Stack<T> {
    top: Option<NonNull<Chunk<T>>>,
    /// Of the top chunk; both are 0 if there is none.
    len: u32,
    capacity: u32,
    owns: PhantomData<T>,
}

// SAFETY: it owns its items like a `Vec`.
unsafe impl<T: Send> Send for Stack<T> {}

impl<T> Stack<T> {
    pub(super) const EMPTY: Self = Self { top: None, len: 0, capacity: 0, owns: PhantomData };

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub(super) fn has_room(&self) -> bool {
        self.len != self.capacity
    }

    /// # Safety
    /// A stack is always given the same pool, and is not used after the pool is dropped.
    #[inline(always)]
    pub(super) unsafe fn push(&mut self, pool: &mut Pool<T>, item: T) {
        // SAFETY: after growing there is a top chunk, with room at `len`.
        unsafe {
            if self.len == self.capacity {
                std::hint::cold_path();
                self.grow(pool);
            }
            Self::items(self.top.unwrap_unchecked()).add(self.len as usize).write(item);
        }
        self.len += 1;
    }

    /// # Safety
    /// As for `push`.
    #[inline(always)]
    pub(super) unsafe fn pop(&mut self, pool: &mut Pool<T>) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        // SAFETY: there was an item, in the top chunk, and it no longer counts as in it.
        unsafe {
            let top = self.top.unwrap_unchecked();
            let item = Self::items(top).add(self.len as usize).read();
            if top.as_ref().below.is_some() & (self.len == 0) {
                self.shrink(pool);
            }
            Some(item)
        }
    }

    /// Moves up to `most` items of the top chunk to `items`, in their order, and returns how many.
    ///
    /// # Safety
    /// As for `push`.
    #[inline(always)]
    pub(super) unsafe fn pop_into(
        &mut self,
        pool: &mut Pool<T>,
        most: usize,
        items: &mut Vec<T>,
    ) -> usize {
        let Some(top) = self.top else { return 0 };
        let count = most.min(self.len as usize);
        items.reserve(count);
        self.len -= count as u32;
        // SAFETY: the chunk is ours, and these items no longer count as in it. There is room for
        // them after the end of `items`.
        unsafe {
            let (from, to) =
                (Self::items(top).add(self.len as usize), items.as_mut_ptr().add(items.len()));
            to.copy_from_nonoverlapping(from, count);
            items.set_len(items.len() + count);
            if self.len == 0 && top.as_ref().below.is_some() {
                self.shrink(pool);
            }
        }
        count
    }

    /// Gives back the last chunk of a stack that is empty.
    ///
    /// # Safety
    /// As for `push`.
    #[inline]
    pub(super) unsafe fn release(mut self, pool: &mut Pool<T>) {
        // SAFETY: the caller promises the same.
        unsafe { self.shrink(pool) };
    }

    /// # Safety
    /// The stack's pool is alive.
    pub(super) unsafe fn iter(&self) -> impl Iterator<Item = &T> {
        // SAFETY: the chunks are ours, and those below the top are full.
        std::iter::successors(self.top, |chunk| unsafe { chunk.as_ref().below }).flat_map(
            |chunk| unsafe {
                let len = if Some(chunk) == self.top {
                    self.len
                } else {
                    CAPACITIES[chunk.as_ref().class]
                };
                std::slice::from_raw_parts(Self::items(chunk), len as usize)
            },
        )
    }

    #[inline(always)]
    unsafe fn grow(&mut self, pool: &mut Pool<T>) {
        let class = CAPACITIES[..CAPACITIES.len() - 1]
            .iter()
            .filter(|&&size| size <= self.capacity)
            .count();
        let chunk = pool.take(class);
        // SAFETY: the pool gave us the chunk.
        unsafe { chunk.write(Chunk { below: self.top, class, items: [] }) };
        (self.top, self.len, self.capacity) = (Some(chunk), 0, CAPACITIES[class]);
    }

    /// Gives back the top chunk, which is empty.
    ///
    /// # Safety
    /// As for `push`.
    #[inline]
    unsafe fn shrink(&mut self, pool: &mut Pool<T>) {
        let Some(mut top) = self.top else { return };
        // SAFETY: the stack's chunks have initialised headers, and nobody else refers to them.
        unsafe {
            let chunk = top.as_mut();
            self.top = std::mem::replace(&mut chunk.below, pool.free[chunk.class]);
            pool.free[chunk.class] = Some(top);
            self.capacity = self.top.map_or(0, |below| {
                // The header after next has gone cold since it was written.
                prefetch(below.as_ref().below.unwrap_or(below).as_ptr());
                CAPACITIES[below.as_ref().class]
            });
        }
        self.len = self.capacity;
    }

    #[inline(always)]
    fn items(chunk: NonNull<Chunk<T>>) -> *mut T {
        chunk.as_ptr().wrapping_byte_add(std::mem::offset_of!(Chunk<T>, items)).cast()
    }
}
