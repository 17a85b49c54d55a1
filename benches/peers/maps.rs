//! Grid maps, beside `pathfinding`.

use std::fs;

use manystar::domains::InputError;
use manystar::domains::grid::{Grid, Length, Moves, Route, Scenario, Terrain, parse_scenarios};
use manystar::{Cost, Search, Searcher};

use crate::common::{best_of, cell_cost, heading, in_turns, row, seconds, times};

const MAPS: [&str; 10] = [
    "arena",
    "brc202d",
    "orz900d",
    "AR0011SR",
    "TheFrozenSea",
    "Berlin_0_1024",
    "8room_000",
    "random512-10-0",
    "maze512-1-0",
    "maze512-32-0",
];

/// How many rows of each file are timed, spread evenly over it.
const ROWS: usize = 120;

type Cell = (u32, u32);

pub fn weighted() {
    heading("One query on a weighted grid", &["", "expansions", "1 thread", "default", "speed-up"]);
    for side in [200, 500, 1000, 2000, 5000] {
        let grid = Grid::from_fn(side, side, Moves::Eight, |_, _| Terrain::Land)
            .expect("a valid size")
            .with_costs(cell_cost);
        let route = grid.route((0, 0), (side - 1, side - 1)).expect("open cells");
        let runs = 10_000 / side as usize;
        let run = |search: &mut Search<'_, _>| search.run().expect("it cannot fail");
        let outcome = run(&mut Search::new(&route).threads(1));
        let [alone, default] = in_turns(
            runs,
            [
                &|| assert_eq!(run(&mut Search::new(&route).threads(1)).cost(), outcome.cost()),
                &|| assert_eq!(run(&mut Search::new(&route)).cost(), outcome.cost()),
            ],
        );
        row(&[
            format!("{side} × {side}"),
            outcome.stats.expanded.to_string(),
            seconds(alone),
            seconds(default),
            times(alone / default),
        ]);
    }
}

pub fn scenarios() {
    let Some(folder) = crate::data("grid") else { return };
    heading(
        "Scenario files: how many times faster manystar is",
        &["", "pathfinding", "plain A*", "jump points", "2 threads / 1", "ceiling"],
    );
    let mut product = 1.0;
    for name in MAPS {
        let read = |extension| {
            fs::read_to_string(folder.join(format!("{name}.{extension}")))
                .expect("the file is there")
        };
        let grid = Grid::parse(&read("map"), Moves::Eight).expect("a valid map");
        let all = parse_scenarios(&read("map.scen"), &grid).expect("valid scenarios");
        let rows: Vec<Scenario> = all.iter().copied().step_by(all.len().div_ceil(ROWS)).collect();
        let runs = if name == "arena" { 100 } else { 3 };

        let exits = exits(&grid);
        let [theirs, plain, both, twice] = in_turns(
            runs,
            [
                &|| with_pathfinding(&exits, grid.width(), &rows),
                &|| solve(&grid, &rows, 1, Grid::route_without_jumps),
                &|| solve(&grid, &rows, 2, Grid::route_without_jumps),
                // Two runs that share nothing show what the machine's second core is worth.
                &|| {
                    std::thread::scope(|scope| {
                        scope.spawn(|| solve(&grid, &rows, 1, Grid::route_without_jumps));
                        solve(&grid, &rows, 1, Grid::route_without_jumps);
                    })
                },
            ],
        );
        // The whole file, since its rows share the cost of preparing the map.
        let jumps = best_of(runs, || solve(&grid.clone(), &all, 1, Grid::route)).0
            * rows.len() as f64
            / all.len() as f64;
        product *= theirs / plain;
        row(&[
            name.into(),
            seconds(theirs),
            times(theirs / plain),
            times(theirs / jumps),
            times(plain / both),
            times(2.0 * plain / twice),
        ]);
    }
    row(&["geometric mean".into(), String::new(), times(product.powf(1.0 / MAPS.len() as f64))]);
}

fn ends(row: &Scenario) -> [Cell; 2] {
    [row.from, row.to].map(|(x, y)| (x as u32, y as u32))
}

fn solve(
    grid: &Grid,
    rows: &[Scenario],
    threads: usize,
    route: fn(&Grid, Cell, Cell) -> Result<Route<'_>, InputError>,
) {
    let search =
        |row: &Scenario| Search::new(route(grid, ends(row)[0], ends(row)[1]).expect("open cells"));
    let checked =
        Searcher::<u32, Length>::new().threads(threads).run_batch(rows, search, |row, outcome| {
            let path = outcome.expect("it cannot fail").path.expect("there is a path");
            assert!(row.agrees_with(path.cost.to_f64()));
            grid.cells(&path.states).len()
        });
    checked.expect("a valid number of threads");
}

const MOVES: [(i32, i32); 8] =
    [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)];

/// Each cell's moves as bits. Like a `Grid`'s own, they are worked out before the clock starts.
fn exits(grid: &Grid) -> Vec<u8> {
    let is_open = |x: u32, y: u32, dx, dy| {
        grid.terrain((x.wrapping_add_signed(dx), y.wrapping_add_signed(dy))) == Some(Terrain::Land)
    };
    let exits = |cell: u32| {
        let (x, y) = grid.cell(cell);
        MOVES.iter().rfold(0, |exits, &(dx, dy)| {
            exits << 1
                | u8::from(is_open(x, y, dx, dy) && is_open(x, y, dx, 0) && is_open(x, y, 0, dy))
        })
    };
    (0..grid.width() * grid.height()).map(exits).collect()
}

/// With whole costs, and no allocation in the successor function.
fn with_pathfinding(exits: &[u8], width: u32, rows: &[Scenario]) {
    const COSTS: [u64; 2] = [470_832, 665_857];
    let offsets = MOVES.map(|(dx, dy)| dy * width as i32 + dx);
    for row in rows {
        let [from, to] = ends(row);
        let successors = |&cell: &u32| {
            let mut open = exits[cell as usize];
            std::iter::from_fn(move || {
                let direction = (open != 0).then(|| open.trailing_zeros() as usize % 8)?;
                open &= open - 1;
                Some((cell.wrapping_add_signed(offsets[direction]), COSTS[direction / 4]))
            })
        };
        let octile = |&cell: &u32| {
            let (dx, dy) = ((cell % width).abs_diff(to.0), (cell / width).abs_diff(to.1));
            u64::from(dx.abs_diff(dy)) * COSTS[0] + u64::from(dx.min(dy)) * COSTS[1]
        };
        let found =
            pathfinding::prelude::astar(&(from.1 * width + from.0), successors, octile, |&cell| {
                cell == to.1 * width + to.0
            });
        assert!(row.agrees_with(found.expect("there is a path").1 as f64 / COSTS[0] as f64));
    }
}
