//! The part of V8's public C++ interface that Node-API lacks: GC callbacks and the heap's spaces.
//!
//! V8 promises no stable ABI, so this leans on as little as it can. A mangled name spells out its
//! function's parameters, so if one changes the addon fails to load, and nothing is called amiss.
//! What a name does not cover is two plain structs and the flags below. The tests compare all that
//! comes through them with Node's own figures.

#![allow(unsafe_code, reason = "this is the boundary with V8")]

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{self, NonNull};

/// `v8::GCType`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct GcType(u32);

impl GcType {
    pub const SCAVENGE: Self = Self(1);
    pub const MINOR_MARK_SWEEP: Self = Self(1 << 1);
    pub const MARK_COMPACT: Self = Self(1 << 2);
    /// Only the step that starts a cycle. V8 calls back for none of the later ones.
    pub const INCREMENTAL_MARKING: Self = Self(1 << 3);
    /// All but the running of weak callbacks, which is the embedder's work and no collection.
    const COLLECTIONS: Self = Self(0b1111);
}

/// `v8::GCCallbackFlags`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct GcFlags(u32);

impl GcFlags {
    pub fn is_forced(self) -> bool {
        self.0 & 1 << 2 != 0
    }
}

pub type Callback = extern "C" fn(Isolate, GcType, GcFlags, *mut c_void);

/// V8 fills these structs in, so there is room for members that a later version may append.
type Spare = [usize; 27];

/// `v8::HeapSpaceStatistics`.
#[repr(C)]
struct SpaceStatistics {
    name: *const c_char,
    size: usize,
    used: usize,
    available: usize,
    physical: usize,
    spare: Spare,
}

/// `v8::ResourceConstraints`.
#[derive(Default)]
#[repr(C)]
struct ResourceConstraints {
    code_range: usize,
    max_old_generation: usize,
    spare: Spare,
}

unsafe extern "C" {
    #[link_name = "_ZN2v87Isolate13TryGetCurrentEv"]
    fn try_get_current() -> Option<Isolate>;
    #[link_name = "_ZN2v87Isolate21AddGCPrologueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_S2_"]
    fn add_prologue(isolate: Isolate, callback: Callback, data: *mut c_void, filter: GcType);
    #[link_name = "_ZN2v87Isolate21AddGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_S2_"]
    fn add_epilogue(isolate: Isolate, callback: Callback, data: *mut c_void, filter: GcType);
    #[link_name = "_ZN2v87Isolate24RemoveGCPrologueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_"]
    fn remove_prologue(isolate: Isolate, callback: Callback, data: *mut c_void);
    #[link_name = "_ZN2v87Isolate24RemoveGCEpilogueCallbackEPFvPS0_NS_6GCTypeENS_15GCCallbackFlagsEPvES4_"]
    fn remove_epilogue(isolate: Isolate, callback: Callback, data: *mut c_void);
    #[link_name = "_ZN2v87Isolate18NumberOfHeapSpacesEv"]
    fn number_of_spaces(isolate: Isolate) -> usize;
    #[link_name = "_ZN2v87Isolate22GetHeapSpaceStatisticsEPNS_19HeapSpaceStatisticsEm"]
    fn get_space(isolate: Isolate, statistics: &mut SpaceStatistics, index: usize) -> bool;
    #[link_name = "_ZN2v819ResourceConstraints17ConfigureDefaultsEmm"]
    safe fn configure_defaults(constraints: &mut ResourceConstraints, memory: u64, virtual_: u64);
}

/// The limit that V8 gives the old generation on a machine with this much memory.
pub fn default_old_limit(memory_bytes: u64) -> u64 {
    let mut constraints = ResourceConstraints::default();
    configure_defaults(&mut constraints, memory_bytes, 0);
    constraints.max_old_generation as u64
}

/// One space of the heap, in bytes.
pub struct Space {
    pub name: &'static CStr,
    pub used: u64,
    pub committed: u64,
}

/// This thread's JavaScript heap. It is valid for the call from V8 or Node in which it was got.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Isolate(NonNull<c_void>);

impl Isolate {
    pub fn current() -> Option<Self> {
        // SAFETY: it only reads a thread-local.
        unsafe { try_get_current() }
    }

    /// # Safety
    /// These callbacks are not there yet, or V8 aborts.
    pub unsafe fn add_callbacks(self, prologue: Callback, epilogue: Callback) {
        // SAFETY: this is the isolate's thread, and the callbacks take no data.
        unsafe {
            add_prologue(self, prologue, ptr::null_mut(), GcType::COLLECTIONS);
            add_epilogue(self, epilogue, ptr::null_mut(), GcType::COLLECTIONS);
        }
    }

    /// # Safety
    /// These callbacks were added, or V8 aborts.
    pub unsafe fn remove_callbacks(self, prologue: Callback, epilogue: Callback) {
        // SAFETY: this is the isolate's thread.
        unsafe {
            remove_prologue(self, prologue, ptr::null_mut());
            remove_epilogue(self, epilogue, ptr::null_mut());
        }
    }

    pub fn space_count(self) -> usize {
        // SAFETY: this is the isolate's thread.
        unsafe { number_of_spaces(self) }
    }

    /// Allocates nothing, so it can be called in a GC callback.
    pub fn space(self, index: usize) -> Option<Space> {
        // SAFETY: zeros are a valid pointer and sizes. V8 checks the index, and on success leaves
        // a string literal in `name`.
        unsafe {
            let mut statistics: SpaceStatistics = std::mem::zeroed();
            get_space(self, &mut statistics, index).then(|| Space {
                name: CStr::from_ptr(statistics.name),
                used: statistics.used as u64,
                committed: statistics.size as u64,
            })
        }
    }
}
