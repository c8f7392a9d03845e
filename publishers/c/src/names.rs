//! Names that are declared during set-up, for records to use.
//!
//! A name's handle is its publisher's serial number above its own, so another's is told apart.

use std::borrow::Cow;
use std::ffi::c_char;
use std::mem::MaybeUninit;

use tenured_publish::{Kind, Phase, Publisher};

use crate::publisher::{PUBLISHERS, limit_of};
use crate::registry::INDEX_BITS;
use crate::status::{Outcome, constant, guarded, required, text};
use crate::tenured_status::TENURED_BAD_HANDLE;
use crate::{tenured_publisher, tenured_status};

/// A finer name for a kind of pause. A name that is left zero is ignored wherever it is used.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tenured_step {
    /// Opaque.
    pub id: u64,
}

/// What set a pause off.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tenured_cause {
    /// Opaque.
    pub id: u64,
}

/// A part of a pause.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tenured_phase {
    /// Opaque.
    pub id: u64,
}

/// What a phase's workers count.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tenured_work_item {
    /// Opaque.
    pub id: u64,
}

/// Work that runs beside the program.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tenured_concurrent_phase {
    /// Opaque.
    pub id: u64,
}

/// Declares a finer name for some pauses of `kind`. Names are 1 to 56 bytes, and a publisher has
/// room for 512 of all sorts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenured_declare_step(
    publisher: tenured_publisher,
    kind: u32,
    name: *const c_char,
    out: Option<&mut MaybeUninit<tenured_step>>,
) -> tenured_status {
    // SAFETY: the caller passes null or a string.
    let name = unsafe { text(name) };
    declare(
        publisher,
        name,
        out,
        |id| tenured_step { id },
        |opened, name| Ok(opened.step(constant(&Kind::ALL, kind)?, name).to_raw()),
    )
}

/// Declares a reason for pauses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenured_declare_cause(
    publisher: tenured_publisher,
    name: *const c_char,
    out: Option<&mut MaybeUninit<tenured_cause>>,
) -> tenured_status {
    // SAFETY: the caller passes null or a string.
    let name = unsafe { text(name) };
    declare(
        publisher,
        name,
        out,
        |id| tenured_cause { id },
        |opened, name| Ok(opened.cause(name).to_raw()),
    )
}

/// Declares a main phase of the pauses of `kind`. Main phases must not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenured_declare_phase(
    publisher: tenured_publisher,
    kind: u32,
    name: *const c_char,
    out: Option<&mut MaybeUninit<tenured_phase>>,
) -> tenured_status {
    // SAFETY: the caller passes null or a string.
    let name = unsafe { text(name) };
    declare(
        publisher,
        name,
        out,
        |id| tenured_phase { id },
        |opened, name| Ok(opened.phase(constant(&Kind::ALL, kind)?, name).to_raw()),
    )
}

/// Declares a finer phase, whose time is part of `parent`'s.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenured_declare_subphase(
    publisher: tenured_publisher,
    parent: tenured_phase,
    name: *const c_char,
    out: Option<&mut MaybeUninit<tenured_phase>>,
) -> tenured_status {
    // SAFETY: the caller passes null or a string.
    let name = unsafe { text(name) };
    declare(
        publisher,
        name,
        out,
        |id| tenured_phase { id },
        |opened, name| Ok(opened.subphase(parent.of(publisher.id)?, name).to_raw()),
    )
}

/// Declares something that the workers of `phase` count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenured_declare_work_item(
    publisher: tenured_publisher,
    phase: tenured_phase,
    name: *const c_char,
    out: Option<&mut MaybeUninit<tenured_work_item>>,
) -> tenured_status {
    // SAFETY: the caller passes null or a string.
    let name = unsafe { text(name) };
    declare(
        publisher,
        name,
        out,
        |id| tenured_work_item { id },
        |opened, name| Ok(opened.work_item(phase.of(publisher.id)?, name).to_raw()),
    )
}

/// Declares work that runs beside the program.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenured_declare_concurrent_phase(
    publisher: tenured_publisher,
    name: *const c_char,
    out: Option<&mut MaybeUninit<tenured_concurrent_phase>>,
) -> tenured_status {
    // SAFETY: the caller passes null or a string.
    let name = unsafe { text(name) };
    declare(
        publisher,
        name,
        out,
        |id| tenured_concurrent_phase { id },
        |opened, name| Ok(opened.concurrent_phase(name).to_raw()),
    )
}

impl tenured_phase {
    #[inline]
    pub(crate) fn of(self, publisher: u64) -> Outcome<Phase> {
        raw_name(self.id, publisher).map(Phase::from_raw)
    }
}

/// The number of a name, if `publisher` declared it.
#[inline]
pub(crate) fn raw_name(name: u64, publisher: u64) -> Outcome<u16> {
    let is_its_own = name == 0 || name >> INDEX_BITS == publisher >> INDEX_BITS;
    is_its_own.then_some(name as u16).ok_or(TENURED_BAD_HANDLE)
}

fn declare<H>(
    publisher: tenured_publisher,
    name: Option<Cow<str>>,
    out: Option<&mut MaybeUninit<H>>,
    wrap: fn(u64) -> H,
    declare: impl FnOnce(&Publisher, &str) -> Outcome<u16>,
) -> tenured_status {
    guarded(|| {
        let out = required(out)?.write(wrap(0));
        let declarer = PUBLISHERS.get(publisher.id)?;
        let raw = declare(declarer, &required(name)?)?;
        *out = wrap(publisher.id >> INDEX_BITS << INDEX_BITS | u64::from(raw));
        limit_of(declarer, raw != 0)
    })
}
