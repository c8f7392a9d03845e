//! Installs the real runtimes, servers and linters that the checks use, where it can.

use crate::shell::{Steps, has, succeeds, tools_dir};

const DEBIAN: &[&str] =
    &["checkstyle", "curl", "openjdk-17-jdk-headless", "prometheus", "shellcheck", "strace"];

/// conda-forge has these, and Debian only 17.
const JDKS: [u32; 4] = [8, 11, 21, 25];

pub fn everything() -> Steps {
    let mut steps = Steps::default();
    debian(&mut steps);
    for version in JDKS {
        conda(&mut steps, &format!("jdk{version}"), &format!("openjdk={version}"), "javac");
    }
    steps.forgive()
}

fn debian(steps: &mut Steps) {
    let is_missing = |package: &&str| {
        !succeeds(&format!("dpkg-query -W -f '${{Status}}' {package} | grep -q 'ok installed'"))
    };
    let missing = DEBIAN.iter().copied().filter(is_missing).collect::<Vec<_>>().join(" ");
    if missing.is_empty() {
        return;
    }
    let install = format!("apt-get install -y -qq --no-install-recommends {missing}");
    if has("apt-get") && succeeds(r#"[ "$(id -u)" = 0 ]"#) {
        steps.run(
            "apt-get",
            &format!("apt-get update -qq; DEBIAN_FRONTEND=noninteractive {install}"),
        );
    } else {
        steps.skip(format!("{install} (needs root, on Debian)"));
    }
}

/// Makes the environment `prefix`, unless it has `program` already.
fn conda(steps: &mut Steps, prefix: &str, package: &str, program: &str) {
    if !tools_dir().join(prefix).join("bin").join(program).exists() {
        let line =
            format!(r#"micromamba create -q -y -p "$TOOLS/{prefix}" -c conda-forge {package}"#);
        steps.run("micromamba", &line);
    }
}
