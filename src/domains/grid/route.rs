//! The problem of getting from one cell to another.

use super::jump::Jumps;
use super::length::Length;
use super::map::{Grid, Moves, Terrain};
use crate::domains::InputError;
use crate::domains::bits::members;
use crate::{Cost, Domain, HashRange, Node, Successors};

const STEPS: [Length; 2] = [Length::of(1, 0), Length::of(0, 1)];

/// The direction of a move, by `4 * (dy + 1) + dx + 1`.
const ARRIVALS: [usize; 16] = [6, 3, 7, 0, 2, 0, 0, 0, 5, 1, 4, 0, 0, 0, 0, 0];

/// By the direction in which a path reached a cell and by the cell's exits, those worth taking.
///
/// If all cells cost the same, some optimal path always goes diagonally as early as it can. After a
/// diagonal move it goes on, or along one of that move's sides. After a straight one it goes on, or
/// turns round the end of a wall.
pub(super) static ONWARD: [[u8; 256]; 8] = {
    let (mut table, mut index) = ([[0; 256]; 8], 0);
    while index < 4 * 256 {
        let (ahead, exits) = (index / 256, index % 256);
        let (right, behind, left) = ((ahead + 1) % 4, (ahead + 2) % 4, (ahead + 3) % 4);
        let turn_right = if exits & 16 << right == 0 { 1 << right | 16 << ahead } else { 0 };
        let turn_left = if exits & 16 << behind == 0 { 1 << left | 16 << left } else { 0 };
        table[ahead][exits] = (exits & (1 << ahead | turn_right | turn_left)) as u8;
        table[ahead + 4][exits] = (exits & (1 << ahead | 1 << right | 16 << ahead)) as u8;
        index += 1;
    }
    table
};

/// The way from one cell of a [`Grid`] to another, as a problem to search. Its states are cell
/// numbers, which [`Grid::cells`] turns back into cells.
#[derive(Clone)]
pub struct Route<'g> {
    pub(super) grid: &'g Grid,
    start: u32,
    pub(super) goal: u32,
    pub(super) goal_cell: (u32, u32),
    pub(super) offsets: [u32; 8],
    /// Whether [`ONWARD`] applies.
    is_uniform: bool,
    /// The least that a cell costs along the longer side of what is left, and along the shorter.
    rates: [Length; 2],
    jumps: Option<&'g Jumps>,
}

opaque_debug!(Route<'_>);

impl Grid {
    /// The route between two cells. With eight moves and no cell costs, its successors are jump
    /// points: the few cells at which an optimal path may have to turn.
    ///
    /// # Errors
    /// If either cell is blocked or outside the map.
    pub fn route(&self, from: (u32, u32), to: (u32, u32)) -> Result<Route<'_>, InputError> {
        let mut route = self.route_without_jumps(from, to)?;
        if route.is_uniform {
            let terrain = self.terrain[route.start as usize];
            route.jumps =
                Some(self.jumps[terrain as usize].get_or_init(|| Jumps::new(self, terrain)));
        }
        Ok(route)
    }

    /// Like [`route`](Grid::route), but the successors of a cell are always its neighbours.
    ///
    /// # Errors
    /// If either cell is blocked or outside the map.
    pub fn route_without_jumps(
        &self,
        from: (u32, u32),
        to: (u32, u32),
    ) -> Result<Route<'_>, InputError> {
        let state = |(x, y): (u32, u32), name: &str| match self.terrain((x, y)) {
            None => Err(InputError::new(format_args!(
                "the {name} {x},{y} is outside the map of {} by {}",
                self.width, self.height
            ))),
            Some(Terrain::Blocked) => {
                Err(InputError::new(format_args!("the {name} {x},{y} is blocked")))
            }
            Some(_) => Ok(y * self.width + x),
        };
        let (start, goal) = (state(from, "start")?, state(to, "goal")?);
        let shorter = if self.moves == Moves::Eight { STEPS[1].minus(STEPS[0]) } else { STEPS[0] };
        Ok(Route {
            grid: self,
            start,
            goal,
            goal_cell: to,
            offsets: self.offsets(),
            is_uniform: self.moves == Moves::Eight && self.costs.is_empty(),
            rates: [STEPS[0], shorter].map(|rate| rate.times(self.least_cost)),
            jumps: None,
        })
    }
}

impl Domain for Route<'_> {
    type State = u32;
    type Cost = Length;

    fn initial_state(&self) -> u32 {
        self.start
    }

    fn initial_states(&self) -> impl IntoIterator<Item = u32> {
        (self.grid.terrain[self.start as usize] == self.grid.terrain[self.goal as usize])
            .then_some(self.start)
    }

    #[inline(always)]
    fn is_goal(&self, &state: &u32) -> bool {
        state == self.goal
    }

    #[inline(always)]
    fn heuristic(&self, &state: &u32) -> Length {
        let (x, y) = self.grid.cell(state);
        let (dx, dy) = (x.abs_diff(self.goal_cell.0), y.abs_diff(self.goal_cell.1));
        let [far, near] = self.rates;
        Length::sum([(far, dx.max(dy)), (near, dx.min(dy))])
    }

    #[inline(always)]
    fn for_each_successor(
        &self,
        node: Node<'_, u32, Length>,
        next: &mut impl Successors<u32, Length>,
    ) {
        let cell = *node.state;
        if let Some(jumps) = self.jumps {
            return jumps.for_each_jump_point(
                self,
                cell,
                node.parent.copied(),
                #[inline(always)]
                |point, length| next.push(point, length),
            );
        }
        let mut exits = self.grid.exits[cell as usize];
        if let Some(&parent) = node.parent.filter(|_| self.is_uniform && self.grid.width > 2) {
            // On a narrower map, two directions can have the same offset.
            let offset = cell.wrapping_sub(parent) as i32;
            let dy = i32::from(offset > 1) - i32::from(offset < -1);
            let dx = offset - dy * self.grid.width as i32;
            exits = ONWARD[ARRIVALS[(4 * dy + dx + 5) as usize % 16] % 8][usize::from(exits)];
        }
        for direction in members(exits) {
            let neighbour = cell.wrapping_add(self.offsets[direction % 8]);
            let step = STEPS[direction % 8 / 4];
            next.push(
                neighbour,
                self.grid.costs.get(neighbour as usize).map_or(step, |&cost| step.times(cost)),
            );
        }
    }

    #[inline(always)]
    fn prefetch(&self, &cell: &u32) {
        std::hint::black_box(self.grid.exits[cell as usize]);
    }

    #[inline(always)]
    fn perfect_hash_range(&self) -> Option<HashRange> {
        Some(HashRange::Dense { len: self.grid.exits.len() as u64 })
    }

    #[inline(always)]
    fn perfect_hash(&self, &state: &u32) -> u64 {
        state.into()
    }
}
