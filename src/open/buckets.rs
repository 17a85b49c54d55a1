//! One worker's priority queue.
//!
//! Items of equal priority share a bucket, found by hashing the priority, and a binary heap orders
//! the priorities. With full buckets an operation takes constant time; with a priority for every
//! item it is a heap. No range of priorities is assumed, and they need not rise.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;

use super::Priority;
use super::stack::{Pool, Stack};
use crate::random::mix;
use crate::sync::TINY;

const FIRST_LEN: usize = if TINY { 4 } else { 32 };

/// More than a random hash takes on average.
const FAIR_PROBES: usize = if TINY { 0 } else { 6 };

/// Found by a search for a multiplier that keeps neighbouring priorities apart when their step is
/// any power of two. The golden ratio does so for only some.
const SPREADER: u64 = 0x9ef3_0829_f3de_b061;

struct Bucket<T> {
    priority: Priority,
    items: Stack<T>,
}

impl<T> Bucket<T> {
    const VACANT: Self = Self { priority: Priority::NEVER, items: Stack::EMPTY };

    #[inline(always)]
    fn is_vacant(&self) -> bool {
        self.priority == Priority::NEVER
    }
}

/// Every stack here takes its chunks from `pool`, which is what their `unsafe` methods ask.
pub(super) struct Buckets<T> {
    /// Probed linearly. A power of two of them, of which up to half are in use.
    buckets: Vec<Bucket<T>>,
    /// The priorities that have a bucket.
    order: BinaryHeap<Reverse<Priority>>,
    /// The bucket of the least of them, or a vacant one if there is none.
    best: usize,
    /// Any multiplier crowds the priorities of some step together. This one changes once the
    /// `excess` of probes has cost as much as that does.
    spreader: u64,
    excess: usize,
    pool: Pool<T>,
    len: usize,
}

impl<T> Default for Buckets<T> {
    fn default() -> Self {
        let (buckets, order) = (vacant(FIRST_LEN), BinaryHeap::with_capacity(FIRST_LEN / 2));
        Self {
            buckets,
            order,
            best: 0,
            spreader: SPREADER,
            excess: 0,
            pool: Pool::default(),
            len: 0,
        }
    }
}

fn vacant<T>(len: usize) -> Vec<Bucket<T>> {
    (0..len).map(|_| Bucket::VACANT).collect()
}

impl<T> Buckets<T> {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn bytes(&self) -> usize {
        self.pool.bytes() + size_of_val(&self.buckets[..]) + size_of_val(self.order.as_slice())
    }

    #[inline(always)]
    pub(super) fn best(&self) -> Option<Priority> {
        self.order.peek().map(|best| best.0)
    }

    #[inline(always)]
    pub(super) fn push(&mut self, priority: Priority, item: T) {
        self.len += 1;
        let home = self.home(priority);
        // SAFETY: a home is a fraction of the number of buckets, which is never 0.
        let bucket = unsafe { self.buckets.get_unchecked_mut(home) };
        if bucket.priority == priority && bucket.items.has_room() {
            // SAFETY: see the type.
            unsafe { bucket.items.push(&mut self.pool, item) };
        } else {
            self.push_slowly(priority, item);
        }
    }

    #[cold]
    #[inline(never)]
    fn push_slowly(&mut self, priority: Priority, item: T) {
        if self.order.len() * 2 >= self.buckets.len() {
            let len = self.buckets.len();
            self.rebuild(len * if len < 4096 { 4 } else { 2 });
        } else if self.excess > self.buckets.len() {
            self.spreader = mix(self.spreader) | 1;
            self.rebuild(self.buckets.len());
        }
        let index = self.find(priority);
        self.count_probes(self.home(priority), index);
        if self.buckets[index].is_vacant() {
            if priority < self.buckets[self.best].priority {
                self.best = index;
            }
            self.buckets[index].priority = priority;
            self.order.push(Reverse(priority));
        }
        // SAFETY: see the type.
        unsafe { self.buckets[index].items.push(&mut self.pool, item) };
    }

    /// The newest item of the best bucket, if that has this priority. The bucket stays, since it is
    /// often refilled at once, so [`tidy`](Self::tidy) must come before `best`.
    #[inline(always)]
    pub(super) fn pop_at(&mut self, priority: Priority) -> Option<T> {
        let bucket = self.buckets.get_mut(self.best).filter(|best| best.priority == priority)?;
        // SAFETY: see the type.
        let item = unsafe { bucket.items.pop(&mut self.pool) }?;
        self.len -= 1;
        Some(item)
    }

