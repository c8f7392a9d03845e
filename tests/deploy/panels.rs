//! Every panel, on the lean preset: real runtimes, Prometheus 3 with the shipped rules, and then
//! Grafana's own libraries. One job keeps native histograms and has a namespace; the other is plain.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use regex_lite::Regex;
use serde_json::{Value, json};
use tempfile::TempDir;
use tenured_testkit::{
    Child, Daemon, Jdk, Jvm, Prometheus, Sandbox, daemon, go_puppet, missing, need, succeed, tool,
    wait_until,
};

use crate::dashboards::{self, Variables};
use crate::histograms::{NATIVE_HISTOGRAMS, job};
use crate::sped_up::sped_up;
use crate::{items, read, repository};

const NATIVE: &str = "tenured-native";
const CLASSIC: &str = "tenured-classic";

const G1: &str = "-XX:+UseG1GC -Xms64m -Xmx64m -Xmn4m -XX:ParallelGCThreads=2 \
    -XX:InitiatingHeapOccupancyPercent=20 -XX:-G1UseAdaptiveIHOP -XX:MaxMetaspaceSize=64m \
    -XX:+UnlockDiagnosticVMOptions -XX:G1SummarizeRSetStatsPeriod=20 \
    -Xlog:gc*,gc+phases=debug,gc+remset*=trace:file=gc.log";

/// No runtime here has these, so a query of one is only checked for its syntax and its names.
const NOT_STAGED: [&str; 3] = [
    "tenured_memory_limit_bytes",
    "tenured_forecast_memory_limit_seconds",
    "tenured_runtime_series_dropped",
];

fn is_staged(query: &str) -> bool {
    !NOT_STAGED.iter().any(|metric| query.contains(metric))
}

fn start_prometheus(
    program: &Path,
    dir: &Path,
    daemons: &[&Daemon],
    application: &str,
) -> Prometheus {
    let rules = dir.join("rules.yml");
    fs::write(&rules, sped_up(&read("deploy/prometheus/rules.yml"))).unwrap();
    let text_only = json!({"scrape_protocols": ["PrometheusText0.0.4"]});
    let classic = job(CLASSIC, daemons, application, text_only);
    let mut native = job(NATIVE, daemons, application, json!({}));
    native["metric_relabel_configs"].as_array_mut().unwrap().push(json!({
        "source_labels": ["__name__", "pid"],
        "regex": "tenured_runtime_info;.*|tenured_(finding|runtime_exits_total);",
        "target_label": "pod_namespace",
        "replacement": "production",
    }));
    let config = json!({"rule_files": [rules], "scrape_configs": [native, classic]});
    Prometheus::start_with(program, &config.to_string(), &[NATIVE_HISTOGRAMS])
}

fn start_jvm(jdk: &Jdk, application: &str, options: &str) -> Jvm {
    jdk.puppet(options.split(' ').chain([&*format!("-Dotel.service.name={application}")]))
}

/// Leaks 1 MiB a second, with a full collection each time, until it dies of that.
fn leak(jdk: &Jdk, application: &str) -> Jvm {
    let mut jvm = start_jvm(jdk, application, "-XX:+UseSerialGC -Xms64m -Xmx64m -Xmn8m");
    jvm.run("retain 4000");
    ["allocate 1 100 1", "gc"].repeat(100).into_iter().for_each(|command| jvm.begin(command));
    jvm
}

/// A busy Go program, in a sandbox with a daemon that may therefore read memory.
fn start_go(application: &str) -> Option<(Daemon, Child, Sandbox)> {
    let (program, sandbox) = (go_puppet("1.26", &[])?, Sandbox::new()?);
    let daemon =
        sandbox.daemon(env!("CARGO_BIN_EXE_tenured")).env("TENURED_METRICS_PRESET", "lean");
    let mut command = sandbox.command(program);
    command.env("TENURED_APPLICATION", application).stdin(Stdio::piped()).stdout(Stdio::null());
    let go = Child::spawn(&mut command);
    writeln!(go.stdin.as_ref().unwrap(), "work 100 0").unwrap();
    Some((daemon.start(), go, sandbox))
}

