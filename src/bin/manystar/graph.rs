//! `manystar graph`.

use anyhow::Result;
use manystar::Path;
use manystar::domains::graph::{Graph, Query, parse_queries};
use serde_json::Value;

use crate::report::Describe;
use crate::session::Session;
use crate::{args, files};

/// How many queries are run before it is first judged whether landmarks would pay.
const FIRST_SAMPLE: usize = 4;

pub fn run(args: &args::Graph, session: &mut Session) -> Result<()> {
    let mut graph = files::read(&args.graph, Graph::parse)?;
    if let Some(file) = &args.coords {
        graph = files::read(file, |text| graph.parse_coordinates(text))?;
    }
    let searcher = &mut session.searcher();
    let Some(file) = &args.queries else {
        let make = |[from, to]: &[i64; 2]| graph.trip(*from, *to);
        return session.solve_all(
            searcher,
            (&[[args.from, args.to].map(Option::unwrap_or_default)], false),
            make,
            &Nodes,
            |_, _| (),
        );
    };

    let queries = files::read(file, parse_queries)?;
    session.output.begin_table();
    let (mut done, mut expanded, mut may_add) = (0, 0, !args.no_landmarks);
    while done < queries.len() {
        let end = if may_add {
            (4 * done).max(FIRST_SAMPLE).max(session.settings.threads())
        } else {
            usize::MAX
        };
        let part = &queries[done..end.min(queries.len())];
        let make = |query: &Query| {
            graph
                .trip(query.from, query.to)
                .map_err(|error| format!("{}: line {}: {error}", file.display(), query.line))
        };
        session.solve_all(searcher, (part, true), make, &Nodes, |_, report| {
            expanded += report.stats.expanded
        })?;
        done += part.len();

        let landmarks =
            graph.landmarks_worth_adding(expanded / done as u64 * (queries.len() - done) as u64);
        if may_add && landmarks > 0 && !session.settings.cancel.is_cancelled() {
            session.prepare(|settings| graph.add_landmarks(landmarks, settings.threads()));
            may_add = false;
        }
    }
    Ok(())
}

struct Nodes;

impl Describe<u32, u64> for Nodes {
    fn cost(&self, cost: &str) -> String {
        format!("Distance {cost}")
    }

    fn steps(&self, path: &Path<u32, u64>) -> Vec<Value> {
        path.states.iter().map(|&node| node.into()).collect()
    }

    fn moves(&self, path: &Path<u32, u64>) -> (&'static str, Vec<String>) {
        ("Nodes", path.states.iter().map(u32::to_string).collect())
    }
}
