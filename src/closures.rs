//! Searches of problems that are given as closures.

use std::cell::RefCell;
use std::collections::HashMap;
use std::convert::Infallible;
use std::hash::Hash;

use crate::cost::Cost;
use crate::domain::{Domain, Node, Scratch, Successors};
use crate::error::{Error, UserError};
use crate::outcome::{Outcome, Status};
use crate::search::Search;

/// Finds a cheapest path from `start` to a goal, on the cores that help.
///
/// `successors` gives the states one step away with the cost of that step, and `heuristic` a cost
/// that no path from a state to a goal goes below. For options, see [`Search::astar`].
///
/// ```
/// let knight = |&(x, y): &(i32, i32)| {
///     [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]
///         .map(|(dx, dy)| ((x + dx, y + dy), 1))
/// };
/// let distance = |&(x, y): &(i32, i32)| (x.abs_diff(7) + y.abs_diff(7)) / 3;
/// let outcome = manystar::astar((0, 0), knight, distance, |&square| square == (7, 7))?;
/// assert_eq!(outcome.cost(), Some(6));
/// # Ok::<(), manystar::Error>(())
/// ```
///
/// # Errors
/// If a cost is negative or NaN, or every path to a goal overflows the cost type.
pub fn astar<S, C, I>(
    start: S,
    successors: impl Fn(&S) -> I + Sync,
    heuristic: impl Fn(&S) -> C + Sync,
    is_goal: impl Fn(&S) -> bool + Sync,
) -> Result<Outcome<S, C>, Error>
where
    S: Clone + Eq + Hash + Send + Sync,
    C: Cost,
    I: IntoIterator<Item = (S, C)>,
{
    Search::astar(start, successors, heuristic, is_goal).run()
}

/// Like [`astar`], without a heuristic.
///
/// # Errors
/// As for `astar`.
pub fn dijkstra<S, C, I>(
    start: S,
    successors: impl Fn(&S) -> I + Sync,
    is_goal: impl Fn(&S) -> bool + Sync,
) -> Result<Outcome<S, C>, Error>
where
    S: Clone + Eq + Hash + Send + Sync,
    C: Cost,
    I: IntoIterator<Item = (S, C)>,
{
    Search::dijkstra(start, successors, is_goal).run()
}

/// Like [`dijkstra`], where every step costs 1.
///
/// # Errors
/// If every path to a goal has more than `u32::MAX` steps.
pub fn bfs<S, I>(
    start: S,
    successors: impl Fn(&S) -> I + Sync,
    is_goal: impl Fn(&S) -> bool + Sync,
) -> Result<Outcome<S, u32>, Error>
where
    S: Clone + Eq + Hash + Send + Sync,
    I: IntoIterator<Item = S>,
{
    Search::bfs(start, successors, is_goal).run()
}

/// The cost of a cheapest path to each state that can be reached from `start`, itself included.
/// For options, run a search that has no goal and read [`Search::reached`].
///
/// ```
/// let distances = manystar::distances(0, |&hour| [((hour + 5) % 12, 1_u32)])?;
/// assert_eq!((distances.len(), distances[&1]), (12, 5));
/// # Ok::<(), manystar::Error>(())
/// ```
///
/// # Errors
/// As for [`astar`], and if the states do not fit in memory.
pub fn distances<S, C, I>(
    start: S,
    successors: impl Fn(&S) -> I + Sync,
) -> Result<HashMap<S, C, ahash::RandomState>, Error>
where
    S: Clone + Eq + Hash + Send + Sync,
    C: Cost,
    I: IntoIterator<Item = (S, C)>,
{
    let mut search = Search::dijkstra(start, successors, |_| false);
    let outcome = search.run()?;
    let mut distances = HashMap::default();
    if outcome.status != Status::Unsolvable
        || distances.try_reserve(outcome.stats.expanded as usize).is_err()
    {
        return Err(Error::OutOfMemory);
    }
    distances.extend(search.reached().map(|(state, cost)| (state.clone(), cost)));
    Ok(distances)
}

