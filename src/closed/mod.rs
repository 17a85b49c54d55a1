//! The closed table: a lock-free map from a key to the least value offered for it.
//!
//! [`PerfectTable`] takes keys that are a perfect hash and keeps each in one word with its value.
//! [`HashedTable`] takes any `Hash + Eq` key. Both start tiny and grow a segment at a time, and a
//! suspended thread never holds up another.
//!
//! Each thread makes a handle once, and pins it for a batch of operations. Memory that the table
//! has outgrown is not reused while a pin is held, so keep pins short.
//!
//! ```
//! use manystar::closed::{HashRange, Lowered, PerfectTable};
//!
//! let table = PerfectTable::new(HashRange::Sparse { bits: 40 });
//! std::thread::scope(|scope| {
//!     for cost in [7, 3, 5] {
//!         let table = &table;
//!         scope.spawn(move || table.handle().pin().lower(123, cost));
//!     }
//! });
//! assert_eq!(table.handle().pin().get(123), Some(3));
//! assert_eq!(table.handle().pin().lower(123, 4), Lowered::Lost);
//! ```
//!
//! # Who wins
//!
//! Of the offers of the least value for a key, **at least one** wins, and the table ends up with
//! that value. An offer loses only to a value that is no greater, and always loses to such a value
//! whose own offer has returned. Two overlapping offers can both win only while their segment
//! is being moved.

mod dense;
mod directory;
mod hashed;
mod hasher;
pub(crate) mod index;
mod perfect;
mod segment;
mod slots;

pub(crate) use dense::DenseView;
pub use hashed::{HashedHandle, HashedPin, HashedTable};
pub(crate) use hasher::KeyHasher;
pub use perfect::{HashRange, Lowered, PerfectHandle, PerfectPin, PerfectTable};
pub(crate) use perfect::{Kind, Minima};
