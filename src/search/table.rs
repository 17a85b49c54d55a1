//! The closed table of a search, of whichever kind.

use crate::closed::index::{Index, IndexHandle};
use crate::closed::{HashRange, KeyHasher, PerfectHandle, PerfectTable};

pub(crate) enum Table {
    Perfect(PerfectTable),
    Hashed(Box<Index>, KeyHasher),
}

/// One worker's way into the table.
pub(crate) enum Handle<'t> {
    Perfect(PerfectHandle<'t>),
    Hashed(IndexHandle<'t>, KeyHasher),
}

impl Table {
    pub(crate) fn new(range: Option<HashRange>) -> Self {
        range.map_or_else(
            || Self::Hashed(Box::default(), KeyHasher::default()),
            |range| Self::Perfect(PerfectTable::new(range)),
        )
    }

    /// Empties the table, keeping what memory it can.
    pub(crate) fn reset(&mut self, range: Option<HashRange>) {
        match (&mut *self, range) {
            (Self::Perfect(table), Some(range)) => table.reset(range),
            (Self::Hashed(index, _), None) => index.clear(),
            _ => *self = Self::new(range),
        }
    }

    pub(crate) fn is_perfect(&self) -> bool {
        matches!(self, Self::Perfect(_))
    }

    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Perfect(table) => table.bytes(),
            Self::Hashed(index, _) => index.bytes(),
        }
    }

    pub(crate) fn shared(&self) -> Handle<'_> {
        match self {
            Self::Perfect(table) => Handle::Perfect(table.handle()),
            Self::Hashed(index, hasher) => Handle::Hashed(index.handle(), hasher.clone()),
        }
    }

    pub(crate) fn exclusive(&mut self) -> Handle<'_> {
        match self {
            Self::Perfect(table) => Handle::Perfect(table.exclusive()),
            Self::Hashed(index, hasher) => Handle::Hashed(index.exclusive(), hasher.clone()),
        }
    }
}

impl Handle<'_> {
    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Perfect(table) => table.bytes(),
            Self::Hashed(index, _) => index.bytes(),
        }
    }
}

/// Pins a [`Handle`] and does the same with it whatever its kind, along with the lane of a frontier
/// that goes with it. Asking the domain lets the compiler drop the kinds that it never has.
macro_rules! with_table {
    ($type:ty, $domain:expr, $handle:expr, $frontier:expr, |$table:pat_param, $lane:pat_param| $body:expr) => {{
        use $crate::closed::{HashRange, Kind};
        use $crate::search::frontier::Frontier;
        use $crate::search::table::Handle;
        use $crate::search::visited::{Links, Marks};
        match ($handle, $frontier) {
            (Handle::Perfect(handle), Frontier::Loose($lane)) if <$type>::MAY_HAVE_PERFECT_HASH => {
                match ($domain.perfect_hash_range(), handle.pin().0) {
                    (Some(HashRange::Dense { .. }), Kind::Dense(dense)) => {
                        let $table = Marks(dense);
                        $body
                    }
                    (Some(_), Kind::Sparse(sparse)) => {
                        let $table = Marks(sparse);
                        $body
                    }
                    _ => panic!("the range of the perfect hash changed during the search"),
                }
            }
            (Handle::Hashed(index, hasher), Frontier::Stored($lane)) => {
                let $table = Links { index: index.pin(), hasher: hasher.clone() };
                $body
            }
            _ => unreachable!("the frontier goes with the table"),
        }
    }};
}

pub(crate) use with_table;
