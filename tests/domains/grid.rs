//! Grids, with and without jump points.

use manystar::domains::grid::{Grid, Moves, Terrain, parse_scenarios};
use manystar::{Algorithm, Cost, Search};
use proptest::prelude::*;

type Cell = (u32, u32);

/// The moves from a cell with their lengths, straight from the rules.
fn moves(
    grid: &Grid,
    kind: Moves,
    cost: impl Fn(u32, u32) -> u16,
    (x, y): Cell,
) -> Vec<(Cell, f64)> {
    let is_open = |dx, dy| {
        grid.terrain((x.wrapping_add_signed(dx), y.wrapping_add_signed(dy))) == grid.terrain((x, y))
    };
    let steps = (-1..=1)
        .flat_map(|dx| (-1..=1).map(move |dy| (dx, dy)))
        .filter(|&(dx, dy): &(i32, i32)| (dx, dy) != (0, 0));
    let steps = steps.filter(|&(dx, dy)| {
        is_open(dx, dy)
            && (dx * dy == 0 || (kind == Moves::Eight && is_open(dx, 0) && is_open(0, dy)))
    });
    let step = |(dx, dy)| {
        let to = (x.wrapping_add_signed(dx), y.wrapping_add_signed(dy));
        (to, f64::from(dx * dx + dy * dy).sqrt() * f64::from(cost(to.0, to.1)))
    };
    steps.map(step).collect()
}

