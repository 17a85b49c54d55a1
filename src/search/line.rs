//! Breadth-first search without the queue.
//!
//! A lone worker whose successors come with one h and a rising g has put them on the trail in the
//! order in which to expand them. They then wait there, *in line*, and the queue stays empty. The
//! first state that does not fit moves the line to the queue for good. So does a second worker,
//! and a search that outgrows the cache.

use std::mem;
use std::ops::ControlFlow::{Break, Continue};

use super::frontier::{Entry, Lane};
use super::step::Step;
use super::take::Take;
use super::visited::{Trail, Visited};
use super::worker::{Claimed, Desk};
use crate::cost::Cost;
use crate::domain::Domain;
use crate::memory::Run;
use crate::open::Priority;
use crate::sync::TINY;

/// From this many states on, batches and threads gain more than a line saves.
const MOST_STATES: u64 = if TINY { 8 } else { 1 << 20 };

/// A line moves to the queue all at once. With entries of this many bytes, that is within what the
/// limits on time and memory allow.
const MOST_BYTES: usize = 1 << 19;

/// Open states that have the same h, none of them cheaper than the one before.
pub(crate) struct Line<C> {
    /// If not, it is empty.
    pub(super) is_open: bool,
    ids: Run,
    h: C,
    /// Of the last to join.
    g: C,
}

impl<C: Cost> Default for Line<C> {
    fn default() -> Self {
        Self { is_open: false, ids: Run::default(), h: C::ZERO, g: C::ZERO }
    }
}

impl<C: Cost> Line<C> {
    pub(super) fn len(&self) -> usize {
        self.ids.len()
    }

    pub(super) fn first(&self) -> Option<Claimed<C>> {
        self.ids.first().map(|id| Claimed { id, h: self.h })
    }

    #[inline(always)]
    fn pop<S, E: Entry<S, C>>(&mut self) -> Option<E> {
        E::of_record(self.ids.pop()?, self.h)
    }

    /// The priority of the first.
    #[inline]
    pub(super) fn best<S>(&self, trail: &Trail<S, C>) -> Option<Priority> {
        trail[self.ids.first()?].g.checked_add(self.h).map(|f| Priority::last_of(f.rank()))
    }
}

impl<S, C: Cost> Desk<S, C> {
    /// Moves the line to the queue, without those who cannot beat the incumbent.
    #[cold]
    pub(super) fn end_line<E: Entry<S, C>>(&mut self, lane: &mut Lane<E>, trail: &Trail<S, C>) {
        let mut line = mem::take(&mut self.line);
        self.priority = line.best(trail).unwrap_or(self.priority);
        while let Some(priority) = line.best(trail).filter(|best| best.rank() <= self.scope.worst)
            && let Some(entry) = line.pop()
        {
            lane.queue.push(priority, entry);
        }
    }

    /// Whether nobody in line is worth expanding.
    #[inline(always)]
    pub(super) fn is_line_out_of_scope(&self, trail: &Trail<S, C>) -> bool {
        let (line, scope) = (&self.line, &self.scope);
        let is_out = |g: C| {
            let is_past = |f: C| !scope.holds(f) || Priority::last_of(f.rank()) >= scope.horizon;
            g.checked_add(line.h).is_some_and(is_past)
        };
        // The last is at hand, and seldom is.
        is_out(line.g) && line.ids.first().is_some_and(|first| is_out(trail[first].g))
    }

    #[inline(always)]
    pub(super) fn is_line_too_long<E>(&self) -> bool {
        self.expanded + self.line.len() as u64 >= MOST_STATES
            || self.line.len() > MOST_BYTES / size_of::<E>()
    }
}

impl<'a, D: Domain, V: Visited<D>> Step<'_, 'a, D, V> {
    /// Asking the domain lets the compiler drop the line from searches that never have one.
    #[inline(always)]
    pub(super) fn is_in_line(&self) -> bool {
        !V::Entry::OWNS_STATE && self.domain.is_breadth_first() && self.desk.line.is_open
    }

    #[inline(always)]
    pub(super) fn take_from_line(&mut self) -> Take<'a, D> {
        debug_assert!(self.round.is_alone(), "a second worker ends the line");
        let (desk, trail) = (&mut *self.desk, self.round.trail);
        if desk.is_line_too_long::<V::Entry>()
            || (desk.scope.is_narrow && desk.is_line_out_of_scope(trail))
        {
            desk.end_line(self.lane, trail);
        }
        match desk.line.pop() {
            Some(entry) => Continue(self.claim_in_scope(entry)),
            None => Break(!desk.line.is_open),
        }
    }

    /// Puts an entry at cost `g` in line, or gives it back if it is for the queue.
    #[inline(always)]
    pub(super) fn line_up(&mut self, entry: V::Entry, g: D::Cost) -> Option<V::Entry> {
        let line = &mut self.desk.line;
        if entry.h() == line.h && g >= line.g && entry.id().is_some_and(|id| line.ids.push(id)) {
            line.g = g;
            return None;
        }
        self.lend().start_or_end_line(entry, g)
    }

    #[cold]
    #[inline(never)]
    fn start_or_end_line(mut self, entry: V::Entry, g: D::Cost) -> Option<V::Entry> {
        let (line, trail) = (&mut self.desk.line, self.round.trail);
        if !line.is_open {
            return Some(entry);
        }
        if let Some(id) = entry.id().filter(|_| line.len() == 0) {
            *line = Line { is_open: true, ids: Run::of(id), h: entry.h(), g };
            self.desk.priority = self.desk.line.best(trail)?;
            return None;
        }
        // A goal comes first, since most of the line is then of no use.
        let mut rest = Some(entry);
        if let Some(entry) = rest.take_if(|entry| self.is_goal(entry.read(trail).0))
            && let Some(goal) = self.claim(entry)
        {
            self.lend().report_goal(goal.claimed.id);
        }
        self.desk.end_line(self.lane, trail);
        rest
    }
}
