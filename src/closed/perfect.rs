//! The table for keys that are a perfect hash.

use super::dense::{Dense, DenseView};
use super::slots::{self, Shape, Slots, Verdict, Write};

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
pub struct PerfectTable(Kind<Dense, Sparse<Box<Slots>>>);

pub(crate) enum Kind<D, S> {
    Dense(D),
    Sparse(S),
}

/// Slots, or a way into them, with how their words are packed.
pub(crate) struct Sparse<T>(T, Packing);

/// How a sparse key and its value share a word.
#[derive(Clone, Copy)]
struct Packing {
    last_key: u64,
    /// Multiplying by this is a bijection from keys to the top bits of a word, which are `top`.
    multiplier: u64,
    top: u64,
    /// A payload is this less the value, and so never 0.
    ceiling: u64,
    shape: Shape,
}

impl Packing {
    fn new(key_bits: u32) -> Self {
        let spare_bits = 64 - key_bits;
        let value_bits = spare_bits.max(8);
        Self {
            last_key: u64::MAX >> spare_bits,
            // The keys' range divided by the golden ratio, made odd.
            multiplier: (0x9e37_79b9_7f4a_7c15 >> spare_bits | 1) << spare_bits,
            top: u64::MAX << spare_bits,
            ceiling: (1 << value_bits) - 1,
            shape: Shape::new(key_bits, value_bits),
        }
    }

    /// Spreads keys, which cluster, over the top bits of a word. Each step is a bijection on those.
    #[inline(always)]
    fn mix(&self, key: u64) -> u64 {
        let mixed = key.wrapping_mul(self.multiplier);
        (mixed ^ mixed >> 17 & self.top).wrapping_mul(0xbf58_476d_1ce4_e5b9)
    }

    #[inline(always)]
    fn holds(&self, key: u64) -> bool {
        key <= self.last_key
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
        Self(Kind::Sparse(Sparse(Box::new(Slots::new(packing.shape)), packing)))
    }

    /// Empties the table for keys in `range`, keeping what memory it can. A dense table is emptied
    /// without being touched.
    pub fn reset(&mut self, range: HashRange) {
        match (&mut self.0, range) {
            (Kind::Dense(dense), HashRange::Dense { len }) if dense.len() as u64 == len => {
                dense.clear()
            }
            (Kind::Sparse(Sparse(slots, packing)), HashRange::Sparse { .. }) => {
                *packing = Packing::new(range.bits());
                slots.reset(packing.shape);
            }
            _ => *self = Self::new(range),
        }
    }

    /// This thread's way into the table.
    pub fn handle(&self) -> PerfectHandle<'_> {
        PerfectHandle(match &self.0 {
            Kind::Dense(dense) => Kind::Dense(dense.view(true)),
            Kind::Sparse(Sparse(slots, packing)) => Kind::Sparse(Sparse(slots.handle(), *packing)),
        })
    }

    /// A faster handle, for when no other thread has the table.
    pub fn exclusive(&mut self) -> PerfectHandle<'_> {
        PerfectHandle(match &mut self.0 {
            Kind::Dense(dense) => Kind::Dense(dense.view(false)),
            Kind::Sparse(Sparse(slots, packing)) => {
                Kind::Sparse(Sparse(slots.exclusive(), *packing))
            }
        })
    }

    /// The memory in use.
    pub fn bytes(&self) -> usize {
        match &self.0 {
            Kind::Dense(dense) => dense.view(true).bytes(),
            Kind::Sparse(Sparse(slots, _)) => slots.bytes(),
        }
    }
}

/// One thread's way into a [`PerfectTable`].
pub struct PerfectHandle<'t>(Kind<DenseView<'t>, Sparse<slots::Handle<'t>>>);

impl PerfectHandle<'_> {
    /// Starts a batch of operations.
    #[inline(always)]
    pub fn pin(&mut self) -> PerfectPin<'_> {
        PerfectPin(match &mut self.0 {
            Kind::Dense(dense) => Kind::Dense(*dense),
            Kind::Sparse(Sparse(handle, packing)) => {
                Kind::Sparse(Sparse(SparsePin(handle.pin()), *packing))
            }
        })
    }

    pub(crate) fn bytes(&self) -> usize {
        match &self.0 {
            Kind::Dense(dense) => dense.bytes(),
            Kind::Sparse(Sparse(handle, _)) => handle.bytes(),
        }
    }
}