/// What each panel would draw, by `dashboard/type/title`.
fn render(node: &Path, prometheus: &Prometheus, variables: &Variables) -> Value {
    let dashboards = json!({"dashboards": dashboards::dashboards()}).to_string();
    let input = tempfile::NamedTempFile::new().unwrap();
    fs::write(&input, variables.fill(&dashboards)).unwrap();
    let mut command = Command::new(node);
    command.arg("--no-warnings").arg(repository("tests/deploy/grafana/render.js"));
    let printed = succeed(command.arg(&prometheus.url).stdin(File::open(&input).unwrap()));
    serde_json::from_str(&printed).unwrap_or_else(|_| panic!("{printed}"))
}

/// Those that show nothing though they query something that is staged.
fn empty_panels(rendered: &Value) -> Vec<String> {
    let mut empty = Vec::new();
    for dashboard in dashboards::dashboards() {
        for panel in dashboards::panels(&dashboard) {
            let parts = [&dashboard["uid"], &panel["type"], &panel["title"]];
            let name = parts.map(|part| part.as_str().unwrap()).join("/");
            let mut queries =
                items(&panel["targets"]).map(|target| target["expr"].as_str().unwrap());
            if items(&rendered[&name]).next().is_none() && queries.any(is_staged) {
                empty.push(name);
            }
        }
    }
    empty
}

fn names(frame: &Value) -> Vec<&str> {
    items(&frame["fields"]).map(|field| field["name"].as_str().unwrap()).collect()
}

fn shown<'a>(frame: &'a Value, name: &str) -> Vec<&'a str> {
    let field = items(&frame["fields"]).find(|field| field["name"] == name).expect(name);
    items(&field["shown"]).map(|text| text.as_str().unwrap()).collect()
}

/// After one slow scrape a table can lack a row or a column, and still not be empty.
fn has_whole_tables(rendered: &Value, is_native: bool, pid: u32) -> bool {
    let mut expected =
        vec!["application", "pod_namespace", "job", "kind", "Change", "Baseline", "Now", "p99"];
    expected.retain(|&column| is_native || column != "pod_namespace");
    let columns = names(&rendered["tenured-fleet/table/By regression"][0]);
    let pids = shown(&rendered["tenured-application/table/Runtimes"][0], "pid");
    println!("columns: {columns:?}, pids: {pids:?}");
    columns == expected && pids.contains(&&*pid.to_string())
}

fn check_display(rendered: &Value, is_native: bool) {
    for (panel, frames) in rendered.as_object().unwrap() {
        if panel.contains("/table/") {
            assert_eq!(items(frames).count(), 1, "{panel} is not one table");
        }
        for field in items(frames).flat_map(|frame| items(&frame["fields"])) {
            let name = field["name"].as_str().unwrap();
            let is_unnamed = name.trim().is_empty() || name.starts_with("Value");
            assert!(!is_unnamed || panel.contains("/stat/"), "{panel} has a field {name:?}");
            for (value, text) in items(&field["values"]).zip(items(&field["shown"])) {
                let expected =
                    value.as_str().map(|label| if label.is_empty() { "-" } else { label });
                assert!(
                    expected.is_none_or(|expected| expected == text),
                    "{panel} shows {value} as {text}"
                );
            }
        }
    }
    let frame = |name: &str| &rendered[format!("tenured-{name}")][0];
    let runtimes = frame("application/table/Runtimes");
    let duration = Regex::new(r"^[\d.]+ (ms|s|mins?)$").unwrap();
    assert!(shown(runtimes, "Age").iter().all(|age| duration.is_match(age)), "{runtimes}");
    assert!(shown(frame("fleet/table/By cost"), "Worst")[0].ends_with('%'));
    let heap = shown(frame("application/timeseries/Heap"), "used");
    assert!(heap.iter().any(|size| size.ends_with(" MiB")), "{heap:?}");

    let heatmap = &rendered["tenured-application/heatmap/Pause lengths"];
    let types = Vec::from_iter(items(heatmap).map(|frame| &frame["type"]));
    assert_eq!(types, [if is_native { "heatmap-cells" } else { "heatmap-rows" }]);
}

