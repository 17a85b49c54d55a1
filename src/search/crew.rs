//! How the workers of a round sleep, wake and agree that it is over.
//!
//! A worker is *busy* while it has anything worth doing, held, queued or on offer. It takes back
//! its offer before it stops being busy, and a thief becomes busy before it steals. Work in flight
//! is therefore always counted, and the count reaches zero only when no work is left.
//!
//! A sleeper that misses the news of an offer loses nothing but time, since the owner will do that
//! work or offer it again. Only the end of the round must reach everyone, so that wakes all
//! workers whether or not they seem asleep, and a parker remembers a wake that comes early.

use std::time::Duration;

use crossbeam_utils::CachePadded;
use crossbeam_utils::sync::{Parker, Unparker};

use crate::sync::{AtomicBool, AtomicUsize, MODEL, Ordering, advisory, thread};

/// A worker with nothing to do looks again this many times, some 100 µs, before it sleeps.
const LOOKS_BEFORE_SLEEP: u32 = if MODEL { 0 } else { 200 };

struct Bed {
    is_taken: AtomicBool,
    alarm: Unparker,
}

pub(crate) struct Crew {
    is_over: AtomicBool,
    /// Whether it is over because nobody was busy.
    has_run_dry: advisory::AtomicBool,
    busy: CachePadded<AtomicUsize>,
    sleepers: CachePadded<AtomicUsize>,
    /// Empty if one worker runs alone.
    beds: Vec<Bed>,
}

impl Crew {
    /// A crew in which everyone is busy, with a bed for each parker.
    pub(crate) fn new(parkers: &[Parker]) -> Self {
        let bed = |parker: &Parker| Bed {
            is_taken: AtomicBool::new(false),
            alarm: parker.unparker().clone(),
        };
        Self {
            is_over: AtomicBool::new(false),
            has_run_dry: advisory::AtomicBool::new(false),
            busy: AtomicUsize::new(parkers.len()).into(),
            sleepers: AtomicUsize::new(0).into(),
            beds: parkers.iter().map(bed).collect(),
        }
    }

    #[inline(always)]
    pub(crate) fn is_solo(&self) -> bool {
        self.beds.is_empty()
    }

    pub(crate) fn len(&self) -> usize {
        self.beds.len().max(1)
    }

    #[inline(always)]
    pub(crate) fn is_over(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }

    pub(crate) fn end_round(&self) {
        if !self.is_over.swap(true, Ordering::Relaxed) {
            self.beds.iter().for_each(|bed| bed.alarm.unpark());
        }
    }

    pub(crate) fn become_busy(&self) {
        self.busy.fetch_add(1, Ordering::Relaxed);
    }

    /// The last worker to do so ends the round.
    pub(crate) fn become_idle(&self) {
        if self.busy.fetch_sub(1, Ordering::Relaxed) == 1 {
            self.has_run_dry.store(true, Ordering::Relaxed);
            self.end_round();
        }
    }

    pub(crate) fn has_run_dry(&self) -> bool {
        self.has_run_dry.load(Ordering::Relaxed)
    }

    pub(crate) fn has_idlers(&self) -> bool {
        self.busy.load(Ordering::Relaxed) < self.beds.len()
    }

    /// Tells one sleeper, if there is any, that work is on offer.
    pub(crate) fn wake_one(&self) {
        if self.sleepers.load(Ordering::Relaxed) > 0
            && let Some(bed) = self.beds.iter().find(|bed| self.leave(bed))
        {
            bed.alarm.unpark();
        }
    }

    /// Lets time pass for a worker that has found no work `looks` times in a row.
    pub(crate) fn sleep(&self, worker: usize, parker: &Parker, looks: u32) {
        if (..LOOKS_BEFORE_SLEEP).contains(&looks) {
            return thread::yield_now();
        }
        let bed = &self.beds[worker];
        self.sleepers.fetch_add(1, Ordering::Relaxed);
        bed.is_taken.swap(true, Ordering::Relaxed);
        parker.park();
        self.leave(bed);
    }

    /// Lets time pass for a worker that is ahead of another. Nobody will tell it when to go on.
    pub(crate) fn wait(&self, parker: &Parker, looks: u32) {
        match looks.checked_sub(LOOKS_BEFORE_SLEEP).filter(|_| !MODEL) {
            Some(naps) => parker.park_timeout(Duration::from_micros(50 << naps.min(5))),
            None => thread::yield_now(),
        }
    }

    /// Of the sleeper and its wakers, one empties the bed.
    fn leave(&self, bed: &Bed) -> bool {
        let was_taken =
            bed.is_taken.load(Ordering::Relaxed) && bed.is_taken.swap(false, Ordering::Relaxed);
        if was_taken {
            self.sleepers.fetch_sub(1, Ordering::Relaxed);
        }
        was_taken
    }
}
