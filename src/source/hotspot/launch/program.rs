//! The program that a JVM runs, and the name that it suggests.

use std::sync::LazyLock;

use regex_lite::Regex;

/// Where the version begins in the name of a jar.
static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    let dotted = r"([-_.]v?)?\d+\.\d";
    let build_or_commit = r"[-_.](v?\d+([-_.]\d+)*|[0-9a-f]{7,40})(-SNAPSHOT)?$";
    Regex::new(&format!("{dotted}|{build_or_commit}|-SNAPSHOT")).expect("the pattern is valid")
});
/// No file has a longer name.
const MAX_FILE_NAME_LEN: usize = 255;

const TOOL_PACKAGES: [&str; 11] = [
    "com.sun.tools.",
    "jdk.internal.jshell.",
    "jdk.javadoc.",
    "jdk.jfr.internal.",
    "jdk.jpackage.",
    "jdk.jshell.",
    "jdk.nashorn.tools.",
    "jdk.tools.",
    "sun.jvm.hotspot.",
    "sun.security.tools.",
    "sun.tools.",
];
/// For a tool whose counters cannot be read.
const TOOL_LAUNCHERS: [&str; 23] = [
    "jar",
    "jarsigner",
    "javac",
    "javadoc",
    "javap",
    "jcmd",
    "jconsole",
    "jdb",
    "jdeps",
    "jfr",
    "jhsdb",
    "jimage",
    "jinfo",
    "jlink",
    "jmap",
    "jmod",
    "jpackage",
    "jps",
    "jshell",
    "jstack",
    "jstat",
    "jstatd",
    "keytool",
];
/// What `java Foo.java` really runs.
const SOURCE_LAUNCHER: &str = "com.sun.tools.javac.launcher.";

/// Launchers that start many different applications.
const LAUNCHER_PACKAGES: [&str; 12] = [
    "clojure.main",
    "io.quarkus.",
    "io.vertx.",
    "org.apache.catalina.startup.",
    "org.apache.karaf.",
    "org.apache.spark.deploy.SparkSubmit",
    "org.apache.spark.scheduler.cluster.k8s.",
    "org.codehaus.plexus.classworlds.",
    "org.eclipse.jetty.",
    "org.springframework.boot.loader.",
    "org.tanukisoftware.wrapper.",
    "play.core.server.",
];

pub enum Program {
    /// A file name, without its directory.
    Jar(String),
    /// A main class with its package, or a module that names its own.
    Class(String),
    /// The native program, where nothing more is known.
    Launcher(String),
}

impl Program {
    pub fn jar(path: &str) -> Self {
        let name = file_name(path);
        Self::Jar(name[..name.floor_char_boundary(MAX_FILE_NAME_LEN)].to_owned())
    }

    /// Takes a jar, a source file, a class or `module/class`.
    pub fn parse(word: &str) -> Self {
        if word.ends_with(".jar") || word.ends_with(".war") {
            return Self::jar(word);
        }
        let class = match word.split_once('/') {
            _ if word.ends_with(".java") => file_name(word).trim_end_matches(".java"),
            // Unless the slashes stand for the dots of a package, as launchers allow.
            Some((_module, class)) if class.contains('.') => class,
            _ if word.starts_with(['/', '.']) => file_name(word),
            _ => word,
        };
        Self::Class(class.replace('/', "."))
    }

    /// Takes HotSpot's own record: the program and then its arguments, joined by spaces.
    pub fn from_command(command: &str) -> Option<Self> {
        let mut programs = command.split_whitespace().map(Self::parse);
        programs.find(|program| {
            !program.class().is_some_and(|class| class.starts_with(SOURCE_LAUNCHER))
        })
    }

    pub fn class(&self) -> Option<&str> {
        if let Self::Class(class) = self { Some(class) } else { None }
    }

    pub fn jar_file(&self) -> Option<&str> {
        if let Self::Jar(file) = self { Some(file) } else { None }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Class(name) | Self::Launcher(name) => name,
            Self::Jar(file) => {
                without_version(file.trim_end_matches(".jar").trim_end_matches(".war"))
            }
        }
    }

    pub fn is_jdk_tool(&self) -> bool {
        match self {
            Self::Class(class) => TOOL_PACKAGES.iter().any(|package| class.starts_with(package)),
            Self::Launcher(name) => TOOL_LAUNCHERS.contains(&name.as_str()),
            Self::Jar(_) => false,
        }
    }

    pub fn is_launcher(&self) -> bool {
        LAUNCHER_PACKAGES.iter().any(|package| self.name().starts_with(package))
    }
}

pub fn without_version(name: &str) -> &str {
    let name = &name[..name.floor_char_boundary(MAX_FILE_NAME_LEN)];
    let version = VERSION.find(name).filter(|version| version.start() > 0);
    version.map_or(name, |version| &name[..version.start()])
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_version_of_a_jar_has_the_same_name() {
        let versions = [
            "",
            "-1.4.2",
            "-1.5.0-SNAPSHOT",
            "-1.0-all",
            "_2.13-3.1",
            "-v2",
            "-v2.1",
            "1.4",
            ".1.4",
            "-7-SNAPSHOT",
            "-SNAPSHOT",
            "-2024-01-31",
            "-3f2a9c1",
            "-2.0.0.RELEASE",
            "-1.0+build.5",
        ];
        for name in ["shop", "s3-proxy", "shop-2fa", "route-53-sync", "com.acme.shop"] {
            for version in versions {
                let path = format!("/opt/v1.2/{name}{version}.jar");
                assert_eq!(Program::parse(&path).name(), name, "{path}");
            }
        }
        assert_eq!(Program::parse("1.2.war").name(), "1.2");
    }

    #[test]
    fn a_source_file_is_no_tool_though_the_compiler_runs_it() {
        for (command, expected) in [
            ("jdk.compiler/com.sun.tools.javac.launcher.Main a/Foo.java x", Some("Foo")),
            ("jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher Foo.java", Some("Foo")),
            ("com/acme/Shop x", Some("com.acme.Shop")),
            ("jdk.compiler/com.sun.tools.javac.Main Foo.java", None),
            ("jdk.jcmd/sun.tools.jstat.Jstat -gc 1", None),
            ("sun.tools.jstat.Jstat -gc 1", None),
        ] {
            let program = Program::from_command(command).unwrap();
            assert_eq!((!program.is_jdk_tool()).then(|| program.name()), expected, "{command}");
        }
    }
}
