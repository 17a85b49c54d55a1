//! Which rank owns a state, and how the ranks know that they agree.

use borsh::BorshSerialize;

use super::transport::encode;
use crate::Portable;
use crate::check::some_successors;
use crate::cost::Cost;
use crate::domain::{Domain, Node, Scratch};
use crate::error::Error;
use crate::random::{Random, mix};
use crate::search::admit::Candidate;
use crate::search::round::Outbox;

/// Features beyond this many share their keys.
const MOST_KEYS: usize = 1 << 20;

/// A message is closed once it is this long.
const MESSAGE_BYTES: usize = 1 << 20;

/// The length of the walk by which ranks compare their problems.
const WALK: u64 = 64;

/// How a state travels: with its cost, its h if known, and its parent's record on the sender.
pub(super) type Traveller<S, C> = (S, C, Option<C>, u32);

pub(super) struct Owners {
    /// A random word for each feature; a power of two of them, or none.
    keys: Vec<u64>,
    rank: usize,
    ranks: usize,
}

impl Owners {
    pub(super) fn new(domain: &impl Domain, rank: usize, ranks: usize) -> Self {
        let features = domain.num_features().min(MOST_KEYS);
        let mut random = Random::new(0);
        let len = if features == 0 { 0 } else { features.next_power_of_two() };
        Self { keys: (0..len).map(|_| random.next()).collect(), rank, ranks }
    }

    #[inline(always)]
    pub(super) fn owner<D: Domain<State: Portable>>(&self, domain: &D, state: &D::State) -> usize {
        let (keys, mut hash) = (&self.keys[..], 0);
        if keys.is_empty() {
            hash = hash_state(state);
        } else {
            domain.for_each_abstract_feature(state, |feature| {
                hash ^= keys[feature & (keys.len() - 1)]
            });
        }
        ((u128::from(hash) * self.ranks as u128) >> 64) as usize
    }

    /// Moves the candidates that others own to the outbox, whose first messages are the open one
    /// for each rank.
    pub(super) fn route<D>(
        &self,
        domain: &D,
        candidates: &mut Vec<Candidate<D::State, D::Cost>>,
        outbox: &mut Outbox,
    ) where
        D: Domain<State: Portable, Cost: Portable>,
    {
        if outbox.is_empty() {
            outbox.extend((0..self.ranks).map(|rank| (rank, Vec::new())));
        }
        candidates.retain(
            #[inline(always)]
            |candidate| {
                // An h that is an error is reported here, and NaN could not be encoded.
                let is_valid = candidate.h.is_none_or(|h| h >= D::Cost::ZERO);
                let owner = if is_valid { self.owner(domain, &candidate.state) } else { self.rank };
                if owner != self.rank {
                    post(candidate, owner, outbox);
                }
                owner == self.rank
            },
        );
    }

    /// A hash of the starts, and of all that the domain says along a walk from the first. The order
    /// of successors does not matter.
    pub(super) fn digest<D>(&self, domain: &D, starts: &[D::State]) -> Result<u64, Error>
    where
        D: Domain<State: Portable, Cost: Portable>,
    {
        let hash = |state: &D::State, salt: u128| {
            hash_bytes(&encode(&(state, self.owner(domain, state), salt)))
        };
        let mut digest = starts.iter().fold(0_u64, |sum, start| sum.wrapping_add(hash(start, 0)));
        let mut scratch = Scratch::default();
        let mut next = starts.iter().min_by_key(|start| hash(start, 0)).cloned();
        for step in 0..WALK {
            let Some(state) = next.take() else { break };
            let h = domain.evaluate(&state, &mut scratch).map_err(Error::User)?;
            let is_goal = domain.try_is_goal(&state).map_err(Error::User)?;
            digest = hash_bytes(&encode(&(digest, h.map(Cost::rank), is_goal)));
            let Some(heuristic) = h else { break };
            let successors = some_successors(
                domain,
                Node { state: &state, parent: None, heuristic, scratch: &mut scratch },
            )?;
            digest = successors
                .iter()
                .fold(digest, |sum, (state, cost, _)| sum.wrapping_add(hash(state, cost.rank())));
            next = successors
                .into_iter()
                .map(|(state, ..)| state)
                .min_by_key(|state| hash(state, step.into()));
        }
        Ok(digest)
    }
}

#[inline(never)]
fn post<S: Portable, C: Portable>(candidate: &Candidate<S, C>, owner: usize, outbox: &mut Outbox) {
    let Candidate { state, g, h, parent } = candidate;
    let message = &mut outbox[owner].1;
    (state, g, h, parent.bits()).serialize(message).expect("a state can be encoded");
    if message.len() >= MESSAGE_BYTES {
        let full = std::mem::take(message);
        outbox.push((owner, full));
    }
}

#[inline(never)]
fn hash_state(state: &impl Portable) -> u64 {
    hash_bytes(&encode(state))
}

/// The same on every machine.
fn hash_bytes(bytes: &[u8]) -> u64 {
    let word = |chunk: &[u8]| chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    bytes.chunks(8).fold(bytes.len() as u64, |hash, chunk| mix(hash ^ word(chunk)))
}
