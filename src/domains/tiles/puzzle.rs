//! The puzzle itself, with Manhattan distance.

use super::shape::{MOST_CELLS, Shape};
use super::word::Word;
use crate::domains::InputError;
use crate::domains::bits::members;
use crate::{Domain, HashRange, Node, Successors};

/// Tables by cell or by tile have this many places, so that any five bits index them.
pub(super) const PLACES: usize = 32;

/// A puzzle whose size is known at run time, on boards packed into a `B`, with the heuristic `H`.
/// A move costs 1.
#[derive(Clone, Debug)]
pub struct Puzzle<B, H = Manhattan> {
    pub(super) shape: Shape,
    start: B,
    pub(super) goal: B,
    is_solvable: bool,
    neighbours: [u32; PLACES],
    /// By tile and cell; 0 for the blank.
    distances: [[u8; PLACES]; PLACES],
    /// The cells of the far half of the board, and how many they are.
    far_cells: [u8; MOST_CELLS],
    far_count: usize,
    /// The bits of all cells but the last.
    hash_mask: u64,
    estimate: H,
}

/// A heuristic for a [`Puzzle`]: Manhattan distance, plus what this adds.
pub trait Estimate<B> {
    /// Whether it never overestimates.
    const IS_ADMISSIBLE: bool = true;

    /// What it works out once for a board, to update for each move.
    type Memo;

    /// What it adds for `board`.
    fn surplus(&self, board: B) -> (u16, Self::Memo);

    /// What it adds for `board`, which the memo's board becomes when `tile` moves.
    fn surplus_after(
        &self,
        memo: &Self::Memo,
        board: B,
        tile: usize,
        from: usize,
        to: usize,
    ) -> u16;
}

/// The sum of each tile's distance from its goal.
#[derive(Clone, Copy, Debug)]
pub struct Manhattan;

impl<B> Estimate<B> for Manhattan {
    type Memo = ();

    #[inline(always)]
    fn surplus(&self, _: B) -> (u16, ()) {
        (0, ())
    }

    #[inline(always)]
    fn surplus_after(&self, (): &(), _: B, _: usize, _: usize, _: usize) -> u16 {
        0
    }
}

impl<B: Word> Puzzle<B> {
    /// The puzzle of turning `start` into `goal`. If their parities differ it has no start, and a
    /// search says at once that it is unsolvable.
    ///
    /// # Errors
    /// If a board does not have each tile once, or `B` is too small.
    pub fn new(shape: Shape, start: &[u8], goal: &[u8]) -> Result<Self, InputError> {
        let cells = shape.cells();
        if cells > 1 << B::CELL_BITS {
            return Err(InputError::new(format_args!("a {shape} board needs a `u128`")));
        }
        let (places, homes) = (shape.locate(start, "board")?, shape.locate(goal, "goal")?);
        let inversions = |board: &[u8]| {
            (0..cells)
                .map(|i| board[..i].iter().filter(|&&tile| tile > board[i]).count())
                .sum::<usize>()
        };
        // Each move swaps two cells, and takes the blank one step.
        let is_solvable =
            (inversions(start) + inversions(goal) + shape.distance(places[0], homes[0]))
                .is_multiple_of(2);

        let (mut neighbours, mut distances) = ([0; PLACES], [[0; PLACES]; PLACES]);
        let (mut far_cells, mut far_count) = ([0; MOST_CELLS], 0);
        let spots: [_; MOST_CELLS] =
            std::array::from_fn(|cell| (cell % shape.width(), cell / shape.width()));
        for (cell, &(x, y)) in spots[..cells].iter().enumerate() {
            neighbours[cell] = shape.neighbours(cell);
            for tile in 1..cells {
                distances[tile][cell] =
                    (x.abs_diff(spots[homes[tile]].0) + y.abs_diff(spots[homes[tile]].1)) as u8;
            }
            // Cutting across the longer side leaves the fewest moves that change halves.
            let is_far = if shape.width() > shape.height() {
                2 * x >= shape.width()
            } else {
                2 * y >= shape.height()
            };
            far_cells[far_count] = cell as u8;
            far_count += usize::from(is_far);
        }
        Ok(Self {
            shape,
            start: pack(start),
            goal: pack(goal),
            is_solvable,
            neighbours,
            distances,
            far_cells,
            far_count,
            hash_mask: !(u64::MAX << (B::CELL_BITS * (cells - 1)).min(63)),
            estimate: Manhattan,
        })
    }
}

