//! The relaxed multi-queue: a priority queue for each thread, with lock-free stealing.
//!
//! Each thread pushes to and pops from its own [`Queue`] without touching shared memory. Now and
//! then it publishes its best priority and offers a parcel of its best items, which another thread
//! takes with one atomic swap if they beat its own. Alone, a queue is exact: least priority first,
//! and newest first among equals. Linked queues pop in roughly that order, and each item once.
//!
//! ```
//! use manystar::open::Queue;
//!
//! let mut queues = Queue::linked(2);
//! for task in 0..100_u64 {
//!     queues[0].push(task, task);
//! }
//! queues[0].share();
//! let done: usize = std::thread::scope(|scope| {
//!     let drain = |mut queue: Queue<u64>| scope.spawn(move || std::iter::from_fn(|| queue.pop()).count());
//!     let threads: Vec<_> = queues.into_iter().map(drain).collect();
//!     threads.into_iter().map(|thread| thread.join().unwrap()).sum()
//! });
//! assert_eq!(done, 100);
//! ```

mod buckets;
mod port;
mod queue;
mod stack;

pub use queue::{Queue, Steal};

/// An item's place in a queue: least rank first, then least tie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Priority(u128);

impl Priority {
    /// Sorts after every other priority.
    pub(crate) const NEVER: Self = Self(u128::MAX);

    pub(crate) const LAST_RANK: u128 = (1 << 112) - 2;

    /// Ranks from 2¹¹² − 2 up count as equal.
    #[inline(always)]
    pub fn new(rank: u128, tie: u16) -> Self {
        Self(rank.min(Self::LAST_RANK) << 16 | u128::from(tie))
    }

    /// The last priority of a rank, which is that of every item if ties are not broken.
    #[inline(always)]
    pub(crate) fn last_of(rank: u128) -> Self {
        Self::new(rank, u16::MAX)
    }

    /// The greatest rank that a queue cannot tell from this one.
    #[inline(always)]
    pub(crate) fn last_rank_like(rank: u128) -> u128 {
        if rank < Self::LAST_RANK { rank } else { u128::MAX }
    }

    /// The least priority that sorts after every one made from a rank below `rank`.
    #[inline]
    pub(crate) fn after_all_below(rank: u128) -> Self {
        if rank > Self::LAST_RANK { Self::NEVER } else { Self::new(rank, 0) }
    }

    /// The rank that this was made from.
    #[inline(always)]
    pub fn rank(self) -> u128 {
        self.0 >> 16
    }

    #[inline(always)]
    fn has_later_ties(self) -> bool {
        self.0 as u16 != u16::MAX
    }

    /// The last priority whose [hint](Self::hint) is no greater, or a later one.
    pub(crate) fn last_with_hint(hint: u64) -> Self {
        match hint {
            ..0x8000_0000_0000_0000 => Self::last_of(hint.into()),
            u64::MAX => Self::NEVER,
            _ => Self::last_of(f64::from_bits(hint << 1 >> 1).next_up() as u128),
        }
    }

    /// The rank in one word, for other threads to read: exact below 2⁶³, and a float above.
    #[inline]
    pub(crate) fn hint(self) -> u64 {
        match self.rank() {
            rank if rank < 1 << 63 => rank as u64,
            rank => {
                std::hint::cold_path();
                1 << 63 | (rank as f64).to_bits()
            }
        }
    }
}

impl From<u64> for Priority {
    #[inline(always)]
    fn from(rank: u64) -> Self {
        Self::new(rank.into(), 0)
    }
}
