//! A worker: its open states, and all else that it keeps.

use std::mem::MaybeUninit;

use super::admit::Candidate;
use super::faults::Faults;
use super::footprint::Owned;
use super::frontier::{Entry, Frontier, Lane, with_lane};
use super::line::Line;
use super::round::{Incumbent, Outbox, Round};
use super::rules::{Rules, Scope};
use super::tuning::Tuning;
use super::turn::Pace;
use super::visited::{Pen, Trail};
use crate::cost::{Cost, least};
use crate::deepening::Dive;
use crate::domain::{Domain, Scratch};
use crate::memory::Id;
use crate::open::Priority;

#[repr(C)]
pub(crate) struct Worker<S, C> {
    pub(crate) frontier: Frontier<S, C>,
    pub(crate) desk: Desk<S, C>,
    /// Keeps the next worker off its cache lines. Alignment would be slower to allocate.
    gap: MaybeUninit<[u8; 128]>,
}

/// A state that has been claimed.
#[derive(Clone, Copy)]
pub(crate) struct Claimed<C> {
    pub(crate) id: Id,
    pub(crate) h: C,
}

/// All that a worker keeps besides its frontier.
pub(crate) struct Desk<S, C> {
    /// The priority of the work in hand. While the worker goes singly, nothing queued is better.
    pub(crate) priority: Priority,
    /// A state whose expansion was not begun, or was broken off.
    pub(crate) unfinished: Option<Claimed<C>>,
    pub(super) line: Line<C>,
    pub(crate) dive: Option<Box<Dive<S, C>>>,
    pub(crate) candidates: Vec<Candidate<S, C>>,
    /// The least bound of their parents.
    pub(crate) candidates_bound: Option<C>,
    /// Those of the candidates, while the table's slots for them are being loaded.
    pub(crate) keys: Vec<u64>,
    pub(crate) outbox: Outbox,
    pub(crate) pen: Pen<S, C>,
    pub(crate) heuristic_scratch: Scratch,
    pub(crate) generator_scratch: Scratch,
    pub(crate) expanded: u64,
    pub(crate) generated: u64,
    /// The claimed state with the least h.
    pub(crate) closest: Option<Claimed<C>>,
    /// The incumbent as last seen, and what follows from it.
    pub(crate) incumbent: Option<Id>,
    pub(crate) scope: Scope,
    pub(crate) faults: Faults,
    pub(crate) owned: Owned,
    pub(crate) tuning: Tuning,
    pub(crate) pace: Pace,
}

impl<S, C: Cost> Default for Desk<S, C> {
    #[inline(always)]
    fn default() -> Self {
        Self {
            priority: Priority::NEVER,
            unfinished: None,
            line: Line::default(),
            dive: None,
            candidates: Vec::with_capacity(16),
            candidates_bound: None,
            keys: Vec::new(),
            outbox: Outbox::new(),
            pen: Pen::default(),
            heuristic_scratch: Scratch::default(),
            generator_scratch: Scratch::default(),
            expanded: 0,
            generated: 0,
            closest: None,
            incumbent: None,
            scope: Scope::ALL,
            faults: Faults::default(),
            owned: Owned::default(),
            tuning: Tuning::default(),
            pace: Pace::default(),
        }
    }
}

impl<S, C: Cost> Worker<S, C> {
    #[inline(always)]
    pub(crate) fn new(is_loose: bool) -> Self {
        Self {
            frontier: Frontier::new(is_loose),
            desk: Desk::default(),
            gap: MaybeUninit::uninit(),
        }
    }

    /// Forgets the search, and keeps the queue's memory if it is of the right kind.
    pub(crate) fn reset(&mut self, is_loose: bool) {
        self.desk = Desk::default();
        if self.frontier.is_loose() == is_loose {
            with_lane!(&mut self.frontier, |lane| lane.clear());
        } else {
            self.frontier = Frontier::new(is_loose);
        }
    }

    fn has_work_in_hand(&self) -> bool {
        self.desk.unfinished.is_some()
            || self.frontier.has_batch()
            || self.desk.line.len() > 0
            || !self.desk.candidates.is_empty()
    }

    /// Whether it has stopped between two batches, for the table of marks to become an index.
    pub(crate) fn awaits_index(&self) -> bool {
        self.desk.pen.needs_index && !self.has_work_in_hand()
    }

