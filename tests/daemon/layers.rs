//! Imports between the top-level modules point one way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

type Imports = BTreeMap<String, BTreeSet<String>>;

fn rust_files(path: PathBuf) -> Vec<PathBuf> {
    let is_test = ["tests", "tests.rs", "node_modules"].iter().any(|name| path.ends_with(name));
    match fs::read_dir(&path) {
        _ if is_test => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| rust_files(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|end| end == "rs").then_some(path)),
    }
}

/// The first word of each path that starts at the crate's root, outside comments and tests.
fn roots(source: &str) -> Vec<String> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    let code = code.filter(|line| !line.trim_start().starts_with("//")).collect::<String>();
    let word =
        |text: &str| text.trim().split(|c: char| !c.is_alphanumeric()).next().unwrap().to_owned();
    let paths = code.split("crate::").skip(1).flat_map(|path| match path.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').map(word).collect(),
        None => vec![word(path)],
    });
    paths.collect()
}

/// Takes away the modules that import nothing, or that nothing imports, until only cycles are left.
fn in_cycles(mut imports: Imports) -> Imports {
    loop {
        let before = imports.clone();
        imports.retain(|module, used| {
            used.retain(|other| other != module && before.contains_key(other));
            !used.is_empty() && before.values().any(|used| used.contains(module))
        });
        if imports == before {
            return imports;
        }
    }
}

#[test]
fn no_top_level_module_imports_itself_through_another() {
    let mut imports = Imports::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_string_lossy().into_owned();
        let used =
            rust_files(path).into_iter().flat_map(|file| roots(&fs::read_to_string(file).unwrap()));
        imports.insert(module, used.collect());
    }
    assert_eq!(in_cycles(imports.clone()), Imports::new());

    imports.get_mut("stats").unwrap().insert("export".to_owned());
    assert!(in_cycles(imports).contains_key("stats"), "a cycle would not be noticed");
}
