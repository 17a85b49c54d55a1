//! States as a few words, with each variable in a field of bits.

use std::fmt::Debug;
use std::hash::Hash;

use super::task::{Fact, Variable};

mod sealed {
    pub trait Sealed {}
}

/// The words of a state: `[u64; N]`, or `Box<[u64]>` for a task that is wider than any of those
/// that [`Task::with_problem`](super::Task::with_problem) chooses from.
pub trait Words:
    Clone
    + Eq
    + Hash
    + Debug
    + AsRef<[u64]>
    + AsMut<[u64]>
    + Send
    + Sync
    + crate::Portable
    + sealed::Sealed
    + 'static
{
    /// The number of words, if the type fixes it.
    const LEN: Option<usize>;

    /// At least `len` zeros, if the type has room.
    fn zeroed(len: usize) -> Self;
}

impl<const N: usize> sealed::Sealed for [u64; N] {}

impl<const N: usize> Words for [u64; N] {
    const LEN: Option<usize> = Some(N);

    fn zeroed(_: usize) -> Self {
        [0; N]
    }
}

impl sealed::Sealed for Box<[u64]> {}

impl Words for Box<[u64]> {
    const LEN: Option<usize> = None;

    fn zeroed(len: usize) -> Self {
        vec![0; len].into()
    }
}

/// Where a variable is kept. No field spans two words.
#[derive(Clone, Copy, Default)]
pub(super) struct Field {
    pub(super) word: u32,
    pub(super) shift: u32,
    pub(super) mask: u64,
}

impl Field {
    #[inline(always)]
    pub(super) fn get(self, state: &[u64]) -> u32 {
        (state[self.word as usize] >> self.shift & self.mask) as u32
    }

    #[inline(always)]
    pub(super) fn set(self, state: &mut [u64], value: u32) {
        let word = &mut state[self.word as usize];
        *word = *word & !(self.mask << self.shift) | u64::from(value) << self.shift;
    }
}

pub(super) struct Packing {
    pub(super) fields: Vec<Field>,
    pub(super) words: usize,
    /// The bits in use in the first word.
    pub(super) first_bits: u32,
    /// Numbers the facts: the first of each variable, and then how many there are.
    pub(super) first_facts: Vec<u32>,
}

impl Packing {
    /// Packs the widest variables first, each into the fullest word that has room.
    pub(super) fn new(variables: &[Variable]) -> Self {
        let bits = |variable: usize| u32::BITS - (variables[variable].size - 1).leading_zeros();
        let mut order: Vec<usize> =
            (0..variables.len()).filter(|&variable| bits(variable) > 0).collect();
        order.sort_by_key(|&variable| std::cmp::Reverse(bits(variable)));

        let mut fields = vec![Field::default(); variables.len()];
        let mut words_by_room: [Vec<u32>; 65] = std::array::from_fn(|_| Vec::new());
        let mut words = 0;
        for variable in order {
            let bits = bits(variable);
            let (room, word) = (bits..64)
                .find_map(|room| Some((room, words_by_room[room as usize].pop()?)))
                .unwrap_or_else(|| {
                    words += 1;
                    (64, words - 1)
                });
            fields[variable] = Field { word, shift: 64 - room, mask: (1 << bits) - 1 };
            words_by_room[(room - bits) as usize].push(word);
        }
        let first_bits = fields
            .iter()
            .filter(|field| field.word == 0)
            .map(|field| field.mask.count_ones())
            .sum();
        let mut first_facts = vec![0];
        variables.iter().for_each(|variable| {
            first_facts.push(first_facts[first_facts.len() - 1] + variable.size)
        });
        Self { fields, words: words.max(1) as usize, first_bits, first_facts }
    }

    #[inline(always)]
    pub(super) fn holds(&self, state: &[u64], fact: Fact) -> bool {
        self.fields[fact.variable].get(state) == fact.value
    }

    #[inline(always)]
    pub(super) fn set(&self, state: &mut [u64], fact: Fact) {
        self.fields[fact.variable].set(state, fact.value);
    }

    #[inline(always)]
    pub(super) fn number(&self, fact: Fact) -> u32 {
        self.first_facts[fact.variable] + fact.value
    }

    pub(super) fn fact_count(&self) -> usize {
        self.first_facts[self.fields.len()] as usize
    }

    /// The numbers of the facts that hold in a state.
    #[inline(always)]
    pub(super) fn facts(&self, state: &[u64]) -> impl Iterator<Item = u32> {
        self.fields.iter().zip(&self.first_facts).map(|(field, first)| first + field.get(state))
    }
}

/// Values for some of the variables.
pub(super) struct Partial<W> {
    mask: W,
    bits: W,
}

impl<W: Words> Partial<W> {
    pub(super) fn new(packing: &Packing, facts: impl IntoIterator<Item = Fact>) -> Self {
        let (mut mask, mut bits) = (W::zeroed(packing.words), W::zeroed(packing.words));
        for fact in facts {
            let field = packing.fields[fact.variable];
            field.set(mask.as_mut(), field.mask as u32);
            field.set(bits.as_mut(), fact.value);
        }
        Self { mask, bits }
    }

    #[inline(always)]
    pub(super) fn holds_in(&self, state: &W) -> bool {
        let words = state.as_ref().iter().zip(self.mask.as_ref()).zip(self.bits.as_ref());
        words.fold(0, |differences, ((word, mask), bits)| differences | (word & mask) ^ bits) == 0
    }

    #[inline(always)]
    pub(super) fn write_to(&self, state: &mut W) {
        for ((word, mask), bits) in
            state.as_mut().iter_mut().zip(self.mask.as_ref()).zip(self.bits.as_ref())
        {
            *word = *word & !mask | bits;
        }
    }
}
