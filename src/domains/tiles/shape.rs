//! The size of a board, and what follows from it.

use std::fmt::{self, Display};

use crate::domains::InputError;

pub(super) const MOST_CELLS: usize = 25;

/// The width and height of a board: at least 2 × 2, and at most 25 cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    width: usize,
    height: usize,
}

impl Shape {
    /// # Errors
    /// If the board would be too small or too large.
    pub fn new(width: usize, height: usize) -> Result<Self, InputError> {
        if width < 2 || height < 2 || width.saturating_mul(height) > MOST_CELLS {
            let limits = "a board is at least 2x2 and has at most 25 cells";
            return Err(InputError::new(format_args!(
                "the size is {width}x{height}, but {limits}"
            )));
        }
        Ok(Self { width, height })
    }

    /// The square with so many cells.
    ///
    /// # Errors
    /// If there is none.
    pub fn square(cells: usize) -> Result<Self, InputError> {
        Self::new(cells.isqrt(), cells.isqrt()).ok().filter(|shape| shape.cells() == cells).ok_or_else(|| {
            InputError::new(format_args!("the board has {cells} numbers; unless its size is given, it needs 4, 9, 16 or 25"))
        })
    }

    /// The cells in a row.
    pub fn width(self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(self) -> usize {
        self.height
    }

    /// The number of cells.
    #[inline]
    pub fn cells(self) -> usize {
        self.width * self.height
    }

    /// The board 0 1 2 …, with the blank at the top left.
    pub fn korf_goal(self) -> Vec<u8> {
        (0..self.cells() as u8).collect()
    }

    pub(super) fn distance(self, a: usize, b: usize) -> usize {
        (a % self.width).abs_diff(b % self.width) + (a / self.width).abs_diff(b / self.width)
    }

    /// The cells beside `cell`, as a set of bits.
    pub(super) fn neighbours(self, cell: usize) -> u32 {
        let (x, y) = (cell % self.width, cell / self.width);
        let across = u32::from(x > 0) << cell >> 1 | u32::from(x + 1 < self.width) << cell << 1;
        across | 1 << cell >> self.width | u32::from(y + 1 < self.height) << cell << self.width
    }

    /// The cell of each tile of a board. `name` says which board it is.
    pub(super) fn locate(
        self,
        board: &[u8],
        name: &str,
    ) -> Result<[usize; MOST_CELLS], InputError> {
        let cells = self.cells();
        if board.len() != cells {
            return Err(InputError::new(format_args!(
                "the {name} has {} numbers, but {self} needs {cells}",
                board.len()
            )));
        }
        let mut places = [MOST_CELLS; MOST_CELLS];
        for (cell, &tile) in board.iter().enumerate() {
            let Some(place) = places[..cells].get_mut(usize::from(tile)) else {
                return Err(InputError::new(format_args!(
                    "the {name} has the tile {tile}, but its tiles are 0 (the blank) to {}",
                    cells - 1
                )));
            };
            if std::mem::replace(place, cell) != MOST_CELLS {
                return Err(InputError::new(format_args!("the {name} has the tile {tile} twice")));
            }
        }
        Ok(places)
    }
}

impl Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}
