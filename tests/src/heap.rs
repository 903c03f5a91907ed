//! An allocator that counts, for each thread, what Rust code does with the heap. Drivers do not use it.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
    static BYTES: Cell<isize> = const { Cell::new(0) };
}

/// To be a binary's `#[global_allocator]`.
pub struct Counting;

impl Counting {
    /// How often this thread has allocated, or grown an allocation.
    pub fn allocations() -> u64 {
        ALLOCATIONS.get()
    }

    /// The bytes that this thread has allocated, less those that it has freed.
    pub fn bytes() -> isize {
        BYTES.get()
    }
}

// SAFETY: it passes everything on to the system's allocator, and its counters never allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get() + layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size() as isize);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}
