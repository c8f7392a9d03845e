//! Builds the Go and .NET puppets in `tests/runtimes/programs`, once for each version of their source.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::{missing, succeed, tools_dir};

/// A program that `cargo xtask install` puts among the tools, such as `go1.26/go/bin/go`.
pub fn installed(path: &str) -> Option<PathBuf> {
    Some(tools_dir().join(path)).filter(|tool| tool.is_file()).or_else(|| missing(path))
}

/// The Go puppet, built by a release such as `1.26` with these flags.
pub fn go_puppet(release: &str, flags: &[&str]) -> Option<PathBuf> {
    let go = installed(&format!("go{release}/go/bin/go"))?;
    let folder = built("puppet.go", (release, flags), |source, folder| {
        let mut build = Command::new(&go);
        build.env("GOROOT", tools_dir().join(format!("go{release}/go"))).env("CC", "cc");
        build.env("GOTOOLCHAIN", "local").env("GOCACHE", tools_dir().join("go-build"));
        let is_cgo = flags.iter().any(|flag| flag.contains("-linkmode=external"));
        build.env("CGO_ENABLED", if is_cgo { "1" } else { "0" });
        succeed(build.arg("build").args(flags).arg("-o").arg(folder.join("puppet")).arg(source));
    });
    Some(folder.join("puppet"))
}

/// The .NET puppet's assembly, which runs on .NET 8 and later. The compiler is run by itself,
/// since a project would need packages from NuGet.
pub fn dotnet_puppet() -> Option<PathBuf> {
    let (sdk, oldest) = (dotnet(10)?, dotnet(8)?);
    let only_entry =
        |folder: PathBuf| fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    let folder = built("Puppet.cs", (), |source, folder| {
        let libraries = only_entry(oldest.with_file_name("shared/Microsoft.NETCore.App"));
        let mut compile = Command::new(&sdk);
        compile.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1").current_dir(folder);
        compile.arg(only_entry(sdk.with_file_name("sdk")).join("Roslyn/bincore/csc.dll"));
        compile.args(["-nologo", "-nullable:enable", "-warn:9999", "-warnaserror"]).arg(source);
        for name in ["Private.CoreLib", "Runtime", "Console"] {
            compile.arg(format!("-r:{}/System.{name}.dll", libraries.display()));
        }
        succeed(compile.arg("-out:Puppet.dll"));
        let options = serde_json::json!({"runtimeOptions": {
            "rollForward": "Major",
            "framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"},
        }});
        fs::write(folder.join("Puppet.runtimeconfig.json"), options.to_string()).unwrap();
    });
    Some(folder.join("Puppet.dll"))
}

/// The launcher of a major version of .NET.
pub fn dotnet(major: u32) -> Option<PathBuf> {
    installed(&format!("dotnet{major}/lib/dotnet/dotnet"))
}

/// The folder that `build` has filled from this source, now or in an earlier run.
fn built(source: &str, variant: impl Hash, build: impl FnOnce(&Path, &Path)) -> PathBuf {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../runtimes/programs").join(source);
    let mut hasher = DefaultHasher::new();
    (fs::read(&source).unwrap(), variant).hash(&mut hasher);
    let all = tools_dir().join("puppets");
    let folder = all.join(format!("{:x}", hasher.finish()));
    if !folder.exists() {
        fs::create_dir_all(&all).unwrap();
        let draft = TempDir::new_in(&all).unwrap();
        build(&source, draft.path());
        // Another test may have got there first.
        assert!(fs::rename(&draft, &folder).is_ok() || folder.exists());
    }
    folder
}
