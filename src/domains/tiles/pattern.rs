//! Builds the table of one pattern: the moves that its tiles need, from every placement.
//!
//! The other tiles move for free, so of the blank only its *region* matters: the connected cells
//! that the pattern leaves open around it. The search is breadth-first over pairs of a set of
//! occupied cells and a region, and treats all the arrangements of the tiles on those cells at
//! once, as a vector of bits. A move that passes no tile in reading order copies that vector.

use std::ops::ControlFlow;

use super::shape::{MOST_CELLS, Shape};
use crate::domains::bits::members;
use crate::domains::parallel;

pub(super) const MOST_TILES: usize = 6;
const MOST_ARRANGEMENTS: usize = 720;
const UNREACHED: u8 = u8::MAX;

type Arrangements = [u64; MOST_ARRANGEMENTS.div_ceil(64)];

/// Some tiles, named by their goal cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Pattern {
    pub(super) shape: Shape,
    /// Rising.
    pub(super) homes: Vec<usize>,
    pub(super) blank_home: usize,
}

/// A set of occupied cells, during the search.
struct Occupied {
    regions: Vec<Region>,
    /// By arrangement, the least over the regions.
    moves: Vec<u8>,
}

struct Region {
    /// The regions one move away, each with the [reordering](Orders::reorderings) that leads here.
    neighbours: Vec<(u32, u8)>,
    seen: Arrangements,
    fresh: Arrangements,
}

/// Numbers the arrangements. In one, each tile has a rank among the occupied cells.
struct Orders {
    /// By the ranks as digits.
    numbers: Vec<u16>,
    /// By `from * MOST_TILES + to`: what each arrangement becomes when the tile of one rank moves
    /// to another.
    reorderings: Vec<Vec<u16>>,
}

impl Orders {
    fn new(tiles: usize) -> Self {
        let digits = |code: usize| {
            (0..tiles as u32).map(move |tile| code / MOST_TILES.pow(tile) % MOST_TILES)
        };
        let is_arrangement =
            |&code: &usize| digits(code).fold(0, |set, rank| set | 1 << rank) == (1 << tiles) - 1;
        let codes: Vec<usize> = (0..MOST_TILES.pow(tiles as u32)).filter(is_arrangement).collect();
        let mut numbers = vec![0; MOST_TILES.pow(tiles as u32)];
        codes.iter().zip(0..).for_each(|(&code, number)| numbers[code] = number);

        let reorder = |from: usize, to: usize, code| {
            let without = |rank: usize| rank - usize::from(rank > from);
            let moved = |rank| {
                if rank == from { to } else { without(rank) + usize::from(without(rank) >= to) }
            };
            numbers.get(Self::code(digits(code).map(moved))).copied().unwrap_or(0)
        };
        let reorderings = (0..MOST_TILES * tiles).map(|pair| {
            codes.iter().map(|&code| reorder(pair / MOST_TILES, pair % MOST_TILES, code)).collect()
        });
        Self { reorderings: reorderings.collect(), numbers }
    }

    #[inline]
    fn code(ranks: impl DoubleEndedIterator<Item = usize>) -> usize {
        ranks.rfold(0, |code, rank| code * MOST_TILES + rank)
    }
}

/// `CHOOSE[n][k]` is the number of ways to choose k + 1 of n.
const CHOOSE: [[u32; MOST_TILES]; MOST_CELLS] = {
    let mut table = [[0; MOST_TILES]; MOST_CELLS];
    let mut index = MOST_TILES;
    while index < MOST_CELLS * MOST_TILES {
        let (n, k) = (index / MOST_TILES, index % MOST_TILES);
        table[n][k] = table[n - 1][k] + if k == 0 { 1 } else { table[n - 1][k - 1] };
        index += 1;
    }
    table
};

/// The place of a set among all of its size, in rising order.
fn set_number(set: u32) -> usize {
    members(set).enumerate().map(|(rank, cell)| CHOOSE[cell][rank] as usize).sum()
}