/// Searches from closures, with all the options of a search of a [`Domain`].
///
/// Those that end in `_mut` take `FnMut` closures, and are run with
/// [`run_local`](Search::run_local): with `run`, the compiler says that a `RefCell` cannot be
/// shared between threads.
impl<'a> Search<'a, FromClosures> {
    /// The search that [`astar`] runs.
    pub fn astar<S: Clone + Eq + Hash, C: Cost, I: IntoIterator<Item = (S, C)>>(
        start: S,
        successors: impl Fn(&S) -> I,
        heuristic: impl Fn(&S) -> C,
        is_goal: impl Fn(&S) -> bool,
    ) -> Search<'a, impl Domain<State = S, Cost = C>> {
        Self::try_astar(start, infallible(successors), infallible(heuristic), infallible(is_goal))
    }

    /// The search that [`dijkstra`] runs.
    pub fn dijkstra<S: Clone + Eq + Hash, C: Cost, I: IntoIterator<Item = (S, C)>>(
        start: S,
        successors: impl Fn(&S) -> I,
        is_goal: impl Fn(&S) -> bool,
    ) -> Search<'a, impl Domain<State = S, Cost = C>> {
        Self::astar(start, successors, |_| C::ZERO, is_goal)
    }

    /// The search that [`bfs`] runs.
    pub fn bfs<S: Clone + Eq + Hash, I: IntoIterator<Item = S>>(
        start: S,
        successors: impl Fn(&S) -> I,
        is_goal: impl Fn(&S) -> bool,
    ) -> Search<'a, impl Domain<State = S, Cost = u32>> {
        let unit_steps = move |state: &S| successors(state).into_iter().map(|next| (next, 1));
        Search::new(Closures::<_, _, _, _, true> {
            start,
            successors: infallible(unit_steps),
            // A goal then comes before the rest of its layer, which is never expanded.
            heuristic: |is_goal: &dyn Fn() -> Result<bool, Infallible>, _: &S| {
                is_goal().map(|is_goal| u32::from(!is_goal))
            },
            is_goal: infallible(is_goal),
        })
    }

    /// Like [`Search::astar`], with closures that can fail. The first error ends the search, and
    /// [`Error::downcast`] gives it back. All three return a `Result` with the same error type,
    /// which is `Send + Sync`.
    ///
    /// ```
    /// use std::num::TryFromIntError;
    ///
    /// let double = |&n: &u8| u8::try_from(2 * u32::from(n)).map(|next| [(next, 1)]);
    /// let outcome = manystar::Search::try_astar(1, double, |_| Ok(0), |&n| Ok(n == 3)).run();
    /// assert!(outcome.unwrap_err().downcast::<TryFromIntError>().is_ok());
    /// ```
    pub fn try_astar<
        S: Clone + Eq + Hash,
        C: Cost,
        I: IntoIterator<Item = (S, C)>,
        E: Into<UserError>,
    >(
        start: S,
        successors: impl Fn(&S) -> Result<I, E>,
        heuristic: impl Fn(&S) -> Result<C, E>,
        is_goal: impl Fn(&S) -> Result<bool, E>,
    ) -> Search<'a, impl Domain<State = S, Cost = C>> {
        let heuristic = move |_: &dyn Fn() -> Result<bool, E>, state: &S| heuristic(state);
        Search::new(Closures::<_, _, _, _, false> { start, successors, heuristic, is_goal })
    }

    /// Like [`Search::astar`], with closures that change what they capture.
    pub fn astar_mut<S: Clone + Eq + Hash, C: Cost, I: IntoIterator<Item = (S, C)>>(
        start: S,
        successors: impl FnMut(&S) -> I,
        heuristic: impl FnMut(&S) -> C,
        is_goal: impl FnMut(&S) -> bool,
    ) -> Search<'a, impl Domain<State = S, Cost = C>> {
        Self::astar(start, shared(successors), shared(heuristic), shared(is_goal))
    }

    /// Like [`Search::dijkstra`], with closures that change what they capture.
    pub fn dijkstra_mut<S: Clone + Eq + Hash, C: Cost, I: IntoIterator<Item = (S, C)>>(
        start: S,
        successors: impl FnMut(&S) -> I,
        is_goal: impl FnMut(&S) -> bool,
    ) -> Search<'a, impl Domain<State = S, Cost = C>> {
        Self::dijkstra(start, shared(successors), shared(is_goal))
    }

    /// Like [`Search::bfs`], with closures that change what they capture.
    pub fn bfs_mut<S: Clone + Eq + Hash, I: IntoIterator<Item = S>>(
        start: S,
        successors: impl FnMut(&S) -> I,
        is_goal: impl FnMut(&S) -> bool,
    ) -> Search<'a, impl Domain<State = S, Cost = u32>> {
        Self::bfs(start, shared(successors), shared(is_goal))
    }
}

