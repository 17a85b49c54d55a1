//! Every algorithm and interface, at three sizes, on problems that the engine was not tuned to.
//!
//! A row is many different queries, so that neither side has its branches learnt by heart.

use manystar::domains::graph::Graph;
use manystar::domains::grid::{Grid, Moves, Terrain};
use manystar::domains::{MissionariesCannibals, SlidingTile};
use manystar::{Algorithm, Cost, Domain, HashRange, Node, Search, Stats, Successors};
use pathfinding::prelude as peer;

use crate::common::fifteen::{Board, shuffled};
use crate::common::{best_of, cell_cost, heading, in_turns, row, scramble, seconds, times};

/// A cost, if both sides must agree on it.
type Found = Option<f64>;

/// Times `queries` queries. Each side is given the number of one.
fn race<D: Domain<State: Send + Sync> + Sync>(
    (name, queries): (&str, u64),
    theirs: impl Fn(u64) -> Found,
    ours: impl Fn(u64) -> Search<'static, D>,
) {
    let solve = |mut search: Search<'_, D>| {
        let outcome = search.run().expect("it cannot fail");
        (outcome.cost().map(Cost::to_f64), outcome.stats)
    };
    let all = |solve: &dyn Fn(u64) -> (Found, Stats)| (0..queries).map(solve).collect::<Vec<_>>();
    let peer = || (0..queries).map(&theirs).collect::<Vec<_>>();
    let alone = || all(&|query| solve(ours(query).threads(1)));
    let default = || all(&|query| solve(ours(query)));
    let (once, (costs, found)) = best_of(1, || (peer(), alone()));
    let runs = if once < 0.5 { 7 } else { 2 };
    let [peer, alone, default] =
        in_turns(runs, [&|| drop(peer()), &|| drop(alone()), &|| drop(default())]);
    for (theirs, (ours, _)) in costs.iter().zip(&found) {
        assert!(
            theirs.is_none_or(|theirs| (ours.expect("a path") - theirs).abs() < 1e-6),
            "{name}"
        );
    }
    let expanded: u64 = found.iter().map(|(_, stats)| stats.expanded).sum();
    let bytes: usize = found.iter().map(|(_, stats)| stats.peak_memory).sum();
    row(&[
        name.into(),
        (expanded / queries).to_string(),
        seconds(peer / queries as f64),
        times(peer / alone),
        times(peer / default),
        format!("{:.0}", alone * 1e9 / expanded as f64),
        (bytes as u64 / expanded).to_string(),
    ]);
}

fn found<S, C: Cost>(solution: Option<(Vec<S>, C)>) -> Found {
    solution.map(|(_, cost)| cost.to_f64())
}

type Voxel = [i16; 3];

/// From corner to corner of a cube of rock, which is soft in places.
#[derive(Clone, Copy)]
struct Tunnel {
    side: i16,
    seed: u64,
}

impl Tunnel {
    fn number(self, voxel: &Voxel) -> u64 {
        voxel.iter().fold(0, |number, &axis| number * self.side as u64 + axis as u64)
    }

    fn digs(self, &[x, y, z]: &Voxel) -> impl Iterator<Item = (Voxel, u32)> + use<> {
        [[x + 1, y, z], [x, y + 1, z], [x, y, z + 1], [x - 1, y, z], [x, y - 1, z], [x, y, z - 1]]
            .into_iter()
            .filter(move |voxel| voxel.iter().all(|axis| (0..self.side).contains(axis)))
            .map(move |voxel| {
                (voxel, 2 + (scramble(self.number(&voxel) ^ self.seed << 32) % 4) as u32)
            })
    }
}

impl Domain for Tunnel {
    type State = Voxel;
    type Cost = u32;

    fn initial_state(&self) -> Voxel {
        [self.side - 1; 3]
    }

    fn is_goal(&self, voxel: &Voxel) -> bool {
        *voxel == [0; 3]
    }

    fn heuristic(&self, voxel: &Voxel) -> u32 {
        2 * voxel.iter().sum::<i16>() as u32
    }

    fn for_each_successor(
        &self,
        node: Node<'_, Voxel, u32>,
        next: &mut impl Successors<Voxel, u32>,
    ) {
        self.digs(node.state).for_each(|(voxel, cost)| next.push(voxel, cost));
    }

    fn perfect_hash_range(&self) -> Option<HashRange> {
        Some(HashRange::Dense { len: (self.side as u64).pow(3) })
    }

    fn perfect_hash(&self, voxel: &Voxel) -> u64 {
        self.number(voxel)
    }
}

