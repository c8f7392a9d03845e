//! Gives numbers to the objects that C holds.
//!
//! A handle is a serial number, never reused, above the index of a slot. A slot's `handle` is set
//! after its value is written, and cleared before that is dropped. There is no lock for a fork to
//! leave held. The slots are on the heap, where a conservative collector does not scan them.

use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::status::Outcome;
use crate::tenured_status::{TENURED_BAD_HANDLE, TENURED_BUSY, TENURED_LIMIT};

pub const INDEX_BITS: u32 = u16::BITS;
/// What a slot has in place of a handle. Neither has the index of any slot, so neither is found.
const FREE: u64 = u64::MAX;
const CHANGING: u64 = FREE - 1;

/// The values of one that `LENDS` go to one caller at a time. Those of any other are shared.
pub struct Registry<T, const CAPACITY: usize, const LENDS: bool = false> {
    slots: OnceLock<Box<[Slot<T>; CAPACITY]>>,
}

/// A cache line each, so that lending one does not slow the users of its neighbours.
#[repr(align(64))]
struct Slot<T> {
    handle: AtomicU64,
    /// The handle of the publisher that it came from.
    owner: AtomicU64,
    is_lent: AtomicBool,
    value: UnsafeCell<MaybeUninit<T>>,
}

// SAFETY: a value is written only while its slot is `CHANGING`, which one thread wins. Otherwise it
// is shared, or lent to one caller. The header forbids closing what another thread is using.
unsafe impl<T: Send + Sync> Sync for Slot<T> {}

impl<T, const CAPACITY: usize, const LENDS: bool> Registry<T, CAPACITY, LENDS> {
    pub const fn new() -> Self {
        assert!(CAPACITY <= CHANGING as u16 as usize);
        Self { slots: OnceLock::new() }
    }

    pub fn add(&self, owner: u64, value: T) -> Outcome<u64> {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let slots = self.slots.get_or_init(|| {
            // Not by way of an array, which a small stack could not hold.
            let slots = Vec::from_iter((0..CAPACITY).map(|_| Slot::free()));
            slots.try_into().unwrap_or_else(|_| unreachable!())
        });
        let (index, slot) =
            (0..).zip(slots.iter()).find(|(_, slot)| slot.claim(FREE)).ok_or(TENURED_LIMIT)?;
        // SAFETY: we have claimed the slot, and no handle leads to it.
        unsafe { (*slot.value.get()).write(value) };
        let handle = SERIAL.fetch_add(1, Relaxed) << INDEX_BITS | index;
        slot.owner.store(owner, Relaxed);
        slot.handle.store(handle, Release);
        Ok(handle)
    }

    #[inline]
    fn find(&self, handle: u64) -> Outcome<&Slot<T>> {
        let slot = self.slots.get().and_then(|slots| slots.get(usize::from(handle as u16)));
        slot.filter(|slot| slot.handle.load(Acquire) == handle).ok_or_else(|| {
            std::hint::cold_path();
            TENURED_BAD_HANDLE
        })
    }

    pub fn remove(&self, handle: u64) -> Outcome {
        self.find(handle)?.empty(handle).then_some(()).ok_or(TENURED_BAD_HANDLE)
    }

    pub fn remove_all_of(&self, owner: u64) {
        for slot in self.slots.get().into_iter().flat_map(|slots| slots.iter()) {
            let handle = slot.handle.load(Acquire);
            if handle < CHANGING && slot.owner() == owner {
                slot.empty(handle);
            }
        }
    }
}

impl<T, const CAPACITY: usize> Registry<T, CAPACITY, false> {
    #[inline]
    pub fn get(&self, handle: u64) -> Outcome<&T> {
        // SAFETY: the handle is current, and this registry never lends.
        self.find(handle).map(|slot| unsafe { slot.value() })
    }

    #[inline]
    pub fn get_with_owner(&self, handle: u64) -> Outcome<(&T, u64)> {
        // SAFETY: the handle is current, and this registry never lends.
        self.find(handle).map(|slot| (unsafe { slot.value() }, slot.owner()))
    }
}

impl<T, const CAPACITY: usize> Registry<T, CAPACITY, true> {
    /// Gives `borrower` sole use of the value, and the handle of its owner.
    #[inline]
    pub fn lend(&self, handle: u64, borrower: impl FnOnce(&mut T, u64) -> Outcome) -> Outcome {
        let slot = self.find(handle)?;
        if slot.is_lent.swap(true, Acquire) {
            return Err(TENURED_BUSY);
        }
        // SAFETY: the handle is current, and `is_lent` keeps every other borrower out.
        let outcome = borrower(unsafe { (*slot.value.get()).assume_init_mut() }, slot.owner());
        slot.is_lent.store(false, Release);
        outcome
    }
}

impl<T> Slot<T> {
    fn free() -> Self {
        let (handle, owner, is_lent) = (FREE.into(), 0.into(), false.into());
        Self { handle, owner, is_lent, value: MaybeUninit::uninit().into() }
    }

    /// # Safety
    /// It has a current handle, and is never lent.
    #[inline]
    unsafe fn value(&self) -> &T {
        // SAFETY: so the value is written, and nothing changes it.
        unsafe { (*self.value.get()).assume_init_ref() }
    }

    #[inline]
    fn owner(&self) -> u64 {
        self.owner.load(Relaxed)
    }

    fn claim(&self, from: u64) -> bool {
        self.handle.compare_exchange(from, CHANGING, Acquire, Relaxed).is_ok()
    }

    fn empty(&self, handle: u64) -> bool {
        let is_ours = self.claim(handle);
        if is_ours {
            // SAFETY: we have claimed it from a current handle, so it has a value that none can reach.
            unsafe { (*self.value.get()).assume_init_drop() };
            // A fork can leave it lent to a thread that the child does not have.
            self.is_lent.store(false, Relaxed);
            self.handle.store(FREE, Release);
        }
        is_ours
    }
}
