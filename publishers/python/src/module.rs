//! The extension module and its one class, as `_native.pyi` describes them.
//!
//! Every function here is called by the interpreter, with live arguments. "The GIL is held" also
//! stands for a thread that is attached to a free-threaded interpreter.

#![allow(unsafe_code, reason = "this is the boundary with CPython")]

use std::ffi::{CStr, c_char, c_int};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{ptr, slice};

use pyo3_ffi::{self as py, Py_ssize_t, PyMethodDef, PyMethodDefPointer, PyObject};

use crate::object::Object;
use crate::recorder::{OLDEST, Outcome, Recorder, Triggers};

/// A `tenured._native.Recorder`.
#[repr(C)]
struct Instance {
    header: PyObject,
    state: State,
}

struct State {
    recorder: Mutex<Recorder>,
    gc: Gc,
}

/// Looked up once, so that a collection looks up nothing by name.
struct Gc {
    get_count: Object,
    get_threshold: Object,
    generation_key: Object,
    collected_key: Object,
    uncollectable_key: Object,
}

impl Gc {
    /// # Safety
    /// The GIL is held.
    unsafe fn import() -> Option<Self> {
        // SAFETY: the GIL is held, and the result is a new reference.
        let key = |key: &CStr| unsafe { Object::own(py::PyUnicode_InternFromString(key.as_ptr())) };
        // SAFETY: as above.
        let gc = unsafe { Object::own(py::PyImport_ImportModule(c"gc".as_ptr())) }?;
        Some(Self {
            get_count: gc.attribute(c"get_count")?,
            get_threshold: gc.attribute(c"get_threshold")?,
            generation_key: key(c"generation")?,
            collected_key: key(c"collected")?,
            uncollectable_key: key(c"uncollectable")?,
        })
    }

    fn triggers(&self) -> Option<Triggers> {
        let counts = self.get_count.call()?.integers()?;
        Some(Triggers { counts, thresholds: self.get_threshold.call()?.integers()? })
    }
}

impl State {
    /// Never held across a call into Python, which could collect and come back here, or fork. Only
    /// a free-threaded interpreter can ask for it on two threads at once.
    fn recorder(&self) -> MutexGuard<'_, Recorder> {
        self.recorder.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn on_collection(&self, phase: &Object, info: &Object) -> Option<()> {
        let generation = info.integer_at(&self.gc.generation_key)? as usize;
        if phase.is_text(c"start") {
            let triggers = if generation == OLDEST { Some(self.gc.triggers()?) } else { None };
            self.recorder().begin(generation, triggers);
            return Some(());
        }
        let collected = info.integer_at(&self.gc.collected_key)? as u64;
        let uncollectable = info.integer_at(&self.gc.uncollectable_key)? as u64;
        self.recorder().end(&Outcome { generation, collected, uncollectable });
        let is_inferred = self.recorder().infer_triggers(generation);
        if is_inferred { Some(()) } else { self.publish_triggers() }
    }

    fn reopen(&self) -> Option<()> {
        self.recorder().reopen();
        self.publish_triggers()
    }

    fn publish_triggers(&self) -> Option<()> {
        let triggers = self.gc.triggers()?;
        self.recorder().set_triggers(triggers);
        Some(())
    }
}

/// # Safety
/// `instance` came from [`new`], and outlives the reference.
unsafe fn state<'a>(instance: *mut PyObject) -> &'a State {
    // SAFETY: as the caller promises.
    unsafe { &(*instance.cast::<Instance>()).state }
}

/// What a method that returns `None` gives the interpreter.
fn none_or_raise(outcome: Option<()>) -> *mut PyObject {
    // SAFETY: only methods call this, and they hold the GIL.
    outcome.map_or(ptr::null_mut(), |()| unsafe { py::Py_NewRef(py::Py_None()) })
}

unsafe extern "C" fn new(
    class: *mut py::PyTypeObject,
    arguments: *mut PyObject,
    _keywords: *mut PyObject,
) -> *mut PyObject {
    let [mut application, mut version] = [ptr::null::<c_char>(); 2];
    let mut is_incremental: c_int = 0;
    // SAFETY: the format gives two C strings that live as long as `arguments`, and a flag. The
    // allocation has the size of an `Instance`, whose state is written before anything can read it.
    let mut create = || unsafe {
        let format = c"ysp:Recorder".as_ptr();
        let (first, second) = (&raw mut application, &raw mut version);
        if py::PyArg_ParseTuple(arguments, format, first, second, &raw mut is_incremental) == 0 {
            return None;
        }
        let [application, version] =
            [application, version].map(|text| CStr::from_ptr(text).to_string_lossy());
        let gc = Gc::import()?;
        let instance = Object::own(py::PyType_GenericAlloc(class, 0))?;
        let recorder = Mutex::new(Recorder::open(&application, &version, is_incremental != 0));
        (&raw mut (*instance.as_raw().cast::<Instance>()).state).write(State { recorder, gc });
        state(instance.as_raw()).publish_triggers()?;
        Some(instance)
    };
    create().map_or(ptr::null_mut(), Object::into_raw)
}

