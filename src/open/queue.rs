//! One thread's part of the multi-queue.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crossbeam_utils::CachePadded;

use super::Priority;
use super::buckets::Buckets;
use super::port::{Parcel, Port};
use crate::sync::{Ordering, TINY};

/// [`Queue::pop`] trades with the other queues once in this many calls.
const POPS_PER_TRADE: u32 = if TINY { 1 } else { 64 };

/// How an attempt to steal ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Steal {
    /// This many items joined the queue.
    Taken(usize),
    /// Nothing better was on offer.
    Empty,
    /// Another thread took the parcel first, so there may be more.
    Lost,
}

/// One thread's priority queue, which may be [linked](Queue::linked) with others.
///
/// Other threads reach only what is on offer, so a thread should pop until its queue is empty.
/// Dropping a queue drops the items that it still has.
pub struct Queue<T> {
    buckets: Buckets<T>,
    peers: Option<Peers<T>>,
    pops_until_trade: u32,
    /// How often this queue has written to memory that others read.
    pub(crate) shared_writes: u64,
}

struct Peers<T> {
    ports: Arc<[CachePadded<Port<T>>]>,
    own: usize,
    /// Whether we have offered a parcel and not yet seen it gone.
    is_offering: bool,
    /// How many items to offer: more after a parcel is taken, fewer after it is not.
    demand: usize,
    /// The other queue that had the best item when we last looked.
    leader: usize,
    /// The last of the queues that we visit in turn.
    visited: usize,
}

impl<T> Peers<T> {
    /// The next other queue. Each starts from its own place, so they do not crowd on one port.
    fn visit(&mut self) -> usize {
        self.visited = (self.visited + 1) % self.ports.len();
        if self.visited == self.own {
            self.visited = (self.visited + 1) % self.ports.len();
        }
        self.visited
    }
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { buckets: Buckets::default(), peers: None, pops_until_trade: 0, shared_writes: 0 }
    }
}

impl<T> Queue<T> {
    /// An empty queue that stands alone.
    pub fn new() -> Self {
        Self::default()
    }

    /// Empty queues that steal from one another, one for each thread.
    pub fn linked(threads: usize) -> Vec<Self> {
        let mut queues: Vec<Self> = (0..threads).map(|_| Self::new()).collect();
        Self::link(queues.iter_mut());
        queues
    }

    /// Adds an item.
    #[inline(always)]
    pub fn push(&mut self, priority: impl Into<Priority>, item: T) {
        self.buckets.push(priority.into(), item);
    }

    /// Takes one of the best items. `None` means that this queue is empty and nothing was on offer;
    /// other threads may still have items.
    #[inline]
    pub fn pop(&mut self) -> Option<(Priority, T)> {
        let is_trading =
            self.peers.is_some() && (self.pops_until_trade == 0 || self.buckets.len() == 0);
        if is_trading {
            self.reclaim();
            while self.steal() == Steal::Lost {}
        }
        let popped = self.buckets.pop();
        if is_trading {
            self.share();
            self.pops_until_trade = POPS_PER_TRADE;
        }
        self.pops_until_trade = self.pops_until_trade.saturating_sub(1);
        popped
    }

    /// Publishes the best priority and offers some of the best items. [`pop`](Queue::pop) does this
    /// as it goes; call it after pushing items that other threads should get sooner.
    pub fn share(&mut self) {
        self.reclaim();
        self.publish(self.best());
        self.offer(0, 4..=POPS_PER_TRADE as usize * 4, Priority::NEVER);
    }

    /// Takes a parcel from another queue if it beats this one's best item. [`pop`](Queue::pop)
    /// does this as it goes.
    pub fn steal(&mut self) -> Steal {
        self.survey();
        // With work in hand a glance is enough, but an empty queue must not miss an offer.
        let tries = if self.buckets.len() == 0 { usize::MAX } else { 1 };
        match self.find_offer(self.best().unwrap_or(Priority::NEVER), tries) {
            Some(victim) => self.steal_from(victim),
            None => Steal::Empty,
        }
    }

    /// The number of items here, without those on offer.
    #[inline]
    pub fn len(&self) -> usize {
        self.buckets.len()
    }

    /// Whether there are no items here, apart from those on offer.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The best priority here, without those on offer.
    #[inline(always)]
    pub fn best(&self) -> Option<Priority> {
        self.buckets.best()
    }
}

