//! Opening and closing, and the state that belongs to a publisher as a whole.

use std::ffi::{CStr, OsStr, c_char};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use tenured_publish::{Builder, Error, Incident, Kind, Promotion, Publisher};

use crate::counter::{COUNTERS, GAUGES, SPACES};
use crate::registry::Registry;
use crate::status::{Outcome, constant, guarded, required, text};
use crate::tenured_status::{
    TENURED_BAD_ARGUMENT, TENURED_BAD_HANDLE, TENURED_FORKED, TENURED_LIMIT, TENURED_NO_AREA,
};
use crate::workers::WORKERS;
use crate::writer::WRITERS;
use crate::{tenured_sizes, tenured_status, tenured_tuning};

pub(crate) static PUBLISHERS: Registry<Publisher, 256> = Registry::new();

/// One runtime, as the daemon sees it.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct tenured_publisher {
    /// Opaque.
    pub id: u64,
}

/// What is settled when a publisher opens. Only `runtime` is needed; zero gives each default.
#[repr(C)]
pub struct tenured_options {
    /// The runtime's label, such as `myvm`.
    pub runtime: *const c_char,
    /// The runtime's version.
    pub version: *const c_char,
    /// The collector's name.
    pub collector: *const c_char,
    /// The `application` label, unless TENURED_APPLICATION or OTEL_SERVICE_NAME is set. The default
    /// is the executable's name.
    pub application: *const c_char,
    /// Tells this heap from others in its process. By default they are numbered.
    pub instance: *const c_char,
    /// Where to publish. The default is TENURED_AREA_DIR, or else /dev/shm/tenured.
    pub area_dir: *const c_char,
    /// The kinds of pause that the collector has, such as `1 << TENURED_FULL`. The default is all.
    pub kinds: u32,
    /// The incidents that it can report, such as `1 << TENURED_ALLOCATION_STALL`.
    pub incidents: u32,
    /// One of `TENURED_PROMOTION_*`.
    pub promotion: u32,
    /// How many writers can be open at once: 1 by default, and at most 16.
    pub writers: u32,
    /// The size of each writer's ring: 256 KiB by default, and from 16 KiB to 4 MiB.
    pub ring_bytes: usize,
}

/// Opens a publisher. After TENURED_NO_AREA too, `out` has a handle, which publishes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenured_open(
    options: Option<&tenured_options>,
    out: Option<&mut MaybeUninit<tenured_publisher>>,
) -> tenured_status {
    guarded(|| {
        let out = required(out)?.write(tenured_publisher::default());
        // SAFETY: the caller passes null or a string for each text.
        let publisher = unsafe { builder(required(options)?) }?.open();
        let error = publisher.error();
        out.id = PUBLISHERS.add(0, publisher)?;
        error.as_ref().map_or(Ok(()), |error| Err(status_of(error)))
    })
}

/// Closes a publisher and every handle from it, none of which another thread may be using. To the
/// daemon, the runtime has exited. There is no need to call it before the process ends.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_close(publisher: tenured_publisher) -> tenured_status {
    guarded(|| {
        PUBLISHERS.remove(publisher.id)?;
        WRITERS.remove_all_of(publisher.id);
        WORKERS.remove_all_of(publisher.id);
        COUNTERS.remove_all_of(publisher.id);
        GAUGES.remove_all_of(publisher.id);
        SPACES.remove_all_of(publisher.id);
        Ok(())
    })
}

/// Says why nothing, or not everything, is published; having no daemon is not an error. Unless it
/// is null, `message` gets as much of the details as fits in `size` bytes. This is set-up too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenured_error(
    publisher: tenured_publisher,
    message: *mut c_char,
    size: usize,
) -> tenured_status {
    guarded(|| {
        let (outcome, details) = match PUBLISHERS.get(publisher.id).map(Publisher::error) {
            Ok(None) => (Ok(()), String::new()),
            Ok(Some(error)) => (Err(status_of(&error)), error.to_string()),
            Err(_) => (Err(TENURED_BAD_HANDLE), "the publisher is not open".to_owned()),
        };
        if !message.is_null() && size > 0 {
            let len = details.floor_char_boundary(size - 1);
            // SAFETY: the caller gives room for `size` bytes, and `len` is less.
            unsafe {
                ptr::copy_nonoverlapping(details.as_ptr().cast(), message, len);
                message.add(len).write(0);
            }
        }
        outcome
    })
}

