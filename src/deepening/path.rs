//! The path of a dive, which is also a hash set so that a cycle is seen at once.

use crate::cost::Cost;
use crate::memory::Id;
use crate::search::visited::{Pen, Record, Trail};

const CHAINS: usize = 4096;
const END: u32 = u32::MAX;

pub(super) struct Frame<S, C> {
    pub(super) state: S,
    g: C,
    /// Its record, if a path through it has been put on the trail.
    id: Id,
    chain: u16,
    /// The frame before it in its chain.
    next: u32,
}

pub(super) struct DivePath<S, C> {
    frames: Vec<Frame<S, C>>,
    /// The deepest frame of each chain. Frames leave in the order in which chains list them.
    chains: [u32; CHAINS],
}

impl<S, C> Default for DivePath<S, C> {
    fn default() -> Self {
        Self { frames: Vec::new(), chains: [END; CHAINS] }
    }
}

impl<S, C: Cost> DivePath<S, C> {
    #[inline(always)]
    pub(super) fn frames(&self) -> &[Frame<S, C>] {
        &self.frames
    }

    #[inline(always)]
    pub(super) fn truncate(&mut self, len: usize) {
        while let Some(frame) =
            self.frames.len().checked_sub(len + 1).and_then(|_| self.frames.pop())
        {
            self.chains[usize::from(frame.chain) % CHAINS] = frame.next;
        }
    }

    /// Extends the path, unless `state` is already on it.
    #[inline(always)]
    pub(super) fn push(&mut self, key: u64, state: S, g: C) -> bool
    where
        S: Eq,
    {
        let chain = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - CHAINS.ilog2())) as usize;
        let next = self.chains[chain];
        let mut rival = next;
        while let Some(frame) = self.frames.get(rival as usize) {
            if frame.state == state {
                return false;
            }
            rival = frame.next;
        }
        self.chains[chain] = self.frames.len() as u32;
        self.frames.push(Frame { state, g, id: Id::NONE, chain: chain as u16, next });
        true
    }

    /// Puts the path on the trail, after the record `parent`, and returns its last record.
    pub(super) fn record(&mut self, trail: &Trail<S, C>, pen: &mut Pen<S, C>, parent: Id) -> Id
    where
        S: Clone,
    {
        let recorded = self.frames.iter().rposition(|frame| frame.id != Id::NONE);
        let mut parent = recorded.map_or(parent, |index| self.frames[index].id);
        for frame in &mut self.frames[recorded.map_or(0, |index| index + 1)..] {
            parent = trail
                .push(&mut pen.cursor, Record { state: frame.state.clone(), g: frame.g, parent })
                .0;
            frame.id = parent;
        }
        parent
    }

    pub(super) fn bytes(&self) -> usize {
        self.frames.capacity() * size_of::<Frame<S, C>>()
    }
}
