//! Finds records in an arena by a hash of their key.
//!
//! A slot holds the top 32 bits of the hash and the 32-bit id of a record. Records never change: a
//! better one takes a new id, which is swapped in. Growth needs only the slots, so no key is ever
//! hashed twice.

pub(crate) use super::slots::Verdict;
use super::slots::{self, Slots, Write};
use crate::memory::Id;

const HALF: u32 = 32;
const SHAPE: slots::Shape = slots::Shape::new(HALF, HALF);

#[inline(always)]
fn fingerprint(hash: u64) -> u64 {
    hash >> HALF << HALF
}

#[inline(always)]
fn unpack(payload: u64) -> Id {
    // SAFETY: every payload is the bits of an id.
    unsafe { Id::from_bits(payload as u32).unwrap_unchecked() }
}

/// A record was not linked, and no other thread has seen it.
pub(crate) struct Lost;

pub(crate) struct Index(Slots);

impl Default for Index {
    fn default() -> Self {
        Self(Slots::new(SHAPE))
    }
}

impl Index {
    pub(crate) fn clear(&mut self) {
        self.0.reset(SHAPE);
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

impl<'h> IndexPin<'h> {
    #[inline(always)]
    pub(crate) fn prefetch(&self, hash: u64) {
        self.0.prefetch(fingerprint(hash));
    }

    /// A record to prefetch, not to read: one that is likely to have the key, or else `fallback`.
    #[inline(always)]
    pub(crate) fn glance(&self, hash: u64, fallback: Id) -> Id {
        unpack(self.0.glance(SHAPE, fingerprint(hash), fallback.bits().into()))
    }

    #[inline(always)]
    pub(crate) fn get(&self, hash: u64, mut is_key: impl FnMut(Id) -> bool) -> Option<Id> {
        self.0.get(SHAPE, fingerprint(hash), |found| is_key(unpack(found))).map(unpack)
    }

    /// Where a record would go: in place of the one that `judge` says to replace, or else as a new
    /// key. `None` if it says to keep one.
    #[inline(always)]
    pub(crate) fn seek(
        &mut self,
        hash: u64,
        mut judge: impl FnMut(Id) -> Verdict,
    ) -> Option<Opening<'_, 'h>> {
        let opening = self.0.seek(
            SHAPE,
            fingerprint(hash),
            #[inline(always)]
            move |found| judge(unpack(found)),
        );
        opening.map(Opening)
    }

    /// Lets the table reuse what it has outgrown, and returns its size.
    pub(crate) fn repin(&mut self) -> usize {
        self.0.repin()
    }
}

/// Where a record would go.
pub(crate) struct Opening<'p, 'h>(slots::Opening<'p, 'h>);

impl Opening<'_, '_> {
    #[inline(always)]
    pub(crate) fn is_ready(&self) -> bool {
        self.0.is_ready()
    }

    /// Links the record there, or if another thread came first, where `judge` now says. Returns the
    /// record that it replaced. `is_alone` is a shortcut, and not for the first record of a page.
    #[inline(always)]
    pub(crate) fn link(
        self,
        is_alone: bool,
        id: Id,
        mut judge: impl FnMut(Id) -> Verdict,
    ) -> Result<Option<Id>, Lost> {
        let judge =
            move |found| if unpack(found) == id { Verdict::Keep } else { judge(unpack(found)) };
        let write = if !is_alone && id.is_milestone() {
            self.0.inspect_and_fill(SHAPE, id.bits().into(), judge)
        } else {
            self.0.fill(is_alone, SHAPE, id.bits().into(), judge)
        };
        match write {
            Write::Won(replaced) => Ok(Id::from_bits(replaced as u32)),
            Write::Lost => Err(Lost),
        }
    }
}
