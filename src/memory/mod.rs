//! Memory for the table and the queue: large regions, and lock-free ways to hand them out.

mod appender;
mod arena;
mod ladder;
mod once_box;
mod region;

pub(crate) use appender::Appender;
pub(crate) use arena::{Arena, Cursor, Id, Run};
pub(crate) use ladder::Ladder;
pub(crate) use once_box::OnceBox;
pub(crate) use region::{Region, zeroed_words};

/// Asks the processor to start loading the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64, and a prefetch neither faults nor changes memory.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch neither faults nor changes memory.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address.addr(), options(nostack, nomem, preserves_flags));
    }
    let _ = address;
}
