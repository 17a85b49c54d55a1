//! The Towers of Hanoi on four pegs as a `Domain`, for the examples `hanoi` and `cluster`.

use manystar::{Domain, HashRange, Node, Successors};

/// Move all the discs from the first peg to the last. A state has two bits for the peg of each
/// disc, the smallest lowest.
#[derive(Clone, Copy)]
pub struct Towers {
    pub discs: u32,
    pub range: Option<HashRange>,
}

impl Towers {
    /// The low bit of each disc that is on `peg`.
    fn on(self, peg: u64, state: u64) -> u64 {
        let low_bits = 0x5555_5555_5555_5555 >> (64 - 2 * self.discs);
        let differences = state ^ (peg * low_bits);
        !(differences | differences >> 1) & low_bits
    }

    pub fn moves(self, state: u64) -> impl Iterator<Item = u64> {
        let tops = [0, 1, 2, 3].map(|peg| self.on(peg, state).trailing_zeros());
        // Between two pegs, only the smaller top disc can move.
        [(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)].into_iter().filter_map(
            move |(a, b): (usize, usize)| {
                Some(state ^ ((a ^ b) as u64).checked_shl(tops[a].min(tops[b]))?)
            },
        )
    }
}

impl Domain for Towers {
    type State = u64;
    type Cost = u16;

    fn initial_state(&self) -> u64 {
        0
    }

    fn is_goal(&self, state: &u64) -> bool {
        self.heuristic(state) == 0
    }

    /// Each disc that is not on the last peg must move.
    fn heuristic(&self, &state: &u64) -> u16 {
        (self.discs - self.on(3, state).count_ones()) as u16
    }

    fn for_each_successor(&self, node: Node<u64, u16>, next: &mut impl Successors<u64, u16>) {
        for state in self.moves(*node.state) {
            next.push(state, 1);
        }
    }

    fn perfect_hash_range(&self) -> Option<HashRange> {
        self.range
    }

    fn perfect_hash(&self, &state: &u64) -> u64 {
        state
    }

    fn num_features(&self) -> usize {
        4 * self.discs as usize
    }

    /// A disc on a peg.
    fn for_each_feature(&self, &state: &u64, mut visit: impl FnMut(usize)) {
        (0..self.discs as usize)
            .for_each(|disc| visit(4 * disc + (state >> (2 * disc) & 3) as usize));
    }

    /// Most moves are of the three smallest discs, so leaving those out keeps them on one machine.
    fn for_each_abstract_feature(&self, state: &u64, mut visit: impl FnMut(usize)) {
        self.for_each_feature(state, |feature| {
            if feature >= 4 * 3 {
                visit(feature);
            }
        });
    }
}