/// The steps of a trade, for callers that set their own pace.
impl<T> Queue<T> {
    /// Links these queues with each other, in place of any earlier links.
    pub(crate) fn link<'q>(queues: impl ExactSizeIterator<Item = &'q mut Self>)
    where
        T: 'q,
    {
        let ports: Arc<[_]> = (0..queues.len()).map(|_| CachePadded::new(Port::new())).collect();
        for (own, queue) in queues.enumerate() {
            queue.reclaim();
            queue.peers = (ports.len() > 1).then(|| {
                let (ports, leader) = (ports.clone(), usize::from(own == 0));
                Peers { ports, own, is_offering: false, demand: 1, leader, visited: own }
            });
            queue.publish(queue.best());
        }
    }

    /// Moves up to `most` items of the best rank to `batch`, whose last is then among the newest.
    /// [`tidy`](Queue::tidy) must come before the next look at the best item.
    #[inline(always)]
    pub(crate) fn pop_rank(&mut self, mut most: usize, batch: &mut Vec<T>) {
        let Some(mut best) = self.best() else { return };
        loop {
            let (count, has_more) = self.buckets.pop_into(most, batch);
            most -= count;
            if most == 0 || !(has_more || best.has_later_ties()) {
                return;
            }
            self.buckets.tidy();
            match self.best() {
                Some(next) if next.rank() == best.rank() => best = next,
                _ => return,
            }
        }
    }

    /// The newest item of the best priority, if that is this one. [`tidy`](Queue::tidy) must
    /// follow, as for `pop_rank`.
    #[inline(always)]
    pub(crate) fn pop_at(&mut self, priority: Priority) -> Option<T> {
        self.buckets.pop_at(priority)
    }

    #[inline(always)]
    pub(crate) fn tidy(&mut self) {
        self.buckets.tidy();
    }

    /// Takes back what is on offer, unless it has been stolen.
    pub(crate) fn reclaim(&mut self) {
        let Some(peers) = &mut self.peers else { return };
        if std::mem::take(&mut peers.is_offering) {
            let parcel = peers.ports[peers.own].take();
            peers.demand = if parcel.is_some() { peers.demand / 2 } else { peers.demand * 4 };
            self.unpack(parcel.unwrap_or_default());
        }
    }

    /// Tells the others of the best priority that this thread has, queued or in hand.
    pub(crate) fn publish(&mut self, best: Option<Priority>) {
        let Some(peers) = &self.peers else { return };
        let (port, hint) = (&peers.ports[peers.own], best.map_or(u64::MAX, Priority::hint));
        if port.best.load(Ordering::Relaxed) != hint {
            port.best.store(hint, Ordering::Relaxed);
            self.shared_writes += 1;
        }
    }

    /// Offers the items below `horizon` that follow the best `spared`: as many of `sizes` as demand
    /// has been, but no more than half of all. Returns whether anything is on offer.
    pub(crate) fn offer(
        &mut self,
        spared: usize,
        sizes: RangeInclusive<usize>,
        horizon: Priority,
    ) -> bool {
        let Some(peers) = &mut self.peers else { return false };
        if !peers.is_offering {
            peers.demand = peers.demand.min(*sizes.end()).max(*sizes.start());
            let size = peers.demand.min((self.buckets.len() + 1 - spared) / 2) + spared;
            let mut parcel = Parcel::with_capacity(size);
            while parcel.len() < size && self.buckets.best().is_some_and(|best| best < horizon) {
                parcel.extend(self.buckets.pop());
            }
            parcel
                .drain(..spared.min(parcel.len()))
                .rev()
                .for_each(|(priority, item)| self.buckets.push(priority, item));
            if let Some(&(best, _)) = parcel.first() {
                peers.ports[peers.own].offer(parcel, best.hint());
                peers.is_offering = true;
                // One to offer it, and one by whoever takes it.
                self.shared_writes += 2;
            }
        }
        peers.is_offering
    }

    /// The [hint](Priority::hint) of the best item that another queue is known to have.
    ///
    /// It looks at the last leader, one more queue, and that queue's leader. News of a better item
    /// thus spreads like gossip, and the cost does not grow with the number of threads.
    pub(crate) fn survey(&mut self) -> u64 {
        let Some(peers) = &mut self.peers else { return u64::MAX };
        let visited = peers.visit();
        let rumoured = peers.ports[visited].leader.load(Ordering::Relaxed);
        let (best, leader) = [peers.leader, visited, rumoured]
            .into_iter()
            .filter(|&other| other != peers.own)
            .map(|other| (peers.ports[other].best.load(Ordering::Relaxed), other))
            .min_by_key(|&(best, _)| best)
            .expect("the visited queue is another");
        if leader != peers.leader {
            peers.leader = leader;
            peers.ports[peers.own].leader.store(leader, Ordering::Relaxed);
            self.shared_writes += 1;
        }
        best
    }

    /// A queue that offers items of a lesser rank than `bar`: the leader, or one of `tries` others.
    pub(crate) fn find_offer(&mut self, bar: Priority, tries: usize) -> Option<usize> {
        let peers = self.peers.as_mut()?;
        let (mut victim, mut tries) = (peers.leader, tries.min(peers.ports.len() - 1));
        while peers.ports[victim].peek().is_none_or(|hint| hint >= bar.hint()) {
            tries = tries.checked_sub(1)?;
            victim = peers.visit();
        }
        Some(victim)
    }

    pub(crate) fn steal_from(&mut self, victim: usize) -> Steal {
        let Some(parcel) = self.peers.as_ref().and_then(|peers| peers.ports[victim].take()) else {
            return Steal::Lost;
        };
        let taken = Steal::Taken(parcel.len());
        self.unpack(parcel);
        taken
    }

    /// Every priority with its items, the best first and the rest in no order. Offers are left out.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Priority, impl Iterator<Item = &T>)> {
        self.buckets.iter()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.buckets.bytes()
    }

    /// Leaves the other queues, and whatever is on offer.
    pub(crate) fn unlink(&mut self) {
        self.peers = None;
    }

    /// Drops the items and the links, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        self.unlink();
        self.buckets.clear();
    }

    fn unpack(&mut self, parcel: Parcel<T>) {
        for (priority, item) in parcel.into_iter().rev() {
            self.buckets.push(priority, item);
        }
    }
}

opaque_debug!(<T> Queue<T>);
