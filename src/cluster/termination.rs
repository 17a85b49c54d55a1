//! Decides that every process is idle and no message is on its way, over any transport.
//!
//! This is the four-counter method (Mattern, "Algorithms for distributed termination detection",
//! 1987). One process asks all for their [`Counts`] in waves, and starts a wave only when the last
//! has been answered. Suppose that all were idle when they answered one wave, and had received as
//! many messages as the next wave finds sent. Counts only rise, so at the moment between the two
//! waves nothing was in flight, and nobody had received anything since answering. An idle process
//! stays idle until it receives a message, so all is over.

/// What one process answers to a wave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "mpi", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
pub struct Counts {
    /// The messages of work that it has sent, or has ready to send.
    pub sent: u64,
    /// The messages of work that it has received.
    pub received: u64,
    /// Whether it will do and send nothing until it receives another.
    pub is_idle: bool,
}

/// What an answer leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Wave {
    /// Others are still to answer.
    Pending,
    /// All have answered, and another wave is needed.
    Again,
    /// All are idle, and will stay so.
    Terminated,
}

/// Adds up the answers to each wave.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Detector {
    processes: usize,
    answers: usize,
    total: Counts,
    /// The messages received by the last wave, if it found everyone idle.
    quiet_at: Option<u64>,
}

impl Detector {
    const NOTHING: Counts = Counts { sent: 0, received: 0, is_idle: true };

    /// A detector that expects the first wave's answers from so many processes.
    pub fn new(processes: usize) -> Self {
        Self { processes, answers: 0, total: Self::NOTHING, quiet_at: None }
    }

    /// Takes one process's answer to the current wave.
    pub fn record(&mut self, counts: Counts) -> Wave {
        self.total.sent += counts.sent;
        self.total.received += counts.received;
        self.total.is_idle &= counts.is_idle;
        self.answers = (self.answers + 1) % self.processes;
        if self.answers > 0 {
            return Wave::Pending;
        }
        let total = std::mem::replace(&mut self.total, Self::NOTHING);
        let before = std::mem::replace(&mut self.quiet_at, total.is_idle.then_some(total.received));
        if before == Some(total.sent) { Wave::Terminated } else { Wave::Again }
    }
}