unsafe extern "C" fn deallocate(instance: *mut PyObject) {
    // SAFETY: this was the last reference to what `new` made, which held one to its class.
    unsafe {
        let class = py::Py_TYPE(instance);
        (&raw mut (*instance.cast::<Instance>()).state).drop_in_place();
        py::PyObject_Free(instance.cast());
        py::Py_DecRef(class.cast());
    }
}

unsafe extern "C" fn on_collection(
    instance: *mut PyObject,
    arguments: *mut *mut PyObject,
    count: Py_ssize_t,
) -> *mut PyObject {
    // SAFETY: there are `count` live arguments, each laid out as an `Object` and only borrowed.
    unsafe {
        if count != 2 {
            py::PyErr_SetString(py::PyExc_TypeError, c"expected a phase and its info".as_ptr());
            return ptr::null_mut();
        }
        let arguments = slice::from_raw_parts(arguments.cast::<Object>(), 2);
        none_or_raise(state(instance).on_collection(&arguments[0], &arguments[1]))
    }
}

unsafe extern "C" fn reopen(instance: *mut PyObject, _: *mut PyObject) -> *mut PyObject {
    // SAFETY: CPython calls a method only on an instance of its class.
    none_or_raise(unsafe { state(instance) }.reopen())
}

unsafe extern "C" fn error(instance: *mut PyObject, _: *mut PyObject) -> *mut PyObject {
    // SAFETY: CPython calls a method only on an instance of its class.
    let error = unsafe { state(instance) }.recorder().error();
    let Some(text) = error.map(|error| error.to_string()) else { return none_or_raise(Some(())) };
    // SAFETY: CPython copies that many bytes of UTF-8.
    unsafe { py::PyUnicode_FromStringAndSize(text.as_ptr().cast(), text.len() as Py_ssize_t) }
}

const fn method(name: &'static CStr, flags: c_int, function: PyMethodDefPointer) -> PyMethodDef {
    PyMethodDef { ml_name: name.as_ptr(), ml_meth: function, ml_flags: flags, ml_doc: ptr::null() }
}

static mut METHODS: [PyMethodDef; 4] = [
    method(
        c"on_collection",
        py::METH_FASTCALL,
        PyMethodDefPointer { PyCFunctionFast: on_collection },
    ),
    method(c"reopen", py::METH_NOARGS, PyMethodDefPointer { PyCFunction: reopen }),
    method(c"error", py::METH_NOARGS, PyMethodDefPointer { PyCFunction: error }),
    PyMethodDef::zeroed(),
];

unsafe extern "C" fn add_class(module: *mut PyObject) -> c_int {
    let slot = |slot, pfunc| py::PyType_Slot { slot, pfunc };
    let mut slots = [
        slot(py::Py_tp_new, new as *mut _),
        slot(py::Py_tp_dealloc, deallocate as *mut _),
        slot(py::Py_tp_methods, (&raw mut METHODS).cast()),
        slot(0, ptr::null_mut()),
    ];
    let mut spec = py::PyType_Spec {
        name: c"tenured._native.Recorder".as_ptr(),
        basicsize: size_of::<Instance>() as c_int,
        itemsize: 0,
        flags: (py::Py_TPFLAGS_DEFAULT | py::Py_TPFLAGS_IMMUTABLETYPE) as _,
        slots: slots.as_mut_ptr(),
    };
    // SAFETY: the class copies the spec and its slots, and what they point to is static.
    unsafe {
        Object::own(py::PyType_FromSpec(&raw mut spec))
            .map_or(-1, |class| py::PyModule_AddType(module, class.as_raw().cast()))
    }
}

/// `Py_mod_gil`, set to `Py_MOD_GIL_NOT_USED`. Without it, importing the module would turn the GIL
/// on in a free-threaded interpreter. One before 3.13 refuses the slot, and does not name it.
const NEEDS_NO_GIL: py::PyModuleDef_Slot =
    py::PyModuleDef_Slot { slot: 4, value: ptr::without_provenance_mut(1) };

/// The first is only for interpreters that know it.
static mut MODULE_SLOTS: [py::PyModuleDef_Slot; 3] = [
    NEEDS_NO_GIL,
    py::PyModuleDef_Slot { slot: py::Py_mod_exec, value: add_class as *mut _ },
    py::PyModuleDef_Slot { slot: 0, value: ptr::null_mut() },
];

static mut MODULE: py::PyModuleDef = py::PyModuleDef {
    m_base: py::PyModuleDef_HEAD_INIT,
    m_name: c"tenured._native".as_ptr(),
    m_doc: ptr::null(),
    m_size: 0,
    m_methods: ptr::null_mut(),
    m_slots: (&raw mut MODULE_SLOTS).cast(),
    m_traverse: None,
    m_clear: None,
    m_free: None,
};

#[unsafe(export_name = "PyInit__native")]
unsafe extern "C" fn initialize() -> *mut PyObject {
    // SAFETY: the version is a static C string.
    let version = unsafe { CStr::from_ptr(py::Py_GetVersion()) }.to_bytes();
    let is_before_3_13 = [b"3.10", b"3.11", b"3.12"].iter().any(|&old| version.starts_with(old));
    // SAFETY: the definition is static, and is touched only under the interpreter's lock on imports.
    unsafe {
        if is_before_3_13 {
            MODULE.m_slots = &raw mut MODULE_SLOTS[1];
        }
        py::PyModuleDef_Init(&raw mut MODULE)
    }
}
