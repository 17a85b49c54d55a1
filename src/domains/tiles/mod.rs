//! Sliding-tile puzzles of up to 25 cells.
//!
//! A board lists the tile in each cell, row by row, with 0 for the blank. [`SlidingTile`] and
//! [`SequenceScore`] take their size as a type. Both are a [`Puzzle`], which takes it at run time.
//!
//! ```
//! use manystar::Search;
//! use manystar::domains::SlidingTile;
//!
//! let puzzle = SlidingTile::<3, 3>::new([8, 6, 7, 2, 5, 4, 3, 0, 1])?;
//! let path = Search::new(&puzzle).run()?.path.expect("it is solvable");
//! assert_eq!(path.cost, 27);
//! assert_eq!(puzzle.board(path.states[27]), SlidingTile::<3, 3>::korf_goal());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "cache")]
mod cache;
mod file;
mod pattern;
mod patterns;
mod puzzle;
mod sequence;
mod shape;
mod sized;
mod word;

pub use file::{parse_board, parse_boards};
pub use patterns::{PatternDatabases, Patterns};
pub use puzzle::{Estimate, Manhattan, Puzzle};
pub use sequence::Sequence;
pub use shape::Shape;
pub use sized::{Fits, SequenceScore, Size, SizedPuzzle, SlidingTile};
pub use word::Word;
