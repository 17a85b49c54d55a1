//! The table for keys that have no perfect hash.

use std::hash::Hash;

use super::KeyHasher;
use super::index::{Index, IndexHandle, IndexPin, Verdict};
use crate::memory::{Arena, Cursor};

/// A lock-free map from any key to the least value offered for it.
///
/// Each offer that wins keeps its key and value until the table is dropped, and takes 10 to 20
/// bytes more if the key is new. A handle that wins anything takes room for 256 at a time. The
/// table panics beyond 3 × 2³⁰ of them.
///
/// ```
/// let table = manystar::closed::HashedTable::new();
/// let mut handle = table.handle();
/// assert!(handle.pin().lower("Lyon", 4.5));
/// assert!(!handle.pin().lower("Lyon", 6.0));
/// assert_eq!(handle.pin().get(&"Lyon"), Some(&4.5));
/// ```
pub struct HashedTable<K, V> {
    index: Index,
    records: Arena<(K, V)>,
    hasher: KeyHasher,
}

impl<K, V> Default for HashedTable<K, V> {
    fn default() -> Self {
        Self { index: Index::default(), records: Arena::default(), hasher: KeyHasher::default() }
    }
}

impl<K, V> HashedTable<K, V> {
    /// An empty table.
    pub fn new() -> Self {
        Self::default()
    }

    /// This thread's way into the table.
    pub fn handle(&self) -> HashedHandle<'_, K, V> {
        HashedHandle { table: self, index: self.index.handle(), cursor: Cursor::default() }
    }

    /// The memory in use, without what keys and values own.
    pub fn bytes(&self) -> usize {
        self.index.bytes() + self.records.bytes()
    }
}

/// One thread's way into a [`HashedTable`].
pub struct HashedHandle<'t, K, V> {
    table: &'t HashedTable<K, V>,
    index: IndexHandle<'t>,
    cursor: Cursor<(K, V)>,
}

impl<'t, K, V> HashedHandle<'t, K, V> {
    /// Starts a batch of operations.
    #[inline]
    pub fn pin(&mut self) -> HashedPin<'_, 't, K, V> {
        HashedPin { table: self.table, index: self.index.pin(), cursor: &mut self.cursor }
    }
}

/// A batch of operations on a [`HashedTable`].
pub struct HashedPin<'h, 't, K, V> {
    table: &'t HashedTable<K, V>,
    index: IndexPin<'h>,
    cursor: &'h mut Cursor<(K, V)>,
}

impl<'t, K: Hash + Eq, V: PartialOrd> HashedPin<'_, 't, K, V> {
    /// Starts loading the slot of `key`. Doing so for dozens of keys before using them hides the
    /// latency of memory.
    #[inline]
    pub fn prefetch(&self, key: &K) {
        self.index.prefetch(self.hash(key));
    }

    /// The least value offered for `key`.
    #[inline]
    pub fn get(&self, key: &K) -> Option<&'t V> {
        let records = &self.table.records;
        let id = self.index.get(self.hash(key), |id| records[id].0 == *key)?;
        Some(&records[id].1)
    }

    /// Gives `key` this value, unless it has one that is no greater. Returns whether that won.
    #[inline]
    pub fn lower(&mut self, key: K, value: V) -> bool {
        let records = &self.table.records;
        let judge = |other, key: &K, value: &V| match &records[other] {
            (other, _) if other != key => Verdict::OtherKey,
            (_, current) if value < current => Verdict::Replace,
            _ => Verdict::Keep,
        };
        let Some(opening) = self.index.seek(self.hash(&key), |other| judge(other, &key, &value))
        else {
            return false;
        };
        let pushed = records.push_if(self.cursor, (key, value), |id, (key, value)| {
            opening.link(false, id, |other| judge(other, key, value)).is_ok()
        });
        pushed.is_some()
    }

    #[inline]
    fn hash(&self, key: &K) -> u64 {
        self.table.hasher.hash(key)
    }
}

opaque_debug!(<K, V> HashedTable<K, V>);
opaque_debug!(<K, V> HashedHandle<'_, K, V>);
opaque_debug!(<K, V> HashedPin<'_, '_, K, V>);