fn infallible<S, T>(call: impl Fn(&S) -> T) -> impl Fn(&S) -> Result<T, Infallible> {
    move |state| Ok(call(state))
}

fn shared<S, T>(call: impl FnMut(&S) -> T) -> impl Fn(&S) -> T {
    let call = RefCell::new(call);
    move |state| call.borrow_mut()(state)
}

struct Closures<S, N, H, G, const IS_BREADTH_FIRST: bool> {
    start: S,
    successors: N,
    /// Is also lent the goal test of its state.
    heuristic: H,
    is_goal: G,
}

impl<S, C, I, E, N, H, G, const IS_BREADTH_FIRST: bool> Domain
    for Closures<S, N, H, G, IS_BREADTH_FIRST>
where
    S: Clone + Eq + Hash,
    C: Cost,
    I: IntoIterator<Item = (S, C)>,
    E: Into<UserError>,
    N: Fn(&S) -> Result<I, E>,
    H: Fn(&dyn Fn() -> Result<bool, E>, &S) -> Result<C, E>,
    G: Fn(&S) -> Result<bool, E>,
{
    type State = S;
    type Cost = C;

    const MAY_HAVE_PERFECT_HASH: bool = false;

    fn initial_state(&self) -> S {
        self.start.clone()
    }

    fn is_goal(&self, state: &S) -> bool {
        self.try_is_goal(state).unwrap_or(false)
    }

    fn heuristic(&self, state: &S) -> C {
        self.evaluate(state, &mut Scratch::default()).ok().flatten().unwrap_or(C::ZERO)
    }

    #[inline(always)]
    fn for_each_successor(&self, node: Node<'_, S, C>, next: &mut impl Successors<S, C>) {
        match (self.successors)(node.state) {
            Ok(successors) => {
                for (state, cost) in successors {
                    next.push(state, cost);
                    if next.is_stopped() {
                        break;
                    }
                }
            }
            Err(error) => next.fail(error),
        }
    }

    #[inline(always)]
    fn evaluate(&self, state: &S, _: &mut Scratch) -> Result<Option<C>, UserError> {
        (self.heuristic)(&|| (self.is_goal)(state), state).map(Some).map_err(E::into)
    }

    #[inline(always)]
    fn try_is_goal(&self, state: &S) -> Result<bool, UserError> {
        (self.is_goal)(state).map_err(E::into)
    }

    #[inline(always)]
    fn is_breadth_first(&self) -> bool {
        IS_BREADTH_FIRST
    }
}

/// Stands for the domain in `Search::astar` and its kin, whose real one has no name.
#[derive(Debug)]
pub enum FromClosures {}

impl Domain for FromClosures {
    type State = ();
    type Cost = u8;

    fn initial_state(&self) {}

    fn is_goal(&self, (): &()) -> bool {
        match *self {}
    }

    fn heuristic(&self, (): &()) -> u8 {
        match *self {}
    }

    fn for_each_successor(&self, _: Node<'_, (), u8>, _: &mut impl Successors<(), u8>) {}
}