proptest! {
    #![proptest_config(crate::cases(400))]

    #[test]
    fn routes_match_dijkstra(
        width in prop_oneof![1..12_u32, 60..70_u32, 125..131_u32],
        height in prop_oneof![1..12_u32, 1..12_u32, 60..70_u32],
        (walls, water) in prop::sample::select(vec![(0, 0), (2, 0), (15, 0), (35, 0), (5, 10), (5, 90)]),
        (kind, is_weighted) in prop::sample::select(vec![(Moves::Eight, false), (Moves::Eight, false), (Moves::Eight, true), (Moves::Four, false), (Moves::Four, true)]),
        seed: u32,
    ) {
        let noise = |x: u32, y: u32| (u64::from(seed ^ (x << 16 | y)).wrapping_mul(0x9e37_79b9_7f4a_7c15).swap_bytes().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as u32;
        let cost = |x, y| if is_weighted { (noise(y + 999, x) % 5 + seed % 3) as u16 } else { 1 };
        let terrain = |x, y| match noise(x, y) % 100 {
            roll if roll < walls => Terrain::Blocked,
            roll if roll < walls + water => Terrain::Water,
            _ => Terrain::Land,
        };
        let grid = Grid::from_fn(width, height, kind, terrain)?;
        let grid = if is_weighted { grid.with_costs(cost) } else { grid };
        for query in 0..4 {
            let [from, to] = [500, 600].map(|salt| (noise(salt, query) % width, noise(query, salt) % height));
            if [from, to].iter().any(|&cell| grid.terrain(cell) == Some(Terrain::Blocked)) {
                prop_assert!(grid.route(from, to).is_err());
                continue;
            }
            let whole = |&cell: &Cell| moves(&grid, kind, cost, cell).into_iter().map(|(to, length)| (to, (length * 1e12) as u64));
            let optimum = pathfinding::prelude::dijkstra(&from, whole, |&cell| cell == to).map(|(_, length)| length as f64 / 1e12);
            for route in [grid.route(from, to)?, grid.route_without_jumps(from, to)?] {
                for (algorithm, threads, factor) in [(Algorithm::AStar, 1, 1.0), (Algorithm::AStar, 3, 1.0), (Algorithm::Weighted(1.5), 1, 1.5), (Algorithm::Anytime(4.0), 1, 1.0), (Algorithm::Greedy, 1, 1e6)] {
                    let path = Search::new(&route).algorithm(algorithm).threads(threads).start_all_threads(true).run()?.path;
                    prop_assert_eq!(path.is_some(), optimum.is_some());
                    let Some((path, optimum)) = path.zip(optimum) else { continue };
                    let cells = grid.cells(&path.states);
                    let length: Option<f64> = cells.windows(2).map(|pair| Some(moves(&grid, kind, cost, pair[0]).into_iter().find(|step| step.0 == pair[1])?.1)).sum();
                    prop_assert_eq!((cells[0], cells[cells.len() - 1]), (from, to));
                    prop_assert!(length.is_some_and(|length| (length - path.cost.to_f64()).abs() < 1e-7));
                    prop_assert!(algorithm == Algorithm::Greedy || path.cost.to_f64() < optimum * factor + 1e-7);
                }
            }
        }
    }
}

const MAP: &str = include_str!("../fixtures/yard.map");
const SCENARIOS: &str = include_str!("../fixtures/yard.scen");

#[test]
fn files_read_the_same_however_they_were_saved() {
    let maps = crate::resaved(MAP).into_iter().chain([MAP.to_uppercase(), MAP.to_lowercase()]);
    let scenarios = crate::resaved(SCENARIOS)
        .into_iter()
        .chain([SCENARIOS.replace('\t', ","), SCENARIOS.replace("yard", "my yard 2")]);
    for (map, scenarios) in maps.zip(scenarios) {
        let grid = Grid::parse(&map, Moves::Eight).unwrap();
        let scenarios = parse_scenarios(&scenarios, &grid).unwrap();
        assert_eq!(scenarios.len(), 3);
        for scenario in scenarios {
            let [from, to] = [scenario.from, scenario.to].map(|(x, y)| (x as u32, y as u32));
            assert!(scenario.agrees_with(
                Search::new(grid.route(from, to).unwrap()).run().unwrap().cost().unwrap().to_f64()
            ));
        }
    }
}

#[test]
fn lengths_are_compared_to_their_last_digit() {
    let grid = Grid::parse(MAP, Moves::Eight).unwrap();
    for (length, near, far) in [
        ("8.83", 8.826, 8.824),
        ("9", 8.6, 8.4),
        ("72.8822", 72.882_251, 72.882_255),
        ("8.82842712", 8.828_428, 8.828_43),
        ("8.8e2", 884.0, 886.0),
    ] {
        let scenario = parse_scenarios(&format!("0 m 6 4 0 0 4 0 {length}"), &grid).unwrap()[0];
        assert!(scenario.agrees_with(near) && !scenario.agrees_with(far), "{length}");
    }
}

#[test]
fn faults_name_their_line() {
    let fault =
        |from, to| Grid::parse(&MAP.replace(from, to), Moves::Eight).unwrap_err().to_string();
    assert_eq!(fault("......\n", ""), "line 7: the file ends after 3 of 4 rows");
    assert_eq!(fault(".ST...", ".ST.."), "line 7: the row has 5 cells, but the width is 6");
    assert_eq!(fault("height 4", "height 3"), "line 8: there are more rows than the height of 3");
    assert!(fault(".ST", ".S?").starts_with("line 7: '?' is no terrain"));
    assert!(
        fault("height 4", "height 4000000000").starts_with("line 3: the map is 6 by 4000000000")
    );
    assert_eq!(
        fault("height 4", "height 40000000"),
        "line 8: the file ends after 4 of 40000000 rows"
    );

    let grid = Grid::parse(MAP, Moves::Eight).unwrap();
    let fault =
        |from, to| parse_scenarios(&SCENARIOS.replace(from, to), &grid).unwrap_err().to_string();
    assert_eq!(
        fault("6\t4\t5", "7\t4\t5"),
        "line 4: the scenario is for a map of 7 by 4, but this one is 6 by 4"
    );
    assert_eq!(fault("\t5.00000000", ""), "line 3: a scenario has 9 fields, but this line has 8");
}
