//! A round: a stretch of work during which the workers share everything but its terms.

use std::sync::atomic::AtomicBool as Flag;
use std::time::{Duration, Instant};

use super::admit::Candidate;
use super::crew::Crew;
use super::rules::{Rules, Score};
use super::visited::Trail;
use crate::cost::{Cost, beats};
use crate::domain::Domain;
use crate::memory::Id;
use crate::sync::{AtomicU32, MODEL, Ordering};

/// Time since a run began. It stands still in a model check and in a simulation.
#[derive(Clone, Copy)]
pub(crate) struct Clock(Option<Instant>);

impl Clock {
    pub(crate) const STOPPED: Self = Self(None);

    pub(crate) fn start() -> Self {
        Self((!MODEL).then(Instant::now))
    }

    #[inline]
    pub(crate) fn now(self) -> Duration {
        self.0.map_or(Duration::ZERO, |start| start.elapsed())
    }
}

/// What ends a round before its work runs out.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub(crate) clock: Clock,
    /// When the driver wants a look. An expansion is not broken off for this.
    pub(crate) pause_at: Duration,
    pub(crate) deadline: Option<Duration>,
    pub(crate) cancel: &'a Flag,
    /// The expansions and the bytes that each worker may add.
    pub(crate) quota: u64,
    pub(crate) allowance: usize,
    pub(crate) pauses_at_solutions: bool,
    /// Whether to share work however little there is.
    pub(crate) always_shares: bool,
    /// False when there is no memory for that.
    pub(crate) may_share: bool,
}

/// The record of the cheapest goal so far.
#[derive(Default)]
pub(crate) struct Incumbent(AtomicU32);

impl Incumbent {
    #[inline(always)]
    pub(crate) fn get(&self) -> Option<Id> {
        Id::from_bits(self.0.load(Ordering::Acquire))
    }

    pub(crate) fn score<S, C: Cost>(id: Option<Id>, trail: &Trail<S, C>) -> Option<Score> {
        id.map(|id| Score::of(trail[id].g))
    }

    /// Returns whether `goal` was the cheapest.
    pub(crate) fn offer<S, C: Cost>(&self, goal: Id, trail: &Trail<S, C>) -> bool {
        let improve = |bits| {
            let is_better =
                Id::from_bits(bits).is_none_or(|best| beats(trail[goal].g, trail[best].g));
            is_better.then_some(goal.bits())
        };
        self.0.fetch_update(Ordering::Release, Ordering::Acquire, improve).is_ok()
    }
}

/// Messages, each with the process that it is for.
pub(crate) type Outbox = Vec<(usize, Vec<u8>)>;

/// Moves the candidates that belong to other processes into a message for each.
pub(crate) type Router<'a, D> = &'a (
        dyn Fn(&D, &mut Vec<Candidate<<D as Domain>::State, <D as Domain>::Cost>>, &mut Outbox)
            + Sync
    );

pub(crate) struct Round<'a, D: Domain> {
    pub(crate) domain: &'a D,
    pub(crate) trail: &'a Trail<D::State, D::Cost>,
    pub(crate) incumbent: &'a Incumbent,
    pub(crate) router: Option<Router<'a, D>>,
    pub(crate) rules: Rules,
    pub(crate) terms: Terms<'a>,
    pub(crate) crew: Crew,
}

impl<D: Domain> Round<'_, D> {
    #[inline(always)]
    pub(crate) fn is_cancelled(&self) -> bool {
        self.terms.cancel.load(Ordering::Relaxed)
    }

    /// Whether one worker has the whole search to itself.
    #[inline(always)]
    pub(crate) fn is_alone(&self) -> bool {
        self.crew.is_solo() && self.router.is_none()
    }

    pub(crate) fn is_past_deadline(&self) -> bool {
        self.terms.deadline.is_some_and(|deadline| self.terms.clock.now() >= deadline)
    }
}
