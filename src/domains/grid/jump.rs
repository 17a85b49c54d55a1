//! Jump points (Harabor and Grastien, "Improving Jump Point Search", 2014), found in rows of bits.
//!
//! A path that goes [diagonally first](ONWARD) need leave a straight line only just past the end of a wall, so those cells are the
//! only states, and the next in any direction is the next set bit of a row.

use super::length::Length;
use super::map::{DIRECTIONS, Grid, Terrain};
use super::route::{ONWARD, Route};
use crate::domains::bits::members;

/// The map turned so that one straight direction runs up the bits, with a border of walls.
#[derive(Clone)]
struct Rows {
    words: Vec<Cells>,
    /// A cell's bit is `origin + x * per_x + y * per_y`.
    origin: isize,
    per_x: isize,
    per_y: isize,
}

#[derive(Clone, Copy, Default)]
struct Cells {
    open: u64,
    /// Walls, and open cells beside which a wall has just ended.
    stops: u64,
}

impl Rows {
    fn new(grid: &Grid, terrain: Terrain, (dx, dy): (i32, i32)) -> Self {
        let (width, height) = (grid.width as isize, grid.height as isize);
        let (length, count) = if dx == 0 { (height, width) } else { (width, height) };
        let row_words = (length as usize + 2).div_ceil(64);
        let (row, along) = (64 * row_words as isize, (dx + dy) as isize);
        let (per_x, per_y) = if dx == 0 { (row, along) } else { (along, row) };
        let origin = row + if along > 0 { 1 } else { length };
        let mut rows = Self {
            words: vec![Cells::default(); row_words * (count as usize + 2)],
            origin,
            per_x,
            per_y,
        };

        for (y, cells) in grid.terrain.chunks(width as usize).enumerate() {
            for (x, &cell) in cells.iter().enumerate() {
                let bit = rows.bit((x as u32, y as u32));
                rows.words[bit / 64].open |= u64::from(cell == terrain) << (bit % 64);
            }
        }
        let words = &mut rows.words;
        for index in row_words..words.len() - row_words {
            let wall_ends = |side: usize| {
                let carry = side.checked_sub(1).map_or(0, |before| words[before].open >> 63);
                words[side].open & !(words[side].open << 1 | carry)
            };
            words[index].stops =
                !words[index].open | wall_ends(index - row_words) | wall_ends(index + row_words);
        }
        rows
    }

    #[inline(always)]
    fn bit(&self, (x, y): (u32, u32)) -> usize {
        (self.origin + x as isize * self.per_x + y as isize * self.per_y) as usize
    }

    /// How far after `from` the next jump point or the `goal` is, unless a wall comes first.
    #[inline(always)]
    fn scan(&self, from: usize, goal: usize) -> Option<u32> {
        let mut index = (from + 1) / 64;
        let mut cells = self.words[index];
        cells.stops &= u64::MAX << ((from + 1) % 64);
        while cells.stops == 0 {
            index += 1;
            cells = self.words[index];
        }
        let offset = cells.stops.trailing_zeros();
        let (to_stop, to_goal) = (index * 64 + offset as usize - from, goal.wrapping_sub(from));
        ((cells.open >> offset & 1 != 0) | (to_goal < to_stop))
            .then_some(to_stop.min(to_goal) as u32)
    }
}

/// The [`Rows`] of each straight direction, for one kind of terrain.
#[derive(Clone)]
pub(super) struct Jumps([Rows; 4]);

impl Jumps {
    pub(super) fn new(grid: &Grid, terrain: Terrain) -> Self {
        Self(std::array::from_fn(|direction| Rows::new(grid, terrain, DIRECTIONS[direction])))
    }

    /// Visits the jump points that follow `state`, with the length of the way to each.
    #[inline(always)]
    pub(super) fn for_each_jump_point(
        &self,
        route: &Route<'_>,
        state: u32,
        parent: Option<u32>,
        mut visit: impl FnMut(u32, Length),
    ) {
        let (grid, offsets) = (route.grid, &route.offsets);
        let cell = grid.cell(state);
        let exits = grid.exits[state as usize];
        let directions = parent
            .and_then(|parent| arrival(grid.cell(parent), cell))
            .map_or(exits, |arrival| ONWARD[arrival][usize::from(exits)]);
        let ahead = |state: u32, direction: usize, steps: u32| {
            state.wrapping_add(offsets[direction].wrapping_mul(steps))
        };

        for direction in members(directions & 15) {
            let rows = &self.0[direction % 4];
            if let Some(steps) = rows.scan(rows.bit(cell), rows.bit(route.goal_cell)) {
                visit(ahead(state, direction % 4, steps), Length::of(steps, 0));
            }
        }
        for first in members(directions >> 4) {
            let (diagonal, (dx, dy)) = (first % 4 + 4, DIRECTIONS[first % 4 + 4]);
            let mut sides = [first % 4, (first + 1) % 4].map(|direction| {
                let rows = &self.0[direction];
                (
                    direction,
                    rows,
                    rows.bit(cell),
                    rows.bit(route.goal_cell),
                    dx as isize * rows.per_x + dy as isize * rows.per_y,
                )
            });
            let (mut here, mut diagonals) = (state, 0);
            while grid.exits[here as usize] >> diagonal & 1 != 0 {
                (here, diagonals) = (ahead(here, diagonal, 1), diagonals + 1);
                if here == route.goal {
                    visit(here, Length::of(0, diagonals));
                    break;
                }
                for (direction, rows, bit, goal, stride) in &mut sides {
                    *bit = bit.wrapping_add_signed(*stride);
                    if let Some(steps) = rows.scan(*bit, *goal) {
                        visit(ahead(here, *direction, steps), Length::of(steps, diagonals));
                    }
                }
            }
        }
    }
}

/// The direction in which a jump ends: it is straight, unless it has no straight part.
#[inline(always)]
fn arrival((from_x, from_y): (u32, u32), (x, y): (u32, u32)) -> Option<usize> {
    match x.abs_diff(from_x).cmp(&y.abs_diff(from_y)) {
        std::cmp::Ordering::Greater => Some(2 * usize::from(x < from_x)),
        std::cmp::Ordering::Less => Some(2 * usize::from(y < from_y) + 1),
        std::cmp::Ordering::Equal => None,
    }
}
