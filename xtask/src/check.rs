//! Every formatter, linter, type checker and test.

use crate::install;
use crate::shell::Steps;

/// The program that each needs, and its command line.
const LINTS: &[(&str, &str)] = &[
    ("cargo", "cargo fmt --all --check"),
    (
        "cargo",
        "cargo clippy --workspace --all-targets --features libfuzzer --locked -- -D warnings",
    ),
    (
        "cargo-deny",
        "cargo-deny --workspace --all-features check --config xtask/deny.toml licenses sources",
    ),
    ("actionlint", "actionlint .github/workflows/*.yml"),
    ("shellcheck", "shellcheck .ci/run deploy/debian/p* $(git ls-files '*.sh')"),
    ("clang-format", "cd publishers/c && clang-format --dry-run -Werror boehm/*.[ch] tests/*.c"),
    ("cppcheck", CPPCHECK),
    ("ruff", "cd dashboards && ruff check && ruff format --check"),
    ("mypy", "cd dashboards && mypy"),
    ("ruff", "ruff check --config publishers/python/pyproject.toml publishers/python tests"),
    (
        "ruff",
        "ruff format --check --config publishers/python/pyproject.toml publishers/python tests",
    ),
    ("mypy", "cd publishers/python && mypy"),
    ("npm", "cd publishers/node && npm run -s lint"),
    ("npm", "cd src/http/status_page && npm run -s check"),
    (
        "sh",
        r#"PATH="$TOOLS/go1.26/go/bin:$PATH" && test -z "$(gofmt -l tests)" && go vet $(git ls-files '*.go')"#,
    ),
    ("checkstyle", "checkstyle -c xtask/checkstyle.xml $(git ls-files '*.java')"),
    ("javac", r#"javac -Xlint:all -Werror -d "$TOOLS/classes" $(git ls-files '*.java')"#),
];

const CPPCHECK: &str = "cd publishers/c && cppcheck -q --error-exitcode=1 \
    --enable=warning,style,portability -DGC_CALLBACK= -Iinclude -Iboehm boehm tests ../../tests/host";

pub fn everything() -> anyhow::Result<()> {
    let mut steps = install::everything().and(lint());
    steps.run("cargo", "cargo test --workspace --locked --no-fail-fast");
    steps.finish()
}

pub fn lint() -> Steps {
    let mut steps = Steps::default();
    LINTS.iter().for_each(|(program, line)| steps.run(program, line));
    steps
}

/// The checks whose tools are too large or slow for every run.
pub fn packages() -> anyhow::Result<()> {
    let mut steps = install::everything().and(install::package_checkers());
    steps.run("cargo", "cargo test --test deploy --locked -- --ignored cluster:: package::");
    steps.finish()
}

/// Real launchers are large downloads, so their names are checked apart too.
pub fn launchers() -> anyhow::Result<()> {
    let mut steps = install::everything().and(install::launchers());
    steps.run("cargo", "cargo test --test host --locked -- --ignored launchers::");
    steps.finish()
}

/// Every version of Go and .NET, in every way of linking and with every collector.
pub fn runtimes() -> anyhow::Result<()> {
    let mut steps = install::everything().and(install::other_runtimes());
    steps.run("cargo", "cargo test --test runtimes --locked -- --include-ignored");
    steps.run("cargo", "cargo test --test languages --locked -- --ignored free_threaded");
    steps.finish()
}

pub fn bless() -> anyhow::Result<()> {
    let mut steps = Steps::default();
    steps.run(
        "cargo",
        "TENURED_BLESS=1 cargo test --test daemon --test deploy --test diagnosis --test perfdata golden",
    );
    steps.finish()
}
