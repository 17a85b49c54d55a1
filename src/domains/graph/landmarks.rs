//! Lower bounds from the distances to a few landmarks (Goldberg and Harrelson's ALT, 2005).
//!
//! By the triangle inequality, a trip from v to t is no shorter than d(L, t) − d(L, v), or than
//! d(v, L) − d(t, L). That still holds if distances are capped, with "no way" at the cap.

use super::network::{Arcs, Graph};
use crate::domains::parallel;
use crate::{Search, Status};

const CAP: i32 = i32::MAX;

/// How many nodes are considered when choosing a landmark.
const CANDIDATES: usize = 4096;

#[derive(Clone, Default)]
pub(super) struct Landmarks {
    /// For each node, its distance from each landmark, and unless the graph is symmetric, the
    /// negative of its distance to each.
    marks: Vec<i32>,
    per_node: usize,
    is_symmetric: bool,
}

impl Landmarks {
    #[inline(always)]
    pub(super) fn marks(&self, node: u32) -> &[i32] {
        &self.marks[node as usize * self.per_node..][..self.per_node]
    }

    #[inline(always)]
    pub(super) fn bound(&self, node: u32, goal: &[i32]) -> u32 {
        let gaps = goal.iter().zip(self.marks(node)).map(|(goal, here)| goal - here);
        if self.is_symmetric {
            gaps.map(i32::abs).fold(0, i32::max) as u32
        } else {
            gaps.fold(0, i32::max) as u32
        }
    }
}

impl Graph {
    /// Finds the distances from `count` landmarks, at most 64, which guide later trips far better
    /// than coordinates do. Each takes a search of the whole graph and 4 bytes for each node, or
    /// twice that if arcs are one-way.
    pub fn add_landmarks(&mut self, count: usize, threads: usize) {
        let count = if self.nodes.is_empty() { 0 } else { count.min(64) };
        let is_symmetric = self.arcs.is_symmetric();
        let reversed = (!is_symmetric).then(|| self.arcs.reversed());
        let (mut chosen, mut from, mut to) = (0, Vec::new(), Vec::new());
        // Each round can choose by what the last found, and its searches run side by side.
        while chosen < count {
            let landmarks = self.choose(&from, chosen.max(2).min(count - chosen));
            let mut columns = vec![[None, None]; landmarks.len()];
            let jobs = landmarks.iter().zip(&mut columns).flat_map(|(&landmark, [from, to])| {
                [(landmark, Some(&self.arcs), from), (landmark, reversed.as_ref(), to)]
            });
            parallel::for_each(threads, jobs, |(landmark, arcs, column)| {
                *column = arcs.and_then(|arcs| self.distances(arcs, landmark))
            });
            chosen += landmarks.len();
            for [from_landmark, to_landmark] in columns {
                from.extend(from_landmark);
                to.extend(to_landmark);
            }
        }

        let per_node = from.len() + to.len();
        let mut marks = vec![0; per_node * self.nodes.end as usize];
        let block = per_node.max(1) << 12;
        parallel::for_each(threads, marks.chunks_mut(block).enumerate(), |(index, marks)| {
            for (lane, column) in from.iter().chain(&to).enumerate() {
                let sign = if lane < from.len() { 1 } else { -1 };
                marks
                    .chunks_mut(per_node)
                    .zip(&column[index << 12..])
                    .for_each(|(marks, distance)| marks[lane] = sign * distance);
            }
        });
        self.landmarks = Landmarks { marks, per_node, is_symmetric };
    }

    /// How many landmarks would repay their cost, if the trips to come would otherwise take about
    /// this many expansions in all.
    pub fn landmarks_worth_adding(&self, expansions: u64) -> usize {
        match expansions / u64::from(self.nodes.end.max(1024)) {
            _ if self.landmarks.per_node > 0 => 0,
            0..12 => 0,
            12..32 => 4,
            32..256 => 8,
            _ => 16,
        }
    }

    /// `None` if the search could not finish.
    fn distances(&self, arcs: &Arcs, landmark: u32) -> Option<Vec<i32>> {
        let mut search = Search::new(self.flood(arcs, landmark));
        if search.run_local().ok()?.status != Status::Unsolvable {
            return None;
        }
        let mut distances = vec![CAP; self.nodes.end as usize];
        search.reached().for_each(|(&node, distance)| {
            distances[node as usize] = distance.try_into().unwrap_or(CAP)
        });
        Some(distances)
    }

    /// Nodes that are far from the landmarks so far, and as far as can be told, from each other.
    fn choose(&self, known: &[Vec<i32>], count: usize) -> Vec<u32> {
        let has_arcs = |&node: &u32| !self.arcs.from(node).is_empty();
        let candidates: Vec<u32> =
            self.nodes().step_by(self.nodes.len().div_ceil(CANDIDATES)).filter(has_arcs).collect();
        let mut chosen: Vec<u32> = Vec::new();
        for turn in 0..count {
            let remoteness = |&&node: &&u32| {
                let distances = known
                    .iter()
                    .map(|column| column[node as usize])
                    .filter(|&distance| distance < CAP);
                let apart = |other: u32| {
                    known
                        .iter()
                        .map(|column| (column[node as usize] - column[other as usize]).abs())
                        .max()
                };
                // An island that no landmark reaches is most likely too small to matter.
                distances.min().map(|nearest| {
                    chosen.iter().filter_map(|&other| apart(other)).fold(nearest, i32::min)
                })
            };
            let choice = if known.is_empty() {
                candidates.get(turn * candidates.len().saturating_sub(1))
            } else {
                candidates.iter().max_by_key(remoteness)
            };
            chosen.push(choice.copied().unwrap_or(self.nodes.start));
        }
        chosen
    }
}
