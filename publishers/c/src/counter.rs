//! Numbers that the daemon reads as they stand.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use tenured_publish::{Counter, Gauge, Space, Unit};

use crate::publisher::hand_out;
use crate::registry::Registry;
use crate::status::{constant, guarded, required, text};
use crate::{tenured_optional, tenured_publisher, tenured_status};

pub(crate) static COUNTERS: Registry<Counter, 2048> = Registry::new();
pub(crate) static GAUGES: Registry<Gauge, 2048> = Registry::new();
pub(crate) static SPACES: Registry<Space, 256> = Registry::new();

/// A total that only grows, for one thread at a time. Give each thread its own: the daemon adds up
/// the counters that share a name and unit.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tenured_counter {
    /// Opaque.
    pub id: u64,
}

/// A number that goes up and down. It has no series until it is set.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tenured_gauge {
    /// Opaque.
    pub id: u64,
}

/// The sizes of one part of the heap.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tenured_space {
    /// Opaque.
    pub id: u64,
}

/// Declares a total, exported as `tenured_policy_*_total{name}`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenured_declare_counter(
    publisher: tenured_publisher,
    name: *const c_char,
    unit: u32,
    out: Option<&mut MaybeUninit<tenured_counter>>,
) -> tenured_status {
    // SAFETY: the caller passes null or a string.
    let name = unsafe { text(name) };
    hand_out(
        publisher,
        &COUNTERS,
        out,
        |id| tenured_counter { id },
        |opened| {
            let counter = opened.counter(&required(name)?, constant(&Unit::ALL, unit)?);
            Ok((counter.is_declared(), counter))
        },
    )
}

/// Declares a gauge, exported as `tenured_policy_*{name}`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenured_declare_gauge(
    publisher: tenured_publisher,
    name: *const c_char,
    unit: u32,
    out: Option<&mut MaybeUninit<tenured_gauge>>,
) -> tenured_status {
    // SAFETY: the caller passes null or a string.
    let name = unsafe { text(name) };
    hand_out(
        publisher,
        &GAUGES,
        out,
        |id| tenured_gauge { id },
        |opened| {
            let gauge = opened.gauge(&required(name)?, constant(&Unit::ALL, unit)?);
            Ok((gauge.is_declared(), gauge))
        },
    )
}

/// Declares a part of the heap, such as `eden`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenured_declare_space(
    publisher: tenured_publisher,
    name: *const c_char,
    out: Option<&mut MaybeUninit<tenured_space>>,
) -> tenured_status {
    // SAFETY: the caller passes null or a string.
    let name = unsafe { text(name) };
    hand_out(
        publisher,
        &SPACES,
        out,
        |id| tenured_space { id },
        |opened| {
            let space = opened.space(&required(name)?);
            Ok((space.is_declared(), space))
        },
    )
}

/// Adds to a total.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_counter_add(counter: tenured_counter, amount: u64) -> tenured_status {
    guarded(|| COUNTERS.get(counter.id).map(|counter| counter.add_unguarded(amount)))
}

/// Copies a total that the collector keeps itself.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_counter_set(counter: tenured_counter, total: u64) -> tenured_status {
    guarded(|| COUNTERS.get(counter.id).map(|counter| counter.set_unguarded(total)))
}

/// Replaces a gauge's value. NaN means unknown.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_gauge_set(gauge: tenured_gauge, value: f64) -> tenured_status {
    guarded(|| GAUGES.get(gauge.id).map(|gauge| gauge.set(value)))
}

/// Replaces a space's bytes: in use, available without growing, and the most it may grow to.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_space_set(
    space: tenured_space,
    used: u64,
    capacity: tenured_optional,
    max: tenured_optional,
) -> tenured_status {
    guarded(|| SPACES.get(space.id).map(|space| space.set(used, capacity.get(), max.get())))
}
