//! `cargo xtask deb`: a Debian package of the daemon, in `target/debian`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};

const CONFIG: &str = "etc/tenured/tenured.toml";

/// Files of the repository, and where they are installed.
const COPIED: &[(&str, &str)] = &[
    ("deploy/tenured.toml", CONFIG),
    ("systemd/tenured.service", "usr/lib/systemd/system/tenured.service"),
    ("systemd/tenured.sysusers", "usr/lib/sysusers.d/tenured.conf"),
    ("systemd/tenured.tmpfiles", "usr/lib/tmpfiles.d/tenured.conf"),
    ("deploy/prometheus/rules.yml", "usr/share/tenured/rules.yml"),
    ("dashboards/json/application.json", "usr/share/tenured/dashboards/application.json"),
    ("dashboards/json/daemon.json", "usr/share/tenured/dashboards/daemon.json"),
    ("dashboards/json/fleet.json", "usr/share/tenured/dashboards/fleet.json"),
    ("docs/alerts.md", "usr/share/doc/tenured/docs/alerts.md"),
    ("deploy/debian/copyright", "usr/share/doc/tenured/copyright"),
    ("deploy/debian/postinst", "DEBIAN/postinst"),
    ("deploy/debian/prerm", "DEBIAN/prerm"),
    ("deploy/debian/postrm", "DEBIAN/postrm"),
];

/// Arguments that make the daemon print a file, and where that is installed.
const PRINTED: &[(&[&str], &str)] = &[
    (&["man"], "usr/share/man/man1/tenured.1"),
    (&["completions", "bash"], "usr/share/bash-completion/completions/tenured"),
    (&["completions", "fish"], "usr/share/fish/vendor_completions.d/tenured.fish"),
    (&["completions", "zsh"], "usr/share/zsh/vendor-completions/_tenured"),
];

/// Builds the daemon for release, packages it and prints the package's path.
pub fn run() -> anyhow::Result<()> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("xtask's parent")?;
    let target = repository.join("target");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--locked", "--bin", "tenured", "--target-dir"]);
    output(cargo.arg(&target).current_dir(repository))?;
    let package = package(repository, &target.join("release/tenured"), &target.join("debian"))?;
    println!("{}", package.display());
    Ok(())
}

/// Packages `binary` into the directory `out`.
pub fn package(repository: &Path, binary: &Path, out: &Path) -> anyhow::Result<PathBuf> {
    let tree = out.join("tree");
    if tree.exists() {
        fs::remove_dir_all(&tree)?;
    }
    let put = |path: &str, content: &[u8]| {
        let is_program = content.starts_with(b"#!") || path.starts_with("usr/bin/");
        install(&tree.join(path), content, if is_program { 0o755 } else { 0o644 })
    };
    let read = |path: PathBuf| fs::read(&path).with_context(|| format!("cannot read {path:?}"));

    put("usr/bin/tenured", &read(binary.to_owned())?)?;
    output(Command::new("strip").args(["--strip-debug", "usr/bin/tenured"]).current_dir(&tree))?;
    for (source, path) in COPIED {
        put(path, &read(repository.join(source))?)?;
    }
    for (arguments, path) in PRINTED {
        put(path, output(Command::new(binary).args(*arguments).env_clear())?.as_bytes())?;
    }
    output(Command::new("gzip").args(["-9nr", "usr/share/man"]).current_dir(&tree))?;

    let version = env!("CARGO_PKG_VERSION").replace('-', "~");
    let architecture = output(Command::new("dpkg").arg("--print-architecture"))?;
    let architecture = architecture.trim();
    let control = fs::read_to_string(repository.join("deploy/debian/control"))?;
    let control = format!(
        "{control}Version: {version}\nArchitecture: {architecture}\nDepends: {}, \
         init-system-helpers, systemd | systemd-sysusers, systemd | systemd-tmpfiles\n",
        libraries(&tree.join("usr/bin/tenured"), out)?
    );
    put("DEBIAN/control", control.as_bytes())?;
    put("DEBIAN/conffiles", format!("/{CONFIG}\n").as_bytes())?;
    // Directories were made with the caller's umask.
    output(Command::new("chmod").args(["-R", "u=rwX,go=rX"]).arg(&tree))?;

    let package = out.join(format!("tenured_{version}_{architecture}.deb"));
    let mut dpkg = Command::new("dpkg-deb");
    output(dpkg.args(["--root-owner-group", "-Zgzip", "-z6", "--build"]).args([&tree, &package]))?;
    Ok(package)
}

/// The packages, with versions, whose shared libraries `binary` needs.
fn libraries(binary: &Path, scratch: &Path) -> anyhow::Result<String> {
    // dpkg-shlibdeps runs only in what looks like a source package.
    install(&scratch.join("debian/control"), b"Source: tenured\n", 0o644)?;
    let found = output(Command::new("dpkg-shlibdeps").arg("-O").arg(binary).current_dir(scratch))?;
    let list = found.trim().strip_prefix("shlibs:Depends=");
    Ok(list.with_context(|| format!("dpkg-shlibdeps printed {found:?}"))?.to_owned())
}

fn install(path: &Path, content: &[u8], mode: u32) -> anyhow::Result<()> {
    fs::create_dir_all(path.parent().context("a file has a parent")?)?;
    fs::write(path, content).with_context(|| format!("cannot write {path:?}"))?;
    Ok(fs::set_permissions(path, Permissions::from_mode(mode))?)
}

fn output(command: &mut Command) -> anyhow::Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
