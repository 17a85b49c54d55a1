//! Shortest paths in a directed graph with whole weights, such as a road network.
//!
//! ```
//! use manystar::Search;
//! use manystar::domains::graph::Graph;
//!
//! let graph = Graph::from_arcs(0..3, [(0, 1, 4), (1, 2, 1), (0, 2, 7)])?;
//! let path = Search::new(graph.trip(0, 2)?).run()?.into_solution();
//! assert_eq!(path, Some((vec![0, 1, 2], 5)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod dimacs;
mod landmarks;
mod network;
mod queries;
mod trip;

pub use network::Graph;
pub use queries::{Query, parse_queries};
pub use trip::Trip;
