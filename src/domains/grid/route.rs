//! The problem of getting from one cell to another.

use super::jump::Jumps;
use super::length::Length;
use super::map::{Grid, Moves, Terrain};
use crate::domains::InputError;
use crate::domains::bits::members;
use crate::{Domain, HashRange, Node, Successors};

const STEPS: [Length; 2] = [Length::of(1, 0), Length::of(0, 1)];

/// The way from one cell of a [`Grid`] to another, as a problem to search. Its states are cell
/// numbers, which [`Grid::cells`] turns back into cells.
#[derive(Clone)]
pub struct Route<'g> {
    pub(super) grid: &'g Grid,
    start: u32,
    pub(super) goal: u32,
    pub(super) goal_cell: (u32, u32),
    pub(super) offsets: [u32; 8],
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
        if self.moves == Moves::Eight && self.costs.is_empty() {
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
        Ok(Route { grid: self, start, goal, goal_cell: to, offsets: self.offsets(), jumps: None })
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
        let diagonal = if self.grid.moves == Moves::Eight { dx.min(dy) } else { 0 };
        Length::of(dx + dy - 2 * diagonal, diagonal).times(self.grid.least_cost)
    }

    #[inline(always)]
    fn for_each_successor(
        &self,
        node: Node<'_, u32, Length>,
        next: &mut impl Successors<u32, Length>,
    ) {
        let cell = *node.state;
        if let Some(jumps) = self.jumps {
            return jumps.for_each_jump_point(self, cell, node.parent.copied(), |point, length| {
                next.push(point, length)
            });
        }
        for direction in members(self.grid.exits[cell as usize]) {
            let neighbour = cell.wrapping_add(self.offsets[direction % 8]);
            let step = STEPS[direction % 8 / 4];
            next.push(
                neighbour,
                self.grid.costs.get(neighbour as usize).map_or(step, |&cost| step.times(cost)),
            );
        }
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