impl<B: Word, H> Puzzle<B, H> {
    /// The size of the board.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Whether the start has the goal's parity.
    pub fn is_solvable(&self) -> bool {
        self.is_solvable
    }

    /// The tile in each cell of a state.
    pub fn board(&self, state: B) -> Vec<u8> {
        (0..self.shape.cells()).map(|cell| state.tile(cell) as u8).collect()
    }

    /// The sum of each tile's distance from its goal.
    pub fn manhattan(&self, state: B) -> u16 {
        (0..self.shape.cells()).map(|cell| self.distance(state.tile(cell), cell)).sum()
    }

    /// A well-mixed hash that is the same in every process.
    pub fn hash(&self, state: B) -> u64 {
        state.halves().into_iter().fold(0, |hash, half| crate::random::mix(hash ^ half))
    }

    pub(super) fn with_estimate<E>(&self, estimate: E) -> Puzzle<B, E> {
        let Self {
            shape,
            start,
            goal,
            is_solvable,
            neighbours,
            distances,
            far_cells,
            far_count,
            hash_mask,
            ..
        } = *self;
        Puzzle {
            shape,
            start,
            goal,
            is_solvable,
            neighbours,
            distances,
            far_cells,
            far_count,
            hash_mask,
            estimate,
        }
    }

    pub(super) fn estimate(&self) -> &H {
        &self.estimate
    }

    #[inline(always)]
    fn distance(&self, tile: usize, cell: usize) -> u16 {
        self.distances[tile % PLACES][cell % PLACES].into()
    }
}

fn pack<B: Word>(board: &[u8]) -> B {
    board
        .iter()
        .enumerate()
        .fold(B::default(), |word, (cell, &tile)| word.toggle(cell, tile.into()))
}

impl<B: Word, H: Estimate<B>> Domain for Puzzle<B, H> {
    type State = B;
    type Cost = u16;

    const MAY_HAVE_PERFECT_HASH: bool = size_of::<B>() == size_of::<u64>();

    fn initial_state(&self) -> B {
        self.start
    }

    fn initial_states(&self) -> impl IntoIterator<Item = B> {
        self.is_solvable.then_some(self.start)
    }

    #[inline(always)]
    fn is_goal(&self, state: &B) -> bool {
        *state == self.goal
    }

    fn heuristic(&self, &state: &B) -> u16 {
        self.manhattan(state) + self.estimate.surplus(state).0
    }

    #[inline(always)]
    fn heuristic_is_admissible(&self) -> bool {
        H::IS_ADMISSIBLE
    }

    #[inline(always)]
    fn for_each_successor(&self, node: Node<'_, B, u16>, next: &mut impl Successors<B, u16>) {
        let (board, blank) = (*node.state, node.state.blank());
        let (surplus, memo) = self.estimate.surplus(board);
        let manhattan = node.heuristic - surplus;
        let way_back = node.parent.map_or(0, |parent| 1 << parent.blank());
        for cell in members(self.neighbours[blank % PLACES] & !way_back) {
            let tile = board.tile(cell);
            let moved = board.toggle(cell, tile).toggle(blank, tile);
            let manhattan = manhattan + self.distance(tile, blank) - self.distance(tile, cell);
            next.push_with(
                moved,
                1,
                Some(manhattan + self.estimate.surplus_after(&memo, moved, tile, cell, blank)),
            );
        }
    }

    /// The last cell follows from the others.
    #[inline(always)]
    fn perfect_hash_range(&self) -> Option<HashRange> {
        Self::MAY_HAVE_PERFECT_HASH
            .then(|| HashRange::Sparse { bits: self.hash_mask.trailing_ones() })
    }

    #[inline(always)]
    fn perfect_hash(&self, state: &B) -> u64 {
        state.halves()[0] & self.hash_mask
    }

    fn num_features(&self) -> usize {
        self.shape.cells().pow(2)
    }

    /// The pairs of a tile, the blank included, and its cell.
    #[inline]
    fn for_each_feature(&self, state: &B, mut visit: impl FnMut(usize)) {
        let cells = self.shape.cells();
        (0..cells).for_each(|cell| visit(state.tile(cell) * cells + cell));
    }

    /// Which tiles are in the far half of the board. Nothing changes while the blank stays in one.
    #[inline]
    fn for_each_abstract_feature(&self, state: &B, mut visit: impl FnMut(usize)) {
        self.far_cells[..self.far_count].iter().for_each(|&cell| visit(state.tile(cell.into())));
    }
}
