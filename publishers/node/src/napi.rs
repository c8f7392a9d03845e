//! Safe forms of the few Node-API calls that the addon makes.
//!
//! An [`Env`], a [`Call`] and a [`Value`] come only from Node, and are valid until the function
//! that was given them returns. `None` from such a function is JavaScript's `undefined`.

#![allow(unsafe_code, reason = "this is the boundary with Node-API")]

use std::ffi::{CStr, c_void};
use std::mem;
use std::ptr::{self, NonNull};

use napi_sys as sys;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env(sys::napi_env);

#[repr(transparent)]
pub struct Call(sys::napi_callback_info);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Value(NonNull<sys::napi_value__>);

type Function = extern "C" fn(Env, Call) -> Option<Value>;
type CleanupHook = extern "C" fn(*mut c_void);

fn succeeded(status: sys::napi_status) -> Option<()> {
    (status == sys::Status::napi_ok).then_some(())
}

/// The value that `create` has Node write to its argument.
fn created(create: impl FnOnce(&mut sys::napi_value) -> sys::napi_status) -> Option<Value> {
    let mut value = ptr::null_mut();
    succeeded(create(&mut value))?;
    NonNull::new(value).map(Value)
}

impl Env {
    /// Arguments that were not passed are `undefined`.
    pub fn arguments<const N: usize>(self, call: Call) -> Option<[Value; N]> {
        let (mut values, mut count) = ([ptr::null_mut(); N], N);
        let (this, data) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: there is room for `count` values, and the last two may be null.
        succeeded(unsafe {
            sys::napi_get_cb_info(self.0, call.0, &mut count, values.as_mut_ptr(), this, data)
        })?;
        Vec::from_iter(values.into_iter().filter_map(NonNull::new).map(Value)).try_into().ok()
    }

    /// A string, cut at a length that no label reaches.
    pub fn text(self, value: Value) -> Option<String> {
        let (mut buffer, mut len) = ([0_u8; 256], 0);
        let (start, capacity) = (buffer.as_mut_ptr().cast(), buffer.len());
        // SAFETY: Node writes at most `capacity` bytes.
        succeeded(unsafe {
            sys::napi_get_value_string_utf8(self.0, value.0.as_ptr(), start, capacity, &mut len)
        })?;
        Some(String::from_utf8_lossy(&buffer[..len]).into_owned())
    }

    /// A positive number.
    pub fn size(self, value: Value) -> Option<u64> {
        let mut number = 0.0;
        // SAFETY: Node checks the value's type, and writes one number.
        succeeded(unsafe { sys::napi_get_value_double(self.0, value.0.as_ptr(), &mut number) })?;
        (number > 0.0).then_some(number as u64)
    }

    pub fn new_text(self, text: &str) -> Option<Value> {
        let (start, len) = (text.as_ptr().cast(), text.len().cast_signed());
        // SAFETY: Node copies `len` bytes of UTF-8.
        created(|value| unsafe { sys::napi_create_string_utf8(self.0, start, len, value) })
    }

    pub fn new_size(self, size: u64) -> Option<Value> {
        // SAFETY: Node writes one value.
        created(|value| unsafe { sys::napi_create_double(self.0, size as f64, value) })
    }

    pub fn export(self, exports: Value, name: &CStr, function: Function) -> Option<()> {
        let (name, len) = (name.as_ptr(), name.count_bytes().cast_signed());
        // SAFETY: the signatures differ only by transparent wrappers, and a null `Value` is `None`.
        let callback = unsafe { mem::transmute::<Function, sys::napi_callback>(function) };
        // SAFETY: Node copies the name, and the function takes no data.
        let function = created(|value| unsafe {
            sys::napi_create_function(self.0, name, len, callback, ptr::null_mut(), value)
        })?;
        // SAFETY: the name ends with a NUL.
        succeeded(unsafe {
            sys::napi_set_named_property(self.0, exports.0.as_ptr(), name, function.0.as_ptr())
        })
    }

    /// # Safety
    /// The hook is not there yet, or Node aborts.
    pub unsafe fn add_cleanup_hook(self, hook: CleanupHook) {
        // SAFETY: as the caller promises, and the hook takes no data.
        unsafe { sys::napi_add_env_cleanup_hook(self.0, Some(hook), ptr::null_mut()) };
    }

    pub fn remove_cleanup_hook(self, hook: CleanupHook) {
        // SAFETY: removing a hook that is not there does nothing.
        unsafe { sys::napi_remove_env_cleanup_hook(self.0, Some(hook), ptr::null_mut()) };
    }
}
