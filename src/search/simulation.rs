//! Runs the real workers in turn on one thread, as if each had a core.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::ControlFlow::Break;
use std::time::Duration;

use super::builder::Search;
use super::frontier::with_lane;
use super::round::Clock;
use super::turn::{Active, Turn};
use crate::domain::Domain;
use crate::error::Error;
use crate::outcome::Outcome;
use crate::random::Random;

/// How a search went on simulated cores, on which every expansion takes one unit of time and
/// memory is never the bottleneck.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Simulation<S, C> {
    /// What the search found. Its statistics give each worker's load.
    pub outcome: Outcome<S, C>,
    /// The time that it took, in expansions.
    pub time: u64,
    /// The share of the workers' time that went to expansions.
    pub busy_share: f64,
    /// Writes to the cache lines by which workers trade and agree. Those to the closed table,
    /// about one for each state and spread over all of it, are not counted.
    pub shared_writes: u64,
}

impl<D: Domain> Search<'_, D> {
    /// Runs the search from its start on simulated cores, to see how a problem would scale. `step`
    /// is the number of expansions between trades: as many as take 30 µs, up to 1,024. `seed`
    /// decides how the workers drift against each other. Time limits do not apply.
    ///
    /// # Errors
    /// As for [`run`](Search::run).
    pub fn simulate(
        mut self,
        workers: usize,
        step: u64,
        seed: u64,
    ) -> Result<Simulation<D::State, D::Cost>, Error> {
        (self.options.threads, self.options.time_limit, self.is_resumable) =
            (Some(workers), None, false);
        self.drive(None, |driver, starts, _| {
            driver.terms.clock = Clock::STOPPED;
            driver.seed(starts.into_iter().flatten());
            driver.engine.recruit(workers);
            for worker in driver.engine.parts().workers {
                (worker.desk.pace.budget, worker.desk.pace.is_fixed) = (step.clamp(1, 1024), true);
            }
            let mut cores =
                Cores { clocks: vec![0; workers], changes_of_state: 0, random: Random::new(seed) };
            let limit = loop {
                if let Break(limit) = driver.plan()? {
                    break limit;
                }
                let left = driver.last_expansion - driver.engine.expanded();
                driver.terms.quota = left.div_ceil(workers as u64);
                driver.together(|_, round, table, seats| {
                    let actives = seats
                        .into_iter()
                        .map(|(_, worker, _)| Active::new(worker, round, table.shared()));
                    cores.run(actives.collect());
                });
            };
            let trades: u64 = driver
                .engine
                .workers()
                .iter()
                .map(|worker| with_lane!(&worker.frontier, |lane| lane.queue.shared_writes))
                .sum();
            let outcome = driver.conclude(limit)?;
            let time = cores.clocks[0].max(1);
            let busy_share = outcome.stats.expanded as f64 / (time as f64 * workers as f64);
            Ok(Simulation {
                outcome,
                time,
                busy_share,
                shared_writes: trades + cores.changes_of_state,
            })
        })
    }
}

struct Cores {
    clocks: Vec<u64>,
    /// Between busy and idle.
    changes_of_state: u64,
    random: Random,
}

impl Cores {
    /// Gives each turn to the worker whose clock is behind, until the round is over.
    fn run<D: Domain>(&mut self, mut workers: Vec<Active<'_, D>>) {
        let mut order: BinaryHeap<_> =
            self.clocks.iter().copied().zip(0_usize..).map(Reverse).collect();
        loop {
            let Some(mut next) = order.peek_mut() else { break };
            let Reverse((_, index)) = *next;
            let active = &mut workers[index];
            let (expanded, was_busy) = (active.worker.desk.expanded, active.is_busy);
            if active.turn(&mut Duration::ZERO.clone()) == Turn::Over {
                break;
            }
            self.changes_of_state += u64::from(active.is_busy != was_busy);
            // A trade takes about a hundredth of a step, and a look that finds nothing longer.
            let (done, budget) =
                (active.worker.desk.expanded - expanded, active.worker.desk.pace.budget);
            let trade = if done == 0 { budget / 8 + 2 } else { budget / 50 + 1 };
            self.clocks[index] += done + self.random.below(trade as usize) as u64;
            *next = Reverse((self.clocks[index], index));
        }
        let end = self.clocks.iter().copied().max().unwrap_or(0);
        self.clocks.fill(end);
    }
}
