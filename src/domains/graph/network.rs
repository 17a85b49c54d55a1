//! The arcs of a graph, and where its nodes lie.

use std::ops::Range;

use super::landmarks::Landmarks;
use crate::domains::InputError;

/// The most nodes, and the most arcs, that a graph may have.
pub(super) const MOST_NODES: u32 = 1 << 28;
pub(super) const MOST_ARCS: u64 = u32::MAX as u64;

/// Far beyond any real coordinate, and small enough that no distance overflows.
pub(super) const FARTHEST: f64 = 1e100;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(C, packed(4))]
pub(super) struct Arc {
    pub(super) to: u32,
    pub(super) weight: u64,
}

/// The arcs out of each node, side by side.
#[derive(Clone)]
pub(super) struct Arcs {
    /// Where each node's arcs start. Nodes after the last that has any take no room.
    firsts: Vec<u32>,
    arcs: Vec<Arc>,
}

impl Arcs {
    fn new(arcs: impl Iterator<Item = (u32, u32, u64)> + Clone) -> Self {
        let mut firsts =
            vec![0; arcs.clone().map(|(from, ..)| from as usize + 3).max().unwrap_or(2)];
        arcs.clone().for_each(|(from, ..)| firsts[from as usize + 2] += 1);
        (1..firsts.len()).for_each(|node| firsts[node] += firsts[node - 1]);
        let mut sorted = vec![Arc::default(); firsts[firsts.len() - 1] as usize];
        for (from, to, weight) in arcs {
            let next = &mut firsts[from as usize + 1];
            sorted[*next as usize] = Arc { to, weight };
            *next += 1;
        }
        Self { firsts, arcs: sorted }
    }

    #[inline(always)]
    pub(super) fn from(&self, node: u32) -> &[Arc] {
        match self.firsts.get(node as usize..node as usize + 2) {
            Some(&[first, end]) => &self.arcs[first as usize..end as usize],
            _ => &[],
        }
    }

    fn all(&self) -> impl Iterator<Item = (u32, u32, u64)> + Clone {
        (0..self.firsts.len() as u32)
            .flat_map(|from| self.from(from).iter().map(move |arc| (from, arc.to, arc.weight)))
    }

    pub(super) fn reversed(&self) -> Self {
        Self::new(self.all().map(|(from, to, weight)| (to, from, weight)))
    }

    /// Whether each arc is seen to have a twin that goes back. Nodes of high degree are not searched.
    pub(super) fn is_symmetric(&self) -> bool {
        self.all().all(|(from, to, weight)| {
            self.from(to).iter().take(64).any(|&back| back == Arc { to: from, weight })
        })
    }
}

/// A directed graph of up to 2²⁸ nodes. Its [trips](Graph::trip) are the problems to search.
#[derive(Clone)]
pub struct Graph {
    pub(super) nodes: Range<u32>,
    pub(super) arcs: Arcs,
    /// By node, from the first; empty if unknown.
    pub(super) places: Vec<[f64; 2]>,
    /// No arc weighs less than this times its length.
    pub(super) scale: f64,
    pub(super) landmarks: Landmarks,
}

opaque_debug!(Graph);

impl Graph {
    /// A graph on the numbers in `nodes`, from arcs `(from, to, weight)`. Arcs may be parallel, and
    /// may weigh nothing.
    ///
    /// # Errors
    /// If an arc has an end that is not a node, or the graph is too large.
    pub fn from_arcs(
        nodes: Range<u32>,
        arcs: impl IntoIterator<Item = (u32, u32, u64)>,
    ) -> Result<Self, InputError> {
        let arcs: Vec<_> = arcs.into_iter().collect();
        if nodes.end > MOST_NODES + 1 || arcs.len() as u64 > MOST_ARCS {
            return Err(InputError::new(format_args!(
                "node numbers go up to {MOST_NODES}, and arcs to {MOST_ARCS}"
            )));
        }
        for &(from, to, _) in &arcs {
            check_node(&nodes, from.into(), "an arc's start")?;
            check_node(&nodes, to.into(), "an arc's end")?;
        }
        Ok(Self {
            nodes,
            arcs: Arcs::new(arcs.iter().copied()),
            places: Vec::new(),
            scale: 0.0,
            landmarks: Landmarks::default(),
        })
    }

    /// Says where each node lies, in order, so that straight lines can guide a search. The units do
    /// not matter: they are scaled until no arc is shorter than its straight line.
    ///
    /// # Errors
    /// If there is not one finite point for each node.
    pub fn with_coordinates(mut self, places: Vec<[f64; 2]>) -> Result<Self, InputError> {
        if places.len() != self.nodes.len() {
            return Err(InputError::new(format_args!(
                "there are {} points for {} nodes",
                places.len(),
                self.nodes.len()
            )));
        }
        if let Some(wild) = places
            .as_flattened()
            .iter()
            .find(|coordinate| !(-FARTHEST..FARTHEST).contains(*coordinate))
        {
            return Err(InputError::new(format_args!("{wild:e} is not a usable coordinate")));
        }
        self.places = places;
        let ratios = self.arcs.all().filter_map(|(from, to, weight)| {
            let length = straight_line(self.place(from)?, self.place(to)?);
            (length > 0.0).then(|| weight as f64 / length)
        });
        // The margin covers all rounding, here and in the heuristic.
        self.scale = ratios.reduce(f64::min).unwrap_or(0.0) * (1.0 - 1e-9);
        Ok(self)
    }

    /// The numbers of the nodes.
    pub fn nodes(&self) -> Range<u32> {
        self.nodes.clone()
    }

    /// The arcs out of a node, as their ends and weights.
    pub fn arcs_from(&self, node: u32) -> impl Iterator<Item = (u32, u64)> {
        self.arcs.from(node).iter().map(|arc| (arc.to, arc.weight))
    }

    #[inline(always)]
    pub(super) fn place(&self, node: u32) -> Option<[f64; 2]> {
        self.places.get((node - self.nodes.start) as usize).copied()
    }
}

#[inline(always)]
pub(super) fn straight_line([x, y]: [f64; 2], [other_x, other_y]: [f64; 2]) -> f64 {
    ((x - other_x).powi(2) + (y - other_y).powi(2)).sqrt()
}

pub(super) fn check_node(nodes: &Range<u32>, node: i64, name: &str) -> Result<u32, InputError> {
    u32::try_from(node).ok().filter(|node| nodes.contains(node)).ok_or_else(|| {
        InputError::new(format_args!(
            "{name} is {node}, but the nodes are {} to {}",
            nodes.start,
            i64::from(nodes.end) - 1
        ))
    })
}
