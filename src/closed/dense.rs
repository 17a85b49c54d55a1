//! A flat array for keys that fill their range.
//!
//! A word is a 12-bit stamp above the complement of a 52-bit value. Clearing takes the next stamp,
//! so every older word then reads as a value too great to store, which means "absent".

use super::perfect::{Lowered, Minima};
use crate::memory::{prefetch, zeroed_words};
use crate::sync::{AtomicU64, Ordering};

const VALUE_BITS: u32 = 52;
const MAX_VALUE: u64 = (1 << VALUE_BITS) - 1;

pub(super) struct Dense {
    words: Box<[AtomicU64]>,
    /// The word for the value 0 under the current stamp.
    zero: u64,
}

impl Dense {
    const FIRST_ZERO: u64 = 1 << VALUE_BITS | MAX_VALUE;

    /// `None` if the system refuses the memory.
    pub(super) fn new(len: usize) -> Option<Self> {
        Some(Self { words: zeroed_words(len)?, zero: Self::FIRST_ZERO })
    }

    pub(super) fn len(&self) -> usize {
        self.words.len()
    }

    pub(super) fn clear(&mut self) {
        self.zero = self.zero.checked_add(1 << VALUE_BITS).unwrap_or_else(|| {
            self.words.fill_with(|| AtomicU64::new(0));
            Self::FIRST_ZERO
        });
    }

    pub(super) fn view(&self, is_shared: bool) -> DenseView<'_> {
        DenseView { words: &self.words, zero: self.zero, is_shared }
    }
}

/// A dense table, borrowed. Values carry no other data with them, so all orderings are relaxed.
#[derive(Clone, Copy)]
pub(crate) struct DenseView<'t> {
    words: &'t [AtomicU64],
    zero: u64,
    /// False if a `&mut` borrow proves that no other thread has the table.
    is_shared: bool,
}

impl DenseView<'_> {
    #[inline(always)]
    fn word(&self, key: u64) -> Option<&AtomicU64> {
        self.words.get(usize::try_from(key).ok()?)
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(self.words)
    }

    /// Whether `key` has a value whose half is at most `half`.
    #[inline(always)]
    pub(crate) fn has_half_at_most(&self, key: u64, half: u128) -> bool {
        let Some(word) = self.word(key).filter(|_| half <= (MAX_VALUE / 2).into()) else {
            std::hint::cold_path();
            return false;
        };
        (self.zero - word.load(Ordering::Relaxed)) / 2 <= half as u64
    }
}

impl Minima for DenseView<'_> {
    const IS_DENSE: bool = true;

    #[inline(always)]
    fn as_dense(&self) -> Option<DenseView<'_>> {
        Some(*self)
    }

    #[inline(always)]
    fn prefetch(&self, key: u64) {
        prefetch(self.words.as_ptr().wrapping_add(key as usize));
    }

    #[inline(always)]
    fn get(&self, key: u64) -> Option<u64> {
        Some(self.zero - self.word(key)?.load(Ordering::Relaxed))
            .filter(|&value| value <= MAX_VALUE)
    }

    #[inline(always)]
    fn offer(&mut self, key: u64, value: u64, beats: impl Fn(u64) -> bool) -> Option<Lowered> {
        if value > MAX_VALUE {
            std::hint::cold_path();
            return None;
        }
        let slot = self.word(key)?;
        loop {
            let word = slot.load(Ordering::Relaxed);
            let current = self.zero - word;
            let is_present = current <= MAX_VALUE;
            if is_present & !beats(current) {
                return Some(Lowered::Lost);
            }
            if !self.is_shared {
                slot.store(self.zero - value, Ordering::Relaxed);
            } else if slot
                .compare_exchange(word, self.zero - value, Ordering::Relaxed, Ordering::Relaxed)
                .is_err()
            {
                continue;
            }
            return Some(if is_present { Lowered::Replaced(current) } else { Lowered::Inserted });
        }
    }

    fn repin(&mut self) -> usize {
        self.bytes()
    }
}
