//! A crash loop, from real JVMs through the daemon, Prometheus and Alertmanager to the pager.

use tenured_testkit::{Jdk, daemon, need, wait_until};

use crate::stack::Stack;

#[test]
fn jvms_that_keep_running_out_of_heap_page_though_none_is_ever_exported() {
    let (jdk, application) = (need!(Jdk::find(17)), format!("looping-{}", std::process::id()));
    let daemon = daemon!().env("TENURED_COLLECTOR_MIN_AGE", "1h");
    let daemon = daemon.env("TENURED_LOG_LEVEL", "debug").start();
    let stack = need!(Stack::start(daemon.address(), &application));
    wait_until("the daemon is scraped", || stack.prometheus.query("up == 1").pop());

    let exits =
        format!("tenured_runtime_exits_total{{application='{application}', reason='heap_full'}}");
    for deaths in 1..=3 {
        assert_eq!(stack.webhook.alerts(&application).iter().find(is_crash_loop), None);
        let mut jvm = jdk.patient(&application, "-Xmx16m -XX:+UseSerialGC -XX:TieredStopAtLevel=1");
        let pid = format!(r#""pid":"{}""#, jvm.pid());
        wait_until("it is tracked", || daemon.log().contains(&pid).then_some(()));
        jvm.begin("heap");
        let counted = format!("{exits} == {deaths}");
        wait_until("Prometheus has seen each death", || stack.prometheus.query(&counted).pop());
    }

    let (receiver, alert) = wait_until("the webhook is told", || {
        stack.webhook.alerts(&application).iter().find(is_crash_loop).cloned()
    });
    println!("{}", alert["annotations"]["description"]);
    assert_eq!(receiver, "pager");
    // On Prometheus's own clock, which runs a minute to the second.
    let first = |series: &str| {
        let query = format!("min(min_over_time(timestamp({series})[10m:250ms]))");
        let answer = wait_until("it has been stored", || stack.prometheus.query(&query).pop());
        answer["value"][1].as_str().unwrap().parse::<f64>().unwrap()
    };
    let firing = first("ALERTS{alertname='TenuredCrashLoop', alertstate='firing'}");
    let minutes = firing - first(&format!("{exits} == 3"));
    println!("it fired {minutes:.1} minutes after the third death");
    assert!(minutes < 10.0);
}

fn is_crash_loop((_, alert): &&(serde_json::Value, serde_json::Value)) -> bool {
    alert["labels"]["alertname"] == "TenuredCrashLoop"
}