fn tunnels(side: i16, queries: u64) {
    let tunnel = |seed| Tunnel { side, seed };
    // The peer has no weights, so its h is inflated instead.
    let theirs = |seed, (times, over): (u32, u32)| {
        let tunnel = tunnel(seed);
        let (digs, h) = (|at: &_| tunnel.digs(at), |at: &_| tunnel.heuristic(at) * times / over);
        found(peer::astar(&tunnel.initial_state(), digs, h, |at| tunnel.is_goal(at)))
    };
    let ours = |seed| {
        let tunnel = tunnel(seed);
        let (digs, h) = (move |at: &_| tunnel.digs(at), move |at: &_| tunnel.heuristic(at));
        Search::astar(tunnel.initial_state(), digs, h, move |at| tunnel.is_goal(at))
    };
    race(("A*, closures", queries), |seed| theirs(seed, (1, 1)), ours);
    race(("A*, trait", queries), |seed| theirs(seed, (1, 1)), |seed| Search::new(tunnel(seed)));
    for (name, algorithm, weight, more) in [
        ("anytime, closures", Algorithm::Anytime(1.5), (1, 1), 1),
        ("weighted, closures", Algorithm::Weighted(1.2), (6, 5), 2),
        ("greedy, closures", Algorithm::Greedy, (1000, 1), 20),
    ] {
        let theirs = |seed| theirs(seed, weight).filter(|_| weight == (1, 1));
        race((name, queries * more), theirs, |seed| ours(seed).algorithm(algorithm));
    }
}

/// A float that is not negative, as the peer needs it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Bits(u64);

impl std::ops::Add for Bits {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self((f64::from_bits(self.0) + f64::from_bits(other.0)).to_bits())
    }
}

impl pathfinding::num_traits::Zero for Bits {
    fn zero() -> Self {
        Self(0)
    }

    fn is_zero(&self) -> bool {
        self.0 == 0
    }
}

/// A walk over rough and endless ground.
fn hills(distance: i32, queries: u64) {
    let steps = |seed: u64, &(x, y): &(i32, i32)| {
        let height = move |x: i32, y: i32| {
            (scramble((x * 65_537 + y) as u64 ^ seed << 40) % 1024) as f64 / 600.0
        };
        let here = height(x, y);
        [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)].into_iter().map(
            move |(dx, dy)| {
                let climb = height(x + dx, y + dy) - here;
                ((x + dx, y + dy), (f64::from(dx * dx + dy * dy) + climb * climb).sqrt())
            },
        )
    };
    let crow = |&(x, y): &(i32, i32)| f64::from(x * x + y * y).sqrt();
    let (start, is_goal) = ((distance, distance / 3), |at: &(i32, i32)| *at == (0, 0));
    let theirs = |seed| {
        let steps = |at: &_| steps(seed, at).map(|(next, cost)| (next, Bits(cost.to_bits())));
        peer::astar(&start, steps, |at| Bits(crow(at).to_bits()), is_goal)
            .map(|(_, cost)| f64::from_bits(cost.0))
    };
    race(("A*, closures, f64", queries), theirs, |seed| {
        Search::astar(start, move |at| steps(seed, at), crow, is_goal)
    });
}

/// From a number to another, by a few maps of a ring onto itself.
fn rings(size: u64, queries: u64) {
    let maps = move |&n: &u64| [(n + 1) % size, (3 * n + 2) % size, (7 * n + 5) % size];
    let priced =
        move |n: &u64| maps(n).map(|next| (next, scramble(next ^ n << 32) % 1_000_000_000));
    let is_goal = |query: u64| move |&n: &u64| n == scramble(query) % size;
    let theirs = |query| peer::bfs(&0, maps, is_goal(query)).map(|path| path.len() as f64 - 1.0);
    race(("BFS, closures", queries), theirs, |query| Search::bfs(0, maps, is_goal(query)));
    let theirs = |query| found(peer::dijkstra(&0, priced, is_goal(query)));
    race(("Dijkstra, closures, wide costs", queries), theirs, |query| {
        Search::dijkstra(0, priced, is_goal(query))
    });

    let arcs = (0..size).flat_map(|n| priced(&n).map(|(next, cost)| (n as u32, next as u32, cost)));
    let graph: &Graph =
        Box::leak(Box::new(Graph::from_arcs(0..size as u32, arcs).expect("valid arcs")));
    let goal = |query| (scramble(query) % size) as u32;
    let theirs = |query| found(peer::dijkstra(&0, |&n| graph.arcs_from(n), |&n| n == goal(query)));
    race(("`Graph`", queries), theirs, |query| {
        Search::new(graph.trip(0, goal(query)).expect("two nodes"))
    });
}

