//! What can be sent to another process.

#[cfg(feature = "mpi")]
use borsh::{BorshDeserialize as Decode, BorshSerialize as Encode};
#[cfg(not(feature = "mpi"))]
use std::marker::{Sized as Decode, Sized as Encode};

/// A state or a cost that can be sent to another process. With the feature `mpi` that is whatever
/// implements `BorshSerialize` and `BorshDeserialize`, and without it anything.
pub trait Portable: Encode + Decode {}

impl<T: Encode + Decode> Portable for T {}
