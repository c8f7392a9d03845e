//! `cargo xtask deb`: a Debian package of the daemon, in `target/debian`.

pub mod notices;

use std::env;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};

const CONFIG: &str = "etc/tenured/tenured.toml";
const CHANGELOG: &str = "usr/share/doc/tenured/changelog";
const NOTICES: &str = "usr/share/doc/tenured/THIRD-PARTY";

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
    ("deploy/debian/copyright", "usr/share/doc/tenured/copyright"),
    ("deploy/debian/lintian-overrides", "usr/share/lintian/overrides/tenured"),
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

/// Builds the daemon for release, and returns its path.
pub fn build(repository: &Path) -> anyhow::Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--locked", "--bin", "tenured"]).current_dir(repository);
    output(&mut cargo)?;
    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
    Ok(repository.join(target).join("release/tenured"))
}

/// Builds the daemon, packages it and returns the package's path.
pub fn run() -> anyhow::Result<PathBuf> {
    let (repository, maintainer) = (env::current_dir()?, maintainer()?);
    package(&repository, &build(&repository)?, &maintainer, &repository.join("target/debian"))
}

/// Packages `binary` into the directory `out`.
pub fn package(
    repository: &Path,
    binary: &Path,
    maintainer: &str,
    out: &Path,
) -> anyhow::Result<PathBuf> {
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
    for page in fs::read_dir(repository.join("docs"))? {
        let (name, path) = page.map(|page| (page.file_name(), page.path()))?;
        if path.extension() == Some("md".as_ref()) {
            put(&format!("usr/share/doc/tenured/docs/{}", name.display()), &read(path)?)?;
        }
    }
    let strip = ["--remove-section=.comment", "--strip-unneeded", "usr/bin/tenured"];
    output(Command::new("strip").args(strip).current_dir(&tree))?;
    for (source, path) in COPIED {
        put(path, &read(repository.join(source))?)?;
    }
    for (arguments, path) in PRINTED {
        put(path, output(Command::new(binary).args(*arguments).env_clear())?.as_bytes())?;
    }

    let version = env!("CARGO_PKG_VERSION").replace('-', "~");
    put(CHANGELOG, changelog(&version, maintainer)?.as_bytes())?;
    put(NOTICES, notices::third_party(repository)?.as_bytes())?;
    let mut gzip = Command::new("gzip");
    output(gzip.args(["-9nr", "usr/share/man", CHANGELOG, NOTICES]).current_dir(&tree))?;

    let architecture = output(Command::new("dpkg").arg("--print-architecture"))?;
    let architecture = architecture.trim();
    let control = fs::read_to_string(repository.join("deploy/debian/control"))?;
    let control = format!(
        "{control}Maintainer: {maintainer}\nVersion: {version}\nArchitecture: {architecture}\n\
         Depends: {}, systemd | systemd-sysusers, systemd | systemd-tmpfiles\n",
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

/// Whoever builds it, named as for Debian's own tools, or else the author of the last commit.
fn maintainer() -> anyhow::Result<String> {
    if let (Ok(name), Ok(address)) = (env::var("DEBFULLNAME"), env::var("DEBEMAIL")) {
        return Ok(format!("{name} <{address}>"));
    }
    output(Command::new("git").args(["log", "-1", "--pretty=format:%an <%ae>"]))
        .context("set DEBFULLNAME and DEBEMAIL to name the package's maintainer")
}

fn changelog(version: &str, maintainer: &str) -> anyhow::Result<String> {
    let date = output(Command::new("date").arg("--rfc-email"))?;
    Ok(format!(
        "tenured ({version}) unstable; urgency=medium\n\n  * Package version {version}.\n\n \
         -- {maintainer}  {date}"
    ))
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
