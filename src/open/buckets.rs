//! One worker's priority queue.
//!
//! Items of equal priority share a bucket, found by hashing the priority, and a binary heap orders
//! the buckets. With full buckets an operation takes constant time; with a priority for every item
//! it is a heap. No range of priorities is assumed, and they need not rise.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Priority;
use super::stack::{Pool, Stack};

const NONE: u32 = u32::MAX;

struct Bucket<T> {
    priority: Priority,
    items: Stack<T>,
    /// The next bucket in a chain of the hash table, or in the free list.
    next: u32,
}

/// A bucket's place in the heap. Priorities are distinct, so they alone are compared.
#[derive(Clone, Copy)]
struct Ticket(Priority, u32);

impl PartialEq for Ticket {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Ticket {}

impl PartialOrd for Ticket {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }

    #[inline(always)]
    fn le(&self, other: &Self) -> bool {
        self.0 <= other.0
    }
}

impl Ord for Ticket {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.0.cmp(&other.0)
    }
}

/// Every stack here takes its chunks from `pool`, which is what their `unsafe` methods ask.
pub(super) struct Buckets<T> {
    buckets: Vec<Bucket<T>>,
    /// The first bucket of each chain; a power of two of them.
    chains: Vec<u32>,
    free: u32,
    /// The buckets that are in use.
    order: BinaryHeap<Reverse<Ticket>>,
    pool: Pool<T>,
    len: usize,
}

impl<T> Default for Buckets<T> {
    fn default() -> Self {
        Self {
            buckets: Vec::with_capacity(16),
            chains: vec![NONE; 64],
            free: NONE,
            order: BinaryHeap::with_capacity(16),
            pool: Pool::default(),
            len: 0,
        }
    }
}

impl<T> Buckets<T> {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn bytes(&self) -> usize {
        let per_bucket = size_of::<Bucket<T>>() + size_of::<Ticket>();
        self.pool.bytes() + self.buckets.len() * per_bucket + size_of_val(&self.chains[..])
    }

    #[inline(always)]
    pub(super) fn best(&self) -> Option<Priority> {
        self.order.peek().map(|ticket| ticket.0.0)
    }

    #[inline(always)]
    pub(super) fn push(&mut self, priority: Priority, item: T) {
        let mut index = self.chains[self.chain(priority)];
        let bucket = loop {
            match self.buckets.get_mut(index as usize) {
                Some(bucket) if bucket.priority == priority => break bucket,
                Some(bucket) => index = bucket.next,
                None => index = self.open_bucket(priority),
            }
        };
        // SAFETY: see the type.
        unsafe { bucket.items.push(&mut self.pool, item) };
        self.len += 1;
    }

    /// Moves up to `most` items of the best priority to `items`, and returns how many. Their bucket
    /// stays, since it is often refilled at once, so [`tidy`](Self::tidy) must come before `best`.
    #[inline(always)]
    pub(super) fn pop_into(&mut self, most: usize, items: &mut Vec<T>) -> usize {
        let Some(&Reverse(Ticket(_, index))) = self.order.peek() else { return 0 };
        // SAFETY: see the type.
        let count =
            unsafe { self.buckets[index as usize].items.pop_into(&mut self.pool, most, items) };
        self.len -= count;
        count
    }

    /// False if the best bucket is empty and the rank has no other, as far as a glance tells.
    #[inline(always)]
    pub(super) fn may_have_more_of_best_rank(&self) -> bool {
        self.order.peek().is_some_and(|&Reverse(Ticket(priority, index))| {
            priority.has_later_ties() || !self.buckets[index as usize].items.is_empty()
        })
    }

    /// Whether the best bucket has this priority, and an item.
    #[inline(always)]
    pub(super) fn has_best(&self, priority: Priority) -> bool {
        self.order.peek().is_some_and(|&Reverse(Ticket(best, index))| {
            best == priority && !self.buckets[index as usize].items.is_empty()
        })
    }

