//! Runs a search as a series of rounds.
//!
//! Between rounds no worker runs and no work is in flight. Everything that needs a view of the
//! whole search happens there, on the caller's thread and without atomics: limits, bounds,
//! callbacks, bringing in workers, and the change to depth-first search.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::{AtomicBool as Flag, Ordering};
use std::time::Duration;

use crossbeam_utils::sync::Parker;

use super::admit::Candidate;
use super::budget::MemoryBudget;
use super::crew::Crew;
use super::engine::{Engine, Parts};
use super::frontier::{Frontier, Lane, Loose, with_lane};
use super::options::Options;
use super::pool::{Pool, available_threads};
use super::round::{Clock, Round, Router, Terms};
use super::rules::Rules;
use super::table::Table;
use super::turn::Active;
use super::worker::Worker;
use crate::cost::Cost;
use crate::deepening::Iteration;
use crate::domain::Domain;
use crate::error::Error;
use crate::memory::Id;
use crate::outcome::{Limit, Outcome, Status};

/// No search brings in a thread before this, which is some ten times what starting one costs.
const ALONE_FOR: Duration = Duration::from_millis(1);

/// A search that is this quick and goes singly would lose more by sharing than it gains.
const QUICK_EXPANSION: Duration = Duration::from_nanos(400);

/// A worker is brought in for each this much work that is queued, and that has been done.
const WORK_PER_WORKER: Duration = Duration::from_micros(150);

/// With fewer expansions than this left for each worker, one at a time does them.
const LEAST_QUOTA: u64 = 16;

static NEVER_CANCELLED: Flag = Flag::new(false);

/// Runs a round on several threads. Only callers whose domain can be shared have one to give.
pub(crate) type Spread<D> = fn(&mut Pool, &Round<'_, D>, &Table, Vec<Seat<'_, D>>);

/// A worker with its place in the crew.
pub(crate) type Seat<'a, D> =
    (usize, &'a mut Worker<<D as Domain>::State, <D as Domain>::Cost>, Parker);

pub(crate) fn spread<D>(
    pool: &mut Pool,
    round: &Round<'_, D>,
    table: &Table,
    seats: Vec<Seat<'_, D>>,
) where
    D: Domain<State: Send + Sync> + Sync,
{
    /// Nobody is left waiting for a worker that panics.
    struct EndsRound<'c>(&'c Crew);

    impl Drop for EndsRound<'_> {
        fn drop(&mut self) {
            self.0.end_round();
        }
    }

    pool.run(seats, |(index, worker, parker)| {
        let _ends_round = EndsRound(&round.crew);
        Active::new(worker, round, table.shared())
            .work(Some((index, &parker)), round.terms.clock.now());
    });
}

/// Who runs a round.
#[derive(Clone, Copy)]
pub(crate) enum Lineup {
    Alone(usize),
    Together,
}

/// One run of a search.
pub(crate) struct Driver<'a, D: Domain> {
    pub(crate) domain: &'a D,
    pub(crate) engine: &'a mut Engine<D::State, D::Cost>,
    pub(crate) rules: Rules,
    pub(crate) terms: Terms<'a>,
    pub(crate) router: Option<Router<'a, D>>,
    /// Whether the search may go on depth-first.
    pub(crate) may_deepen: bool,
    /// The most threads to use, once that has been asked.
    pub(crate) threads: Option<usize>,
    pub(crate) memory: MemoryBudget,
    /// The number of expansions at which the run must stop.
    pub(crate) last_expansion: u64,
    /// When the last round was planned, and the search last looked at.
    planned_at: Duration,
    pub(crate) options: &'a Options<D::Cost>,
    helpers: Option<(&'a mut Pool, Spread<D>)>,
}

