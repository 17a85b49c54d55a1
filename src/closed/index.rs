//! Finds records in an arena by a hash of their key.
//!
//! A slot holds 31 bits of the hash, a flag for the caller, and the 32-bit id of a record. Records
//! never change: a better one takes a new id, which is swapped in. Growth needs only the slots, so
//! no key is ever hashed twice.

use super::slots::{self, Slots};
pub(crate) use super::slots::{Verdict, Write};
use crate::memory::Id;

const HASH_BITS: u32 = 31;
const PAYLOAD_BITS: u32 = 33;

/// The part of a hash that the index keeps.
#[derive(Clone, Copy)]
pub(crate) struct Fingerprint(u32);

impl Fingerprint {
    #[inline(always)]
    pub(crate) fn of(hash: u64) -> Self {
        Self((hash >> (64 - HASH_BITS)) as u32)
    }

    #[inline(always)]
    pub(crate) fn to_hash(self) -> u64 {
        u64::from(self.0) << (64 - HASH_BITS)
    }
}

/// The payload of a slot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Link {
    pub(crate) id: Id,
    pub(crate) flag: bool,
}

impl Link {
    #[inline(always)]
    fn pack(self) -> u64 {
        u64::from(self.flag) << 32 | u64::from(self.id.bits())
    }

    #[inline(always)]
    fn unpack(payload: u64) -> Self {
        Self { id: Id::from_bits(payload as u32).unwrap_or(Id::NONE), flag: payload >> 32 != 0 }
    }
}

pub(crate) struct Index(Slots);

impl Default for Index {
    fn default() -> Self {
        Self(Slots::new(HASH_BITS, PAYLOAD_BITS))
    }
}

impl Index {
    pub(crate) fn clear(&mut self) {
        self.0.reset(HASH_BITS, PAYLOAD_BITS);
    }

    pub(crate) fn handle(&self) -> IndexHandle<'_> {
        IndexHandle(self.0.handle())
    }

    pub(crate) fn exclusive(&mut self) -> IndexHandle<'_> {
        IndexHandle(self.0.exclusive())
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

pub(crate) struct IndexHandle<'t>(slots::Handle<'t>);

impl IndexHandle<'_> {
    #[inline(always)]
    pub(crate) fn pin(&mut self) -> IndexPin<'_> {
        IndexPin(self.0.pin())
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

pub(crate) struct IndexPin<'h>(slots::Pin<'h>);

impl IndexPin<'_> {
    #[inline(always)]
    pub(crate) fn prefetch(&self, print: Fingerprint) {
        self.0.prefetch(print.to_hash());
    }

    #[inline]
    pub(crate) fn get(
        &self,
        print: Fingerprint,
        mut is_key: impl FnMut(Id) -> bool,
    ) -> Option<Link> {
        self.0.get(print.to_hash(), |found| is_key(Link::unpack(found).id)).map(Link::unpack)
    }

    /// Links a record, in place of the one that `judge` says to replace or else as a new key.
    /// Unless the offer is lost, other threads may have read the record.
    #[inline(always)]
    pub(crate) fn offer(
        &mut self,
        print: Fingerprint,
        link: Link,
        mut judge: impl FnMut(Id) -> Verdict,
    ) -> Write<Link> {
        let judge = |found| match Link::unpack(found).id {
            id if id == link.id => Verdict::Keep,
            id => judge(id),
        };
        self.0.offer::<true>(print.to_hash(), link.pack(), judge).map(Link::unpack)
    }

    /// Sets the flag of a record that is still linked, and says whether it did.
    #[inline(always)]
    pub(crate) fn raise_flag(&mut self, print: Fingerprint, id: Id) -> bool {
        let judge = |found| match Link::unpack(found) {
            link if link.id != id => Verdict::OtherKey,
            Link { flag: true, .. } => Verdict::Keep,
            Link { flag: false, .. } => Verdict::Replace,
        };
        self.0.offer::<false>(print.to_hash(), Link { id, flag: true }.pack(), judge) != Write::Lost
    }
}
