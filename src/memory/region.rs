//! Raw allocations, on huge pages where the system has them.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use crate::sync::AtomicU64;

/// The size of a transparent huge page on x86-64, and on AArch64 with 4 KiB pages.
const HUGE_PAGE: usize = 2 << 20;

/// Uninitialised memory, freed on drop.
pub(crate) struct Region {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: a region is plain bytes, and access to them is up to whoever holds a pointer.
unsafe impl Send for Region {}
// SAFETY: as above.
unsafe impl Sync for Region {}

impl Region {
    pub(crate) fn new(layout: Layout) -> Self {
        let layout = Self::padded(layout);
        // SAFETY: a padded layout is not empty.
        let start = unsafe {
            if layout.align() == HUGE_PAGE { huge::alloc(layout) } else { alloc::alloc(layout) }
        };
        let start = NonNull::new(start).unwrap_or_else(|| alloc::handle_alloc_error(layout));
        advise_huge_pages(start.as_ptr(), layout.size());
        Self { start, layout }
    }

    #[inline]
    pub(crate) fn start(&self) -> NonNull<u8> {
        self.start
    }

    pub(crate) fn len(&self) -> usize {
        self.layout.size()
    }

    /// Gives up ownership, which [`Region::from_raw`] takes back.
    pub(crate) fn into_raw(self) -> NonNull<u8> {
        std::mem::ManuallyDrop::new(self).start
    }

    /// # Safety
    /// `start` came from `into_raw` on a region made with `layout`, and is taken back only once.
    pub(crate) unsafe fn from_raw(start: NonNull<u8>, layout: Layout) -> Self {
        let layout = Self::padded(layout);
        Self { start, layout }
    }

    fn padded(layout: Layout) -> Layout {
        let align = if layout.size() >= HUGE_PAGE { HUGE_PAGE } else { 1 };
        Layout::from_size_align(layout.size().max(1), layout.align().max(align))
            .expect("a region fits the address space")
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: allocated in `new` with this layout.
        unsafe {
            let free =
                if self.layout.align() == HUGE_PAGE { huge::dealloc } else { alloc::dealloc };
            free(self.start.as_ptr(), self.layout);
        }
    }
}

#[cfg(not(target_os = "linux"))]
use alloc as huge;

/// Large regions come straight from the kernel. `malloc` would keep them when they are freed, in a
/// heap for each thread, and a series of searches would then outgrow its memory limit.
#[cfg(target_os = "linux")]
mod huge {
    use std::alloc::Layout;
    use std::ptr;

    use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};

    /// Null if the kernel refuses.
    pub(super) fn alloc(layout: Layout) -> *mut u8 {
        let (len, align) = (layout.pad_to_align().size(), layout.align());
        // SAFETY: the mapping is new, and the ends that are unmapped are parts of it.
        unsafe {
            let mapped = mmap_anonymous(
                ptr::null_mut(),
                len + align,
                ProtFlags::READ | ProtFlags::WRITE,
                MapFlags::PRIVATE,
            );
            let Ok(mapped) = mapped else { return ptr::null_mut() };
            let skip = mapped.addr().wrapping_neg() % align;
            let _ = munmap(mapped, skip);
            let _ = munmap(mapped.byte_add(skip + len), align - skip);
            mapped.byte_add(skip).cast()
        }
    }

    /// # Safety
    /// `start` came from `alloc` with this layout, and is not used again.
    pub(super) unsafe fn dealloc(start: *mut u8, layout: Layout) {
        // SAFETY: that is what `alloc` left mapped.
        let _ = unsafe { munmap(start.cast(), layout.pad_to_align().size()) };
    }
}

/// `len` zeros, whose pages cost nothing until touched; `None` if the system refuses them.
pub(crate) fn zeroed_words(len: usize) -> Option<Box<[AtomicU64]>> {
    if crate::sync::MODEL || len == 0 {
        return Some((0..len).map(|_| AtomicU64::new(0)).collect());
    }
    let layout = Layout::array::<AtomicU64>(len).ok()?;
    // SAFETY: the layout is not empty.
    let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
    advise_huge_pages(start.as_ptr(), layout.size());
    let words = NonNull::slice_from_raw_parts(start.cast::<AtomicU64>(), len);
    // SAFETY: the global allocator gave this layout, and zero bytes are a valid `std` atomic.
    Some(unsafe { Box::from_raw(words.as_ptr()) })
}

/// Random access to gigabytes is bound by TLB misses, and filling them by page faults.
fn advise_huge_pages(start: *mut u8, len: usize) {
    let skip = start.align_offset(HUGE_PAGE);
    let len = len.saturating_sub(skip) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: the range lies in an allocation of ours, and this advice changes no contents.
        // A kernel that refuses it keeps small pages.
        unsafe {
            let _ =
                rustix::mm::madvise(start.add(skip).cast(), len, rustix::mm::Advice::LinuxHugepage);
        }
    }
}
