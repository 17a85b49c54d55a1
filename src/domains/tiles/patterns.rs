//! Additive pattern databases: which patterns a goal gets, and how a board is looked up in them.

use std::ops::ControlFlow;

use super::pattern::{MOST_TILES, Pattern};
use super::puzzle::{Estimate, PLACES, Puzzle};
use super::shape::Shape;
use super::word::Word;
use crate::domains::InputError;

const MOST_PATTERNS: usize = 4;

/// The group of each cell when the blank's goal is the first: the partitions of Korf and Felner
/// ("Disjoint pattern database heuristics", 2002).
const FIFTEEN: &[u8] = b"-ccc aabb aabb aabb";
const TWENTY_FOUR: &[u8] = b"-aabb aaabb ccabb ccddd ccddd";

/// For each group of up to six tiles, the moves that they need from wherever they stand. A move
/// shifts one tile, so the sum over the groups never overestimates.
///
/// The tables of the 15-puzzle (6-6-3) take 16 MiB, and those of the 24-puzzle (6-6-6-6) 466 MiB.
/// They depend only on the shape and on where the goal has its blank.
///
/// ```
/// use std::ops::ControlFlow::Continue;
/// use manystar::domains::tiles::{PatternDatabases, SlidingTile};
///
/// let puzzle = SlidingTile::<3, 3>::new([8, 6, 7, 2, 5, 4, 3, 0, 1])?;
/// let tables = PatternDatabases::build(&puzzle, 2, |_| Continue(())).expect("it was not stopped");
/// assert_eq!(manystar::Search::new(puzzle.with_patterns(&tables)?).run()?.cost(), Some(27));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct PatternDatabases {
    tables: Vec<(Pattern, Vec<u8>)>,
}

impl PatternDatabases {
    /// Builds the tables for a puzzle's goal. `report` hears what share is done, and can stop the
    /// work, which then gives `None`.
    pub fn build<B: Word, H>(
        puzzle: &Puzzle<B, H>,
        threads: usize,
        report: impl FnMut(f64) -> ControlFlow<()>,
    ) -> Option<Self> {
        Self::gather(puzzle, report, |pattern, report| pattern.build(threads, report))
    }

    /// The tables that `get` gives, in turn, with their progress made one.
    pub(super) fn gather<B: Word, H>(
        puzzle: &Puzzle<B, H>,
        mut report: impl FnMut(f64) -> ControlFlow<()>,
        mut get: impl FnMut(&Pattern, &mut dyn FnMut(f64) -> ControlFlow<()>) -> Option<Vec<u8>>,
    ) -> Option<Self> {
        let patterns = partition(puzzle.shape, puzzle.goal.blank());
        let (total, mut before) =
            (patterns.iter().map(Pattern::table_len).sum::<usize>() as f64, 0.0);
        let tables = patterns.into_iter().map(|pattern| {
            let share = pattern.table_len() as f64 / total;
            let table = get(&pattern, &mut |done| report(before + done * share))?;
            before += share;
            Some((pattern, table))
        });
        Some(Self { tables: tables.collect::<Option<_>>()? })
    }
}

opaque_debug!(PatternDatabases);

/// A symmetry of the board.
#[derive(Clone, Copy)]
struct Mirror {
    across: bool,
    down: bool,
    is_transposed: bool,
}

impl Mirror {
    fn apply(self, shape: Shape, cell: usize) -> usize {
        let (x, y) = (cell % shape.width(), cell / shape.width());
        let (x, y) = if self.is_transposed { (y, x) } else { (x, y) };
        let x = if self.across { shape.width() - 1 - x } else { x };
        x + shape.width() * if self.down { shape.height() - 1 - y } else { y }
    }
}

fn partition(shape: Shape, blank_home: usize) -> Vec<Pattern> {
    let (width, height) = (shape.width(), shape.height());
    let drawn = |drawing: &[u8]| {
        drawing
            .iter()
            .filter(|&&group| group != b' ')
            .map(|group| group.wrapping_sub(b'a'))
            .collect()
    };
    let groups: Vec<u8> = match (width, height) {
        (4, 4) => drawn(FIFTEEN),
        (5, 5) => drawn(TWENTY_FOUR),
        // Strips across the shorter side keep each group compact.
        _ => (0..shape.cells())
            .map(|cell| if width > height { cell % width * height + cell / width } else { cell })
            .map(|order| ((shape.cells() - 1 - order) / MOST_TILES) as u8)
            .collect(),
    };
    // The first cell is turned to the corner nearest the blank, and its tile takes the blank's group.
    let mirror = Mirror {
        across: blank_home % width * 2 >= width,
        down: blank_home / width * 2 >= height,
        is_transposed: false,
    };
    let group_of = |cell| {
        groups[Some(mirror.apply(shape, cell))
            .filter(|&turned| turned > 0)
            .unwrap_or(mirror.apply(shape, blank_home))]
    };
    (0..MOST_PATTERNS as u8)
        .map(|group| {
            (0..shape.cells())
                .filter(|&cell| cell != blank_home && group_of(cell) == group)
                .collect::<Vec<_>>()
        })
        .filter(|homes| !homes.is_empty())
        .map(|homes| Pattern { shape, homes, blank_home })
        .collect()
}

