//! Boards packed into an integer.

use std::fmt::Debug;
use std::hash::Hash;

mod sealed {
    pub trait Sealed {}
}

/// An integer that holds a board: `u64` for up to 16 cells, and `u128` for up to 25.
pub trait Word:
    Copy + Eq + Hash + Debug + Default + Send + Sync + crate::Portable + sealed::Sealed + 'static
{
    /// The bits of each cell. The first cell has the lowest.
    const CELL_BITS: usize;

    /// The tile in a cell.
    fn tile(self, cell: usize) -> usize;

    /// The cell of the blank.
    fn blank(self) -> usize;

    /// Puts `tile` in a cell that is blank, or takes it out of the cell that has it.
    #[must_use]
    fn toggle(self, cell: usize, tile: usize) -> Self;

    /// The low and the high 64 bits.
    fn halves(self) -> [u64; 2];
}

macro_rules! words {
    ($($word:ty: $bits:literal),*) => {$(
        impl sealed::Sealed for $word {}

        impl Word for $word {
            const CELL_BITS: usize = $bits;

            #[inline(always)]
            fn tile(self, cell: usize) -> usize {
                (self >> (cell * $bits)) as usize % (1 << $bits)
            }

            #[inline(always)]
            fn blank(self) -> usize {
                // Subtracting 1 from every cell first borrows at the first that is 0.
                const ONES: $word = (<$word>::MAX >> (<$word>::BITS % $bits)) / ((1 << $bits) - 1);
                (self.wrapping_sub(ONES) & !self & (ONES << ($bits - 1))).trailing_zeros() as usize / $bits
            }

            #[inline(always)]
            fn toggle(self, cell: usize, tile: usize) -> Self {
                self ^ (tile as $word) << (cell * $bits)
            }

            #[inline(always)]
            fn halves(self) -> [u64; 2] {
                [self as u64, (u128::from(self) >> 64) as u64]
            }
        }
    )*};
}

words!(u64: 4, u128: 5);