/// One test, because the rules take most of a minute to gather the history that all of it needs.
#[test]
fn on_the_lean_preset_a_jvm_has_few_series_and_every_panel_shows_something() {
    let (jdk, program, node) =
        (need!(Jdk::find(17)), need!(tool("prometheus3")), need!(tool("node")));
    if !repository("tests/deploy/grafana/node_modules").exists() {
        return missing("Grafana's libraries").unwrap_or_default();
    }
    let (application, dir) = (format!("panels-{}", std::process::id()), TempDir::new().unwrap());
    let config = format!(
        "metrics.preset = 'lean'\njvm.read_memory = false\n[[rules]]\nname = 'demo'\napplication = '{application}'"
    );
    let daemon = daemon!().arg("demo").config(&config).start();
    let go = need!(start_go(&application));
    let prometheus = start_prometheus(&program, dir.path(), &[&daemon, &go.0], &application);

    let mut g1 = start_jvm(&jdk, &application, G1);
    g1.run("retain 16");
    g1.begin("allocate 1e9 10 50");
    let _unreadable = start_jvm(&jdk, &application, "-Xmx16m -XX:-UsePerfData");
    // From now on, each JVM is a change of settings.
    let settled = "application:tenured_runtime_settings_info:count";
    wait_until("the first settings are known", || prometheus.query(settled).pop());
    let mut leaker = leak(&jdk, &application);
    for _crash in 0..3 {
        let mut jvm = start_jvm(&jdk, &application, "-XX:+UseSerialGC -Xmx16m");
        daemon.watches(jvm.pid());
        jvm.begin("hoard 100");
        jvm.process.wait().unwrap();
    }
    let variables = [NATIVE, CLASSIC].map(|job| Variables {
        job,
        application: &application,
        ..Default::default()
    });
    for query in dashboards::queries().iter().filter(|query| is_staged(query)) {
        wait_until(&format!("this returns data: {query}"), || {
            if leaker.process.try_wait().unwrap().is_some() {
                leaker = leak(&jdk, &application);
            }
            let ever = format!("last_over_time(({query})[10h:1m])");
            variables.iter().all(|chosen| chosen.has_data(&prometheus, &ever)).then_some(())
        });
    }

    let of_g1 = format!("{{job='{NATIVE}', pid='{}', __name__=~'tenured_.*'}}", g1.pid());
    let series = wait_until("it has the phases of a marking cycle too", || {
        let series = prometheus.query(&of_g1);
        series
            .iter()
            .any(|sample| sample["metric"]["phase"] == "finalize_marking")
            .then_some(series)
    });
    println!("the G1 JVM has {} series", series.len());
    assert!(series.len() <= 100, "{} series: {series:#?}", series.len());

    for variables in &variables {
        let is_native = variables.job == NATIVE;
        let rendered = wait_until("every panel shows something", || {
            let rendered = render(&node, &prometheus, variables);
            let empty = empty_panels(&rendered);
            println!("empty: {empty:?}");
            (empty.is_empty() && has_whole_tables(&rendered, is_native, g1.pid()))
                .then_some(rendered)
        });
        check_display(&rendered, is_native);
    }

    let in_namespace = |namespace| Variables { namespace, ..variables[0] };
    let by_application =
        dashboards::queries().into_iter().filter(|query| query.contains("application=\""));
    let is_variable = |query: &str| {
        ["pod_namespace", "kind"]
            .iter()
            .any(|label| query.starts_with(&format!("count by ({label}) ")))
    };
    for query in by_application.filter(|query| !is_variable(query)) {
        assert!(!in_namespace("staging").has_data(&prometheus, &query), "{query}");
    }
    let heap =
        dashboards::queries().into_iter().find(|query| query.contains("tenured_heap_used_bytes"));
    let (production, heap) = (in_namespace("production"), heap.unwrap());
    wait_until("its namespace has it", || production.has_data(&prometheus, &heap).then_some(()));
}
