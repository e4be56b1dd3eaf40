//! The engine's allocator. A run makes millions of small allocations of a few sizes, so freed blocks wait in one list
//! for each size. They are never merged or given back: the next run needs the same ones.

#![allow(unsafe_code, reason = "an allocator cannot be written without")]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr::null_mut;

/// The sizes of small blocks are multiples of this, which is also their alignment.
const STEP: usize = 16;
const SIZES: usize = 48;

pub struct Heap<A> {
    source: A,
    /// A free block begins with the address of the next.
    free: [Cell<*mut u8>; SIZES],
}

// SAFETY: this target has one thread.
#[cfg(all(target_arch = "wasm32", not(target_feature = "atomics")))]
unsafe impl<A> Sync for Heap<A> {}

impl<A> Heap<A> {
    pub const fn over(source: A) -> Self {
        Self { source, free: [const { Cell::new(null_mut()) }; SIZES] }
    }

    /// Nothing for a block that is left to the source.
    fn list(&self, layout: Layout) -> Option<&Cell<*mut u8>> {
        self.free.get(layout.size().wrapping_sub(1) / STEP).filter(|_| layout.align() <= STEP)
    }
}

// SAFETY: a list holds only blocks of its own size, each of which has room for an address and is in nobody's use.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Heap<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(list) = self.list(layout) else { return unsafe { self.source.alloc(layout) } };
        let block = list.get();
        if block.is_null() {
            return unsafe { self.source.alloc(Layout::from_size_align_unchecked(layout.size(), STEP).pad_to_align()) };
        }
        list.set(unsafe { block.cast::<*mut u8>().read() });
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match self.list(layout) {
            Some(list) => unsafe { block.cast::<*mut u8>().write(list.replace(block)) },
            None => unsafe { self.source.dealloc(block, layout) },
        }
    }
}

#[cfg(test)]
mod tests {
    use std::alloc::System;

    use super::*;

    #[test]
    fn blocks_are_aligned_keep_what_is_in_them_and_are_used_again() {
        let (heap, mut rng) = (Heap::over(System), fastrand::Rng::with_seed(1));
        let mut held: Vec<(*mut u8, Layout, u8)> = Vec::new();
        for _ in 0..20_000 {
            if held.is_empty() || rng.bool() {
                let layout = Layout::from_size_align(rng.usize(1..2 * SIZES * STEP), 1 << rng.u8(..7)).unwrap();
                let (block, filling) = (unsafe { heap.alloc(layout) }, rng.u8(..));
                assert_eq!(block.addr() % layout.align(), 0);
                unsafe { block.write_bytes(filling, layout.size()) };
                held.push((block, layout, filling));
            } else {
                let (block, layout, filling) = held.swap_remove(rng.usize(..held.len()));
                assert!(unsafe { std::slice::from_raw_parts(block, layout.size()) }.iter().all(|it| *it == filling));
                unsafe { heap.dealloc(block, layout) };
                assert!(heap.list(layout).is_none_or(|list| list.get() == block));
            }
        }
    }
}
