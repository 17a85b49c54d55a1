//! A graph as a domain that can use every kind of table, and the oracle that answers for it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use manystar::{Cost, Domain, HashRange, Node, Outcome, Path, Search, Successors};

pub const THREADS: [usize; 3] = [1, 2, 8];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    Hashed,
    /// Hashed, and every state has the same hash.
    Colliding,
    Dense,
    Sparse(u32),
}

pub const TABLES: [Table; 6] = [
    Table::Hashed,
    Table::Colliding,
    Table::Dense,
    Table::Sparse(20),
    Table::Sparse(60),
    Table::Sparse(64),
];

/// A node. Each one that is alive holds a count on its net's token.
#[derive(Clone, Debug)]
pub struct Place {
    pub id: usize,
    collides: bool,
    _token: Arc<()>,
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Place {}

impl Hash for Place {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_usize(if self.collides { 0 } else { self.id });
    }
}

type Hook = Box<dyn Fn(usize) + Send + Sync>;

pub struct Net<C> {
    pub arcs: Vec<Vec<(usize, C)>>,
    pub h: Vec<C>,
    pub starts: Vec<usize>,
    pub goals: Vec<usize>,
    pub table: Table,
    pub is_admissible: bool,
    pub is_costly: bool,
    pub is_breadth_first: bool,
    /// Whether successors come with their h.
    pub gives_h: bool,
    /// One in this many expansions stalls; never if 0.
    pub stall_rate: u64,
    pub on_expand: Option<Hook>,
    expansions: AtomicU64,
    token: Arc<()>,
}

impl<C: Cost> Net<C> {
    pub fn new(nodes: usize, arcs: impl IntoIterator<Item = (usize, usize, C)>) -> Self {
        let mut lists = vec![Vec::new(); nodes];
        arcs.into_iter().for_each(|(from, to, cost)| lists[from].push((to, cost)));
        Self {
            arcs: lists,
            h: vec![C::ZERO; nodes],
            starts: vec![0],
            goals: vec![nodes - 1],
            table: Table::Hashed,
            is_admissible: true,
            is_costly: false,
            is_breadth_first: false,
            gives_h: false,
            stall_rate: 0,
            on_expand: None,
            expansions: AtomicU64::new(0),
            token: Arc::default(),
        }
    }

    /// From arcs such as `S>A 2, A>T 3`, from S to T.
    pub fn parse(text: &str) -> Self
    where
        C: std::str::FromStr<Err: std::fmt::Debug>,
    {
        let arc = |arc: &str| {
            (id(arc.as_bytes()[0].into()), id(arc.as_bytes()[2].into()), arc[4..].parse().unwrap())
        };
        Self {
            starts: vec![id('S')],
            goals: vec![id('T')],
            ..Self::new(26, text.split(", ").map(arc))
        }
    }

    pub fn with_h(mut self, node: char, h: C) -> Self {
        self.h[id(node)] = h;
        self
    }

    pub fn place(&self, id: usize) -> Place {
        Place { id, collides: self.table == Table::Colliding, _token: self.token.clone() }
    }

    pub fn living_states(&self) -> usize {
        Arc::strong_count(&self.token) - 1
    }

    pub fn search<'a>(&self, threads: usize) -> Search<'a, &Self> {
        Search::new(self).threads(threads).start_all_threads(true)
    }

    /// The distance from each node to a goal, by Dijkstra's algorithm on the reversed arcs.
    pub fn distances_to_goal(&self) -> Vec<Option<C>> {
        let mut into = vec![Vec::new(); self.arcs.len()];
        for (from, arcs) in self.arcs.iter().enumerate() {
            arcs.iter().for_each(|&(to, cost)| into[to].push((from, cost)));
        }
        let mut distances = vec![None; self.arcs.len()];
        let mut heap: BinaryHeap<_> = self.goals.iter().map(|&goal| Reverse((0, goal))).collect();
        self.goals.iter().for_each(|&goal| distances[goal] = Some(C::ZERO));
        while let Some(Reverse((_, node))) = heap.pop() {
            for &(from, cost) in &into[node] {
                let through =
                    distances[node].and_then(|distance: C| distance.checked_add(cost)).unwrap();
                if distances[from].is_none_or(|known| through < known) {
                    distances[from] = Some(through);
                    heap.push(Reverse((through.to_f64().to_bits(), from)));
                }
            }
        }
        distances
    }

    pub fn optimum(&self) -> Option<C> {
        let distances = self.distances_to_goal();
        self.starts
            .iter()
            .filter_map(|&start| distances[start])
            .min_by(|a, b| a.partial_cmp(b).unwrap())
    }

    /// Checks that a path leaves a start, follows arcs, and adds up.
    pub fn replay(&self, path: &Path<Place, C>) {
        assert!(self.starts.contains(&path.states[0].id));
        assert_eq!(path.steps.len() + 1, path.states.len());
        for (pair, &step) in path.states.windows(2).zip(&path.steps) {
            assert!(
                self.arcs[pair[0].id].contains(&(pair[1].id, step)),
                "no arc {pair:?} of {step:?}"
            );
        }
        assert_eq!(
            path.steps.iter().try_fold(C::ZERO, |sum, &step| sum.checked_add(step)),
            Some(path.cost)
        );
    }

    pub fn replay_outcome(&self, outcome: &Outcome<Place, C>) {
        outcome.path.iter().chain(&outcome.closest).for_each(|path| self.replay(path));
        assert!(
            outcome.path.iter().all(|path| self.goals.contains(&path.states[path.steps.len()].id))
        );
    }
}

pub fn id(name: char) -> usize {
    name as usize - 'A' as usize
}

impl<C: Cost> Domain for Net<C> {
    type State = Place;
    type Cost = C;

    fn initial_state(&self) -> Place {
        self.place(self.starts[0])
    }

    fn initial_states(&self) -> impl IntoIterator<Item = Place> {
        self.starts.iter().map(|&start| self.place(start))
    }

    fn is_goal(&self, place: &Place) -> bool {
        self.goals.contains(&place.id)
    }

    fn heuristic(&self, place: &Place) -> C {
        self.h[place.id]
    }

    fn for_each_successor(&self, node: Node<'_, Place, C>, next: &mut impl Successors<Place, C>) {
        assert_eq!(node.heuristic, self.h[node.state.id]);
        self.on_expand.iter().for_each(|hook| hook(node.state.id));
        match self.expansions.fetch_add(1, Ordering::Relaxed).checked_rem(8 * self.stall_rate) {
            Some(1) => std::thread::sleep(Duration::from_micros(30)),
            Some(turn) if turn % self.stall_rate == 0 => std::thread::yield_now(),
            _ => {}
        }
        for &(to, cost) in &self.arcs[node.state.id] {
            next.push_with(self.place(to), cost, self.gives_h.then_some(self.h[to]));
        }
    }

    fn heuristic_is_admissible(&self) -> bool {
        self.is_admissible
    }

    fn heuristic_is_costly(&self) -> bool {
        self.is_costly
    }

    fn is_breadth_first(&self) -> bool {
        self.is_breadth_first
    }

    fn perfect_hash_range(&self) -> Option<HashRange> {
        match self.table {
            Table::Hashed | Table::Colliding => None,
            Table::Dense => Some(HashRange::Dense { len: self.arcs.len() as u64 }),
            Table::Sparse(bits) => Some(HashRange::Sparse { bits }),
        }
    }

    fn perfect_hash(&self, place: &Place) -> u64 {
        place.id as u64
    }
}
