//! New York's roads, beside `pathfinding` and `petgraph`.

use std::fs::{self, File};

use manystar::domains::graph::{Graph, Query, parse_queries};
use manystar::{Search, Searcher};
use petgraph::graph::{DiGraph, NodeIndex};

use crate::common::{best_of, heading, row, seconds, times};

pub fn run() {
    let Some(folder) = crate::data("graph") else { return };
    let packed = File::open(folder.join("USA-road-d.NY.gr.gz")).expect("the file is there");
    let graph =
        Graph::parse(&std::io::read_to_string(flate2::read::GzDecoder::new(packed)).expect("text"))
            .expect("a valid graph");
    let queries = parse_queries(
        &fs::read_to_string(folder.join("USA-road-d.NY.queries.tsv")).expect("the file is there"),
    )
    .expect("valid queries");
    let arcs = graph
        .nodes()
        .flat_map(|from| graph.arcs_from(from).map(move |(to, weight)| (from, to, weight as u32)));
    let other = DiGraph::<(), u32>::from_edges(arcs);

    let pathfinding = |query: &Query| {
        let arcs = |&node: &u32| graph.arcs_from(node).map(|(to, weight)| (to, weight as u32));
        pathfinding::prelude::dijkstra(&(query.from as u32), arcs, |&node| node == query.to as u32)
            .map(|(_, cost)| u64::from(cost))
    };
    let petgraph = |query: &Query| {
        let [from, to] = [query.from, query.to].map(|node| NodeIndex::new(node as usize));
        petgraph::algo::dijkstra(&other, from, Some(to), |arc| *arc.weight())
            .get(&to)
            .map(|&cost| u64::from(cost))
    };
    let ours = |threads, landmarks| {
        let mut graph = graph.clone();
        if landmarks > 0 {
            graph.add_landmarks(landmarks, threads);
        }
        let trip =
            |query: &Query| Search::new(graph.trip(query.from, query.to).expect("two nodes"));
        Searcher::new()
            .threads(threads)
            .run_batch(&queries, trip, |_, outcome| outcome.ok()?.cost())
            .expect("a valid number of threads")
    };

    heading("New York, 100 queries, preprocessing included", &["", "time", "vs best peer"]);
    let results: [(&str, (f64, Vec<_>)); 6] = [
        ("pathfinding", best_of(2, || queries.iter().map(pathfinding).collect())),
        ("petgraph", best_of(2, || queries.iter().map(petgraph).collect())),
        ("Dijkstra, 1 thread", best_of(3, || ours(1, 0))),
        ("Dijkstra, 2 threads", best_of(3, || ours(2, 0))),
        ("8 landmarks, 1 thread", best_of(3, || ours(1, 8))),
        ("8 landmarks, 2 threads", best_of(3, || ours(2, 8))),
    ];
    let best = results[0].1.0.min(results[1].1.0);
    for (name, (time, costs)) in &results {
        assert_eq!(*costs, results[0].1.1);
        row(&[(*name).into(), seconds(*time), times(best / time)]);
    }
}
