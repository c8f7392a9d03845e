//! The header in the repository is the one that the source generates.

use std::{env, fs};

#[test]
fn the_header_is_up_to_date() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate();
    let mut generated = Vec::new();
    bindings.unwrap().write(&mut generated);
    if env::var_os("TENURED_BLESS").is_some() {
        fs::write("include/tenured.h", &generated).unwrap();
    }
    assert!(
        fs::read("include/tenured.h").unwrap() == generated,
        "run `make header` in publishers/c"
    );
}