impl Pattern {
    /// The bytes of its table.
    pub(super) fn table_len(&self) -> usize {
        self.shape.cells().pow(self.homes.len() as u32).div_ceil(2)
    }

    /// For each placement, whose tiles' cells are the digits of its index, four bits: half of the
    /// moves that it needs beyond Manhattan distance. `report` hears what share is done.
    pub(super) fn build(
        &self,
        threads: usize,
        mut report: impl FnMut(f64) -> ControlFlow<()>,
    ) -> Option<Vec<u8>> {
        let orders = Orders::new(self.homes.len());
        let sets = self.search(&orders, threads, |done| report(0.6 * done))?;
        let mut table = vec![0; self.table_len()];
        let part_len = table.len().div_ceil(16);
        for (part, bytes) in table.chunks_mut(part_len).enumerate() {
            report(0.6 + 0.4 * part as f64 / 16.0).continue_value()?;
            parallel::for_each(threads, bytes.chunks_mut(1 << 14).enumerate(), |(chunk, bytes)| {
                self.fill(bytes, 2 * (part * part_len + (chunk << 14)), &sets, &orders);
            });
        }
        Some(table)
    }

    fn search(
        &self,
        orders: &Orders,
        threads: usize,
        mut report: impl FnMut(f64) -> ControlFlow<()>,
    ) -> Option<Vec<Occupied>> {
        let mut sets = self.start(orders);
        let placements = sets.len() * orders.reorderings[0].len();
        let (mut frontier, mut reached) = (Vec::<Arrangements>::new(), 0);
        for depth in 1..UNREACHED {
            frontier.clear();
            frontier.extend(sets.iter().flat_map(|set| &set.regions).map(|region| region.fresh));
            let fresh: usize =
                frontier.as_flattened().iter().map(|word| word.count_ones() as usize).sum();
            if fresh == 0 {
                break;
            }
            reached += fresh;
            report(reached as f64 / (placements * frontier.len() / sets.len()) as f64)
                .continue_value()?;
            parallel::for_each(threads, sets.chunks_mut(64), |sets| {
                sets.iter_mut().for_each(|set| set.advance(&frontier, orders, depth));
            });
        }
        Some(sets)
    }

    /// Every set with its regions, of which only the goal has been reached.
    fn start(&self, orders: &Orders) -> Vec<Occupied> {
        let cells = self.shape.cells();
        let beside: Vec<u32> = (0..cells).map(|cell| self.shape.neighbours(cell)).collect();
        let next_set = |&set: &u32| {
            let carried = set + (set & set.wrapping_neg());
            Some(carried | (set ^ carried) >> 2 >> set.trailing_zeros())
                .filter(|&next| next < 1 << cells)
        };
        let sets: Vec<u32> =
            std::iter::successors(Some((1 << self.homes.len()) - 1), next_set).collect();
        let (mut regions, mut firsts) = (Vec::new(), Vec::new());
        for &set in &sets {
            firsts.push(regions.len());
            let mut open = !set & ((1 << cells) - 1);
            while open != 0 {
                let (mut region, mut edge) = (0, open & open.wrapping_neg());
                while edge != 0 {
                    (region, open) = (region | edge, open & !edge);
                    edge = members(edge).fold(0, |edge, cell| edge | beside[cell]) & open;
                }
                regions.push(region);
            }
        }
        firsts.push(regions.len());

        let region_of = |set: u32, cell: usize| {
            let first = firsts[set_number(set)];
            first + regions[first..].iter().take_while(|&&region| region >> cell & 1 == 0).count()
        };
        let rank = |set: u32, cell: usize| (set & ((1 << cell) - 1)).count_ones() as usize;
        let region = |set: u32, region: u32| {
            let moves = members(set)
                .flat_map(|from| members(beside[from] & region).map(move |to| (from, to)));
            let neighbours = moves.map(|(from, to)| {
                let after = set ^ 1 << from ^ 1 << to;
                (
                    region_of(after, from) as u32,
                    (rank(after, to) * MOST_TILES + rank(set, from)) as u8,
                )
            });
            Region { neighbours: neighbours.collect(), seen: [0; _], fresh: [0; _] }
        };
        let mut occupied: Vec<_> = (sets.iter().zip(firsts.windows(2)))
            .map(|(&set, range)| Occupied {
                regions: regions[range[0]..range[1]]
                    .iter()
                    .map(|&cells| region(set, cells))
                    .collect(),
                moves: vec![UNREACHED; orders.reorderings[0].len()],
            })
            .collect();

        let goal = self.homes.iter().fold(0, |set, home| set | 1 << home);
        let solved = usize::from(orders.numbers[Orders::code(0..self.homes.len())]);
        let set = &mut occupied[set_number(goal)];
        let region = &mut set.regions[region_of(goal, self.blank_home) - firsts[set_number(goal)]];
        region.fresh[solved / 64] = 1 << (solved % 64);
        (region.seen, set.moves[solved]) = (region.fresh, 0);
        occupied
    }

