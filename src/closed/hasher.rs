//! The hash of keys that have no perfect one.
//!
//! Most small keys are coordinates or counters, and those of one search lie close together. So the
//! integers of such a key are each multiplied by a stride and summed. That spreads a neighbourhood
//! more evenly than chance would, and a small table then has almost no collisions. Larger keys,
//! and the text or slices that a key points to, go through ahash.

use std::hash::{BuildHasher, Hash, Hasher};
use std::marker::PhantomData;
use std::mem::needs_drop;

use ahash::{AHasher, RandomState};

use crate::sync::MODEL;

/// The leading 40 bits of each stride. The first is the golden ratio, and a search found the others
/// to give the shortest probes for squares, diamonds and cubes of up to four dimensions, with and
/// without short axes.
const STRIDES: [u64; 4] = [0x9e_3779_b97f, 0xe6_9295_49b5, 0x43_1a08_ac4b, 0xf9_e305_bdad];

/// Changes the strides for each further four integers. It must have nothing in common with them.
const LAP: u64 = 0xbb67_ae85_84ca_a73b;

/// The bytes of the largest key that counts as small.
const SMALL: usize = 32;

/// A keyed hash. The keys are drawn once for the process, and give each stride its last bits.
#[derive(Clone)]
pub(crate) struct KeyHasher {
    strides: [u64; STRIDES.len()],
    state: RandomState,
}

impl Default for KeyHasher {
    fn default() -> Self {
        // A model must take the same path each time that it is replayed.
        let state =
            if MODEL { RandomState::with_seeds(1, 2, 3, 4) } else { RandomState::with_seed(0) };
        let strides = STRIDES.map(|lead| lead << 24 | state.hash_one(lead) >> 40 | 1);
        Self { strides, state }
    }
}

impl KeyHasher {
    #[inline(always)]
    pub(crate) fn hash<K: Hash>(&self, key: &K) -> u64 {
        if size_of::<K>() <= SMALL && !needs_drop::<K>() {
            let mut strider = Strider::<K> { keys: self, count: 0, sum: 0, key: PhantomData };
            key.hash(&mut strider);
            return strider.finish();
        }
        let mut packer = Packer { hasher: self.state.build_hasher(), block: 0, bits: 0 };
        key.hash(&mut packer);
        packer.finish()
    }
}

/// Sums the integers of a `K`. A write must stay short, or the key's `hash` is not inlined.
struct Strider<'k, K> {
    keys: &'k KeyHasher,
    count: usize,
    sum: u64,
    key: PhantomData<K>,
}

impl<K> Strider<'_, K> {
    #[inline(always)]
    fn add(&mut self, integer: u64, bits: u32) {
        let (lap, index) = (self.count / STRIDES.len(), self.count % STRIDES.len());
        let stride = self.keys.strides[index] ^ (lap as u64).wrapping_mul(LAP);
        let product = match bits {
            // With its sign, so that −1 lies next to 0.
            16 => stride.wrapping_mul(integer as i16 as u64),
            32 => stride.wrapping_mul(integer as i32 as u64),
            // Modulo 2⁶⁴ + 1, which loses no leading bits and has no factor that a pattern would share.
            64 => {
                let wide = u128::from(stride) * u128::from(integer);
                (wide as u64).wrapping_sub((wide >> 64) as u64)
            }
            _ => stride.wrapping_mul(integer),
        };
        self.sum = self.sum.wrapping_add(product);
        self.count += 1;
    }
}

macro_rules! integer_writes {
    () => {
        integer_writes!(write_u8(u8), write_u16(u16), write_u32(u32), write_u64(u64), write_usize(usize));
    };
    ($($write:ident($integer:ty)),*) => {$(
        #[inline(always)]
        fn $write(&mut self, integer: $integer) {
            self.add(integer as u64, <$integer>::BITS);
        }
    )*};
}

impl<K> Hasher for Strider<'_, K> {
    integer_writes!();

    #[inline(always)]
    fn write_u128(&mut self, integer: u128) {
        self.write_u64(integer as u64);
        self.write_u64((integer >> 64) as u64);
    }

    /// A key that is an array comes as its length and then its bytes.
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        if bytes.len() != size_of::<K>() {
            let mut hasher = self.keys.state.build_hasher();
            hasher.write(bytes);
            return self.write_u64(hasher.finish());
        }
        let has_few = size_of::<K>() <= STRIDES.len() * align_of::<K>();
        let width = if has_few { align_of::<K>().min(8) } else { 8 };
        for element in bytes.chunks(width) {
            let mut word = [0; 8];
            word[..element.len()].copy_from_slice(element);
            self.add(u64::from_le_bytes(word), 8 * width as u32);
        }
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.sum
    }
}

/// Gathers integers into blocks, since ahash spends a multiplication on each write however short.
#[derive(Clone)]
struct Packer {
    hasher: AHasher,
    block: u128,
    bits: u32,
}

impl Packer {
    #[inline(always)]
    fn add(&mut self, integer: u64, bits: u32) {
        if self.bits + bits > u128::BITS {
            self.flush();
        }
        self.block |= u128::from(integer) << self.bits;
        self.bits += bits;
    }

    #[inline(always)]
    fn flush(&mut self) {
        match self.bits {
            0 => {}
            1..=64 => self.hasher.write_u64(self.block as u64),
            _ => self.hasher.write_u128(self.block),
        }
        (self.block, self.bits) = (0, 0);
    }
}

impl Hasher for Packer {
    integer_writes!();

    #[inline(always)]
    fn write_u128(&mut self, integer: u128) {
        self.hasher.write_u128(integer);
    }

    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        self.hasher.write(bytes);
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        let mut rest = self.clone();
        rest.flush();
        rest.hasher.finish()
    }
}
