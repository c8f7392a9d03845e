//! The addon behind the `tenured` npm package: V8's own GC callbacks, which run no JavaScript.
//!
//! [`recorder`] decides what is published. [`v8`] and [`napi`] are the boundaries with V8 and with
//! Node-API. Neither needs headers or a C++ compiler, and one build serves Node.js 20 and later.

mod addon;
mod heap;
mod napi;
mod recorder;
mod v8;
