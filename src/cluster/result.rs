//! Puts one outcome together from what each rank knows at the end.

use borsh::{BorshDeserialize, BorshSerialize};

use super::exchange::Exchange;
use crate::Portable;
use crate::cost::{Cost, least};
use crate::domain::Domain;
use crate::error::Error;
use crate::memory::Id;
use crate::outcome::{Limit, Outcome, Path, Stats, Status};
use crate::search::driver::Driver;
use crate::search::engine::Standing;
use crate::search::path::from_trace;

/// What the ranks of a search sent each other, and how the work fell to them.
#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Traffic {
    /// Successors that went to another rank.
    pub states: u64,
    /// The messages that carried them.
    pub messages: u64,
    /// The bytes of those messages.
    pub bytes: u64,
    /// The expansions of each rank.
    pub expanded_by_rank: Vec<u64>,
    /// The most bytes that each rank held.
    pub peak_memory_by_rank: Vec<usize>,
}

impl Traffic {
    /// The share of the generated states that were sent.
    pub fn share_sent(&self, stats: &Stats) -> f64 {
        self.states as f64 / stats.generated.max(1) as f64
    }

    /// The expansions of the busiest rank over the mean: 1 if the load is even.
    pub fn load_balance(&self) -> f64 {
        let (most, total) =
            (self.expanded_by_rank.iter().max(), self.expanded_by_rank.iter().sum::<u64>());
        most.filter(|_| total > 0)
            .map_or(1.0, |&most| most as f64 * self.expanded_by_rank.len() as f64 / total as f64)
    }
}

/// A record, with the cost or the h by which it is chosen.
type Choice<C> = Option<(C, u32)>;

/// What one rank knows.
#[derive(BorshSerialize, BorshDeserialize)]
struct Share<C> {
    best: Choice<C>,
    closest: Choice<C>,
    bound: Option<C>,
    overflowed: bool,
    limit: Option<Limit>,
    error: Option<String>,
    generated: u64,
    reopened: u64,
    expanded_by_worker: Vec<u64>,
    peak_memory: usize,
    traffic: Traffic,
}

pub(super) type Found<D> = (Outcome<<D as Domain>::State, <D as Domain>::Cost>, Traffic);

impl Exchange<'_> {
    /// Every rank calls this, and gets the same outcome.
    pub(super) fn conclude<D: Domain<State: Portable, Cost: Portable>>(
        mut self,
        driver: &mut Driver<'_, D>,
    ) -> Result<Found<D>, Error> {
        let error = self.error.take().or_else(|| driver.engine.take_error());
        let engine = &*driver.engine;
        let Stats { generated, reopened, expanded_by_worker, peak_memory, elapsed, .. } =
            engine.stats(driver.terms.clock.now());
        let best = engine.incumbent.get().map(|goal| (engine.trail[goal].g, goal.bits()));
        let shares = self.transport.gather(&Share {
            best,
            closest: engine.closest().map(|(id, h)| (h, id.bits())),
            bound: engine.least_bound(&driver.rules, best.map(|(cost, _)| cost)),
            overflowed: engine.has_overflowed(),
            limit: self.limit,
            error: error.as_ref().map(Error::to_string),
            generated,
            reopened,
            expanded_by_worker,
            peak_memory,
            traffic: self.traffic.clone(),
        });
        first_failure(error, shares.iter().map(|share| share.error.as_ref()))?;

        let (mut stats, mut traffic) = (Stats { elapsed, ..Stats::default() }, Traffic::default());
        for share in &shares {
            let expanded = share.expanded_by_worker.iter().sum();
            stats.expanded += expanded;
            stats.generated += share.generated;
            stats.reopened += share.reopened;
            stats.expanded_by_worker.extend(&share.expanded_by_worker);
            stats.peak_memory += share.peak_memory;
            traffic.states += share.traffic.states;
            traffic.messages += share.traffic.messages;
            traffic.bytes += share.traffic.bytes;
            traffic.expanded_by_rank.push(expanded);
            traffic.peak_memory_by_rank.push(share.peak_memory);
        }
        let choose = |of: fn(&Share<D::Cost>) -> Choice<D::Cost>| {
            (0..)
                .zip(&shares)
                .filter_map(|(rank, share)| Some((rank, of(share)?)))
                .min_by_key(|(_, (cost, _))| cost.rank())
        };
        let (best, closest) = (choose(|share| share.best), choose(|share| share.closest));
        let standing = Standing {
            best: best.map(|(_, (cost, _))| cost),
            bound: shares.iter().map(|share| share.bound).fold(None, least),
            overflowed: shares.iter().any(|share| share.overflowed),
        };
        let mut outcome =
            standing.conclude(&driver.rules, shares.iter().find_map(|share| share.limit), stats)?;
        let mut path = |(rank, (_, record))| self.path(driver, (rank, record));
        outcome.path = best.map(&mut path);
        outcome.closest = closest.filter(|_| outcome.status == Status::Stopped).map(path);
        Ok((outcome, traffic))
    }

    /// Follows a path back from a rank's record. Each rank tells all the stretch that it holds.
    fn path<D: Domain<State: Portable, Cost: Portable>>(
        &self,
        driver: &mut Driver<'_, D>,
        end: (u32, u32),
    ) -> Path<D::State, D::Cost> {
        let (mut states, mut costs, mut next) = (Vec::new(), Vec::new(), Some(end));
        while let Some((rank, record)) = next {
            let stretch = self.transport.broadcast(rank as usize, || {
                let (mut states, mut costs) = (Vec::new(), Vec::new());
                let record =
                    driver.engine.trail.verify(record).expect("a state decodes as it was encoded");
                let link = Id::as_tag(driver.engine.trace(record, &mut states, &mut costs));
                (states, costs, link.map(|link| self.links[link]))
            });
            states.extend(stretch.0);
            costs.extend(stretch.1);
            next = stretch.2;
        }
        from_trace(driver.domain, states, costs)
    }
}

/// This rank's own error if it has one, and otherwise that of the first rank that has.
pub(super) fn first_failure<'m>(
    own: Option<Error>,
    all: impl Iterator<Item = Option<&'m String>>,
) -> Result<(), Error> {
    let theirs = || {
        all.enumerate()
            .find_map(|(rank, error)| Some(Error::Cluster(format!("rank {rank}: {}", error?))))
    };
    own.or_else(theirs).map_or(Ok(()), Err)
}
