//! How much memory a search's states own, and how much the system has left.

use std::hash::{Hash, Hasher};
use std::mem::needs_drop;

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::domain::Domain;

/// What an allocator typically spends on an allocation beyond the bytes that were asked for.
const ALLOCATION_OVERHEAD: usize = 16;

/// The heap memory of the states that one worker added, less those that it dropped.
#[derive(Clone, Default)]
pub(crate) struct Owned {
    states: isize,
    /// Of samples, each weighted by the successors generated since the last.
    mean: f64,
    sampled_at: u64,
    next_sample: u64,
}

impl Owned {
    pub(crate) fn for_newcomer(&self) -> Self {
        Self { mean: self.mean, ..Self::default() }
    }

    #[inline(always)]
    pub(crate) fn count<S>(&mut self, change: isize) {
        if needs_drop::<S>() {
            self.states += change;
        }
    }

    #[inline(always)]
    pub(crate) fn sample<D: Domain>(&mut self, domain: &D, state: &D::State, generated: u64) {
        if needs_drop::<D::State>() && generated >= self.next_sample {
            let bytes = domain.heap_bytes(state).unwrap_or_else(|| estimate(state));
            let share = (generated - self.sampled_at + 1) as f64 / (generated + 1) as f64;
            self.mean += (bytes as f64 - self.mean) * share;
            self.sampled_at = generated;
            self.next_sample = generated + (generated / 4).min(1024);
        }
    }

    pub(crate) fn mean(&self) -> usize {
        self.mean as usize
    }

    /// Negative for a worker that has dropped more stolen states than it made.
    pub(crate) fn bytes(&self) -> isize {
        (self.states as f64 * self.mean) as isize
    }
}

/// What a state's `Hash` reads is most likely what it owns.
fn estimate(state: &impl Hash) -> usize {
    struct Scale(usize);

    impl Hasher for Scale {
        fn write(&mut self, bytes: &[u8]) {
            // Anything longer than an integer is a slice, with an allocation of its own.
            self.0 +=
                bytes.len() + if bytes.len() > size_of::<u128>() { ALLOCATION_OVERHEAD } else { 0 };
        }

        fn finish(&self) -> u64 {
            self.0 as u64
        }
    }

    let mut scale = Scale(ALLOCATION_OVERHEAD);
    state.hash(&mut scale);
    scale.0
}

/// The bytes that a search which holds `held` may still take, leaving a reserve in the machine, in
/// its container, and in the address space that the process is allowed.
pub(crate) fn system_headroom(held: usize) -> usize {
    let Ok(mut system) = System::new() else { return usize::MAX };
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let pid = sysinfo::get_current_pid().ok();
    let memory = ProcessRefreshKind::nothing().with_memory().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(pid.as_slice()), false, memory);
    let process = pid.and_then(|pid| system.process(pid));

    let machine =
        Some((system.total_memory(), system.available_memory())).filter(|&(total, _)| total > 0);
    // A container's "free" memory leaves out the page cache, which it would give up.
    let containers = [system.cgroup_limits(), process.and_then(|process| process.cgroup_limits())]
        .map(|limits| {
            limits
                .map(|limits| (limits.total_memory, limits.total_memory.saturating_sub(limits.rss)))
        });
    // Regions are mapped ahead of use, up to a quarter of what is held at a time.
    let mapped = process.map_or(0, |process| process.virtual_memory()) + held as u64 / 4;
    let address_space = address_space_limit().map(|limit| (limit, limit.saturating_sub(mapped)));

    let spare =
        |(total, free): (u64, u64)| free.saturating_sub((total / 32).max(32 << 20).min(total / 4));
    let least = [machine, address_space].into_iter().chain(containers).flatten().map(spare).min();
    least.and_then(|bytes| usize::try_from(bytes).ok()).unwrap_or(usize::MAX)
}

#[cfg(target_os = "linux")]
fn address_space_limit() -> Option<u64> {
    rustix::process::getrlimit(rustix::process::Resource::As).current
}

#[cfg(not(target_os = "linux"))]
fn address_space_limit() -> Option<u64> {
    None
}
