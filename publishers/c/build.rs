//! Gives the shared library the name that it is installed under.

fn main() {
    let major = env!("CARGO_PKG_VERSION_MAJOR");
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libtenured.so.{major}");
    println!("cargo::rerun-if-changed=build.rs");
}
