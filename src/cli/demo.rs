//! `tenured demo`.

use std::path::Path;

pub fn start(_area_dir: &Path) -> anyhow::Result<()> {
    anyhow::bail!("not built yet")
}
