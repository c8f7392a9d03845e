//! Who a publisher is taken to be.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::time::Duration;

use tempfile::TempDir;
use tenured_publish::{Kind, Publisher, Unit};
use tenured_testkit::{Daemon, need, root, tool};

use crate::puppet::Puppet;
use crate::{daemon, files_in};

fn pid_labels(daemon: &Daemon, application: &str) -> Vec<String> {
    let mut labels =
        daemon.scrape_with("application", application).label_values("runtime_info", "pid");
    labels.sort();
    labels
}

#[test]
fn a_publisher_in_a_pid_namespace_has_the_pid_that_the_daemon_sees() {
    need!(root());
    let area = TempDir::new().unwrap();
    let contained = ["unshare", "--pid", "--mount-proc", "--kill-child"];
    let puppets = [(); 2].map(|()| Puppet::start_under(&contained, area.path(), "shop"));
    let mut expected = puppets.each_ref().map(|puppet| {
        let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", puppet.pid()));
        children.unwrap().trim().to_owned()
    });
    expected.sort();
    assert_eq!(pid_labels(&daemon().area(area.path()).start(), "shop"), expected);
}

#[test]
fn a_claim_to_another_users_pid_is_not_believed() {
    need!(root());
    let area = TempDir::new().unwrap();
    let puppet = Puppet::start(area.path(), "shop");
    chown(&files_in(area.path())[0], Some(65534), None).unwrap();
    let namespace = fs::metadata("/proc/self/ns/pid").unwrap().ino();
    let daemon = daemon().area(area.path()).start();
    assert_eq!(pid_labels(&daemon, "shop"), [format!("{}@{namespace}", puppet.pid())]);
}

#[test]
fn heaps_of_one_process_keep_their_labels_when_the_daemon_restarts() {
    let area = TempDir::new().unwrap();
    let builder = Publisher::builder("test").application("heaps").area_dir(area.path());
    let _heaps = ["a", "b"].map(|instance| builder.clone().instance(instance).open());
    let expected = ["a", "b"].map(|instance| format!("{}/{instance}", std::process::id()));
    for _ in 0..2 {
        assert_eq!(pid_labels(&daemon().area(area.path()).start(), "heaps"), expected);
    }
}

#[test]
fn rules_rename_label_and_leave_out_publishers() {
    let area = TempDir::new().unwrap();
    let puppets = ["shop", "batch"].map(|application| Puppet::start(area.path(), application));
    let rules = r#"
        rules = [
            { name = "shop", application = "till", labels = { team = "sales" } },
            { name = "batch", exclude = true },
        ]"#;
    let daemon = daemon().config(rules).area(area.path()).start();
    let shop = daemon.watches(puppets[0].pid());
    assert_eq!(shop.with("application", "till").label_values("runtime_info", "team"), ["sales"]);
    assert_eq!(daemon.scrape_with("pid", puppets[1].pid()).samples.len(), 0);

    drop(puppets);
    tenured_testkit::wait_until("both are swept", || {
        files_in(area.path()).is_empty().then_some(())
    });
}

#[test]
fn hostile_names_leave_a_scrape_that_promtool_accepts() {
    let promtool = need!(tool("promtool"));
    let daemon = daemon().start();
    let text = "a\"b\\c\nd\x1b[2J}é";
    let builder = Publisher::builder(text).version(text).collector(text).instance(text);
    let publisher = builder.application("hostile").area_dir(&daemon.area).open();
    // These two differ only in what is replaced.
    publisher.gauge("same\n", Unit::Count).set(1.0);
    publisher.gauge("same\r", Unit::Count).set(2.0);
    publisher.space(text).set(u64::MAX, None, None);
    let mut writer = publisher.writer();
    let mut pause = writer.begin(Kind::Young);
    pause.step(publisher.step(Kind::Young, text)).cause(publisher.cause(text));
    pause.phase(publisher.phase(Kind::Young, text), Duration::MAX);
    pause.commit();

    let scrape = daemon.wait_with("application", "hostile", "its pause is counted", |scrape| {
        scrape.value("gc_pause_seconds_count") == Some(1.0)
    });
    assert_eq!(scrape.label_values("policy_value", "name"), ["same?"]);
    assert_eq!(scrape.label_values("runtime_info", "runtime"), ["a\"b\\c?d?[2J}é"]);
    daemon.assert_passes(&promtool);
}
