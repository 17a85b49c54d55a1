//! Sliding tiles for closures: a packed board with its h, which never moves straight back.

use std::hash::{Hash, Hasher};

/// Instances 1, 2 and 6 of R. E. Korf, "Depth-first iterative-deepening" (1985).
pub const KORF_1: [u8; 16] = [14, 13, 15, 7, 11, 12, 9, 5, 6, 0, 2, 1, 4, 8, 10, 3];
pub const KORF_2: [u8; 16] = [13, 5, 4, 10, 9, 12, 8, 14, 2, 3, 7, 1, 0, 15, 11, 6];
pub const KORF_6: [u8; 16] = [14, 7, 1, 9, 12, 3, 6, 15, 8, 11, 2, 5, 10, 0, 4, 13];

#[derive(Clone, Copy, Debug)]
pub struct Board<const SIDE: usize> {
    tiles: u64,
    blank: u8,
    previous_blank: u8,
    pub h: u8,
}

impl<const SIDE: usize> PartialEq for Board<SIDE> {
    fn eq(&self, other: &Self) -> bool {
        self.tiles == other.tiles
    }
}

impl<const SIDE: usize> Eq for Board<SIDE> {}

impl<const SIDE: usize> Hash for Board<SIDE> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.tiles.hash(hasher);
    }
}

impl<const SIDE: usize> Board<SIDE> {
    const DISTANCES: [[u8; 16]; 16] = {
        let (mut table, mut index) = ([[0; 16]; 16], 16_usize);
        while index < 256 {
            let (tile, cell) = (index / 16, index % 16);
            table[tile][cell] =
                ((tile % SIDE).abs_diff(cell % SIDE) + (tile / SIDE).abs_diff(cell / SIDE)) as u8;
            index += 1;
        }
        table
    };

    const NEIGHBOURS: [u32; 16] = {
        let (mut table, mut cell) = ([0; 16], 0);
        while cell < SIDE * SIDE {
            let across = ((cell % SIDE > 0) as u32) << cell >> 1
                | ((cell % SIDE + 1 < SIDE) as u32) << cell << 1;
            table[cell] =
                (across | 1 << cell >> SIDE | 1 << cell << SIDE) & ((1 << (SIDE * SIDE)) - 1);
            cell += 1;
        }
        table
    };

    pub fn new(board: &[u8]) -> Self {
        let blank = board.iter().position(|&tile| tile == 0).expect("a board has a blank") as u8;
        let h = board
            .iter()
            .enumerate()
            .map(|(cell, &tile)| Self::DISTANCES[usize::from(tile)][cell])
            .sum();
        Self {
            tiles: board.iter().rfold(0, |tiles, &tile| tiles << 4 | u64::from(tile)),
            blank,
            previous_blank: blank,
            h,
        }
    }

    #[inline]
    pub fn successors(&self) -> impl Iterator<Item = (Self, u32)> + use<SIDE> {
        let Self { tiles, blank, previous_blank, h } = *self;
        let mut cells = Self::NEIGHBOURS[usize::from(blank % 16)] & !(1 << previous_blank);
        std::iter::from_fn(move || {
            let cell = (cells != 0).then(|| cells.trailing_zeros() as u8)?;
            cells &= cells - 1;
            let tile = tiles >> (4 * cell) & 15;
            let distances = &Self::DISTANCES[tile as usize];
            let h = h + distances[usize::from(blank % 16)] - distances[usize::from(cell % 16)];
            Some((
                Self {
                    tiles: tiles ^ tile << (4 * cell) ^ tile << (4 * blank),
                    blank: cell,
                    previous_blank: blank,
                    h,
                },
                1,
            ))
        })
    }

    /// The cost that `pathfinding::astar` finds, and its expansions.
    pub fn solve_with_pathfinding(self) -> (u32, u64) {
        let mut expanded = 0;
        let successors = |board: &Self| {
            expanded += 1;
            board.successors()
        };
        let found = pathfinding::prelude::astar(
            &self,
            successors,
            |board| board.h.into(),
            |board| board.h == 0,
        );
        (found.expect("it is solvable").1, expanded)
    }
}

/// The board that `moves` random moves lead to from the goal.
pub fn shuffled<const SIDE: usize>(moves: u64, seed: u64) -> Vec<u8> {
    let goal = Board::<SIDE>::new(&(0..(SIDE * SIDE) as u8).collect::<Vec<_>>());
    let board = (0..moves).fold(goal, |board, step| {
        let next: Vec<_> = board.successors().collect();
        next[super::scramble(seed << 32 | step) as usize % next.len()].0
    });
    (0..SIDE * SIDE).map(|cell| (board.tiles >> (4 * cell) & 15) as u8).collect()
}