impl<'a, D: Domain> Driver<'a, D> {
    pub(crate) fn new(
        domain: &'a D,
        engine: &'a mut Engine<D::State, D::Cost>,
        options: &'a Options<D::Cost>,
        helpers: Option<(&'a mut Pool, Spread<D>)>,
    ) -> Self {
        let terms = Terms {
            clock: Clock::start(),
            pause_at: Duration::MAX,
            deadline: options.time_limit,
            cancel: options.cancel.as_ref().map_or(&NEVER_CANCELLED, |cancel| &cancel.0),
            quota: 0,
            allowance: usize::MAX,
            pauses_at_solutions: false,
            always_shares: options.starts_all_workers,
            may_share: true,
        };
        let mut rules = Rules::new(domain, options.algorithm, options.cost_limit);
        rules.threshold = engine.iteration.as_ref().map(Iteration::threshold);
        rules.weights = engine.easing.map(|easing| (1.0, easing.weight)).or(rules.weights);
        Self {
            domain,
            rules,
            terms,
            router: None,
            may_deepen: rules.weights.is_none(),
            threads: if helpers.is_some() { options.threads } else { Some(1) },
            memory: MemoryBudget::new(options.memory_limit),
            last_expansion: engine
                .expanded()
                .saturating_add(options.expansion_limit.unwrap_or(u64::MAX)),
            planned_at: Duration::ZERO,
            engine,
            options,
            helpers,
        }
    }

    /// Starts the search on an engine that is clear.
    pub(crate) fn seed(&mut self, starts: impl IntoIterator<Item = D::State>) {
        let start = |state| Candidate { state, g: D::Cost::ZERO, h: None, parent: Id::NONE };
        // The best start is claimed even if it is over the cap, so that some state looks closest.
        let cap = std::mem::replace(&mut self.rules.cap, u128::MAX);
        let lines_up =
            self.domain.is_breadth_first() && self.rules.priority_is_bound && self.router.is_none();
        self.alone(0, |active| {
            active.worker.desk.line.is_open = lines_up;
            active.worker.desk.candidates.extend(starts.into_iter().map(start));
            active.step(1);
        });
        self.rules.cap = cap;
    }

    /// Takes up a search that stopped, perhaps under a lower cost limit than it has now.
    pub(crate) fn resume(&mut self) {
        let Parts { workers, trail, .. } = self.engine.parts();
        for worker in workers {
            with_lane!(&mut worker.frontier, |lane| lane.unshelve(trail, &self.rules));
        }
    }

    /// Goes on without the perfect hash, once a cost or a hash has outgrown its place in the table.
    fn index_states(&mut self) {
        for (index, frontier) in
            self.engine.index_trail().into_iter().enumerate().take(self.engine.workers().len())
        {
            let Frontier::Loose(Lane { mut queue, batch, shelf }) = frontier else { continue };
            queue.unlink();
            let queued = std::iter::from_fn(|| queue.pop()).map(|(_, entry)| entry);
            self.alone(index, |active| {
                for Loose { state, g, h, parent } in batch.into_iter().chain(shelf).chain(queued) {
                    active.worker.desk.owned.count::<D::State>(-1);
                    active.worker.desk.candidates.push(Candidate { state, g, h: Some(h), parent });
                    active.step(0);
                }
            });
        }
    }

    /// Lends one worker, and the table all to itself.
    pub(crate) fn alone<R>(
        &mut self,
        index: usize,
        act: impl FnOnce(&mut Active<'_, D>) -> R,
    ) -> R {
        let Self { domain, rules, terms, router, .. } = *self;
        let Parts { workers, table, trail, incumbent } = self.engine.parts();
        let round = Round { domain, trail, incumbent, router, rules, terms, crew: Crew::new(&[]) };
        act(&mut Active::new(&mut workers[index], &round, table.exclusive()))
    }

    /// Lends all the workers, linked, for one round.
    pub(crate) fn together(
        &mut self,
        act: impl FnOnce(Option<(&mut Pool, Spread<D>)>, &Round<'_, D>, &Table, Vec<Seat<'_, D>>),
    ) {
        let Self { domain, rules, terms, router, .. } = *self;
        let Parts { workers, table, trail, incumbent } = self.engine.parts();
        let parkers: Vec<_> = workers.iter().map(|_| Parker::new()).collect();
        let round =
            Round { domain, trail, incumbent, router, rules, terms, crew: Crew::new(&parkers) };
        Frontier::link(workers.iter_mut().map(|worker| &mut worker.frontier));
        let seats = workers.iter_mut().zip(parkers).enumerate();
        let seats = seats.map(|(index, (worker, parker))| (index, worker, parker)).collect();
        act(
            self.helpers.as_mut().map(|(pool, spread)| (&mut **pool, *spread)),
            &round,
            table,
            seats,
        );
        for worker in workers {
            with_lane!(&mut worker.frontier, |lane| lane.queue.reclaim());
            debug_assert!(
                !round.crew.has_run_dry() || worker.best().is_none(),
                "the round ended with work in flight"
            );
        }
    }

    /// The worker that has the best of the work worth doing.
    pub(crate) fn leader(&mut self) -> Option<usize> {
        let Parts { workers, trail, incumbent, .. } = self.engine.parts();
        let bests = workers.iter_mut().enumerate().filter_map(|(index, worker)| {
            worker.rescope(incumbent.get(), trail, &self.rules);
            Some((worker.best()?, index))
        });
        bests.min().map(|(_, index)| index)
    }

    /// Sets the terms of the next round and says who runs it, or ends the run: at a limit, or with
    /// nothing left to do.
    pub(crate) fn plan(&mut self) -> Result<ControlFlow<Option<Limit>, Lineup>, Error> {
        self.engine.take_error().map_or(Ok(()), Err)?;
        if self.engine.iteration.is_none() && self.engine.workers().iter().any(Worker::awaits_index)
        {
            self.index_states();
        }
        let (expanded, bytes) = (self.engine.expanded(), self.engine.bytes());
        self.engine.peak_bytes = self.engine.peak_bytes.max(bytes);

        let iteration_quota = self.steer_iteration(expanded);
        let Some(leader) = self.leader() else { return Ok(Break(None)) };
        let now = self.terms.clock.now();
        self.planned_at = now;
        if self.terms.cancel.load(Ordering::Relaxed) {
            return Ok(Break(Some(Limit::Cancel)));
        }
        if self.terms.deadline.is_some_and(|deadline| now >= deadline) {
            return Ok(Break(Some(Limit::Time)));
        }
        if expanded >= self.last_expansion {
            // The last expansion may have reached the goal.
            self.terms.quota = 0;
            self.alone(leader, |active| active.step(LEAST_QUOTA));
            self.engine.take_error().map_or(Ok(()), Err)?;
            self.steer_iteration(expanded);
            return Ok(Break(self.leader().map(|_| Limit::Expansions)));
        }

        let mut room = self.memory.room(bytes, now, self.engine.workers().len());
        if self.engine.trail.is_nearly_full() {
            room = 0;
        }
        self.engine.is_bloated |= self.memory.is_mostly_used(bytes);
        let mut quota = self.last_expansion - expanded;
        if self.should_deepen(bytes, &mut room, &mut quota) {
            self.engine.iteration = Some(Iteration::new(expanded));
            return self.plan();
        }
        self.terms.may_share = room > bytes / 128;
        let room = self.room_for_dives(bytes).unwrap_or(room);
        if room <= bytes / 128 {
            return Ok(Break(Some(Limit::Memory)));
        }

        let may_recruit = self.terms.may_share && self.recruit(now, expanded);
        let threads = self.engine.workers().len();
        let mut lineup = Lineup::Alone(leader);
        if threads > 1 && self.helpers.is_some() && quota / LEAST_QUOTA >= threads as u64 {
            quota /= threads as u64;
            lineup = Lineup::Together;
        } else if threads > 1 {
            quota = quota.min(LEAST_QUOTA);
        }
        self.terms.quota = quota.min(iteration_quota).min(self.ease_weight(expanded, room));
        self.terms.allowance = room / 2 / threads + 1;
        self.terms.pause_at =
            self.memory.next_look().min(self.terms.deadline.unwrap_or(Duration::MAX));
        if may_recruit {
            let age = self.engine.elapsed + now;
            self.pause_by(
                now + (age / 2).clamp(ALONE_FOR.saturating_sub(age), Duration::from_millis(100)),
            );
        }
        Ok(Continue(lineup))
    }

    pub(crate) fn pause_by(&mut self, time: Duration) {
        self.terms.pause_at = self.terms.pause_at.min(time);
    }

    /// Brings in as many workers as there is work for. Returns whether more may come.
    fn recruit(&mut self, now: Duration, expanded: u64) -> bool {
        let present = self.engine.workers().len();
        let Some((pool, _)) = &mut self.helpers else { return false };
        let age = self.engine.elapsed + now;
        let is_quick = age.as_nanos() < QUICK_EXPANSION.as_nanos() * u128::from(expanded);
        let is_singly =
            self.engine.workers()[0].desk.tuning.prefers_singly && self.engine.iteration.is_none();
        let wanted = if self.options.starts_all_workers {
            usize::MAX
        } else if age < ALONE_FOR || (is_quick && is_singly) {
            1
        } else {
            let queued: usize = self
                .engine
                .workers()
                .iter()
                .map(|worker| worker.frontier.queued() + worker.desk.line.len())
                .sum();
            let mut share = age.div_duration_f64(WORK_PER_WORKER);
            if self.engine.iteration.is_none() {
                share *= (queued as f64 * present as f64 / expanded.max(1) as f64).min(1.0);
                share = share.min(queued as f64 + 1.0);
            }
            share as usize
        };
        if wanted > present {
            let most = *self.threads.get_or_insert_with(available_threads);
            if most > present {
                let ready = pool.grow(wanted.min(most), most, self.options.pinning);
                self.engine.recruit(ready);
                if ready < wanted.min(most) {
                    self.threads = Some(ready);
                }
            }
        }
        self.threads.is_none_or(|most| self.engine.workers().len() < most)
    }

    /// Runs the round that [`plan`](Driver::plan) set.
    pub(crate) fn run_round(&mut self, lineup: Lineup) {
        if let Lineup::Alone(leader) = lineup {
            let now = self.planned_at;
            return self.alone(leader, |active| active.work(None, now));
        }
        self.together(|helpers, round, table, seats| {
            let (pool, spread) = helpers.expect("rounds are shared only with helpers");
            spread(pool, round, table, seats);
        });
    }

    pub(crate) fn conclude(
        &mut self,
        limit: Option<Limit>,
    ) -> Result<Outcome<D::State, D::Cost>, Error> {
        let standing = self.engine.standing(&self.rules);
        let mut outcome =
            standing.conclude(&self.rules, limit, self.engine.stats(Duration::ZERO))?;
        outcome.path = self.engine.incumbent.get().map(|goal| self.engine.path(self.domain, goal));
        if outcome.status == Status::Stopped {
            outcome.closest =
                self.engine.closest().map(|(id, _)| self.engine.path(self.domain, id));
        }
        self.engine.elapsed += self.terms.clock.now();
        outcome.stats.elapsed = self.engine.elapsed;
        Ok(outcome)
    }
}
