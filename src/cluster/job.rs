//! This process's place in an MPI job.

use std::panic::{self, AssertUnwindSafe};

use super::exchange::Exchange;
use super::owners::Owners;
use super::result::{Found, Traffic, first_failure};
use super::transport::Transport;
use crate::Portable;
use crate::domain::Domain;
use crate::error::Error;
use crate::outcome::Outcome;
use crate::search::driver::spread;
use crate::search::pool::available_threads;
use crate::search::{Algorithm, Search};

/// The ranks of an MPI job, each of which makes one of these and runs the same searches on it.
///
/// ```no_run
/// use manystar::Search;
/// use manystar::cluster::Cluster;
///
/// let mut cluster = Cluster::join()?;
/// let (outcome, _) = cluster.run(Search::bfs(1_u64, |&n| [n + 1, n * 2], |&n| n == 1_000_000))?;
/// if cluster.rank() == 0 {
///     println!("{:?}", outcome.cost());
/// }
/// # Ok::<(), manystar::Error>(())
/// ```
pub struct Cluster {
    transport: Transport,
    /// Whether some rank has left, so that the ranks can meet no more.
    is_broken: bool,
}

opaque_debug!(Cluster);

/// What a rank brings to a meeting: a description of its problem, or why it has none.
type Greeting = Result<String, String>;

const LEAVING: &str = "it left the job";

impl Cluster {
    /// Joins the job, and starts MPI unless the program has. Call it on the main thread.
    ///
    /// # Errors
    /// If MPI does not allow threads, was started by another thread or has been shut down, or if
    /// this process already has a `Cluster`.
    pub fn join() -> Result<Self, Error> {
        Ok(Self { transport: Transport::new()?, is_broken: false })
    }

    /// The number of this rank, from 0.
    pub fn rank(&self) -> usize {
        self.transport.rank
    }

    /// How many ranks there are.
    pub fn ranks(&self) -> usize {
        self.transport.ranks
    }

    /// Runs a search with all the other ranks, and gives each the whole outcome.
    ///
    /// The numbers of threads and bytes are for each rank, and by default the ranks on a machine
    /// share out its cores. An expansion limit is divided among the ranks. A limit or a
    /// cancellation on any rank stops all. Callbacks are not called, and there is no hand-over. A
    /// panic on any rank ends the whole job.
    ///
    /// # Errors
    /// As for [`Search::run`], on any rank; if the ranks hold different problems; and for IDA*.
    pub fn run<D, S, C>(&mut self, search: Search<'_, D>) -> Result<(Outcome<S, C>, Traffic), Error>
    where
        D: Domain<State = S, Cost = C> + Sync,
        S: Portable + Send + Sync,
        C: Portable,
    {
        panic::catch_unwind(AssertUnwindSafe(|| self.search(search)))
            .unwrap_or_else(|_| self.transport.abort())
    }

    fn search<D>(&mut self, mut search: Search<'_, D>) -> Result<Found<D>, Error>
    where
        D: Domain<State: Portable + Send + Sync, Cost: Portable> + Sync,
    {
        let Transport { rank, ranks, neighbours, .. } = self.transport;
        let (options, domain) = (&mut search.options, &search.domain);
        options.threads.get_or_insert_with(|| (available_threads() / neighbours).max(1));
        options.expansion_limit = options
            .expansion_limit
            .map(|limit| limit / ranks as u64 + u64::from((rank as u64) < limit % ranks as u64));
        let owners = Owners::new(domain, rank, ranks);
        let mut starts =
            search.starts.take().unwrap_or_else(|| domain.initial_states().into_iter().collect());
        self.meet(options.check().and_then(|()| {
            if options.algorithm == Algorithm::IterativeDeepening {
                return Err(Error::InvalidOption(
                    "IDA* does not run across machines; use A*".into(),
                ));
            }
            Ok(format!(
                "{:?} {:?} {}",
                options.algorithm,
                options.cost_limit,
                owners.digest(domain, &starts)?
            ))
        }))?;
        starts.retain(|start| owners.owner(domain, start) == rank);

        let route = |domain: &D, candidates: &mut _, outbox: &mut _| {
            owners.route(domain, candidates, outbox)
        };
        search.starts(starts).drive(Some(spread::<D>), |driver, starts, _| {
            driver.router = (ranks > 1).then_some(&route);
            driver.may_deepen = false;
            driver.seed(starts.into_iter().flatten());
            let mut exchange = Exchange::new(&mut self.transport);
            exchange.run(driver);
            exchange.conclude(driver)
        })
    }

    /// Checks that every rank is ready for the same problem.
    fn meet(&mut self, problem: Result<String, Error>) -> Result<(), Error> {
        if self.is_broken {
            return Err(Error::Cluster("another rank has left the job".into()));
        }
        let greetings: Vec<Greeting> =
            self.transport.gather(&problem.as_ref().cloned().map_err(Error::to_string));
        self.is_broken = greetings.contains(&Err(LEAVING.into()));
        first_failure(problem.err(), greetings.iter().map(|greeting| greeting.as_ref().err()))?;
        match greetings.iter().position(|greeting| *greeting != greetings[0]) {
            Some(rank) => Err(Error::Cluster(format!(
                "ranks 0 and {rank} hold different problems, options or owners of states"
            ))),
            None => Ok(()),
        }
    }
}

/// Tells any rank that still expects this one, so that it fails and does not wait for ever.
impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.transport.abort();
        }
        let _ = self.meet(Err(Error::Cluster(LEAVING.into())));
    }
}
