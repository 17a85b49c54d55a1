//! Bytes between ranks. This is the only module that calls MPI.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering};

use borsh::{BorshDeserialize, BorshSerialize};
use mpi::Threading;
use mpi::datatype::PartitionMut;
use mpi::environment::Universe;
use mpi::request::{Request, StaticScope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{
    Communicator, CommunicatorCollectives, Destination, MatchedReceiveVec, Root, Source,
};

use crate::error::Error;

/// What a message is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Topic {
    States,
    Control,
}

/// A send that is not finished, with the bytes that MPI is reading.
struct Sending(Request<'static, [u8]>, NonNull<[u8]>);

pub(super) struct Transport {
    pub(super) rank: usize,
    pub(super) ranks: usize,
    /// How many ranks share this machine.
    pub(super) neighbours: usize,
    sending: Vec<Sending>,
    world: SimpleCommunicator,
    /// Ends MPI when dropped, so it comes last. `None` if the program started MPI itself.
    _universe: Option<Universe>,
    _turn: Turn,
}

/// The right to call MPI, which one transport has at a time.
struct Turn;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

impl Drop for Turn {
    fn drop(&mut self) {
        IS_TAKEN.store(false, Ordering::Release);
    }
}

impl Transport {
    pub(super) fn new() -> Result<Self, Error> {
        if IS_TAKEN.swap(true, Ordering::Acquire) {
            return Err(Error::Cluster("this process has already joined the job".into()));
        }
        let turn = Turn;
        if mpi::environment::is_finalized() {
            return Err(Error::Cluster(
                "MPI has been shut down, and cannot be started twice".into(),
            ));
        }
        let universe =
            mpi::initialize_with_threading(Threading::Funneled).map(|(universe, _)| universe);
        if mpi::environment::threading_support() < Threading::Funneled {
            return Err(Error::Cluster(
                "this MPI does not allow threads (MPI_THREAD_FUNNELED)".into(),
            ));
        }
        let mut is_main = 0;
        // SAFETY: MPI is running, any thread may ask this, and it writes one integer.
        unsafe { mpi::ffi::MPI_Is_thread_main(&raw mut is_main) };
        if is_main == 0 {
            return Err(Error::Cluster("only the thread that started MPI may join the job".into()));
        }
        let world = SimpleCommunicator::world().duplicate();
        let neighbours = world.split_shared(0).size() as usize;
        let (rank, ranks) = (world.rank() as usize, world.size() as usize);
        Ok(Self {
            rank,
            ranks,
            neighbours,
            sending: Vec::new(),
            world,
            _universe: universe,
            _turn: turn,
        })
    }

    /// Starts a send, which counts as [unfinished](Self::unfinished) until it has been received.
    pub(super) fn send(&mut self, to: usize, topic: Topic, bytes: Vec<u8>) {
        let bytes = NonNull::from(Box::leak(bytes.into_boxed_slice()));
        // SAFETY: the bytes are freed only when the request, which alone borrows them, is complete.
        let borrowed: &'static [u8] = unsafe { bytes.as_ref() };
        let request = self.world.process_at_rank(to as i32).immediate_synchronous_send_with_tag(
            StaticScope,
            borrowed,
            topic as i32,
        );
        self.sending.push(Sending(request, bytes));
    }

    /// How many sends have not been received.
    pub(super) fn unfinished(&mut self) -> usize {
        for Sending(request, bytes) in std::mem::take(&mut self.sending) {
            match request.test() {
                // SAFETY: `send` leaked this box, and MPI is done with it.
                Ok(_) => drop(unsafe { Box::from_raw(bytes.as_ptr()) }),
                Err(request) => self.sending.push(Sending(request, bytes)),
            }
        }
        self.sending.len()
    }

    /// A message that has arrived, with its sender.
    pub(super) fn receive(&self) -> Option<(usize, Topic, Vec<u8>)> {
        let (bytes, status) =
            self.world.any_process().immediate_matched_probe()?.matched_receive_vec();
        let topic =
            if status.tag() == Topic::States as i32 { Topic::States } else { Topic::Control };
        Some((status.source_rank() as usize, topic, bytes))
    }

    /// Every rank's value, for every rank.
    pub(super) fn gather<T: BorshSerialize + BorshDeserialize>(&self, value: &T) -> Vec<T> {
        let own = encode(value);
        let mut lens = vec![0_i32; self.ranks];
        self.world.all_gather_into(&(own.len() as i32), &mut lens[..]);
        let starts: Vec<i32> =
            lens.iter().scan(0, |end, len| Some(std::mem::replace(end, *end + len))).collect();
        let mut all = vec![0_u8; lens.iter().sum::<i32>() as usize];
        self.world.all_gather_varcount_into(
            &own[..],
            &mut PartitionMut::new(&mut all[..], &lens[..], &starts[..]),
        );
        starts
            .iter()
            .zip(&lens)
            .map(|(&start, &len)| decode(&all[start as usize..][..len as usize]))
            .collect()
    }

    /// The value that the rank `from` makes, for every rank.
    pub(super) fn broadcast<T: BorshSerialize + BorshDeserialize>(
        &self,
        from: usize,
        make: impl FnOnce() -> T,
    ) -> T {
        let mut bytes = if from == self.rank { encode(&make()) } else { Vec::new() };
        let (root, mut len) = (self.world.process_at_rank(from as i32), bytes.len() as u64);
        root.broadcast_into(&mut len);
        bytes.resize(len as usize, 0);
        root.broadcast_into(&mut bytes[..]);
        decode(&bytes)
    }

    /// Ends every rank of the job.
    pub(super) fn abort(&self) -> ! {
        // What a Rust program that panics exits with.
        self.world.abort(101)
    }
}

pub(super) fn encode(value: &impl BorshSerialize) -> Vec<u8> {
    borsh::to_vec(value).expect("a state or a cost can be encoded")
}

pub(super) fn decode<T: BorshDeserialize>(bytes: &[u8]) -> T {
    borsh::from_slice(bytes).expect("a state or a cost decodes as it was encoded")
}
