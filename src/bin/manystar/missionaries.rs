//! `manystar missionaries`.

use anyhow::Result;
use manystar::Path;
use manystar::domains::MissionariesCannibals as River;
use serde_json::{Value, json};

use crate::args::Missionaries;
use crate::report::{Describe, counted};
use crate::session::Session;

pub fn run(args: &Missionaries, session: &mut Session) -> Result<()> {
    let make = |args: &&Missionaries| River::new(args.missionaries, args.cannibals, args.seats);
    session.solve_all(&mut session.searcher(), (&[args], false), make, &Crossings, |_, _| ())
}

struct Crossings;

impl Describe<u64, u32> for Crossings {
    fn cost(&self, cost: &str) -> String {
        counted(cost, "crossing")
    }

    fn steps(&self, path: &Path<u64, u32>) -> Vec<Value> {
        path.states
            .iter()
            .map(|&state| {
                json!([
                    River::missionaries(state),
                    River::cannibals(state),
                    River::boat_left(state)
                ])
            })
            .collect()
    }

    fn moves(&self, path: &Path<u64, u32>) -> (&'static str, Vec<String>) {
        let crossing = |pair: &[u64]| {
            let aboard = |count: fn(u64) -> u32| count(pair[0]).abs_diff(count(pair[1]));
            let missionaries = match aboard(River::missionaries) {
                0 => None,
                1 => Some("1 missionary".to_owned()),
                many => Some(format!("{many} missionaries")),
            };
            let cannibals = Some(aboard(River::cannibals))
                .filter(|&count| count > 0)
                .map(|count| counted(count, "cannibal"));
            let people: Vec<_> = missionaries.into_iter().chain(cannibals).collect();
            format!(
                "{} {}",
                if River::boat_left(pair[0]) { "over:" } else { "back:" },
                people.join(" and ")
            )
        };
        ("Crossings", path.states.windows(2).map(crossing).collect())
    }
}