/// A batch of operations on a [`PerfectTable`].
pub struct PerfectPin<'h>(pub(crate) Kind<DenseView<'h>, Sparse<SparsePin<'h>>>);

impl PerfectPin<'_> {
    /// Starts loading the slot of `key`. Doing so for dozens of keys before using them hides the
    /// latency of memory.
    #[inline]
    pub fn prefetch(&self, key: u64) {
        match &self.0 {
            Kind::Dense(dense) => dense.prefetch(key),
            Kind::Sparse(sparse) => sparse.prefetch(key),
        }
    }

    /// The least value offered for `key`.
    #[inline]
    pub fn get(&self, key: u64) -> Option<u64> {
        match &self.0 {
            Kind::Dense(dense) => dense.get(key),
            Kind::Sparse(sparse) => sparse.get(key),
        }
    }

    /// Gives `key` this value, unless it has one that is no greater.
    #[inline]
    pub fn lower(&mut self, key: u64, value: u64) -> Lowered {
        match &mut self.0 {
            Kind::Dense(dense) => dense.lower_if(key, value, |current| value < current),
            Kind::Sparse(sparse) => sparse.lower_if(key, value, |current| value < current),
        }
    }
}

/// A pinned table of one kind.
pub(crate) trait Minima {
    const IS_DENSE: bool = false;

    #[inline(always)]
    fn as_dense(&self) -> Option<DenseView<'_>> {
        None
    }

    fn prefetch(&self, key: u64);

    fn get(&self, key: u64) -> Option<u64>;

    /// `None` if the key or the value is out of range.
    fn offer(&mut self, key: u64, value: u64, beats: impl Fn(u64) -> bool) -> Option<Lowered>;

    /// Lets the table reuse what it has outgrown, and returns its size.
    fn repin(&mut self) -> usize;

    /// Gives `key` this value, if it has none or one of the greater ones that it `beats`.
    #[inline(always)]
    fn lower_if(&mut self, key: u64, value: u64, beats: impl Fn(u64) -> bool) -> Lowered {
        match self.offer(key, value, beats) {
            Some(lowered) => lowered,
            None if self.has(key) => Lowered::Lost,
            None => Lowered::DoesNotFit,
        }
    }

    /// Any value that the table holds is less than one that does not fit.
    #[cold]
    #[inline(never)]
    fn has(&self, key: u64) -> bool {
        self.get(key).is_some()
    }
}

pub(crate) struct SparsePin<'h>(slots::Pin<'h>);

impl Minima for Sparse<SparsePin<'_>> {
    #[inline(always)]
    fn prefetch(&self, key: u64) {
        let Sparse(SparsePin(pin), packing) = self;
        pin.prefetch(packing.mix(key));
    }

    #[inline]
    fn get(&self, key: u64) -> Option<u64> {
        let Sparse(SparsePin(pin), packing) = self;
        Some(packing.ceiling - pin.get(packing.shape, packing.mix(key), |_| packing.holds(key))?)
    }

    #[inline(always)]
    fn offer(&mut self, key: u64, value: u64, beats: impl Fn(u64) -> bool) -> Option<Lowered> {
        let Sparse(SparsePin(pin), packing) = self;
        let ceiling = packing.ceiling;
        if !packing.holds(key) || value >= ceiling {
            std::hint::cold_path();
            return None;
        }
        let judge =
            move |found| if beats(ceiling - found) { Verdict::Replace } else { Verdict::Keep };
        Some(match pin.offer(packing.shape, packing.mix(key), ceiling - value, judge) {
            Write::Lost => Lowered::Lost,
            Write::Won(0) => Lowered::Inserted,
            Write::Won(found) => Lowered::Replaced(ceiling - found),
        })
    }

    fn repin(&mut self) -> usize {
        self.0.0.repin()
    }
}

opaque_debug!(PerfectTable);
opaque_debug!(PerfectHandle<'_>);
opaque_debug!(PerfectPin<'_>);