    /// Moves up to `most` items of the best bucket to `items`. Returns how many, and whether it has
    /// more. It stays as for [`pop_at`](Self::pop_at).
    #[inline(always)]
    pub(super) fn pop_into(&mut self, most: usize, items: &mut Vec<T>) -> (usize, bool) {
        let stack = &mut self.buckets[self.best].items;
        // SAFETY: see the type.
        let count = unsafe { stack.pop_into(&mut self.pool, most, items) };
        self.len -= count;
        (count, !stack.is_empty())
    }

    /// The newest item of the best priority.
    #[inline]
    pub(super) fn pop(&mut self) -> Option<(Priority, T)> {
        let best = self.best()?;
        let item = self.pop_at(best)?;
        self.tidy();
        Some((best, item))
    }

    /// Closes empty buckets until the best has an item.
    #[inline(always)]
    pub(super) fn tidy(&mut self) {
        while self.buckets[self.best].items.is_empty() && !self.order.is_empty() {
            self.close_best();
        }
    }

    /// Every priority with its items, the best first and the rest in no order.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Priority, impl Iterator<Item = &T>)> {
        self.order.as_slice().iter().map(|&Reverse(priority)| {
            // SAFETY: see the type.
            (priority, unsafe { self.buckets[self.find(priority)].items.iter() })
        })
    }

    /// Drops the items and keeps their memory.
    pub(super) fn clear(&mut self) {
        self.drop_items();
        self.buckets.truncate(8 * FIRST_LEN);
        self.buckets.fill_with(|| Bucket::VACANT);
        self.order.clear();
        (self.best, self.spreader, self.excess, self.len) = (0, SPREADER, 0, 0);
        // SAFETY: the stacks went with the buckets.
        unsafe { self.pool.rewind() };
    }

    fn drop_items(&mut self) {
        if mem::needs_drop::<T>() {
            for bucket in &mut self.buckets {
                // SAFETY: see the type.
                while unsafe { bucket.items.pop(&mut self.pool) }.is_some() {}
            }
        }
    }

    #[inline(always)]
    fn home(&self, priority: Priority) -> usize {
        let folded = priority.0 as u64 ^ ((priority.0 >> 64) as u64).wrapping_mul(SPREADER);
        let hash = folded.wrapping_mul(self.spreader);
        ((u128::from(hash) * self.buckets.len() as u128) >> 64) as usize
    }

    /// The bucket of a priority, or the vacant one that it would get.
    #[inline(always)]
    fn find(&self, priority: Priority) -> usize {
        let mut index = self.home(priority);
        while self.buckets[index].priority != priority && !self.buckets[index].is_vacant() {
            index = (index + 1) & (self.buckets.len() - 1);
        }
        index
    }

    #[inline(always)]
    fn count_probes(&mut self, from: usize, to: usize) {
        let probes = to.wrapping_sub(from) & (self.buckets.len() - 1);
        self.excess = (self.excess + probes).saturating_sub(FAIR_PROBES);
    }

    #[inline(always)]
    fn find_best(&mut self) {
        self.best = self.best().map_or(0, |best| self.find(best));
    }

    #[cold]
    fn rebuild(&mut self, len: usize) {
        self.excess = 0;
        self.order.reserve(len / 2 - self.order.len());
        for bucket in mem::replace(&mut self.buckets, vacant(len)) {
            if !bucket.is_vacant() {
                let index = self.find(bucket.priority);
                self.buckets[index] = bucket;
            }
        }
        self.find_best();
    }

    /// Buckets that were pushed past the one that closes move up.
    #[inline(never)]
    fn close_best(&mut self) {
        self.order.pop();
        let (mut gap, last) = (self.best, self.buckets.len() - 1);
        let closed = mem::replace(&mut self.buckets[gap], Bucket::VACANT);
        // SAFETY: see the type.
        unsafe { closed.items.release(&mut self.pool) };
        let mut index = (gap + 1) & last;
        while !self.buckets[index].is_vacant() {
            let home = self.home(self.buckets[index].priority);
            if index.wrapping_sub(home) & last >= index.wrapping_sub(gap) & last {
                self.buckets.swap(mem::replace(&mut gap, index), index);
            }
            index = (index + 1) & last;
        }
        self.count_probes(self.best, index);
        self.find_best();
    }
}

impl<T> Drop for Buckets<T> {
    fn drop(&mut self) {
        self.drop_items();
    }
}
