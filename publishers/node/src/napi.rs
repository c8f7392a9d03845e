//! The few calls of Node-API that the addon makes. Binding crates would take longer to build than
//! all the rest of it.
//!
//! An [`Env`], a [`Call`] and a [`Value`] come only from Node, and are valid until the function
//! that was given them returns. `None` from such a function is JavaScript's `undefined`.

#![allow(unsafe_code, reason = "this is the boundary with Node-API")]

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{self, NonNull};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env(NonNull<c_void>);

#[repr(transparent)]
pub struct Call(NonNull<c_void>);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Value(NonNull<c_void>);

type Function = extern "C" fn(Env, Call) -> Option<Value>;
type CleanupHook = extern "C" fn(*mut c_void);

#[repr(transparent)]
struct Status(i32);

impl Status {
    fn ok(self) -> Option<()> {
        (self.0 == 0).then_some(())
    }
}

unsafe extern "C" {
    fn napi_get_cb_info(
        env: Env,
        call: Call,
        count: &mut usize,
        arguments: *mut Option<Value>,
        this: *mut Value,
        data: *mut *mut c_void,
    ) -> Status;
    fn napi_get_value_string_utf8(
        env: Env,
        value: Value,
        buffer: *mut u8,
        capacity: usize,
        len: &mut usize,
    ) -> Status;
    fn napi_create_string_utf8(
        env: Env,
        text: *const u8,
        len: usize,
        result: &mut Option<Value>,
    ) -> Status;
    fn napi_create_function(
        env: Env,
        name: *const c_char,
        name_len: usize,
        function: Function,
        data: *mut c_void,
        result: &mut Option<Value>,
    ) -> Status;
    fn napi_set_named_property(
        env: Env,
        object: Value,
        name: *const c_char,
        value: Value,
    ) -> Status;
    fn napi_add_env_cleanup_hook(env: Env, hook: CleanupHook, data: *mut c_void) -> Status;
    fn napi_remove_env_cleanup_hook(env: Env, hook: CleanupHook, data: *mut c_void) -> Status;
    safe fn napi_get_value_double(env: Env, value: Value, result: &mut f64) -> Status;
    safe fn napi_create_double(env: Env, value: f64, result: &mut Option<Value>) -> Status;
}

impl Env {
    /// Those that were not passed are `undefined`.
    pub fn arguments<const N: usize>(self, call: Call) -> Option<[Value; N]> {
        let (mut values, mut count) = ([None; N], N);
        let (this, data) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: there is room for `count` values, and the last two may be null.
        unsafe { napi_get_cb_info(self, call, &mut count, values.as_mut_ptr(), this, data) }
            .ok()?;
        values.into_iter().flatten().collect::<Vec<_>>().try_into().ok()
    }

    /// A string, cut after more than any label holds.
    pub fn text(self, value: Value) -> Option<String> {
        let (mut buffer, mut len) = ([0; 256], 0);
        let (start, capacity) = (buffer.as_mut_ptr(), buffer.len());
        // SAFETY: Node writes at most `capacity` bytes.
        unsafe { napi_get_value_string_utf8(self, value, start, capacity, &mut len) }.ok()?;
        Some(String::from_utf8_lossy(&buffer[..len]).into_owned())
    }

    /// A positive number.
    pub fn size(self, value: Value) -> Option<u64> {
        let mut number = 0.0;
        napi_get_value_double(self, value, &mut number).ok()?;
        (number > 0.0).then_some(number as u64)
    }

    pub fn new_text(self, text: &str) -> Option<Value> {
        let mut value = None;
        // SAFETY: Node copies that many bytes of UTF-8.
        unsafe { napi_create_string_utf8(self, text.as_ptr(), text.len(), &mut value) }.ok()?;
        value
    }

    pub fn new_size(self, size: u64) -> Option<Value> {
        let mut value = None;
        napi_create_double(self, size as f64, &mut value).ok()?;
        value
    }

    pub fn export(self, exports: Value, name: &CStr, function: Function) -> Option<()> {
        let (mut value, len) = (None, name.count_bytes());
        // SAFETY: Node copies the name, and the function takes no data.
        unsafe {
            napi_create_function(self, name.as_ptr(), len, function, ptr::null_mut(), &mut value)
                .ok()?;
            napi_set_named_property(self, exports, name.as_ptr(), value?).ok()
        }
    }

    /// # Safety
    /// The hook is not there yet, or Node aborts.
    pub unsafe fn add_cleanup_hook(self, hook: CleanupHook) {
        // SAFETY: as the caller promises, and the hook takes no data.
        unsafe { napi_add_env_cleanup_hook(self, hook, ptr::null_mut()) };
    }

    pub fn remove_cleanup_hook(self, hook: CleanupHook) {
        // SAFETY: removing a hook that is not there does nothing.
        unsafe { napi_remove_env_cleanup_hook(self, hook, ptr::null_mut()) };
    }
}
