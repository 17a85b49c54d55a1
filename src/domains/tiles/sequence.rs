//! Nilsson's sequence score.

use super::puzzle::{Estimate, PLACES, Puzzle};
use super::word::Word;

/// Nilsson's heuristic: Manhattan distance plus the width times the sequence score. It
/// overestimates, so a search finds a path sooner and never calls it optimal.
///
/// Each cell but one has a next cell: clockwise round the border on 3 × 3, and otherwise row by
/// row. A tile scores 2 if its next cell does not hold the tile that follows it in the goal, and
/// the board scores 1 if its anchor (the centre on 3 × 3, otherwise the first cell) is wrong.
#[derive(Clone, Debug)]
pub struct Sequence {
    /// Each cell that has a next one, with that.
    links: Vec<(usize, usize)>,
    followers: [usize; PLACES],
    /// The cell, and the tile that the goal has there.
    anchor: (usize, usize),
    width: u16,
}

impl Sequence {
    fn score(&self, board: impl Word) -> u16 {
        let is_broken = |&&(cell, next): &&(usize, usize)| {
            let tile = board.tile(cell);
            tile != 0 && board.tile(next) != self.followers[tile]
        };
        2 * self.links.iter().filter(is_broken).count() as u16
            + u16::from(board.tile(self.anchor.0) != self.anchor.1)
    }
}

impl<B: Word> Estimate<B> for Sequence {
    const IS_ADMISSIBLE: bool = false;

    type Memo = ();

    #[inline]
    fn surplus(&self, board: B) -> (u16, ()) {
        (self.width * self.score(board), ())
    }

    #[inline]
    fn surplus_after(&self, (): &(), board: B, _: usize, _: usize, _: usize) -> u16 {
        self.surplus(board).0
    }
}

impl<B: Word> Puzzle<B> {
    /// The same puzzle with Nilsson's heuristic.
    pub fn with_sequence_score(&self) -> Puzzle<B, Sequence> {
        let (shape, goal) = (self.shape, self.goal);
        // The tile whose goal cell has no next one is followed by the tile in the wrap cell.
        let (order, anchor, wrap) = match (shape.width(), shape.height()) {
            (3, 3) => (vec![0, 1, 2, 5, 8, 7, 6, 3, 0], 4, 0),
            _ => ((0..shape.cells()).collect(), 0, 1),
        };
        let links: Vec<_> = order.windows(2).map(|pair| (pair[0], pair[1])).collect();
        let mut followers = [goal.tile(wrap); PLACES];
        for &(cell, next) in &links {
            followers[goal.tile(cell)] = goal.tile(next);
        }
        self.with_estimate(Sequence {
            links,
            followers,
            anchor: (anchor, goal.tile(anchor)),
            width: shape.width() as u16,
        })
    }
}

impl<B: Word> Puzzle<B, Sequence> {
    /// The sequence score of a state, before it is multiplied by the width.
    pub fn sequence_score(&self, state: B) -> u16 {
        self.estimate().score(state)
    }
}
