//! The few things that are done with Python objects, with their references counted.
//!
//! An [`Object`] exists only within a call from the interpreter, or inside an object that the
//! interpreter owns, so whoever can reach one holds the GIL. `None` means that an exception is set.

#![allow(unsafe_code, reason = "this is the boundary with CPython")]

use std::ffi::CStr;
use std::ptr::NonNull;

use pyo3_ffi as py;

/// A strong reference.
#[repr(transparent)]
pub struct Object(NonNull<py::PyObject>);

impl Object {
    /// # Safety
    /// The GIL is held, and `new` is a new reference, or null with an exception set.
    pub unsafe fn own(new: *mut py::PyObject) -> Option<Self> {
        NonNull::new(new).map(Self)
    }

    pub fn into_raw(self) -> *mut py::PyObject {
        std::mem::ManuallyDrop::new(self).0.as_ptr()
    }

    pub fn as_raw(&self) -> *mut py::PyObject {
        self.0.as_ptr()
    }

    pub fn attribute(&self, name: &CStr) -> Option<Self> {
        // SAFETY: `self` is alive, and the result is a new reference.
        unsafe { Self::own(py::PyObject_GetAttrString(self.as_raw(), name.as_ptr())) }
    }

    pub fn call(&self) -> Option<Self> {
        // SAFETY: `self` is alive, and the result is a new reference.
        unsafe { Self::own(py::PyObject_CallNoArgs(self.as_raw())) }
    }

    /// `self[key]`, as an integer.
    pub fn integer_at(&self, key: &Self) -> Option<i64> {
        // SAFETY: both are alive, and the result is a new reference.
        unsafe { integer(Self::own(py::PyObject_GetItem(self.as_raw(), key.as_raw()))?.as_raw()) }
    }

    /// The first `N` items of a tuple of integers.
    pub fn integers<const N: usize>(&self) -> Option<[i64; N]> {
        let mut values = [0; N];
        for (index, value) in (0..).zip(&mut values) {
            // SAFETY: CPython checks the type and the index, and the tuple keeps its item alive.
            *value = unsafe {
                integer(NonNull::new(py::PyTuple_GetItem(self.as_raw(), index))?.as_ptr())?
            };
        }
        Some(values)
    }

    /// Whether this is a `str` that equals `text`.
    pub fn is_text(&self, text: &CStr) -> bool {
        // SAFETY: `self` is alive, and is compared only once it is known to be a `str`.
        unsafe {
            py::PyUnicode_CheckExact(self.as_raw()) != 0
                && py::PyUnicode_CompareWithASCIIString(self.as_raw(), text.as_ptr()) == 0
        }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: the reference is ours, and the GIL is held.
        unsafe { py::Py_DecRef(self.as_raw()) }
    }
}

/// # Safety
/// The GIL is held, and `object` is alive.
unsafe fn integer(object: *mut py::PyObject) -> Option<i64> {
    // SAFETY: as the caller promises.
    unsafe {
        let value = py::PyLong_AsLongLong(object);
        (value != -1 || py::PyErr_Occurred().is_null()).then_some(value)
    }
}
