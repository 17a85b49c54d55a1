//! Tests the promises that a domain makes.

use std::collections::HashMap;
use std::fmt::{self, Debug, Display};
use std::hash::Hash;
use std::mem::discriminant;

use crate::cost::{Cost, add_valid, beats};
use crate::domain::{Domain, Node, Scratch, Successors};
use crate::error::{Error, UserError};
use crate::random::Random;

/// How many successors of one state are looked at.
const MOST_SUCCESSORS: usize = 1024;

/// Each new state is compared with this many before it, to find equal ones that hash apart.
const NEIGHBOURS_COMPARED: usize = 512;

/// A promise that a domain breaks, with the states that show it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the variants explain their fields")]
pub enum Fault<S, C> {
    /// Two different states have the same perfect hash.
    Collision { states: [S; 2], hash: u64 },
    /// A perfect hash lies outside its range.
    OutOfRange { state: S, hash: u64 },
    /// Two equal states have different hashes, or different perfect hashes.
    HashDisagreesWithEq { states: [S; 2] },
    /// A successor was `given` an h other than the `computed` one.
    IncrementalHeuristic { from: S, to: S, given: C, computed: C },
    /// A heuristic that claims to be admissible is above zero at a goal, or calls it a dead end.
    PositiveAtGoal { state: S, heuristic: Option<C> },
    /// Such a heuristic falls by more than the cost of a `step`. If it never overestimates, paths
    /// are still optimal, but states may be expanded several times.
    Inconsistent { from: S, to: S, step: C, heuristics: [C; 2] },
}

impl<S: Debug, C: Debug> Display for Fault<S, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::Collision { states: [a, b], hash } => {
                write!(f, "{a:?} and {b:?} both have the perfect hash {hash}")
            }
            Fault::OutOfRange { state, hash } => {
                write!(f, "the perfect hash of {state:?} is {hash}, outside its range")
            }
            Fault::HashDisagreesWithEq { states: [a, b] } => {
                write!(f, "{a:?} and {b:?} are equal but hash differently")
            }
            Fault::IncrementalHeuristic { from, to, given, computed } => {
                write!(
                    f,
                    "{from:?} gives its successor {to:?} an h of {given:?}, but the heuristic is {computed:?}"
                )
            }
            Fault::PositiveAtGoal { state, heuristic: Some(h) } => {
                write!(f, "the goal {state:?} has an h of {h:?}")
            }
            Fault::PositiveAtGoal { state, heuristic: None } => {
                write!(f, "the goal {state:?} is called a dead end")
            }
            Fault::Inconsistent { from, to, step, heuristics: [before, after] } => {
                write!(
                    f,
                    "h falls from {before:?} at {from:?} to {after:?} at {to:?}, in a step that costs {step:?}"
                )
            }
        }
    }
}

/// Expands up to `samples` states of a domain, and returns the first fault of each kind in them.
///
/// The states are taken in turn from near the starts, from the end of a random walk, and from where
/// the heuristic leads. The sample is the same each time. Finding no fault proves nothing.
///
/// ```
/// let puzzle = manystar::domains::SlidingTile::<3, 2>::new([5, 4, 3, 2, 1, 0])?;
/// assert_eq!(manystar::check_domain(&puzzle, 10_000)?, []);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the domain fails, or a cost or a heuristic is negative or NaN.
pub fn check_domain<S: Clone + Eq + Hash, C: Cost>(
    domain: &impl Domain<State = S, Cost = C>,
    samples: usize,
) -> Result<Vec<Fault<S, C>>, Error> {
    let mut checker = Checker {
        domain,
        scratch: Scratch::default(),
        samples: Vec::new(),
        by_state: HashMap::with_hasher(ahash::RandomState::with_seed(0)),
        by_perfect_hash: HashMap::new(),
        faults: Vec::new(),
    };
    for start in domain.initial_states() {
        checker.meet(start, None)?;
    }
    let mut random = Random::new(0);
    let (mut oldest, mut walk, mut met) = (0, Vec::new(), 0);
    let mut promising = std::collections::BinaryHeap::new();
    for turn in 0..samples {
        for index in std::mem::replace(&mut met, checker.samples.len())..met {
            promising.push((
                std::cmp::Reverse(checker.samples[index].h.map_or(u128::MAX, Cost::rank)),
                index,
            ));
            walk.push(index);
            let (last, fresh) = (walk.len() - 1, met - index);
            walk.swap(last, last - random.below(fresh.min(last + 1)));
        }
        let is_new = |index: &usize| !checker.samples[*index].is_expanded;
        let next = match turn % 3 {
            0 => (oldest..met).find(is_new).inspect(|&index| oldest = index),
            1 => std::iter::from_fn(|| walk.pop()).find(is_new),
            _ => std::iter::from_fn(|| promising.pop()).map(|(_, index)| index).find(is_new),
        };
        let Some(index) = next else { break };
        checker.expand(index)?;
    }
    Ok(checker.faults)
}

struct Sample<S, C> {
    state: S,
    h: Option<C>,
    parent: Option<usize>,
    is_expanded: bool,
}

struct Checker<'d, D: Domain> {
    domain: &'d D,
    scratch: Scratch,
    samples: Vec<Sample<D::State, D::Cost>>,
    by_state: HashMap<D::State, usize, ahash::RandomState>,
    by_perfect_hash: HashMap<u64, usize>,
    faults: Vec<Fault<D::State, D::Cost>>,
}

