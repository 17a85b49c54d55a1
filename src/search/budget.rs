//! How much more memory a search may take, by its own limit and by what the system has left.

use std::time::Duration;

use super::footprint::system_headroom;
use crate::sync::MODEL;

/// A search asks the system nothing until it holds this much or has run this long.
const TRUSTED_BYTES: usize = 32 << 20;
const TRUSTED_TIME: Duration = Duration::from_millis(10);

/// More than one thread can fill in a second. States may own more than they are thought to, and
/// other programs grow too, so the system is asked again before its room could be gone.
const FASTEST_GROWTH: f64 = 8e9;

pub(crate) struct MemoryBudget {
    limit: usize,
    /// What the search could hold in all when the system was last asked.
    system_limit: Option<usize>,
    ask_at_bytes: usize,
    ask_at_time: Duration,
}

impl MemoryBudget {
    pub(crate) fn new(limit: Option<usize>) -> Self {
        Self {
            limit: limit.unwrap_or(usize::MAX),
            system_limit: None,
            ask_at_bytes: TRUSTED_BYTES,
            ask_at_time: TRUSTED_TIME,
        }
    }

    /// What a search that wants an array of `bytes` may take.
    pub(crate) fn room_for(&self, bytes: usize) -> usize {
        if bytes <= TRUSTED_BYTES { self.limit } else { self.limit.min(system_headroom(bytes)) }
    }

    /// The bytes that a search which holds `bytes` may add.
    pub(crate) fn room(&mut self, bytes: usize, now: Duration, threads: usize) -> usize {
        if !MODEL && (bytes >= self.ask_at_bytes || now >= self.ask_at_time) {
            let headroom = system_headroom(bytes);
            self.system_limit = Some(bytes.saturating_add(headroom));
            self.ask_at_bytes = bytes.saturating_add(headroom / 4);
            let safe_for = (headroom as f64 / FASTEST_GROWTH / threads as f64).clamp(0.002, 0.25);
            self.ask_at_time = now + Duration::from_secs_f64(safe_for);
        }
        self.limit.min(self.system_limit.unwrap_or(2 * TRUSTED_BYTES)).saturating_sub(bytes)
    }

    pub(crate) fn is_mostly_used(&self, bytes: usize) -> bool {
        bytes > self.limit.min(self.system_limit.unwrap_or(usize::MAX)) / 2
    }

    pub(crate) fn next_look(&self) -> Duration {
        self.ask_at_time
    }
}
