//! The configuration: a flag beats `TENURED_*` in the environment, which beats the TOML file.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use config::builder::DefaultState;
use config::{ConfigBuilder, File, FileFormat};
use encoding_rs_io::DecodeReaderBytes;
use serde::{Deserialize, Serialize};

use crate::metric::Group;
use crate::{collector, discover, export, http, policy};

const MAX_FILE_LEN: u64 = 1 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub web: http::Settings,
    pub area: Area,
    pub log: Log,
    pub collector: collector::Settings,
    pub jvm: discover::Settings,
    pub rules: discover::Rules,
    pub policy: policy::Settings,
    pub metrics: export::Settings,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Area {
    pub dir: PathBuf,
}

impl Default for Area {
    fn default() -> Self {
        Self { dir: tenured_publish::DEFAULT_AREA_DIR.into() }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    pub level: LogLevel,
    pub format: LogFormat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Error,
    Warn,
    #[default]
    Info,
    Debug,
    Trace,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

impl Config {
    /// Reads the file and then the environment. An error names the file or variable at fault.
    pub fn load(
        file: Option<&Path>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> anyhow::Result<Self> {
        let mut layers = config::Config::builder();
        let mut config = Self::default();
        if let Some(path) = file {
            let blame = || format!("cannot use the configuration in {}", path.display());
            let text = read_text(path).with_context(blame)?;
            layers = layers.add_source(File::from_str(&text, FileFormat::Toml));
            config = Self::resolve(&layers).with_context(blame)?;
        }
        for (key, is_list) in keys() {
            let name = format!("TENURED_{}", key.replace('.', "_").to_uppercase());
            let Some(value) = variable(&name).filter(|value| !value.is_empty()) else { continue };
            layers = match is_list {
                true => {
                    layers.set_override(key, Vec::from_iter(value.split(',').map(str::trim)))?
                }
                false => layers.set_override(key, value)?,
            };
            config = Self::resolve(&layers).with_context(|| format!("cannot use ${name}"))?;
        }
        Ok(config)
    }

    fn resolve(layers: &ConfigBuilder<DefaultState>) -> anyhow::Result<Self> {
        let mut config: Self = layers.build_cloned()?.try_deserialize()?;
        config.policy.phase_detail = config.metrics.exports(Group::PhaseDetail);
        config.collector.check()?;
        config.rules.check()?;
        config.policy.check()?;
        Ok(config)
    }
}

/// Reads a small text file that a person has saved, with or without a byte-order mark.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let mut text = String::new();
    DecodeReaderBytes::new(fs::File::open(path)?)
        .take(MAX_FILE_LEN + 1)
        .read_to_string(&mut text)?;
    ensure!(text.len() as u64 <= MAX_FILE_LEN, "it is larger than 1 MiB");
    Ok(text)
}

/// Every key, such as `web.listen_address`, and whether it holds a list.
///
/// Variables are looked up from the keys and not the other way round, because the environment has
/// other `TENURED_*` names: a publisher's, and those Kubernetes makes for a service of that name.
pub fn keys() -> Vec<(String, bool)> {
    fn walk(path: String, value: &serde_json::Value, keys: &mut Vec<(String, bool)>) {
        let Some(table) = value.as_object() else { return keys.push((path, value.is_array())) };
        for (name, value) in table {
            walk(
                if path.is_empty() { name.clone() } else { format!("{path}.{name}") },
                value,
                keys,
            );
        }
    }
    let mut keys = Vec::new();
    walk(String::new(), &serde_json::json!(Config::default()), &mut keys);
    keys
}
