//! The river-crossing puzzle, for any numbers.

use super::InputError;
use crate::{Domain, HashRange, Node, Successors};

const BOAT_RIGHT: u64 = 1 << 32;

/// Missionaries and cannibals cross a river in as few trips as they can. The boat needs someone in
/// it, and cannibals may never outnumber the missionaries on a bank that has any.
///
/// A state holds the missionaries on the left bank in bits 0 to 15, the cannibals there in bits 16
/// to 31, and in bit 32 whether the boat is on the right.
///
/// ```
/// let puzzle = manystar::domains::MissionariesCannibals::new(3, 3, 2)?;
/// assert_eq!(manystar::Search::new(puzzle).run()?.cost(), Some(11));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MissionariesCannibals {
    missionaries: u32,
    cannibals: u32,
    seats: u32,
}

impl MissionariesCannibals {
    /// Everyone starts on the left bank, with the boat.
    ///
    /// # Errors
    /// If there are more than 65,535 of either kind, or no seat.
    pub fn new(missionaries: u32, cannibals: u32, seats: u32) -> Result<Self, InputError> {
        for (count, kind) in [(missionaries, "missionaries"), (cannibals, "cannibals")] {
            if count > u16::MAX.into() {
                return Err(InputError::new(format_args!(
                    "there are {count} {kind}, and 65535 is the most"
                )));
            }
        }
        if seats == 0 {
            return Err(InputError::new("the boat needs at least one seat"));
        }
        Ok(Self { missionaries, cannibals, seats })
    }

    /// The missionaries on the left bank.
    pub fn missionaries(state: u64) -> u32 {
        (state as u16).into()
    }

    /// The cannibals on the left bank.
    pub fn cannibals(state: u64) -> u32 {
        ((state >> 16) as u16).into()
    }

    /// Whether the boat is at the left bank.
    pub fn boat_left(state: u64) -> bool {
        state & BOAT_RIGHT == 0
    }

    /// A well-mixed hash that is the same in every process.
    pub fn hash(state: u64) -> u64 {
        crate::random::mix(state)
    }

    fn state(missionaries: u32, cannibals: u32, boat_left: bool) -> u64 {
        u64::from(missionaries | cannibals << 16) | if boat_left { 0 } else { BOAT_RIGHT }
    }
}

impl Domain for MissionariesCannibals {
    type State = u64;
    type Cost = u32;

    fn initial_state(&self) -> u64 {
        Self::state(self.missionaries, self.cannibals, true)
    }

    #[inline]
    fn is_goal(&self, &state: &u64) -> bool {
        state & !BOAT_RIGHT == 0
    }

    /// Each round trip but the last moves at most one fewer than the boat holds. This is
    /// admissible, but not consistent.
    #[inline]
    fn heuristic(&self, &state: &u64) -> u32 {
        let crossings = match Self::missionaries(state) + Self::cannibals(state) {
            0 => return 0,
            people if people <= self.seats => 1,
            people => 2 * (people - self.seats).div_ceil((self.seats - 1).max(1)) + 1,
        };
        crossings + u32::from(!Self::boat_left(state))
    }

    #[inline]
    fn for_each_successor(&self, node: Node<'_, u64, u32>, next: &mut impl Successors<u64, u32>) {
        let from_left = Self::boat_left(*node.state);
        // Turns the numbers on the left bank into those on the boat's bank, and back.
        let turn = |missionaries, cannibals| {
            if from_left {
                (missionaries, cannibals)
            } else {
                (self.missionaries - missionaries, self.cannibals - cannibals)
            }
        };
        let (missionaries, cannibals) =
            turn(Self::missionaries(*node.state), Self::cannibals(*node.state));
        for aboard in 0..=missionaries.min(self.seats) {
            let (staying, across) =
                (missionaries - aboard, self.missionaries - missionaries + aboard);
            let fewest = if staying > 0 { cannibals.saturating_sub(staying) } else { 0 };
            let room_across = if across > 0 {
                across.checked_sub(self.cannibals - cannibals)
            } else {
                Some(cannibals)
            };
            let Some(room_across) = room_across else { continue };
            for cannibals_aboard in fewest.max(u32::from(aboard == 0))
                ..=room_across.min(cannibals).min(self.seats - aboard)
            {
                let (missionaries, cannibals) = turn(staying, cannibals - cannibals_aboard);
                next.push(Self::state(missionaries, cannibals, !from_left), 1);
                if next.is_stopped() {
                    return;
                }
            }
        }
    }

    #[inline]
    fn perfect_hash_range(&self) -> Option<HashRange> {
        Some(HashRange::Sparse { bits: 33 })
    }

    #[inline]
    fn perfect_hash(&self, &state: &u64) -> u64 {
        state
    }

    fn num_features(&self) -> usize {
        (self.missionaries + self.cannibals + 4) as usize
    }

    #[inline]
    fn for_each_feature(&self, &state: &u64, mut visit: impl FnMut(usize)) {
        visit(Self::missionaries(state) as usize);
        visit((self.missionaries + 1 + Self::cannibals(state)) as usize);
        visit(
            (self.missionaries + self.cannibals + 2 + u32::from(!Self::boat_left(state))) as usize,
        );
    }
}