    /// The best priority of the work here that is worth doing.
    pub(crate) fn best(&self) -> Option<Priority> {
        if self.has_work_in_hand() {
            return Some(self.desk.priority);
        }
        self.frontier.best_queued().filter(|&best| best < self.desk.scope.horizon)
    }

    pub(crate) fn rescope(&mut self, incumbent: Option<Id>, trail: &Trail<S, C>, rules: &Rules) {
        with_lane!(&mut self.frontier, |lane| self.desk.rescope(lane, incumbent, trail, rules));
    }

    /// The least of `bound` and the bounds of all open states here.
    pub(crate) fn least_bound(
        &self,
        trail: &Trail<S, C>,
        rules: &Rules,
        bound: Option<C>,
    ) -> Option<C> {
        let desk = &self.desk;
        let bound = [desk.unfinished, desk.line.first()]
            .map(|next| next.map(|Claimed { id, h }| rules.bound(trail[id].g, h)))
            .into_iter()
            .chain([desk.candidates_bound.filter(|_| !desk.candidates.is_empty())])
            .fold(bound, least);
        with_lane!(&self.frontier, |lane| lane.least_bound(trail, rules, bound))
    }

    pub(crate) fn bytes(&self) -> usize {
        self.frontier.bytes() + self.desk.bytes()
    }
}

impl<S, C: Cost> Desk<S, C> {
    /// Works out what is worth doing, and lets go of the work in hand that is not.
    #[inline(never)]
    pub(crate) fn rescope<E: Entry<S, C>>(
        &mut self,
        lane: &mut Lane<E>,
        incumbent: Option<Id>,
        trail: &Trail<S, C>,
        rules: &Rules,
    ) {
        let scope = rules.scope::<C>(Incumbent::score(incumbent, trail));
        (self.incumbent, self.scope) = (incumbent, scope);
        self.unfinished
            .take_if(|claimed| rules.bound(trail[claimed.id].g, claimed.h).rank() > scope.worst);
        // An expansion must end in the gait in which it began, wherever the search was stopped.
        let is_line_spent = self.unfinished.is_none() && self.is_line_out_of_scope(trail);
        if rules.threshold.is_some() || is_line_spent {
            self.end_line(lane, trail);
        }
        self.sift(lane, trail, rules);
        if self.priority >= scope.horizon {
            lane.batch.drain(..).for_each(|entry| lane.queue.push(self.priority, entry));
        }
        if let Some(dive) = self.dive.as_mut().filter(|_| lane.batch.is_empty()) {
            dive.abandon();
        }
    }

    /// Sets aside the entries of the batch that are out of scope.
    #[inline]
    pub(crate) fn sift<E: Entry<S, C>>(
        &mut self,
        lane: &mut Lane<E>,
        trail: &Trail<S, C>,
        rules: &Rules,
    ) {
        if self.scope.is_narrow {
            for index in (0..lane.batch.len()).rev() {
                if !self.scope.holds(lane.batch[index].bound(trail, rules)) {
                    let entry = lane.batch.remove(index);
                    self.set_aside(lane, entry, trail, rules);
                }
            }
        }
    }

    /// Shelves an entry that is only over the cap, and drops one that cannot beat the incumbent.
    #[cold]
    pub(crate) fn set_aside<E: Entry<S, C>>(
        &mut self,
        lane: &mut Lane<E>,
        entry: E,
        trail: &Trail<S, C>,
        rules: &Rules,
    ) {
        if entry.bound(trail, rules).rank() <= self.scope.worst {
            lane.shelf.push(entry);
        } else {
            self.owned.count::<S>(-isize::from(E::OWNS_STATE));
        }
    }

    #[inline(always)]
    pub(crate) fn is_closer(&self, h: C) -> bool {
        self.closest.is_none_or(|closest| h < closest.h)
    }

    fn bytes(&self) -> usize {
        let unsent: usize = self.outbox.iter().map(|(_, message)| message.capacity()).sum();
        unsent + self.dive.as_ref().map_or(0, |dive| dive.bytes(self.owned.mean()))
    }

    /// A worker's memory, given its frontier's, and its share of the table's and the trail's.
    pub(crate) fn footprint<D: Domain>(
        &self,
        round: &Round<'_, D>,
        frontier: usize,
        table: usize,
    ) -> usize {
        let common = (table + round.trail.bytes()) / round.crew.len();
        frontier + self.bytes() + self.owned.bytes().max(0).cast_unsigned() + common
    }
}
