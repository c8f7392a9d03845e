//! Builds the fuzz targets with libFuzzer's counters, and runs them one after another.

use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, ensure};

use crate::shell::sh;

const RUNS: u64 = 2_000_000;
/// The one target that goes on through the model and the exporter gets this share of the runs.
const SLOW: (&str, u64) = ("page", 20);

const BUILD: &str = r#"RUSTC_WORKSPACE_WRAPPER="$PWD/fuzz/instrument.sh" CARGO_INCREMENTAL=1 \
    CARGO_PROFILE_RELEASE_LTO=false CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16 \
    cargo build --release --locked --package tenured-fuzz --features libfuzzer"#;
const OPTIONS: &str = "-seed=1 -dict=fuzz/extremes.dict -len_control=0 -reload=0 \
    -timeout=10 -rss_limit_mb=1024";

/// Takes an optional number of runs, and the names of targets.
pub fn run(mut arguments: &[String]) -> anyhow::Result<()> {
    let runs = arguments.first().and_then(|first| first.parse().ok());
    if runs.is_some() {
        arguments = &arguments[1..];
    }
    ensure!(sh(BUILD).status()?.success(), "the fuzz targets could not be built");
    let target_dir = env::var_os("CARGO_TARGET_DIR").map_or("target".into(), PathBuf::from);
    let fuzzer = target_dir.join("release/tenured-fuzz");

    let listing = sh(r#""$0""#).arg(&fuzzer).env_remove("TENURED_FUZZ_TARGET").output()?.stdout;
    let listing = String::from_utf8(listing)?;
    let all = Vec::from_iter(listing.lines().filter_map(|line| line.split_once(' ')));
    let names = Vec::from_iter(all.iter().map(|&(name, _)| name));
    let find = |wanted: &String| {
        let found = all.iter().copied().find(|(name, _)| name == wanted);
        found.with_context(|| format!("{wanted} is none of the targets: {}", names.join(" ")))
    };
    let chosen = match arguments {
        [] => all.clone(),
        wanted => wanted.iter().map(find).collect::<Result<_, _>>()?,
    };

    fs::create_dir_all("fuzz/findings")?;
    let mut failed = Vec::new();
    for (name, max_len) in chosen {
        let runs = runs.unwrap_or(RUNS) / if name == SLOW.0 { SLOW.1 } else { 1 };
        if !fuzz(&fuzzer, name, max_len, runs)? {
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "see fuzz/findings for {}", failed.join(", "));
    Ok(())
}

/// Prints libFuzzer's last line, and returns whether the target came through.
fn fuzz(fuzzer: &Path, name: &str, max_len: &str, runs: u64) -> anyhow::Result<bool> {
    let (began, log) = (Instant::now(), format!("fuzz/findings/{name}.log"));
    let line = format!(
        r#"TENURED_FUZZ_TARGET={name} "$0" {OPTIONS} -runs={runs} -max_len={max_len} \
            -artifact_prefix=fuzz/findings/{name}- fuzz/corpus/{name} 2>{log}"#
    );
    let passed = sh(&line).arg(fuzzer).status()?.success();
    let said = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
    let progress = said.lines().rfind(|line| line.contains(" cov: ")).unwrap_or_default();
    let verdict = if passed { "ok" } else { "FAILED" };
    println!("{name:16}{verdict:7}{:4} s  {progress}", began.elapsed().as_secs());
    Ok(passed)
}
