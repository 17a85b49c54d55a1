//! The problem of getting from one node to another.

use super::network::{Arcs, Graph, check_node, straight_line};
use crate::domains::InputError;
use crate::{Domain, HashRange, Node, Successors};

/// The way from one node of a [`Graph`] to another, as a problem to search.
#[derive(Clone)]
pub struct Trip<'g> {
    graph: &'g Graph,
    arcs: &'g Arcs,
    start: u32,
    /// With none, the search finds the distance to every node.
    goal: Option<u32>,
    goal_place: Option<[f64; 2]>,
    goal_marks: &'g [i32],
}

opaque_debug!(Trip<'_>);

impl Graph {
    /// The trip between two nodes, guided by the graph's coordinates and landmarks if it has any.
    ///
    /// # Errors
    /// If either is not a node.
    pub fn trip(&self, from: impl Into<i64>, to: impl Into<i64>) -> Result<Trip<'_>, InputError> {
        let start = check_node(&self.nodes, from.into(), "the source")?;
        let goal = check_node(&self.nodes, to.into(), "the target")?;
        let (goal_place, goal_marks) =
            (self.place(goal).filter(|_| self.scale > 0.0), self.landmarks.marks(goal));
        Ok(Trip { goal: Some(goal), goal_place, goal_marks, ..self.flood(&self.arcs, start) })
    }

    pub(super) fn flood<'g>(&'g self, arcs: &'g Arcs, start: u32) -> Trip<'g> {
        Trip { graph: self, arcs, start, goal: None, goal_place: None, goal_marks: &[] }
    }
}

impl Domain for Trip<'_> {
    type State = u32;
    type Cost = u64;

    fn initial_state(&self) -> u32 {
        self.start
    }

    #[inline(always)]
    fn is_goal(&self, &node: &u32) -> bool {
        Some(node) == self.goal
    }

    #[inline(always)]
    fn heuristic(&self, &node: &u32) -> u64 {
        let straight =
            self.goal_place.and_then(|goal| Some(straight_line(self.graph.place(node)?, goal)));
        let by_landmarks = if self.goal_marks.is_empty() {
            0
        } else {
            self.graph.landmarks.bound(node, self.goal_marks)
        };
        straight.map_or(0, |length| (length * self.graph.scale) as u64).max(by_landmarks.into())
    }

    #[inline(always)]
    fn for_each_successor(&self, node: Node<'_, u32, u64>, next: &mut impl Successors<u32, u64>) {
        for arc in self.arcs.from(*node.state) {
            next.push(arc.to, arc.weight);
        }
    }

    #[inline(always)]
    fn prefetch(&self, &node: &u32) {
        let arcs = self.arcs.from(node);
        std::hint::black_box(arcs.first().zip(arcs.last()).map(|(first, last)| first.to ^ last.to));
    }

    #[inline(always)]
    fn perfect_hash_range(&self) -> Option<HashRange> {
        Some(HashRange::Dense { len: self.graph.nodes.end.into() })
    }

    #[inline(always)]
    fn perfect_hash(&self, &node: &u32) -> u64 {
        node.into()
    }
}
