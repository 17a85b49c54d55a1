//! Graphs, with and without coordinates and landmarks.

use manystar::Search;
use manystar::domains::graph::{Graph, parse_queries};
use proptest::prelude::*;

proptest! {
    #![proptest_config(crate::cases(200))]

    #[test]
    fn trips_match_floyd_and_warshall(
        arcs in prop::collection::vec((0..16_u32, 0..16_u32, prop_oneof![1 => Just(0), 30 => 1..100_u64, 2 => 1..1_u64 << 55]), 0..50),
        places in prop::collection::vec([-50..50, -50..50], 16),
        unit in prop::sample::select(vec![1e-6, 1.0, 1e9]),
        is_symmetric: bool,
        landmarks in 0..6_usize,
    ) {
        let back = arcs.iter().filter(|_| is_symmetric).map(|&(from, to, weight)| (to, from, weight));
        let arcs: Vec<_> = arcs.iter().copied().chain(back).collect();
        let mut distances = [[u64::MAX; 16]; 16];
        for (from, to, weight) in arcs.iter().copied().chain((0..16).map(|node| (node, node, 0))) {
            distances[from as usize][to as usize] = distances[from as usize][to as usize].min(weight);
        }
        for (via, from, to) in (0..4096).map(|index| (index >> 8, index >> 4 & 15, index & 15)) {
            distances[from][to] = distances[from][to].min(distances[from][via].saturating_add(distances[via][to]));
        }

        let mut graph = Graph::from_arcs(0..16, arcs)?.with_coordinates(places.iter().map(|place| place.map(|x| f64::from(x) * unit)).collect())?;
        graph.add_landmarks(landmarks, 2);
        for (from, to) in (0..256_u32).map(|index| (index / 16, index % 16)) {
            prop_assert_eq!(Search::new(graph.trip(from, to)?).run()?.cost().unwrap_or(u64::MAX), distances[from as usize][to as usize]);
        }
    }
}

#[test]
fn coordinates_and_landmarks_spare_expansions() {
    let streets = (0..10_000)
        .flat_map(|node| [(node, node + 1), (node, node + 100)])
        .filter(|&(from, to)| to < 10_000 && (to % 100 > 0 || to > from + 1));
    let mut graph =
        Graph::from_arcs(0..10_000, streets.flat_map(|(a, b)| [(a, b, 10), (b, a, 10)])).unwrap();
    let expanded = |graph: &Graph| {
        Search::new(graph.trip(5020, 5080).unwrap()).threads(1).run().unwrap().stats.expanded
    };
    let blind = expanded(&graph);
    assert!(
        expanded(
            &graph
                .clone()
                .with_coordinates(
                    (0..10_000)
                        .map(|node| [f64::from(node % 100), f64::from(node / 100)])
                        .collect()
                )
                .unwrap()
        ) < blind / 10
    );
    assert_eq!(
        [1000, 1_000_000].map(|expansions| graph.landmarks_worth_adding(expansions)),
        [0, 8]
    );
    graph.add_landmarks(4, 2);
    assert!(expanded(&graph) < blind / 10);
}

const GRAPH: &str = include_str!("../fixtures/town.gr");
const PLACES: &str = include_str!("../fixtures/town.co");
const QUERIES: &str = include_str!("../fixtures/town.tsv");

#[test]
fn files_read_the_same_however_they_were_saved() {
    let [graphs, places, queries] = [GRAPH, PLACES, QUERIES].map(|text| {
        crate::resaved(text).into_iter().chain([text.to_uppercase().replace([' ', '\t'], ",")])
    });
    for ((graph, places), queries) in graphs.zip(places).zip(queries) {
        let graph = Graph::parse(&graph).unwrap().parse_coordinates(&places).unwrap();
        let costs: Vec<_> = parse_queries(&queries)
            .unwrap()
            .iter()
            .map(|query| {
                Search::new(graph.trip(query.from, query.to).unwrap()).run().unwrap().cost()
            })
            .collect();
        assert_eq!(costs, [Some(10), Some(13), Some(0)]);
    }
}

#[test]
fn no_query_is_dropped_or_turned_round_in_silence() {
    for text in [
        "target,weight\n1,2\n",
        "from\tto\n0\t5\t6\n1\t7\t8\n",
        "l 2\n1 2\n",
        "１ ２\n1 2\n",
        "1.5 2\n",
    ] {
        assert_eq!(parse_queries(text).unwrap_err().line, Some(1), "{text}");
    }
    for text in ["id,length,source,target\n2,\"1,250\",5,6\n", "id,source,target,note\n1,5,6\n"] {
        assert_eq!(parse_queries(text).unwrap_err().line, Some(2), "{text}");
    }
    for text in ["id,source\n1,5\n", "id,source,target\n1,5,\n", "1 2\n#N/A 4\n", "#N/A 4\n1 2\n"] {
        assert!(parse_queries(text).is_err(), "{text}");
    }
    assert_eq!(parse_queries("source,target\n1,5,\n2,7,\n").unwrap()[1].to, 7);
    assert_eq!(parse_queries("7.0;1.2E+01\n"), parse_queries("q 7 12\n"));
}

#[test]
fn a_header_says_which_columns_are_the_query() {
    for text in [
        "source,target\n4,3\n",
        "To,From\n3,4\n",
        "id,source,target\n1,4,3\n",
        ",source,target\n0,4,3\n",
        "\"Trip\";\"Start node\";\"Length\";\"End node\"\n1;4;2,5;3\n",
        "id  from_id  to_id\n1   4   3\n",
        "Trips from here to there\n4 3\n",
        "source target\n4 3 17\n",
        "id,source,target\n-,node,node\n1,4,3\n",
        "orig,dest,time_s\n4,3,17\n",
        "u,v,start_time,end_time\n4,3,1,2\n",
        "start_time,SourceID,TargetID\n1,4,3\n",
    ] {
        let queries = parse_queries(text).unwrap();
        assert_eq!((queries.len(), queries[0].from, queries[0].to), (1, 4, 3), "{text}");
    }
}

#[test]
fn faults_name_their_line() {
    let fault = |from, to| Graph::parse(&GRAPH.replace(from, to)).unwrap_err().to_string();
    assert_eq!(
        fault("a 4 1 9\n", ""),
        "line 8: the file ends after 6 of the 7 arcs that line 2 declares"
    );
    assert_eq!(fault("5 7", "5 6"), "line 9: there are more arcs than the 6 that line 2 declares");
    assert_eq!(fault("3 4 6", "3 4 -6"), "line 7: the weight `-6` is negative");
    assert_eq!(
        fault("3 4 6", "3 4 6.5"),
        "line 7: expected a whole number as the weight, but found `6.5`"
    );
    assert_eq!(fault("3 4 6", "3 6 6"), "line 7: the arc's end is 6, but the nodes are 1 to 5");
    assert!(fault("5 7", "5000000000 7").starts_with("line 2: a graph may have at most"));
    assert!(fault("p sp 5 7\n", "").starts_with("line 2: expected `p sp NODES ARCS`"));

    let fault = |from, to| {
        Graph::parse(GRAPH)
            .unwrap()
            .parse_coordinates(&PLACES.replace(from, to))
            .unwrap_err()
            .to_string()
    };
    assert_eq!(fault("v 3", "v 2"), "line 4: node 2 already has coordinates");
    assert_eq!(fault("40 60", "NaN 60"), "line 5: a coordinate is not a usable number");
    assert_eq!(
        parse_queries("1 2\n3\n").unwrap_err().to_string(),
        "line 2: the line ends where the target's number should be"
    );
}
