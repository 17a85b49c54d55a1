//! Puzzles whose size is part of their type.

use std::ops::Deref;

use super::puzzle::{Estimate, Manhattan, Puzzle};
use super::sequence::Sequence;
use super::shape::Shape;
use super::word::Word;
use crate::Domain;
use crate::domain::forward_domain;
use crate::domains::InputError;

/// The puzzle of `W` × `H` cells, with Manhattan distance.
pub type SlidingTile<const W: usize, const H: usize> = SizedPuzzle<W, H, Manhattan>;

/// The puzzle of `W` × `H` cells, with [Nilsson's heuristic](Sequence), which overestimates.
pub type SequenceScore<const W: usize, const H: usize> = SizedPuzzle<W, H, Sequence>;

/// A width and a height.
#[derive(Clone, Copy, Debug)]
pub struct Size<const W: usize, const H: usize>;

/// A [`Size`] that a board can have.
#[diagnostic::on_unimplemented(message = "a board is at least 2 × 2 and has at most 25 cells")]
pub trait Fits {
    /// The integer that holds such a board.
    type Word: Word;
}

macro_rules! sizes {
    ($word:ty: $($width:literal x [$($height:literal),*]),*) => {$($(
        impl Fits for Size<$width, $height> {
            type Word = $word;
        }
    )*)*};
}

sizes!(u64: 2 x [2, 3, 4, 5, 6, 7, 8], 3 x [2, 3, 4, 5], 4 x [2, 3, 4], 5 x [2, 3], 6 x [2], 7 x [2], 8 x [2]);
sizes!(u128: 2 x [9, 10, 11, 12], 3 x [6, 7, 8], 4 x [5, 6], 5 x [4, 5], 6 x [3, 4], 7 x [3], 8 x [3]);
sizes!(u128: 9 x [2], 10 x [2], 11 x [2], 12 x [2]);

type Board<const W: usize, const H: usize> = <Size<W, H> as Fits>::Word;

/// A [`Puzzle`] of a known size: a [`SlidingTile`] or a [`SequenceScore`].
#[derive(Clone, Debug)]
pub struct SizedPuzzle<const W: usize, const H: usize, E>(Puzzle<Board<W, H>, E>)
where
    Size<W, H>: Fits;

impl<const W: usize, const H: usize, E> SizedPuzzle<W, H, E>
where
    Size<W, H>: Fits,
    Self: From<SlidingTile<W, H>>,
{
    /// The number of cells.
    pub const CELLS: usize = W * H;

    /// The puzzle of turning `start` into [`korf_goal`](Self::korf_goal).
    ///
    /// # Errors
    /// If the board does not have each tile once.
    pub fn new(start: impl AsRef<[u8]>) -> Result<Self, InputError> {
        Self::with_goal(start, Self::korf_goal())
    }

    /// The puzzle of turning `start` into `goal`.
    ///
    /// # Errors
    /// If a board does not have each tile once.
    pub fn with_goal(start: impl AsRef<[u8]>, goal: impl AsRef<[u8]>) -> Result<Self, InputError> {
        Ok(SizedPuzzle(Puzzle::new(Shape::new(W, H)?, start.as_ref(), goal.as_ref())?).into())
    }

    /// The board 0 1 2 …, with the blank at the top left.
    pub fn korf_goal() -> Vec<u8> {
        (0..Self::CELLS as u8).collect()
    }
}

impl<const W: usize, const H: usize> From<SlidingTile<W, H>> for SequenceScore<W, H>
where
    Size<W, H>: Fits,
{
    fn from(base: SlidingTile<W, H>) -> Self {
        Self(base.0.with_sequence_score())
    }
}

impl<const W: usize, const H: usize> SequenceScore<W, H>
where
    Size<W, H>: Fits,
{
    /// The same puzzle with Manhattan distance.
    pub fn base(&self) -> SlidingTile<W, H> {
        SizedPuzzle(self.0.with_estimate(Manhattan))
    }
}

impl<const W: usize, const H: usize, E> Deref for SizedPuzzle<W, H, E>
where
    Size<W, H>: Fits,
{
    type Target = Puzzle<Board<W, H>, E>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<const W: usize, const H: usize, E: Estimate<Board<W, H>>> Domain for SizedPuzzle<W, H, E>
where
    Size<W, H>: Fits,
{
    type State = Board<W, H>;
    type Cost = u16;

    const MAY_HAVE_PERFECT_HASH: bool = Puzzle::<Board<W, H>, E>::MAY_HAVE_PERFECT_HASH;

    forward_domain!(|this| this.0);
}
