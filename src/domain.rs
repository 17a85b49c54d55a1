//! What a problem must say about itself.

use std::any::Any;
use std::hash::Hash;
use std::sync::Arc;

use crate::closed::HashRange;
use crate::cost::Cost;
use crate::error::UserError;

/// A search problem.
///
/// Four methods are required. The others buy speed or say something unusual about the problem,
/// and [`check_domain`](crate::check_domain) tests the promises that they make. A domain that
/// breaks a promise may get a wrong answer, but never undefined behaviour.
///
/// ```
/// use manystar::{Domain, Node, Search, Successors};
///
/// /// Reach a number from 1, by adding one or doubling.
/// struct Reach(u32);
///
/// impl Domain for Reach {
///     type State = u32;
///     type Cost = u32;
///
///     fn initial_state(&self) -> u32 { 1 }
///     fn is_goal(&self, &n: &u32) -> bool { n == self.0 }
///     fn heuristic(&self, &n: &u32) -> u32 { (self.0 / n).checked_ilog2().unwrap_or(0) }
///
///     fn for_each_successor(&self, node: Node<u32, u32>, next: &mut impl Successors<u32, u32>) {
///         next.push(node.state + 1, 1);
///         next.push(node.state * 2, 1);
///     }
/// }
///
/// assert_eq!(Search::new(Reach(100)).run()?.cost(), Some(8));
/// # Ok::<(), manystar::Error>(())
/// ```
pub trait Domain {
    /// A state. The engine moves states and does not clone them, except into the outcome.
    type State: Clone + Eq + Hash;

    /// The cost of a step or a path.
    type Cost: Cost;

    /// Set this to `false` if there is never a [perfect hash](Domain::perfect_hash_range). The
    /// search then takes a third of the time to compile.
    const MAY_HAVE_PERFECT_HASH: bool = true;

    /// Where paths start.
    fn initial_state(&self) -> Self::State;

    /// Whether a path may end here.
    fn is_goal(&self, state: &Self::State) -> bool;

    /// A cost that no path from `state` to a goal goes below. Zero is always right.
    fn heuristic(&self, state: &Self::State) -> Self::Cost;

    /// Hands `next` every state that is one step from `node.state`.
    ///
    /// `next` may call the heuristic and the hashes before it returns, so hold no lock or `RefCell`
    /// borrow that they need.
    fn for_each_successor(
        &self,
        node: Node<'_, Self::State, Self::Cost>,
        next: &mut impl Successors<Self::State, Self::Cost>,
    );

    /// Every start, for a problem that has several, or none.
    fn initial_states(&self) -> impl IntoIterator<Item = Self::State> {
        [self.initial_state()]
    }

    /// The heuristic as the engine calls it, with this worker's scratch memory. `Ok(None)` says
    /// that no goal can be reached from `state`.
    ///
    /// # Errors
    /// An error ends the search and reaches its caller.
    #[inline(always)]
    fn evaluate(
        &self,
        state: &Self::State,
        scratch: &mut Scratch,
    ) -> Result<Option<Self::Cost>, UserError> {
        let _ = scratch;
        Ok(Some(self.heuristic(state)))
    }

    /// The goal test as the engine calls it.
    ///
    /// # Errors
    /// An error ends the search and reaches its caller.
    #[inline]
    fn try_is_goal(&self, state: &Self::State) -> Result<bool, UserError> {
        Ok(self.is_goal(state))
    }

    /// Return `false` if the heuristic may overestimate. It then guides the search, but bounds
    /// and claims of optimality rest on path costs alone.
    #[inline]
    fn heuristic_is_admissible(&self) -> bool {
        true
    }

    /// Return `true` if the heuristic takes microseconds. It is then never computed for a
    /// duplicate, and states are taken one at a time in exact order.
    #[inline]
    fn heuristic_is_costly(&self) -> bool {
        false
    }

    /// Return `true` if all steps cost the same, and the heuristic is the same at all states but
    /// goals. A small search that has no perfect hash then needs no priority queue. This is only a
    /// hint: the result is right either way.
    #[inline]
    fn is_breadth_first(&self) -> bool {
        false
    }

    /// Called for each state of a batch before any is expanded. Reading here, with
    /// [`black_box`](std::hint::black_box), what the expansion will read lets the cache misses of
    /// the whole batch overlap.
    #[inline]
    fn prefetch(&self, state: &Self::State) {
        let _ = state;
    }

    /// The values that [`perfect_hash`](Domain::perfect_hash) takes, or `None` if there is none.
    #[inline]
    fn perfect_hash_range(&self) -> Option<HashRange> {
        None
    }

    /// A number that no other reachable state has. It need not be well mixed. The closed table
    /// then stores and compares no states. Only called if there is a range.
    ///
    /// # Panics
    /// If there is a range and this is not implemented.
    #[inline]
    fn perfect_hash(&self, state: &Self::State) -> u64 {
        let _ = state;
        panic!("a domain with a `perfect_hash_range` must implement `perfect_hash`")
    }

