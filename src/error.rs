//! Why a search can fail.

/// An error of your own, raised by a domain or a closure.
pub type UserError = Box<dyn std::error::Error + Send + Sync>;

/// A search that could not give an answer. Reaching a limit is an
/// [outcome](crate::Outcome), not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A step had this negative or NaN cost.
    #[error("a step costs {0}, but costs must not be negative or NaN")]
    InvalidCost(String),

    /// The heuristic had this negative or NaN value.
    #[error("the heuristic returned {0}, but it must not be negative or NaN")]
    InvalidHeuristic(String),

    /// No path was found whose cost fits the named type, and some path overflowed it.
    #[error("the cost of a path overflowed `{0}` before any goal was found; use a wider type")]
    Overflow(&'static str),

    /// [`distances`](crate::distances) has no partial answer to give when memory runs out.
    #[error("the reachable states do not fit in memory")]
    OutOfMemory,

    /// An option has a value that means nothing.
    #[error("{0}")]
    InvalidOption(String),

    /// MPI cannot be used, or another process of the cluster failed or disagrees.
    #[cfg(feature = "mpi")]
    #[error("{0}")]
    Cluster(String),

    /// Your code failed; see [`Error::downcast`].
    #[error(transparent)]
    User(UserError),
}

impl Error {
    /// The error that your code raised, as its own type. One that you wrapped, as `anyhow` does, has
    /// lost that type: match on [`Error::User`] instead.
    ///
    /// # Errors
    /// Gives `self` back if it is anything else.
    pub fn downcast<E: std::error::Error + 'static>(self) -> Result<E, Self> {
        match self {
            Error::User(error) => error.downcast().map(|own| *own).map_err(Error::User),
            other => Err(other),
        }
    }
}
