//! What the engine needs to know about a cost.

use std::fmt::Debug;
use std::time::Duration;

/// The cost of a step or a path: any integer type, `f32`, `f64`, [`Duration`] or your own.
///
/// Integer costs are exact. Float sums depend on the order of their terms, so floats that differ
/// by less than a relative tolerance (2⁻³⁹ for `f64`, 2⁻²⁰ for `f32`) may count as equal. An
/// "optimal" float path of n steps is therefore within n times that tolerance of the best one.
/// An infinite step is no step, and an infinite heuristic marks a dead end.
///
/// ```
/// use manystar::Cost;
///
/// /// Fewest changes of train first, then fewest minutes.
/// #[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
/// struct Journey { changes: u32, minutes: u32 }
///
/// impl Cost for Journey {
///     const ZERO: Self = Journey { changes: 0, minutes: 0 };
///
///     fn checked_add(self, other: Self) -> Option<Self> {
///         Some(Journey {
///             changes: self.changes.checked_add(other.changes)?,
///             minutes: self.minutes.checked_add(other.minutes)?,
///         })
///     }
///
///     fn minus(self, part: Self) -> Self {
///         Journey { changes: self.changes - part.changes, minutes: self.minutes - part.minutes }
///     }
///
///     fn rank(self) -> u128 {
///         u128::from(self.changes) << 32 | u128::from(self.minutes)
///     }
/// }
/// ```
pub trait Cost: Copy + PartialOrd + Debug + Send + Sync + 'static {
    /// The cost of the empty path. A cost that is not `>= ZERO` is an error.
    const ZERO: Self;

    /// Costs whose [ranks](Cost::rank) differ by at most this much count as equal.
    const TOLERANCE: u8 = 0;

    /// The sum, or `None` if the type cannot hold it.
    fn checked_add(self, other: Self) -> Option<Self>;

    /// What was added to `part` to make `self`.
    fn minus(self, part: Self) -> Self;

    /// An integer that sorts as this cost does. Only called on costs that are `>= ZERO`.
    ///
    /// Small ranks are the fastest: they fit beside a perfect hash in one word of the table.
    fn rank(self) -> u128;

    /// The size of this cost, for weights and gaps.
    #[inline]
    fn to_f64(self) -> f64 {
        self.rank() as f64
    }
}

macro_rules! integer_costs {
    ($($int:ty as $unsigned:ty),*) => {$(
        impl Cost for $int {
            const ZERO: Self = 0;

            #[inline]
            fn checked_add(self, other: Self) -> Option<Self> {
                <$int>::checked_add(self, other)
            }

            #[inline]
            fn rank(self) -> u128 {
                self as $unsigned as u128
            }

            #[inline]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline]
            fn minus(self, part: Self) -> Self {
                self - part
            }
        }
    )*};
}

integer_costs!(u8 as u8, u16 as u16, u32 as u32, u64 as u64, u128 as u128, usize as usize);
integer_costs!(i8 as u8, i16 as u16, i32 as u32, i64 as u64, i128 as u128, isize as usize);

macro_rules! float_costs {
    ($($float:ty, ignoring $noise:literal bits);*) => {$(
        impl Cost for $float {
            const ZERO: Self = 0.0;
            const TOLERANCE: u8 = 1;

            #[inline]
            fn checked_add(self, other: Self) -> Option<Self> {
                let sum = self + other;
                (sum < <$float>::INFINITY).then_some(sum)
            }

            #[inline]
            fn minus(self, part: Self) -> Self {
                self - part
            }

            #[inline]
            fn rank(self) -> u128 {
                // Rounding to nearest keeps whole numbers far from the edge between two ranks.
                u128::from((self.abs().to_bits() + (1 << ($noise - 1))) >> $noise)
            }

            #[inline]
            fn to_f64(self) -> f64 {
                self.into()
            }
        }
    )*};
}

float_costs!(f32, ignoring 2 bits; f64, ignoring 12 bits);

impl Cost for Duration {
    const ZERO: Self = Duration::ZERO;

    #[inline]
    fn checked_add(self, other: Self) -> Option<Self> {
        Duration::checked_add(self, other)
    }

    #[inline]
    fn rank(self) -> u128 {
        self.as_nanos()
    }

    #[inline]
    fn minus(self, part: Self) -> Self {
        self - part
    }
}

/// Whether `cost` is less than `other` by more than the tolerance.
#[inline]
pub(crate) fn beats<C: Cost>(cost: C, other: C) -> bool {
    cost.rank().saturating_add(C::TOLERANCE.into()) < other.rank()
}

/// The lesser of two costs, where `None` is infinite.
pub(crate) fn least<C: Cost>(a: Option<C>, b: Option<C>) -> Option<C> {
    match (a, b) {
        (Some(a), Some(b)) => Some(if b < a { b } else { a }),
        _ => a.or(b),
    }
}

/// `sum + term`, or `None` if `term` is negative, NaN or infinite, or the sum overflows.
#[inline(always)]
pub(crate) fn add_valid<C: Cost>(sum: C, term: C) -> Option<C> {
    if term >= C::ZERO { sum.checked_add(term) } else { None }
}
