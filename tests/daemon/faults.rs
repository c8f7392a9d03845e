//! What an operator, or a failing host, does to the daemon itself.

use std::fs::{self, File};
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::fs::{OFlags, fcntl_setfl};
use rustix::process::Signal;
use tenured_publish::{Kind, Publisher, Timestamp};
use tenured_testkit::{Child, Daemon, DaemonBuilder, Scrape, daemon, get, wait_until};

const TENURED: &str = env!("CARGO_BIN_EXE_tenured");
const NO_PROCESSES: &str = "[runtimes]\njvm = false\ngo = false\ndotnet = false\ncpython = false\n";

/// A pipe with no room left, and its end that nobody reads.
fn full_pipe() -> (io::PipeReader, io::PipeWriter) {
    let (reader, mut writer) = io::pipe().unwrap();
    fcntl_setfl(&writer, OFlags::NONBLOCK).unwrap();
    while writer.write(&[b'x'; 4096]).is_ok() {}
    fcntl_setfl(&writer, OFlags::empty()).unwrap();
    (reader, writer)
}

#[test]
fn a_log_that_cannot_be_written_costs_its_lines_and_nothing_else() {
    let (_unread, full) = full_pipe();
    let closed = io::pipe().unwrap().1;
    for stderr in [Stdio::from(File::create("/dev/full").unwrap()), closed.into(), full.into()] {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("tenured.toml"), NO_PROCESSES).unwrap();
        let mut command = Command::new(TENURED);
        command.current_dir(&dir).args(["--config.file=tenured.toml", "--area.dir=area"]);
        let mut daemon =
            Child::spawn(command.arg("--web.listen-address=127.0.0.1:0").stderr(stderr));
        let url = format!("http://127.0.0.1:{}", daemon.wait_for_port());
        wait_until("a dropped line is counted", || {
            assert_eq!(daemon.try_wait().unwrap(), None);
            let (_, page) = get(&format!("{url}/metrics"))?;
            (Scrape::parse(&page).number("log_lines_dropped_total") >= 1.0).then_some(())
        });
        assert_eq!(get(&format!("{url}/-/healthy")).unwrap().0, 200);
        daemon.signal(Signal::TERM);
        assert!(wait_until("it stops", || daemon.try_wait().unwrap()).success());
    }
}

fn publisher(daemon: &Daemon, application: &str) -> Publisher {
    let publisher = Publisher::builder("testvm")
        .application(application)
        .ring_bytes(4 << 10)
        .area_dir(&daemon.area)
        .open();
    assert!(publisher.is_publishing(), "{:?}", publisher.error());
    publisher
}

#[test]
fn runtimes_past_the_limit_of_open_files_wait_and_the_daemon_still_serves() {
    let mut limited = Command::new("prlimit");
    limited.args(["--nofile=128:128", TENURED]);
    let daemon = DaemonBuilder::new(limited).config(NO_PROCESSES).start();
    let mut publishers =
        Vec::from_iter((0..150).map(|number| publisher(&daemon, &format!("crowd-{number}"))));
    let scrape = wait_until("it says why", || {
        Some(daemon.scrape()).filter(|scrape| {
            scrape.value("daemon_problem").is_some() && scrape.value("runtime_info") > Some(10.0)
        })
    });
    assert_eq!(
        scrape.label_values("daemon_problem", "reason"),
        ["descriptor_limit"],
        "{}",
        daemon.log()
    );

    let last = publishers.pop();
    drop(publishers);
    daemon.wait_with("application", "crowd-149", "there is room for it", |scrape| {
        !scrape.samples.is_empty()
    });
    drop(last);
}

#[test]
fn of_two_segments_that_claim_one_pid_the_second_never_inherits_the_series_of_the_first() {
    let daemon = daemon!().config(NO_PROCESSES).env("TENURED_COLLECTOR_LINGER", "0s").start();
    let counts_are = |expected: &[f64]| {
        let scrape = daemon.wait_with("application", "shop", "each has its count", |scrape| {
            let young = scrape.with("kind", "young");
            young.named("gc_pauses_total").map(|sample| sample.value).eq(expected.iter().copied())
        });
        scrape.label_values("runtime_info", "pid")
    };
    let after_pauses = |count| {
        let builder = Publisher::builder("testvm").application("shop").instance("heap");
        let publisher = builder.area_dir(&daemon.area).open();
        let mut writer = publisher.writer();
        (0..count).for_each(|_| writer.begin(Kind::Young).commit());
        publisher
    };
    let first = after_pauses(1);
    assert_eq!(counts_are(&[1.0]), [format!("{}/heap", std::process::id())]);
    let _second = after_pauses(79);
    let labels = counts_are(&[1.0, 79.0]);
    assert_ne!(labels[0], labels[1]);

    drop(first);
    assert_eq!(counts_are(&[79.0]), labels[1..]);
}

