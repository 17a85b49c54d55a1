//! Shortest paths on a grid of cells.
//!
//! A cell is `(x, y)`: its column and its row, from the top left. A straight move costs 1 and a
//! diagonal one √2, times the cost of the cell that it enters if cells have costs. A diagonal move
//! may not cut a corner.
//!
//! ```
//! use manystar::domains::grid::{Grid, Moves, Terrain};
//! use manystar::{Cost, Search};
//!
//! let wall = |x, y| if x == 2 && y < 4 { Terrain::Blocked } else { Terrain::Land };
//! let grid = Grid::from_fn(5, 5, Moves::Eight, wall)?;
//! let route = grid.route((0, 0), (4, 0))?;
//! let path = Search::new(&route).run()?.path.expect("there is a way round");
//! assert!((path.cost.to_f64() - (8.0 + 2.0 * 2_f64.sqrt())).abs() < 1e-9);
//! assert_eq!(grid.cells(&path.states).len(), 11);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod files;
mod jump;
mod length;
mod map;
mod route;

pub use files::{Scenario, parse_scenarios};
pub use length::Length;
pub use map::{Grid, Moves, Terrain};
pub use route::Route;