    /// The heap memory that `state` owns, for memory limits. With `None` it is estimated from
    /// the number of bytes that the state's `Hash` reads.
    fn heap_bytes(&self, state: &Self::State) -> Option<usize> {
        let _ = state;
        None
    }

    /// How many features there are. A cluster assigns states to machines by Zobrist hashing
    /// over their features, or by their bytes if this is 0.
    fn num_features(&self) -> usize {
        0
    }

    /// Visits the features that describe `state`, each less than
    /// [`num_features`](Domain::num_features).
    #[inline]
    fn for_each_feature(&self, state: &Self::State, visit: impl FnMut(usize)) {
        let _ = (state, visit);
    }

    /// Visits coarser features, from the same range, that most steps leave unchanged. A cluster
    /// then keeps most successors on the machine that generated them.
    #[inline]
    fn for_each_abstract_feature(&self, state: &Self::State, visit: impl FnMut(usize)) {
        self.for_each_feature(state, visit);
    }
}

/// The state to expand, and what the engine knows about it.
#[derive(Debug)]
pub struct Node<'a, S, C> {
    /// The state whose successors are wanted.
    pub state: &'a S,
    /// The state before it on its path, if known. There is no need to generate that one again.
    pub parent: Option<&'a S>,
    /// The heuristic of `state`, from which to update those of its successors.
    pub heuristic: C,
    /// This worker's scratch memory.
    pub scratch: &'a mut Scratch,
}

/// Receives the successors of a state.
pub trait Successors<S, C> {
    /// Adds a successor that one step of `cost` reaches, with its heuristic if that is known.
    fn push_with(&mut self, state: S, cost: C, heuristic: Option<C>);

    /// Ends the search with an error, which reaches its caller.
    fn fail(&mut self, error: impl Into<UserError>);

    /// Whether further successors would be ignored. A generator of very many should ask now and
    /// then, and return.
    fn is_stopped(&self) -> bool;

    /// Adds a successor that one step of `cost` reaches. The engine computes its heuristic.
    #[inline(always)]
    fn push(&mut self, state: S, cost: C) {
        self.push_with(state, cost, None);
    }
}

/// Memory that one worker lends to the domain, so that a heuristic or a generator need not
/// allocate. It lasts for one search.
#[derive(Debug, Default)]
pub struct Scratch(Vec<Box<dyn Any + Send>>);

impl Scratch {
    /// This worker's value of type `T`, made by `create` on first use.
    #[inline]
    pub fn get_or_insert_with<T: Any + Send>(&mut self, create: impl FnOnce() -> T) -> &mut T {
        let index = self.0.iter().position(|value| value.is::<T>());
        let index = index.unwrap_or_else(|| {
            self.0.push(Box::new(create()));
            self.0.len() - 1
        });
        self.0[index].downcast_mut().expect("found by its type")
    }
}

/// The methods of a domain that stands for another, which the closure reaches.
macro_rules! forward_domain {
    (|$this:ident| $inner:expr) => {
        forward_domain! { |$this| $inner;
            fn initial_state() -> Self::State;
            fn is_goal(state: &Self::State) -> bool;
            fn heuristic(state: &Self::State) -> Self::Cost;
            fn for_each_successor(
                node: $crate::Node<'_, Self::State, Self::Cost>,
                next: &mut impl $crate::Successors<Self::State, Self::Cost>
            ) -> ();
            fn initial_states() -> impl IntoIterator<Item = Self::State>;
            fn evaluate(
                state: &Self::State,
                scratch: &mut $crate::Scratch
            ) -> Result<Option<Self::Cost>, $crate::UserError>;
            fn try_is_goal(state: &Self::State) -> Result<bool, $crate::UserError>;
            fn heuristic_is_admissible() -> bool;
            fn heuristic_is_costly() -> bool;
            fn is_breadth_first() -> bool;
            fn prefetch(state: &Self::State) -> ();
            fn perfect_hash_range() -> Option<$crate::HashRange>;
            fn perfect_hash(state: &Self::State) -> u64;
            fn heap_bytes(state: &Self::State) -> Option<usize>;
            fn num_features() -> usize;
            fn for_each_feature(state: &Self::State, visit: impl FnMut(usize)) -> ();
            fn for_each_abstract_feature(state: &Self::State, visit: impl FnMut(usize)) -> ();
        }
    };
    (|$this:ident| $inner:expr; $(fn $method:ident($($name:ident: $type:ty),*) -> $output:ty;)*) => {$(
        #[inline(always)]
        fn $method(&self, $($name: $type),*) -> $output {
            let $this = self;
            $inner.$method($($name),*)
        }
    )*};
}

pub(crate) use forward_domain;

impl<D: Domain> Domain for &D {
    type State = D::State;
    type Cost = D::Cost;

    const MAY_HAVE_PERFECT_HASH: bool = D::MAY_HAVE_PERFECT_HASH;

    forward_domain!(|this| **this);
}

impl<D: Domain> Domain for Arc<D> {
    type State = D::State;
    type Cost = D::Cost;

    const MAY_HAVE_PERFECT_HASH: bool = D::MAY_HAVE_PERFECT_HASH;

    forward_domain!(|this| **this);
}