/// Where a board is in each table, and then where its reflection is.
type Indices = [u32; 2 * MOST_PATTERNS];

/// The heuristic of [`PatternDatabases`]: the greater of their sums for a board and, if the goal's
/// blank lies on an axis of symmetry, for its reflection.
#[derive(Clone)]
pub struct Patterns<'t> {
    tables: [&'t [u8]; MOST_PATTERNS],
    cells: usize,
    /// By tile and cell, what that adds to the indices.
    terms: Vec<[Indices; PLACES]>,
    /// By tile, the two indices that it is part of.
    lanes: [[usize; 2]; PLACES],
}

opaque_debug!(Patterns<'_>);

impl<B: Word> Puzzle<B> {
    /// The same puzzle with the heuristic of `databases`.
    ///
    /// # Errors
    /// If they were built for another shape, or a goal with its blank elsewhere.
    pub fn with_patterns<'t>(
        &self,
        databases: &'t PatternDatabases,
    ) -> Result<Puzzle<B, Patterns<'t>>, InputError> {
        let (shape, blank_home) = (self.shape, self.goal.blank());
        if databases
            .tables
            .iter()
            .any(|(pattern, _)| (pattern.shape, pattern.blank_home) != (shape, blank_home))
        {
            return Err(InputError::new(
                "the pattern databases were built for another size or goal",
            ));
        }
        let mirror = |bits: u8| Mirror {
            across: bits & 1 != 0,
            down: bits & 2 != 0,
            is_transposed: bits & 4 != 0,
        };
        let choices = if shape.width() == shape.height() { 8 } else { 4 };
        let reflection =
            (1..choices).map(mirror).find(|mirror| mirror.apply(shape, blank_home) == blank_home);

        let cells = shape.cells();
        let mut patterns = Patterns {
            tables: [&[0]; _],
            cells,
            terms: vec![[[0; _]; _]; cells],
            lanes: [[0; 2]; _],
        };
        for (number, (pattern, table)) in databases.tables.iter().enumerate() {
            patterns.tables[number] = table;
            for (view, mirror) in
                [mirror(0), reflection.unwrap_or(mirror(0))].into_iter().enumerate()
            {
                for home in 0..cells {
                    let Some(digit) =
                        pattern.homes.iter().position(|&cell| cell == mirror.apply(shape, home))
                    else {
                        continue;
                    };
                    let (tile, lane) = (self.goal.tile(home), view * MOST_PATTERNS + number);
                    patterns.lanes[tile][view] = lane;
                    for cell in 0..cells {
                        patterns.terms[tile][cell][lane] =
                            (mirror.apply(shape, cell) * cells.pow(digit as u32)) as u32;
                    }
                }
            }
        }
        Ok(self.with_estimate(patterns))
    }
}

impl Patterns<'_> {
    #[inline(always)]
    fn look_up(&self, lane: usize, index: u32) -> u16 {
        u16::from(self.tables[lane % MOST_PATTERNS][index as usize / 2] >> (index % 2 * 4) & 15)
    }
}

/// A board's indices, the values there, and their sums for each view.
#[derive(Debug)]
pub struct Lookup(Indices, [u16; 2 * MOST_PATTERNS], [u16; 2]);

impl<B: Word> Estimate<B> for Patterns<'_> {
    type Memo = Lookup;

    #[inline(always)]
    fn surplus(&self, board: B) -> (u16, Lookup) {
        let mut indices: Indices = [0; _];
        for cell in 0..self.cells {
            let terms = &self.terms[board.tile(cell)][cell % PLACES];
            indices.iter_mut().zip(terms).for_each(|(index, term)| *index += term);
        }
        let values: [u16; 2 * MOST_PATTERNS] =
            std::array::from_fn(|lane| self.look_up(lane, indices[lane]));
        let sums: [u16; 2] =
            [values[..MOST_PATTERNS].iter().sum(), values[MOST_PATTERNS..].iter().sum()];
        (2 * sums[0].max(sums[1]), Lookup(indices, values, sums))
    }

    #[inline(always)]
    fn surplus_after(
        &self,
        Lookup(indices, values, sums): &Lookup,
        _: B,
        tile: usize,
        from: usize,
        to: usize,
    ) -> u16 {
        let terms = &self.terms[tile];
        let sum = |view: usize| {
            let lane = self.lanes[tile % PLACES][view] % indices.len();
            let index = indices[lane] + terms[to % PLACES][lane] - terms[from % PLACES][lane];
            sums[view] - values[lane] + self.look_up(lane, index)
        };
        2 * sum(0).max(sum(1))
    }
}