/// False for a bad handle, after a failed set-up, and in a forked child.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_is_publishing(publisher: tenured_publisher) -> bool {
    PUBLISHERS.get(publisher.id).is_ok_and(Publisher::is_publishing)
}

/// Whether a daemon that started now would find this publisher: `tenured_is_publishing`, and its
/// segment has not been deleted. If not, open another and close this one. It makes a system call,
/// so ask from a timer and not in a collection.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_is_in_area(publisher: tenured_publisher) -> bool {
    PUBLISHERS.get(publisher.id).is_ok_and(Publisher::is_in_area)
}

/// Publishes the heap as it is now. Sizes left out keep their last value.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_set_heap(
    publisher: tenured_publisher,
    sizes: Option<&tenured_sizes>,
) -> tenured_status {
    guarded(|| {
        PUBLISHERS.get(publisher.id)?.set_heap(required(sizes)?.into());
        Ok(())
    })
}

/// Publishes how the collector is set up. Fields left out keep their last value.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_set_tuning(
    publisher: tenured_publisher,
    tuning: Option<&tenured_tuning>,
) -> tenured_status {
    guarded(|| {
        PUBLISHERS.get(publisher.id)?.set_tuning(required(tuning)?.into());
        Ok(())
    })
}

/// Registers something that `make` takes from a publisher, and says whether there was room for.
pub(crate) fn hand_out<T, H, const CAPACITY: usize, const LENDS: bool>(
    publisher: tenured_publisher,
    registry: &Registry<T, CAPACITY, LENDS>,
    out: Option<&mut MaybeUninit<H>>,
    wrap: fn(u64) -> H,
    make: impl FnOnce(&Publisher) -> Outcome<(bool, T)>,
) -> tenured_status {
    guarded(|| {
        let out = required(out)?.write(wrap(0));
        let maker = PUBLISHERS.get(publisher.id)?;
        let (had_room, made) = make(maker)?;
        *out = wrap(registry.add(publisher.id, made)?);
        limit_of(maker, had_room)
    })
}

/// A publisher that publishes nothing has room for nothing, and that is not news.
pub(crate) fn limit_of(publisher: &Publisher, had_room: bool) -> Outcome {
    if had_room || !publisher.is_publishing() { Ok(()) } else { Err(TENURED_LIMIT) }
}

fn status_of(error: &Error) -> tenured_status {
    match error {
        Error::Forked => TENURED_FORKED,
        Error::Limit(_) => TENURED_LIMIT,
        _ => TENURED_NO_AREA,
    }
}

/// # Safety
/// Each text in `options` is null, or a string that ends in a zero.
unsafe fn builder(options: &tenured_options) -> Outcome<Builder> {
    // SAFETY: the caller's promise.
    let text = |pointer| unsafe { text(pointer) };
    let mut builder = Publisher::builder(&required(text(options.runtime))?)
        .version(&text(options.version).unwrap_or_default())
        .collector(&text(options.collector).unwrap_or_default())
        .incidents(&chosen(&Incident::ALL, options.incidents)?)
        .writers(options.writers as usize);
    if let Some(application) = text(options.application) {
        builder = builder.application(&application);
    }
    if let Some(instance) = text(options.instance) {
        builder = builder.instance(&instance);
    }
    if !options.area_dir.is_null() {
        // SAFETY: the caller's promise.
        let dir = unsafe { CStr::from_ptr(options.area_dir) };
        builder = builder.area_dir(OsStr::from_bytes(dir.to_bytes()));
    }
    if options.kinds != 0 {
        builder = builder.kinds(&chosen(&Kind::ALL, options.kinds)?);
    }
    let promotions = [None, Some(Promotion::Exact), Some(Promotion::Estimated)];
    if let Some(promotion) = constant(&promotions, options.promotion)? {
        builder = builder.promotion(promotion);
    }
    if options.ring_bytes != 0 {
        builder = builder.ring_bytes(options.ring_bytes);
    }
    Ok(builder)
}

fn chosen<T: Copy>(all: &[T], mask: u32) -> Outcome<Vec<T>> {
    if mask >> all.len() != 0 {
        return Err(TENURED_BAD_ARGUMENT);
    }
    Ok((0..).zip(all).filter(|(bit, _)| mask >> bit & 1 == 1).map(|(_, &value)| value).collect())
}