    /// The newest item of the best bucket, which stays as for [`pop_into`](Self::pop_into).
    #[inline(always)]
    pub(super) fn pop_best(&mut self) -> Option<T> {
        let &Reverse(Ticket(_, index)) = self.order.peek()?;
        // SAFETY: see the type.
        let item = unsafe { self.buckets[index as usize].items.pop(&mut self.pool) }?;
        self.len -= 1;
        Some(item)
    }

    /// The newest item of the best priority.
    #[inline]
    pub(super) fn pop(&mut self) -> Option<(Priority, T)> {
        let popped = (self.best()?, self.pop_best()?);
        self.tidy();
        Some(popped)
    }

    /// Closes empty buckets until the best has an item.
    #[inline(always)]
    pub(super) fn tidy(&mut self) {
        while let Some(&Reverse(Ticket(priority, index))) = self.order.peek()
            && self.buckets[index as usize].items.is_empty()
        {
            self.close_best_bucket(priority, index);
        }
    }

    /// Every priority with its items, the best first and the rest in no order.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Priority, impl Iterator<Item = &T>)> {
        self.order.as_slice().iter().map(|&Reverse(Ticket(priority, index))| {
            // SAFETY: see the type.
            (priority, unsafe { self.buckets[index as usize].items.iter() })
        })
    }

    /// Drops the items and keeps their memory.
    pub(super) fn clear(&mut self) {
        if std::mem::needs_drop::<T>() {
            while !self.order.is_empty() {
                self.pop_into(usize::MAX, &mut Vec::new());
                self.tidy();
            }
        }
        self.buckets.clear();
        self.order.clear();
        self.chains.truncate(1024);
        self.chains.fill(NONE);
        (self.free, self.len) = (NONE, 0);
        // SAFETY: the stacks went with the buckets.
        unsafe { self.pool.rewind() };
    }

    #[inline(always)]
    fn chain(&self, priority: Priority) -> usize {
        let folded = priority.0 as u64 ^ (priority.0 >> 64) as u64;
        ((u128::from(folded.wrapping_mul(0x9e37_79b9_7f4a_7c15)) * self.chains.len() as u128) >> 64)
            as usize
    }

    #[cold]
    fn open_bucket(&mut self, priority: Priority) -> u32 {
        let mut index = self.free;
        if let Some(bucket) = self.buckets.get_mut(index as usize) {
            (self.free, bucket.priority) = (bucket.next, priority);
        } else {
            index = u32::try_from(self.buckets.len()).expect("fewer than 2^32 priorities at once");
            if self.buckets.len() * 4 >= self.chains.len() {
                self.lengthen_chains();
            }
            self.buckets.push(Bucket { priority, items: Stack::default(), next: NONE });
        }
        self.link(index);
        self.order.push(Reverse(Ticket(priority, index)));
        index
    }

    /// Only called while no bucket is free.
    #[cold]
    fn lengthen_chains(&mut self) {
        self.chains = vec![NONE; self.chains.len() * 4];
        (0..self.buckets.len() as u32).for_each(|index| self.link(index));
    }

    #[inline(always)]
    fn link(&mut self, index: u32) {
        let chain = self.chain(self.buckets[index as usize].priority);
        self.buckets[index as usize].next = std::mem::replace(&mut self.chains[chain], index);
    }

    /// The bucket keeps its last chunk, a small one, for its next priority.
    #[inline(never)]
    fn close_best_bucket(&mut self, priority: Priority, index: u32) {
        self.order.pop();
        let after = std::mem::replace(&mut self.buckets[index as usize].next, self.free);
        self.free = index;
        let chain = self.chain(priority);
        let mut link = &mut self.chains[chain];
        while *link != index {
            let before = *link as usize;
            link = &mut self.buckets[before].next;
        }
        *link = after;
    }
}

impl<T> Drop for Buckets<T> {
    fn drop(&mut self) {
        if std::mem::needs_drop::<T>() {
            self.clear();
        }
    }
}