/// Four moves over cells that have costs.
fn fields(side: u32, queries: u64) {
    let grid = Grid::from_fn(side, side, Moves::Four, |_, _| Terrain::Land).expect("a valid size");
    let grid: &Grid = Box::leak(Box::new(grid.with_costs(cell_cost)));
    let costs: Vec<u16> =
        (0..side * side).map(|cell| cell_cost(cell % side, cell / side)).collect();
    let ends =
        |query| [(0, scramble(query) as u32 % side), (side - 1, scramble(!query) as u32 % side)];
    let moves = |&(x, y): &(u32, u32)| {
        let cells = [(x + 1, y), (x, y + 1), (x.wrapping_sub(1), y), (x, y.wrapping_sub(1))];
        cells
            .into_iter()
            .filter(|&(x, y)| x.max(y) < side)
            .map(|(x, y)| ((x, y), u32::from(costs[(y * side + x) as usize])))
    };
    let theirs = |query| {
        let [from, to] = ends(query);
        found(peer::astar(
            &from,
            moves,
            |&(x, y)| x.abs_diff(to.0) + y.abs_diff(to.1),
            |&at| at == to,
        ))
    };
    race(("`Grid` with costs", queries), theirs, |query| {
        Search::new(grid.route(ends(query)[0], ends(query)[1]).expect("open cells"))
    });
}

fn crossings(people: u32, queries: u64) {
    /// Collects what the domain generates, for the peer.
    struct List(Vec<(u64, u32)>);

    impl Successors<u64, u32> for List {
        fn push_with(&mut self, state: u64, cost: u32, _: Option<u32>) {
            self.0.push((state, cost));
        }

        fn fail(&mut self, _: impl Into<manystar::UserError>) {}

        fn is_stopped(&self) -> bool {
            false
        }
    }

    let river = |query: u64| {
        MissionariesCannibals::new(people + query as u32 % 16, people - 2, 4 + query as u32 % 3)
            .expect("a valid problem")
    };
    let theirs = |query| {
        let river = river(query);
        let boats = |state: &u64| {
            let (mut list, scratch) = (List(Vec::with_capacity(32)), &mut Default::default());
            river
                .for_each_successor(Node { state, parent: None, heuristic: 0, scratch }, &mut list);
            list.0
        };
        found(peer::astar(
            &river.initial_state(),
            boats,
            |state| river.heuristic(state),
            |state| river.is_goal(state),
        ))
    };
    race(("`MissionariesCannibals`", queries), theirs, |query| Search::new(river(query)));
}

fn slides(moves: u64, queries: u64) {
    fn h<const SIDE: usize>(board: &Board<SIDE>) -> u32 {
        board.h.into()
    }
    let board = |query| Board::<4>::new(&shuffled::<4>(moves, 1000 + query));
    let boards: Vec<_> = (0..queries).map(board).collect();
    let puzzles =
        (0..queries).flat_map(|query| SlidingTile::<4, 4>::new(shuffled::<4>(moves, 1000 + query)));
    let puzzles: &[_] = Vec::leak(puzzles.collect());
    let trait_search = |query| Search::new(&puzzles[query as usize]);

    let theirs = |query| {
        found(peer::astar(&boards[query as usize], Board::successors, h, |board| board.h == 0))
    };
    race(("`SlidingTile`", queries), theirs, trait_search);
    let theirs = |query| {
        found(peer::idastar(&boards[query as usize], Board::successors, h, |board| board.h == 0))
    };
    race(("IDA*, `SlidingTile`", queries), theirs, |query| {
        trait_search(query).algorithm(Algorithm::IterativeDeepening)
    });
    race(("IDA*, closures", queries), theirs, |query| {
        Search::astar(boards[query as usize], Board::successors, h, |board| board.h == 0)
            .algorithm(Algorithm::IterativeDeepening)
    });
}

pub fn run() {
    for (size, title) in ["Tiny", "Usual", "Ten times usual"].into_iter().enumerate() {
        heading(
            &format!("{title}: how many times faster manystar is, and its cost for an expansion"),
            &["", "expansions", "pathfinding", "1 thread", "default", "ns", "bytes"],
        );
        let queries = [1000, 8, 1][size];
        tunnels([8, 64, 140][size], queries);
        hills([25, 500, 1600][size], queries);
        rings([601, 300_007, 3_000_017][size], queries);
        fields([20, 400, 1265][size], queries);
        crossings([150, 6_000, 60_000][size], queries);
        slides([24, 50, 80][size], [1000, 12, 4][size]);
    }
}
