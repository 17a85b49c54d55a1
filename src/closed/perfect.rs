//! The table for keys that are a perfect hash.

use super::Access;
use super::dense::{self, Dense, DenseView};
use super::slots::{self, Slots, Verdict, Write};

/// The values that a perfect hash takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HashRange {
    /// `0..len`, much of which may be reached: cells of a map, nodes of a graph. The table is an
    /// array of 8 × `len` bytes.
    Dense {
        /// One more than the greatest hash.
        len: u64,
    },
    /// `0..2^bits`, little of which will be reached: packed states. The table grows with the keys
    /// in it, by 10 to 20 bytes for each.
    Sparse {
        /// At most 64. Each bit saved leaves one more for the value beside the key.
        bits: u32,
    },
}

impl HashRange {
    /// Whether `hash` lies in this range.
    #[inline]
    pub fn contains(self, hash: u64) -> bool {
        match self {
            HashRange::Dense { len } => hash < len,
            HashRange::Sparse { bits } => 64 - hash.leading_zeros() <= bits,
        }
    }

    /// The bits that the greatest hash needs, and at least 1.
    pub(crate) fn bits(self) -> u32 {
        match self {
            HashRange::Dense { len } => 64 - len.saturating_sub(1).leading_zeros(),
            HashRange::Sparse { bits } => bits,
        }
        .clamp(1, 64)
    }
}

/// What became of a value that was offered to a [`PerfectTable`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lowered {
    /// The key was new.
    Inserted,
    /// The value took the place of this greater one.
    Replaced(u64),
    /// The key already has a value that is no greater.
    Lost,
    /// The key is absent and stays so, because it or the value is out of range.
    DoesNotFit,
}

impl Lowered {
    /// Whether the table took the value.
    #[inline]
    pub fn won(self) -> bool {
        matches!(self, Lowered::Inserted | Lowered::Replaced(_))
    }
}

/// A lock-free map from a perfect hash to the least value offered for it, one word to a key.
///
/// Values are below 2⁵² in a dense table. In a sparse one they are below 2^(64 − bits) − 1, or
/// 255 if that is more.
pub struct PerfectTable(Kind<Dense, Box<Slots>>);

enum Kind<D, S> {
    Dense(D),
    Sparse(S, Packing),
}

/// How a sparse key and its value share a word.
#[derive(Clone, Copy)]
struct Packing {
    /// The leading bits that a key leaves at 0.
    spare_bits: u32,
    /// A payload is this less the value, and so never 0.
    ceiling: u64,
}

impl Packing {
    fn new(key_bits: u32) -> Self {
        let spare_bits = 64 - key_bits;
        Self { spare_bits, ceiling: (1 << spare_bits.max(8)) - 1 }
    }

    /// Spreads keys, which cluster, over the top bits of a word. Each step is a bijection on those.
    #[inline(always)]
    fn mix(self, key: u64) -> u64 {
        // 2^64 divided by the golden ratio, and the first multiplier of SplitMix64. Both are odd.
        let mixed = (key << self.spare_bits).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let folded = mixed >> (32 - self.spare_bits / 2) & (u64::MAX << self.spare_bits);
        (mixed ^ folded).wrapping_mul(0xbf58_476d_1ce4_e5b9)
    }

    #[inline(always)]
    fn holds(self, key: u64) -> bool {
        key <= u64::MAX >> self.spare_bits
    }
}

impl PerfectTable {
    /// An empty table. A dense range that the system has no memory for is treated as sparse.
    pub fn new(range: HashRange) -> Self {
        if let HashRange::Dense { len } = range
            && let Some(dense) = usize::try_from(len).ok().and_then(Dense::new)
        {
            return Self(Kind::Dense(dense));
        }
        let packing = Packing::new(range.bits());
        Self(Kind::Sparse(
            Box::new(Slots::new(range.bits(), packing.ceiling.count_ones())),
            packing,
        ))
    }

    /// Empties the table for keys in `range`, keeping what memory it can. A dense table is emptied
    /// without being touched.
    pub fn reset(&mut self, range: HashRange) {
        match (&mut self.0, range) {
            (Kind::Dense(dense), HashRange::Dense { len }) if dense.len() as u64 == len => {
                dense.clear()
            }
            (Kind::Sparse(slots, packing), HashRange::Sparse { .. }) => {
                *packing = Packing::new(range.bits());
                slots.reset(range.bits(), packing.ceiling.count_ones());
            }
            _ => *self = Self::new(range),
        }
    }

