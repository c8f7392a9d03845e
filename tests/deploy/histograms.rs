//! The protobuf format and its native histograms, as real Prometheus 2 and 3 take them.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tenured_testkit::{Daemon, Jdk, Jvm, Prometheus, assert_close, daemon, need, tool, wait_until};

use crate::dashboards::{self, Variables};

pub const NATIVE_HISTOGRAMS: &str = "--enable-feature=native-histograms";
const PROTOBUF: &str =
    "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited";

/// A name that text must escape, and long enough that its length takes two bytes in protobuf.
fn application() -> String {
    format!("{:é<64}", "a \"shop\" \\ ")
}

/// A job that scrapes the daemons, with `settings` added, and keeps one application's series.
pub fn job(name: &str, daemons: &[&Daemon], application: &str, mut settings: Value) -> Value {
    let pattern = format!("|{}", regex_lite::escape(application));
    settings["job_name"] = json!(name);
    settings["scrape_interval"] = json!("500ms");
    let targets = Vec::from_iter(daemons.iter().map(|daemon| daemon.address()));
    settings["static_configs"] = json!([{"targets": targets}]);
    settings["metric_relabel_configs"] =
        json!([{"action": "keep", "source_labels": ["application"], "regex": pattern}]);
    settings
}

/// A JVM that has paused for many lengths and is now idle, with those lengths from its own log. It
/// has no perfdata, whose timer a busy machine could part from the log's.
fn collected(jdk: &Jdk, daemon: &Daemon, scrapers: &[&Prometheus]) -> (Jvm, Vec<f64>) {
    let name = format!("-Dotel.service.name={}", application());
    let options = "-XX:+UseG1GC -Xmx96m -Xmn4m -XX:-UsePerfData -Xlog:gc:gc.log";
    let mut jvm = jdk.puppet(options.split(' ').chain([&*name]));
    daemon
        .wait_for(jvm.pid(), "its log is read", |scrape| scrape.value("gc_pauses_total").is_some());
    for prometheus in scrapers {
        let empty = "histogram_count(tenured_gc_pause_seconds{job='tenured', kind='full'}) == 0";
        wait_until("an empty histogram is native too", || prometheus.query(empty).pop());
    }
    jvm.run("retain 4");
    for percent_surviving in [0, 5, 50] {
        jvm.run(&format!("allocate 250 {percent_surviving}"));
    }
    let log = jvm.read("gc.log");
    let seconds = |line: &str| {
        line.rsplit(' ').next().unwrap().trim_end_matches("ms").parse::<f64>().unwrap() / 1e3
    };
    let mut pauses =
        Vec::from_iter(log.lines().filter(|line| line.contains("Pause Young")).map(seconds));
    pauses.sort_by(f64::total_cmp);
    (jvm, pauses)
}

fn number(series: &Value) -> f64 {
    series["value"][1].as_str().unwrap().parse().unwrap()
}

/// A job's samples that do not move while the JVM is idle, by their labels other than `job`.
fn steady_samples(prometheus: &Prometheus, job: &str) -> BTreeMap<String, f64> {
    let names =
        "tenured_(build_info|runtime_info|heap_max_bytes|gc_pauses_total|gc_pause_seconds_.+)";
    let samples = prometheus.query(&format!("{{job='{job}', __name__=~'{names}', kind!='cycle'}}"));
    let by_labels = |mut series: Value| {
        series["metric"]["job"].take();
        (series["metric"].to_string(), number(&series))
    };
    samples.into_iter().map(by_labels).collect()
}

#[test]
fn prometheus_2_and_3_take_the_native_histogram_and_the_classic_buckets_match_the_text() {
    let (jdk, second, third) = (Jdk::find(17), tool("prometheus"), tool("prometheus3"));
    let (jdk, second, third) = (need!(jdk), need!(second), need!(third));
    let daemon = daemon!().config("jvm.read_memory = false").start();
    let job = |name, settings| job(name, &[&daemon], &application(), settings);
    let start = |program, jobs| {
        let config = json!({"scrape_configs": jobs}).to_string();
        Prometheus::start_with(program, &config, &[NATIVE_HISTOGRAMS])
    };
    let second = start(&second, vec![job("tenured", json!({}))]);
    let third = start(
        &third,
        vec![
            job("tenured", json!({})),
            job("both", json!({"always_scrape_classic_histograms": true})),
            job("text", json!({"scrape_protocols": ["PrometheusText0.0.4"]})),
        ],
    );
    let (_jvm, pauses) = collected(&jdk, &daemon, &[&second, &third]);

    let young = "tenured_gc_pause_seconds{job='tenured', kind='young'}";
    for prometheus in [&second, &third] {
        let is_complete = format!("histogram_count({young}) == {}", pauses.len());
        let series = wait_until("every pause is scraped", || prometheus.query(&is_complete).pop());
        assert_eq!(series["metric"]["application"], application());
        for quantile in [0.5, 0.9, 0.99] {
            let logged = pauses[(quantile * pauses.len() as f64).ceil() as usize - 1];
            let query = format!("histogram_quantile({quantile}, {young})");
            let native = number(&wait_until(&query, || prometheus.query(&query).pop()));
            println!("{quantile}: {native} from Prometheus, {logged} from the log");
            assert_close(&query, native, logged, 0.05);
        }
        let classic = prometheus.query("tenured_gc_pause_seconds_bucket{job='tenured'}");
        assert_eq!(classic, [] as [Value; 0]);
        for query in dashboards::queries().iter().filter(|query| query.contains("_bucket")) {
            let query = query
                .replace("application=", "application=~")
                .replace("$__rate_interval", "$__range");
            let variables = Variables { job: "tenured", application: ".+", ..Default::default() };
            wait_until(&query, || variables.has_data(prometheus, &query).then_some(()));
        }
    }

    wait_until("the text is scraped as often", || {
        let is_complete =
            format!("tenured_gc_pause_seconds_count{{kind='young'}} == {}", pauses.len());
        (third.query(&is_complete).len() == 2).then_some(())
    });
    // One slow scrape makes all of a job's series stale until the next.
    let [from_text, from_both] = ["text", "both"].map(|job| {
        wait_until(job, || Some(steady_samples(&third, job)).filter(|samples| !samples.is_empty()))
    });
    assert!(from_text.len() > 2 * 29, "{from_text:?}");
    assert_eq!(from_both, from_text);
}

#[test]
fn the_format_follows_the_accept_header_unless_protobuf_is_off() {
    let content_type = |daemon: &Daemon, accept: &str| {
        let request = ureq::get(format!("{}/metrics", daemon.url)).header("Accept", accept);
        let response = request.config().proxy(None).build().call().unwrap();
        assert!(response.headers().get_all("Vary").iter().any(|header| header == "Accept"));
        response.headers()["Content-Type"].to_str().unwrap().to_owned()
    };
    let text = "text/plain; version=0.0.4; charset=utf-8";
    let default =
        "application/openmetrics-text;version=1.0.0,text/plain;version=0.0.4;q=0.5,*/*;q=0.1";
    let daemon = daemon!().start();
    assert_eq!(content_type(&daemon, default), text);
    assert_eq!(content_type(&daemon, PROTOBUF).replace(' ', ""), PROTOBUF);
    assert_eq!(content_type(&daemon!().config("metrics.protobuf = false").start(), PROTOBUF), text);
}
