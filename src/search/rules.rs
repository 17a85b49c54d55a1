//! How an algorithm orders states, and when it has no more use for them.

use super::options::Algorithm;
use crate::cost::Cost;
use crate::domain::Domain;
use crate::open::Priority;

/// When a search that has found a path may end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    /// When no open state can lead to a cheaper one.
    Proof,
    /// When no open state has a weighted priority below its cost.
    WithinWeight,
    /// At once.
    FirstGoal,
}

/// The cost of a path, in the forms that pruning needs. Unlike a cost, it can be sent anywhere.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
#[cfg_attr(feature = "mpi", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
pub(crate) struct Score {
    pub(crate) rank: u128,
    pub(crate) size: f64,
}

impl Score {
    pub(crate) fn of(cost: impl Cost) -> Self {
        Self { rank: cost.rank(), size: cost.to_f64() }
    }
}

/// The settings of the one search loop.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    /// The weights of g and h in a priority, or `None` for the exact sum.
    pub(crate) weights: Option<(f64, f64)>,
    pub(crate) ending: Ending,
    pub(crate) is_admissible: bool,
    /// Whether no path through a state costs less than the rank of its priority.
    pub(crate) priority_is_bound: bool,
    /// Whether a better path to an expanded state waits until all else is done.
    pub(crate) defers_reopening: bool,
    /// Whether successors must meet the table when they are generated.
    pub(crate) files_always: bool,
    /// The greatest rank of a cost within the cost limit.
    pub(crate) cap: u128,
    /// While the search is depth-first, the greatest rank of g + h in this iteration.
    pub(crate) threshold: Option<u128>,
    /// While a process waits for others to catch up, the greatest rank that it may expand.
    pub(crate) fence: Option<u128>,
    /// The best path that another process has found.
    pub(crate) best_elsewhere: Option<Score>,
}

/// What is worth doing, given the best path so far.
#[derive(Clone, Copy)]
pub(crate) struct Scope {
    /// A state whose bound has a greater rank is dropped.
    pub(crate) worst: u128,
    /// The lesser of that and the cap.
    pub(crate) last: u128,
    /// Entries of this priority or later stay in the queue.
    pub(crate) horizon: Priority,
    /// Whether an entry that is taken may yet be over the cap or of no use.
    pub(crate) is_narrow: bool,
    /// Whether priorities are plain sums, and nothing is dropped.
    pub(crate) is_plain: bool,
}

impl Scope {
    pub(crate) const ALL: Self = Self {
        worst: u128::MAX,
        last: u128::MAX,
        horizon: Priority::NEVER,
        is_narrow: false,
        is_plain: false,
    };

    /// Whether a state with this bound is to be expanded.
    #[inline(always)]
    pub(crate) fn holds(&self, bound: impl Cost) -> bool {
        bound.rank() <= self.last
    }

    /// Spares entries the test if their bounds, which have no greater rank than this, must pass it.
    #[inline(always)]
    pub(crate) fn expect_up_to(&mut self, rank: u128) {
        self.is_narrow = self.last < Priority::last_rank_like(rank);
    }
}

impl Rules {
    pub(crate) fn new<D: Domain>(
        domain: &D,
        algorithm: Algorithm,
        cost_limit: Option<D::Cost>,
    ) -> Self {
        let is_admissible = domain.heuristic_is_admissible();
        let (weights, ending) = match algorithm {
            Algorithm::AStar | Algorithm::IterativeDeepening | Algorithm::Weighted(1.0) => {
                (None, Ending::Proof)
            }
            Algorithm::Weighted(weight) => (Some((1.0, weight)), Ending::WithinWeight),
            Algorithm::Anytime(weight) => (Some((1.0, weight)), Ending::Proof),
            Algorithm::Greedy => (Some((0.0, 1.0)), Ending::FirstGoal),
        };
        let can_go_on = is_admissible || matches!(algorithm, Algorithm::Anytime(_));
        Self {
            weights,
            ending: if can_go_on { ending } else { Ending::FirstGoal },
            is_admissible,
            priority_is_bound: is_admissible && weights.is_none(),
            defers_reopening: algorithm == Algorithm::Greedy,
            files_always: algorithm == Algorithm::Greedy || domain.heuristic_is_costly(),
            cap: cost_limit
                .map_or(u128::MAX, |cap| cap.rank().saturating_add(D::Cost::TOLERANCE.into())),
            threshold: None,
            fence: None,
            best_elsewhere: None,
        }
    }

    /// Whether the outcome may be called optimal when its bound says so.
    pub(crate) fn may_claim_optimum(&self) -> bool {
        self.is_admissible || self.ending == Ending::Proof
    }

    /// The least that a path through a state can cost. Open states have a sum that fits.
    #[inline(always)]
    pub(crate) fn bound<C: Cost>(&self, g: C, h: C) -> C {
        g.checked_add(h).filter(|_| self.is_admissible).unwrap_or(g)
    }

    /// The rank of a state's priority.
    #[inline]
    pub(crate) fn rank<C: Cost>(&self, g: C, h: C) -> u128 {
        match self.weights {
            Some((of_g, of_h)) => Self::weighted_rank(of_g * g.to_f64() + of_h * h.to_f64()),
            None => g.checked_add(h).map_or(u128::MAX, Cost::rank),
        }
    }

    /// Floats that are not negative sort as their bits do.
    #[inline]
    fn weighted_rank(sum: f64) -> u128 {
        sum.abs().to_bits().into()
    }

    #[inline(always)]
    pub(crate) fn scope<C: Cost>(&self, best_here: Option<Score>) -> Scope {
        let mut scope = Scope::ALL;
        let mut stop_at = |rank| scope.horizon = scope.horizon.min(Priority::after_all_below(rank));
        if self.priority_is_bound && self.cap < u128::MAX {
            stop_at(self.cap + 1);
        }
        if let Some(last) = self.threshold.or(self.fence) {
            stop_at(last.saturating_add(1));
        }
        if let Some(best) =
            best_here.into_iter().chain(self.best_elsewhere).min_by_key(|best| best.rank)
        {
            let useless = best.rank.saturating_sub(C::TOLERANCE.into());
            match self.ending {
                Ending::Proof if self.priority_is_bound || useless == 0 => stop_at(useless),
                Ending::Proof => {}
                Ending::WithinWeight => stop_at(Self::weighted_rank(best.size)),
                Ending::FirstGoal => stop_at(0),
            }
            scope.worst = useless.saturating_sub(1);
        }
        scope.last = scope.worst.min(self.cap);
        scope.is_narrow = scope.last < u128::MAX;
        scope.is_plain = scope.worst == u128::MAX && self.weights.is_none();
        scope
    }
}
