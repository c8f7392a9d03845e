//! The project's own chores, run as `cargo xtask TASK`.

mod check;
mod deb;
mod fuzz;
mod install;
mod release;
mod shell;

use std::env;
use std::path::Path;

use anyhow::bail;

const USAGE: &str = "\
usage: cargo xtask TASK

  check           install what is missing, then lint and test everything
  install         install the JDKs, servers and linters that the checks use
  lint            run the formatters and linters
  bless           rewrite the generated files that tests compare against
  fuzz [RUNS] [TARGET...]
                  fuzz the decoders, by default all of them with 2 million inputs each
  deb             build the Debian package
  release [PART]  build the parts of a release into target/dist
  check-launchers see what a real Tomcat and a real Spark job are called
  check-runtimes  read every version of Go and .NET, however it is linked or configured
  check-packages  try the chart and manifests on a real API server, and the .deb with lintian";

fn main() -> anyhow::Result<()> {
    // Cargo sets this for each run, whereas a path built in would outlive a moved checkout.
    env::set_current_dir(Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(".."))?;
    match env::args().nth(1).as_deref() {
        Some("check") => check::everything(),
        Some("install") => install::everything().finish(),
        Some("lint") => check::lint().finish(),
        Some("bless") => check::bless(),
        Some("fuzz") => fuzz::run(&Vec::from_iter(env::args().skip(2))),
        Some("deb") => deb::run().map(|package| println!("{}", package.display())),
        Some("release") => release::run(&Vec::from_iter(env::args().skip(2))),
        Some("check-launchers") => check::launchers(),
        Some("check-runtimes") => check::runtimes(),
        Some("check-packages") => check::packages(),
        _ => bail!(USAGE),
    }
}
