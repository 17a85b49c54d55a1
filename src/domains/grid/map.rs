//! A map, and the moves that it allows.

use std::sync::OnceLock;

use super::jump::Jumps;
use crate::domains::InputError;

/// The most cells that a grid may have.
const MOST_CELLS: u64 = 1 << 28;

/// The straight directions, clockwise from the east, and then the diagonal one after each.
pub(super) const DIRECTIONS: [(i32, i32); 8] =
    [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

/// What a cell is. A path stays on the kind of terrain that it starts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Terrain {
    /// Ground or swamp.
    Land,
    /// Open only from other water.
    Water,
    /// A wall, a tree, or outside the map.
    Blocked,
}

/// The directions in which a path may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Moves {
    /// Along rows and columns.
    Four,
    /// Diagonally too.
    Eight,
}

/// A map of up to 2²⁸ cells. Its [routes](Grid::route) are the problems to search.
#[derive(Clone)]
pub struct Grid {
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) moves: Moves,
    pub(super) terrain: Vec<Terrain>,
    /// For each cell, a bit for each of the [`DIRECTIONS`] that is open.
    pub(super) exits: Vec<u8>,
    /// Empty if every cell costs 1.
    pub(super) costs: Vec<u16>,
    pub(super) least_cost: u16,
    /// For land and for water, made when a route first needs them.
    pub(super) jumps: [OnceLock<Jumps>; 2],
}

opaque_debug!(Grid);

impl Grid {
    /// A grid whose cell `(x, y)` is `terrain(x, y)`.
    ///
    /// # Errors
    /// If it has no cell or too many.
    pub fn from_fn(
        width: u32,
        height: u32,
        moves: Moves,
        mut terrain: impl FnMut(u32, u32) -> Terrain,
    ) -> Result<Self, InputError> {
        let mut cells = Vec::with_capacity(Self::check_size(width.into(), height.into())?);
        for y in 0..height {
            cells.extend((0..width).map(|x| terrain(x, y)));
        }
        Ok(Self::from_cells(width, height, moves, cells))
    }

    pub(super) fn check_size(width: u64, height: u64) -> Result<usize, InputError> {
        let cells = width.saturating_mul(height);
        (1..=MOST_CELLS).contains(&cells).then_some(cells as usize).ok_or_else(|| {
            InputError::new(format_args!(
                "the map is {width} by {height}, but it must have from 1 to {MOST_CELLS} cells"
            ))
        })
    }

    pub(super) fn from_cells(width: u32, height: u32, moves: Moves, terrain: Vec<Terrain>) -> Self {
        let exits = exits(&terrain, width as usize, moves);
        Self {
            width,
            height,
            moves,
            terrain,
            exits,
            costs: Vec::new(),
            least_cost: 1,
            jumps: Default::default(),
        }
    }

    /// Gives each cell a cost, by which a move into it is multiplied.
    #[must_use]
    pub fn with_costs(mut self, mut cost: impl FnMut(u32, u32) -> u16) -> Self {
        self.costs = Vec::with_capacity(self.terrain.len());
        for y in 0..self.height {
            self.costs.extend((0..self.width).map(|x| cost(x, y)));
        }
        let open = self
            .costs
            .iter()
            .zip(&self.terrain)
            .filter(|(_, terrain)| **terrain != Terrain::Blocked);
        self.least_cost = open.map(|(&cost, _)| cost).min().unwrap_or(0);
        self
    }

    /// The cells in a row.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// What a cell is; `None` outside the map.
    pub fn terrain(&self, (x, y): (u32, u32)) -> Option<Terrain> {
        (x < self.width && y < self.height).then(|| self.terrain[(y * self.width + x) as usize])
    }

    /// The cell that a state of a route stands for.
    #[inline(always)]
    pub fn cell(&self, state: u32) -> (u32, u32) {
        (state % self.width, state / self.width)
    }

    /// Every cell of a path, those that it jumps over included.
    pub fn cells(&self, states: &[u32]) -> Vec<(u32, u32)> {
        let mut cells: Vec<_> = states.first().map(|&state| self.cell(state)).into_iter().collect();
        let toward = |from: u32, to: u32| from + u32::from(from < to) - u32::from(from > to);
        for end in states.iter().map(|&state| self.cell(state)) {
            // A jump goes diagonally first.
            while let Some(&(x, y)) = cells.last().filter(|&&last| last != end) {
                cells.push((toward(x, end.0), toward(y, end.1)));
            }
        }
        cells
    }

    /// What each of the [`DIRECTIONS`] adds to a state, wrapping.
    pub(super) fn offsets(&self) -> [u32; 8] {
        DIRECTIONS.map(|(dx, dy)| (dy * self.width as i32 + dx) as u32)
    }
}

fn exits(terrain: &[Terrain], width: usize, moves: Moves) -> Vec<u8> {
    let mut exits = vec![0; terrain.len()];
    // The row above, this one and the one below, each with a blocked cell at both ends.
    let mut rows = [(); 3].map(|()| vec![Terrain::Blocked; width + 2]);
    rows[2][1..=width].copy_from_slice(&terrain[..width]);
    let mut below = terrain.chunks(width).skip(1);
    for exits in exits.chunks_mut(width) {
        rows.rotate_left(1);
        match below.next() {
            Some(row) => rows[2][1..=width].copy_from_slice(row),
            None => rows[2].fill(Terrain::Blocked),
        }
        let here = &rows[1][1..=width];
        for (direction, &(dx, dy)) in
            DIRECTIONS[..if moves == Moves::Four { 4 } else { 8 }].iter().enumerate()
        {
            let there = &rows[(1 + dy) as usize][(1 + dx) as usize..];
            let corners =
                if direction < 4 { 0 } else { 1 << (direction % 4) | 1 << ((direction + 1) % 4) };
            for ((exits, &here), &there) in exits.iter_mut().zip(here).zip(there) {
                *exits |= u8::from(
                    (here == there) & (here != Terrain::Blocked) & (*exits & corners == corners),
                ) << direction;
            }
        }
    }
    exits
}