#[test]
fn sighup_applies_a_good_configuration_keeps_the_old_for_a_bad_one_and_loses_no_count() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, NO_PROCESSES).unwrap();
    let daemon = daemon!().arg("--config.file").arg(file.path()).start();
    let shop = publisher(&daemon, "shop");
    let mut writer = shop.writer();
    let mut pause_and_count = |application, count: f64| {
        writer.past(Kind::Young, Timestamp::now(), Duration::from_micros(1)).commit();
        daemon.wait_with("application", application, "all are counted", |scrape| {
            scrape.value("gc_pause_seconds_count") == Some(count)
        })
    };
    let reload = |text: &str, outcome, count: f64| {
        fs::write(&file, [text, "\n", NO_PROCESSES].concat()).unwrap();
        daemon.process.signal(Signal::HUP);
        daemon.wait_with("outcome", outcome, "it has reloaded", |scrape| {
            scrape.value("config_reloads_total") == Some(count)
        });
    };
    assert!(pause_and_count("shop", 1.0).value("gc_pause_avg_seconds").is_some());

    let renamed = "rules = [{name = 'shop', application = 'till'}]\nmetrics.disable = ['averages']";
    reload(
        &format!("{renamed}\npolicy.pause_goal = '50ms'\nweb.max_connections = 9"),
        "applied",
        1.0,
    );
    let scrape = pause_and_count("till", 2.0);
    assert_eq!(
        (scrape.value("gc_pause_avg_seconds"), scrape.value("gc_pause_goal_seconds")),
        (None, Some(0.05))
    );
    assert!(daemon.log().contains(r#""keys":"web.max_connections""#), "{}", daemon.log());

    reload("log.level = 'loud'", "refused", 1.0);
    pause_and_count("till", 3.0);

    reload("rules = [{name = 'shop', exclude = true}]", "applied", 2.0);
    daemon.wait_with("application", "till", "it is hidden", |scrape| {
        scrape.value("runtime_info").is_none()
    });
    reload("", "applied", 3.0);
    pause_and_count("shop", 4.0);
}

/// Whether `check-config` accepts it, and what it says on standard error.
fn check(arguments: &[&str], variables: &[(&str, &str)], files: &[(&str, &str)]) -> (bool, String) {
    let dir = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(dir.path().join(name), text).unwrap());
    let mut command = Command::new(TENURED);
    let output = command
        .current_dir(&dir)
        .arg("check-config")
        .args(arguments)
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    (output.status.success(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_variable_that_is_empty_or_overridden_is_no_mistake_and_a_bare_number_gets_an_example() {
    assert_eq!(check(&[], &[("TENURED_CONFIG_FILE", "")], &[]), (true, String::new()));
    assert_eq!(
        check(&["--log.level=info"], &[("TENURED_LOG_LEVEL", "loud")], &[]),
        (true, String::new())
    );
    let in_file = check(&["a.toml"], &[], &[("a.toml", "[collector]\nlinger = 60")]);
    for (is_valid, said) in [in_file, check(&[], &[("TENURED_COLLECTOR_LINGER", "60")], &[])] {
        assert!(!is_valid && said.contains(r#"such as "60s""#), "{said}");
    }
}

#[test]
fn a_web_file_with_no_users_is_warned_of_and_an_htpasswd_line_is_not_repeated() {
    let web = |text: &str| check(&["--web.config.file=web.yml"], &[], &[("web.yml", text)]);
    let (is_valid, said) = web("basic_auth_users:\n");
    assert!(is_valid && said.contains("no password is asked for"), "{said}");

    let line = "alice:$2y$10$SECRETSECRETSECRETSECRETSECRETSECRETSECRETSECRETSECRE";
    for text in [
        line.to_owned(),
        format!("basic_auth_users:\n  {line}"),
        format!("basic_auth_users:\n  - {line}"),
        format!("{line}:\n"),
        format!("basic_auth_users:\n  {line}:\n"),
    ] {
        let (is_valid, said) = web(&text);
        assert!(!is_valid && said.contains("web.yml") && !said.contains("SECRET"), "{said}");
    }
}