    /// This thread's way into the table.
    pub fn handle(&self) -> PerfectHandle<'_> {
        PerfectHandle(match &self.0 {
            Kind::Dense(dense) => Kind::Dense(dense.view(Access::Shared)),
            Kind::Sparse(slots, packing) => Kind::Sparse(slots.handle(), *packing),
        })
    }

    /// A faster handle, for when no other thread has the table.
    pub fn exclusive(&mut self) -> PerfectHandle<'_> {
        PerfectHandle(match &mut self.0 {
            Kind::Dense(dense) => Kind::Dense(dense.view(Access::Exclusive)),
            Kind::Sparse(slots, packing) => Kind::Sparse(slots.exclusive(), *packing),
        })
    }

    /// The memory in use.
    pub fn bytes(&self) -> usize {
        match &self.0 {
            Kind::Dense(dense) => dense.view(Access::Shared).bytes(),
            Kind::Sparse(slots, _) => slots.bytes(),
        }
    }
}

/// One thread's way into a [`PerfectTable`].
pub struct PerfectHandle<'t>(Kind<DenseView<'t>, slots::Handle<'t>>);

impl<'t> PerfectHandle<'t> {
    /// Starts a batch of operations.
    #[inline(always)]
    pub fn pin(&mut self) -> PerfectPin<'_> {
        PerfectPin(match &mut self.0 {
            Kind::Dense(dense) => Kind::Dense(*dense),
            Kind::Sparse(handle, packing) => Kind::Sparse(handle.pin(), *packing),
        })
    }

    pub(crate) fn as_dense(&self) -> Option<DenseView<'t>> {
        match self.0 {
            Kind::Dense(dense) => Some(dense),
            Kind::Sparse(..) => None,
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        match &self.0 {
            Kind::Dense(dense) => dense.bytes(),
            Kind::Sparse(handle, _) => handle.bytes(),
        }
    }
}

/// A batch of operations on a [`PerfectTable`].
pub struct PerfectPin<'h>(Kind<DenseView<'h>, slots::Pin<'h>>);

impl PerfectPin<'_> {
    /// Starts loading the slot of `key`. Doing so for dozens of keys before using them hides the
    /// latency of memory.
    #[inline(always)]
    pub fn prefetch(&self, key: u64) {
        match &self.0 {
            Kind::Dense(dense) => dense.prefetch(key),
            Kind::Sparse(pin, packing) => pin.prefetch(packing.mix(key)),
        }
    }

    #[inline(always)]
    pub(crate) fn has_room_for(&self, value: u64) -> bool {
        match &self.0 {
            Kind::Dense(_) => value <= dense::MAX_VALUE,
            Kind::Sparse(_, packing) => value < packing.ceiling,
        }
    }

    /// The least value offered for `key`.
    #[inline]
    pub fn get(&self, key: u64) -> Option<u64> {
        match &self.0 {
            Kind::Dense(dense) => dense.get(key),
            Kind::Sparse(_, packing) if !packing.holds(key) => None,
            Kind::Sparse(pin, packing) => {
                Some(packing.ceiling - pin.get(packing.mix(key), |_| true)?)
            }
        }
    }

    /// Gives `key` this value, unless it has one that is no greater.
    #[inline]
    pub fn lower(&mut self, key: u64, value: u64) -> Lowered {
        self.lower_if(key, value, |current| value < current)
    }

    /// Like `lower`, where `beats` says which of the greater values to replace.
    #[inline(always)]
    pub(crate) fn lower_if(
        &mut self,
        key: u64,
        value: u64,
        beats: impl Fn(u64) -> bool,
    ) -> Lowered {
        let write = match &mut self.0 {
            Kind::Dense(dense) => dense.lower_if(key, value, beats),
            Kind::Sparse(pin, packing) if packing.holds(key) && value < packing.ceiling => {
                let ceiling = packing.ceiling;
                let judge =
                    |found| if beats(ceiling - found) { Verdict::Replace } else { Verdict::Keep };
                Some(
                    pin.offer::<true>(packing.mix(key), ceiling - value, judge)
                        .map(|found| ceiling - found),
                )
            }
            Kind::Sparse(..) => None,
        };
        match write {
            Some(Write::Inserted) => Lowered::Inserted,
            Some(Write::Replaced(old)) => Lowered::Replaced(old),
            Some(Write::Lost) => Lowered::Lost,
            None => self.refuse(key),
        }
    }

    /// Any value that the table holds is less than one that does not fit.
    #[cold]
    fn refuse(&self, key: u64) -> Lowered {
        self.get(key).map_or(Lowered::DoesNotFit, |_| Lowered::Lost)
    }
}

opaque_debug!(PerfectTable);
opaque_debug!(PerfectHandle<'_>);
opaque_debug!(PerfectPin<'_>);