impl<D: Domain> Checker<'_, D> {
    fn report(&mut self, fault: Fault<D::State, D::Cost>) {
        if self.faults.iter().all(|known| discriminant(known) != discriminant(&fault)) {
            self.faults.push(fault);
        }
    }

    /// Checks what can be said of one state, and returns its h.
    fn meet(&mut self, state: D::State, parent: Option<usize>) -> Result<Option<D::Cost>, Error> {
        let domain = self.domain;
        let perfect_hash =
            |state: &D::State| domain.perfect_hash_range().map(|_| domain.perfect_hash(state));
        let hash = perfect_hash(&state);
        let recent = self.samples.len().saturating_sub(NEIGHBOURS_COMPARED)..self.samples.len();
        let twin = self.by_state.get(&state).copied();
        if let Some(twin) =
            twin.or_else(|| recent.into_iter().find(|&index| self.samples[index].state == state))
        {
            let (Sample { state: other, h, .. }, hasher) =
                (&self.samples[twin], self.by_state.hasher());
            let h = *h;
            if hasher.hash_one(other) != hasher.hash_one(&state) || perfect_hash(other) != hash {
                self.report(Fault::HashDisagreesWithEq { states: [other.clone(), state] });
            }
            return Ok(h);
        }

        if let Some((hash, range)) = hash.zip(domain.perfect_hash_range()) {
            if !range.contains(hash) {
                self.report(Fault::OutOfRange { state: state.clone(), hash });
            }
            if let Some(other) = self.by_perfect_hash.insert(hash, self.samples.len()) {
                let states = [self.samples[other].state.clone(), state.clone()];
                let is_same = states[0] == states[1];
                self.report(if is_same {
                    Fault::HashDisagreesWithEq { states }
                } else {
                    Fault::Collision { states, hash }
                });
            }
        }
        let h = domain.evaluate(&state, &mut self.scratch).map_err(Error::User)?;
        let h = h.map_or(Ok(None), |h| finite(h, Error::InvalidHeuristic))?;
        let is_goal = domain.try_is_goal(&state).map_err(Error::User)?;
        if is_goal && domain.heuristic_is_admissible() && h != Some(D::Cost::ZERO) {
            self.report(Fault::PositiveAtGoal { state: state.clone(), heuristic: h });
        }
        self.by_state.insert(state.clone(), self.samples.len());
        self.samples.push(Sample { state, h, parent, is_expanded: h.is_none() });
        Ok(h)
    }

    fn expand(&mut self, index: usize) -> Result<(), Error> {
        self.samples[index].is_expanded = true;
        let Sample { ref state, h: Some(heuristic), parent, .. } = self.samples[index] else {
            return Ok(());
        };
        let (from, parent) = (state.clone(), parent.map(|parent| &self.samples[parent].state));
        for (to, step, given) in some_successors(
            self.domain,
            Node { state, parent, heuristic, scratch: &mut self.scratch },
        )? {
            let Some(step) = finite(step, Error::InvalidCost)? else { continue };
            let Some(computed) = self.meet(to.clone(), Some(index))? else { continue };
            if let Some(given) = given
                && (finite(given, Error::InvalidHeuristic)?.is_none()
                    || beats(given, computed)
                    || beats(computed, given))
            {
                self.report(Fault::IncrementalHeuristic {
                    from: from.clone(),
                    to: to.clone(),
                    given,
                    computed,
                });
            }
            if self.domain.heuristic_is_admissible()
                && step.checked_add(computed).is_some_and(|sum| beats(sum, heuristic))
            {
                self.report(Fault::Inconsistent {
                    from: from.clone(),
                    to,
                    step,
                    heuristics: [heuristic, computed],
                });
            }
        }
        Ok(())
    }
}

/// `None` for an infinite cost.
fn finite<C: Cost>(cost: C, invalid: fn(String) -> Error) -> Result<Option<C>, Error> {
    if cost >= C::ZERO { Ok(add_valid(C::ZERO, cost)) } else { Err(invalid(format!("{cost:?}"))) }
}

/// A state, the cost of the step to it, and the h that it was given.
type Successor<S, C> = (S, C, Option<C>);

/// The successors of a state, or the first of very many.
pub(crate) fn some_successors<S, C>(
    domain: &impl Domain<State = S, Cost = C>,
    node: Node<'_, S, C>,
) -> Result<Vec<Successor<S, C>>, Error> {
    let mut next = Collected { successors: Vec::new(), error: None };
    domain.for_each_successor(node, &mut next);
    next.error.map_or(Ok(next.successors), |error| Err(Error::User(error)))
}

struct Collected<S, C> {
    successors: Vec<Successor<S, C>>,
    error: Option<UserError>,
}

impl<S, C> Successors<S, C> for Collected<S, C> {
    fn push_with(&mut self, state: S, cost: C, heuristic: Option<C>) {
        if !self.is_stopped() {
            self.successors.push((state, cost, heuristic));
        }
    }

    fn fail(&mut self, error: impl Into<UserError>) {
        self.error = Some(error.into());
    }

    fn is_stopped(&self) -> bool {
        self.error.is_some() || self.successors.len() >= MOST_SUCCESSORS
    }
}