    /// Writes the part of the table that starts at the placement `first`.
    fn fill(&self, bytes: &mut [u8], first: usize, sets: &[Occupied], orders: &Orders) {
        let (cells, tiles) = (self.shape.cells(), self.homes.len());
        let distances: Vec<Vec<usize>> = self
            .homes
            .iter()
            .map(|&home| (0..cells).map(|cell| self.shape.distance(cell, home)).collect())
            .collect();
        // Places beyond the pattern's tiles sort last, and so change no rank.
        let mut places: [u8; MOST_TILES] = std::array::from_fn(|tile| {
            if tile < tiles { (first / cells.pow(tile as u32) % cells) as u8 } else { 31 }
        });
        for index in 0..2 * bytes.len() {
            let ranks = places.map(|place| places.iter().filter(|&&other| other < place).count());
            // Tiles in one cell have the same rank, which leaves the sum short.
            if 2 * ranks[..tiles].iter().sum::<usize>() == tiles * (tiles - 1) {
                let set: u32 =
                    (0..tiles).map(|tile| CHOOSE[usize::from(places[tile])][ranks[tile]]).sum();
                let arrangement = orders.numbers[Orders::code(ranks[..tiles].iter().copied())];
                let manhattan: usize =
                    distances.iter().zip(places).map(|(row, place)| row[usize::from(place)]).sum();
                let surplus = (usize::from(sets[set as usize].moves[usize::from(arrangement)])
                    - manhattan)
                    / 2;
                bytes[index / 2] |= (surplus.min(15) as u8) << (index % 2 * 4);
            }
            for place in &mut places[..tiles] {
                *place = if usize::from(*place) + 1 < cells { *place + 1 } else { 0 };
                if *place != 0 {
                    break;
                }
            }
        }
    }
}

impl Occupied {
    fn advance(&mut self, frontier: &[Arrangements], orders: &Orders, depth: u8) {
        for region in &mut self.regions {
            let mut fresh: Arrangements = [0; _];
            for &(neighbour, reordering) in &region.neighbours {
                let (from, reordering) = (&frontier[neighbour as usize], usize::from(reordering));
                if reordering / MOST_TILES == reordering % MOST_TILES {
                    fresh.iter_mut().zip(from).for_each(|(word, from)| *word |= from);
                } else {
                    let reordering = &orders.reorderings[reordering];
                    for_each_bit(from, |bit| {
                        fresh[usize::from(reordering[bit] / 64)] |= 1 << (reordering[bit] % 64)
                    });
                }
            }
            for (fresh, seen) in fresh.iter_mut().zip(&mut region.seen) {
                (*fresh, *seen) = (*fresh & !*seen, *fresh | *seen);
            }
            for_each_bit(&fresh, |bit| self.moves[bit] = self.moves[bit].min(depth));
            region.fresh = fresh;
        }
    }
}

#[inline(always)]
fn for_each_bit(bits: &Arrangements, mut visit: impl FnMut(usize)) {
    for (index, &word) in bits.iter().enumerate() {
        members(word).for_each(|bit| visit(index * 64 + bit));
    }
}
