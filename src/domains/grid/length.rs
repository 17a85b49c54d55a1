//! Lengths in fixed point.

use std::fmt::{self, Debug, Display};

use crate::Cost;

/// The length of a path on a grid, which [`to_f64`](Cost::to_f64) gives in cells.
///
/// It is a whole number of tiny units, so sums do not depend on their order. √2 is taken as
/// 665857 / 470832, which is right to two parts in 10¹².
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "mpi", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
pub struct Length(u64);

impl Length {
    const STRAIGHT: u64 = 470_832;
    const DIAGONAL: u64 = 665_857;

    /// The length of so many moves of each kind, as for a cost limit.
    #[inline(always)]
    pub const fn of(straight: u32, diagonal: u32) -> Self {
        Self(straight as u64 * Self::STRAIGHT + diagonal as u64 * Self::DIAGONAL)
    }

    /// The sum of so many of each length.
    #[inline(always)]
    pub(super) fn sum(parts: [(Self, u32); 2]) -> Self {
        Self(parts.into_iter().map(|(length, count)| length.0 * u64::from(count)).sum())
    }

    #[inline(always)]
    pub(super) fn times(self, factor: u16) -> Self {
        Self(self.0 * u64::from(factor))
    }
}

impl Cost for Length {
    const ZERO: Self = Self(0);

    #[inline(always)]
    fn checked_add(self, other: Self) -> Option<Self> {
        self.0.checked_add(other.0).map(Self)
    }

    #[inline(always)]
    fn minus(self, part: Self) -> Self {
        Self(self.0 - part.0)
    }

    #[inline(always)]
    fn rank(self) -> u128 {
        self.0.into()
    }

    #[inline(always)]
    fn to_f64(self) -> f64 {
        self.0 as f64 / Self::STRAIGHT as f64
    }
}

impl Debug for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Debug::fmt(&self.to_f64(), f)
    }
}

impl Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.to_f64(), f)
    }
}
