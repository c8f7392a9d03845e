//! What ships beside the daemon: rules, dashboards, the unit, the package and the manifests.

mod backfill;
mod chart;
mod cluster;
mod crash_loop;
mod dashboards;
#[path = "../../xtask/src/deb/mod.rs"]
#[allow(dead_code, reason = "`run` builds for release, and the tests package their own binary")]
mod deb;
mod histograms;
mod lean;
mod live;
mod manifests;
mod package;
mod panels;
mod rules;
mod series;
mod sped_up;
mod stack;

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn files_in(dir: &str) -> Vec<PathBuf> {
    fs::read_dir(repository(dir)).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// Reads YAML, and so JSON too.
fn parse(path: &Path) -> Value {
    serde_norway::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

/// The objects in a stream of YAML documents.
fn objects(yaml: &str) -> Vec<Value> {
    let documents = serde_norway::Deserializer::from_str(yaml);
    documents
        .map(|document| Value::deserialize(document).unwrap())
        .filter(Value::is_object)
        .collect()
}

/// The elements of an array, and none of anything else.
fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The elements of an array that must have some, since a loop over none checks nothing.
#[track_caller]
fn some_items(value: &Value) -> impl Iterator<Item = &Value> {
    assert!(items(value).next().is_some(), "{value} has no elements");
    items(value)
}
