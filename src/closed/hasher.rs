//! The hash of keys that have no perfect one.

use std::hash::{BuildHasher, Hash, Hasher};

use ahash::{AHasher, RandomState};

use crate::sync::MODEL;

/// A keyed hash. The keys are drawn once for the process.
#[derive(Clone)]
pub(crate) struct KeyHasher(RandomState);

impl Default for KeyHasher {
    fn default() -> Self {
        // A model must take the same path each time that it is replayed.
        Self(if MODEL { RandomState::with_seeds(1, 2, 3, 4) } else { RandomState::with_seed(0) })
    }
}

impl KeyHasher {
    #[inline(always)]
    pub(crate) fn hash(&self, key: &impl Hash) -> u64 {
        let mut packer = Packer { hasher: self.0.build_hasher(), block: 0, bits: 0 };
        key.hash(&mut packer);
        packer.finish()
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
    fn pack(&mut self, integer: u64, bits: u32) {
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

macro_rules! packed_writes {
    ($($write:ident($integer:ty)),*) => {$(
        #[inline(always)]
        fn $write(&mut self, integer: $integer) {
            self.pack(integer as u64, <$integer>::BITS);
        }
    )*};
}

impl Hasher for Packer {
    packed_writes!(
        write_u8(u8),
        write_u16(u16),
        write_u32(u32),
        write_u64(u64),
        write_usize(usize)
    );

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
