//! What every function returns, and the checks that arguments go through.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use tenured_status::*;

/// How a call went. The program can run on after any of these.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum tenured_status {
    /// It went well.
    TENURED_OK = 0,
    /// A handle is zero, closed, of another type, or another publisher's.
    TENURED_BAD_HANDLE = 1,
    /// A pointer is null, or a number is none of its constants.
    TENURED_BAD_ARGUMENT = 2,
    /// The writer has no pause open.
    TENURED_NO_PAUSE = 3,
    /// The writer already has a pause open.
    TENURED_PAUSE_OPEN = 4,
    /// Another call is using the writer.
    TENURED_BUSY = 5,
    /// The area is missing, read-only or full, so nothing is published.
    TENURED_NO_AREA = 6,
    /// The publisher was opened before a fork, so nothing is published.
    TENURED_FORKED = 7,
    /// A limit was passed, and something is left out.
    TENURED_LIMIT = 8,
    /// The library met a bug of its own.
    TENURED_INTERNAL = 9,
}

/// A sentence for a status, in static memory.
#[unsafe(no_mangle)]
pub extern "C" fn tenured_status_text(status: u32) -> *const c_char {
    const TEXTS: [&CStr; TENURED_INTERNAL as usize + 1] = [
        c"no error",
        c"a handle is zero, closed, of another type, or another publisher's",
        c"a pointer is null, or a number is none of its constants",
        c"the writer has no pause open",
        c"the writer already has a pause open",
        c"another call is using the writer",
        c"the area is missing, read-only or full",
        c"the publisher was opened before a fork",
        c"a limit was passed",
        c"tenured met a bug of its own",
    ];
    TEXTS.get(status as usize).unwrap_or(&c"not a status").as_ptr()
}

pub(crate) type Outcome<T = ()> = Result<T, tenured_status>;

/// Runs the body of an exported function, so that no panic crosses the boundary.
#[inline]
pub(crate) fn guarded(body: impl FnOnce() -> Outcome) -> tenured_status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(outcome) => outcome.err().unwrap_or(TENURED_OK),
        Err(_) => TENURED_INTERNAL,
    }
}

#[inline]
pub(crate) fn required<T>(argument: Option<T>) -> Outcome<T> {
    argument.ok_or(TENURED_BAD_ARGUMENT)
}

pub(crate) fn constant<T: Copy>(all: &[T], code: u32) -> Outcome<T> {
    required(all.get(code as usize).copied())
}

/// # Safety
/// `pointer` is null, or leads to a string that ends in a zero and outlives the result.
pub(crate) unsafe fn text<'a>(pointer: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy())
}
