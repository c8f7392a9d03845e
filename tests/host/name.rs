//! What real JVMs are called.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use tenured_testkit::{Child, Daemon, Jdk, Jvm, Sample, daemon, need, wait_until};

use crate::rig::*;

fn info(daemon: &Daemon, jvm: &Jvm) -> Sample {
    daemon.watches(jvm.pid()).named("runtime_info").next().unwrap().clone()
}

#[test]
fn a_name_comes_from_the_most_deliberate_source_and_survives_a_deploy() {
    let (jdk, dir) = (need!(Jdk::find(17)), open_dir());
    let at = |name: &str| dir.path().join(name);
    let mut jar = Command::new(jdk.tool("jar"));
    stdout(
        jar.arg("cfe")
            .arg(at("shop-1.4.2.jar"))
            .args(["Puppet", "-C"])
            .arg(jdk.puppet_classes())
            .arg("."),
    );
    fs::copy(at("shop-1.4.2.jar"), at("shop-1.5.0.jar")).unwrap();
    fs::write(at("options"), "-Dspring.application.name=filed Puppet").unwrap();
    fs::write(at("main"), "Puppet").unwrap();
    let script = "public class Script { public static void main(String[] a) throws Exception { Puppet.main(a); } }";
    fs::write(at("Script.java"), script).unwrap();
    symlink(jdk.tool("java"), at("till")).unwrap();

    let daemon = daemon!().start();
    let java = || via().java(&jdk, &[]);
    let from_file = |name| format!("@{}", at(name).display());
    let cases = [
        ("shop", Jvm::start(java().arg("-jar").arg(at("shop-1.4.2.jar")))),
        ("shop", Jvm::start(java().arg("-jar").arg(at("shop-1.5.0.jar")))),
        ("shop", Jvm::start(java().arg("-jar").arg(at("shop-1.5.0.jar")))),
        ("my shop", Jvm::start(java().args(["-Dspring.application.name=my shop", "Puppet"]))),
        (
            "otel",
            Jvm::start(java().args(["-Dapp.name=no", "Puppet"]).env("OTEL_SERVICE_NAME", "otel")),
        ),
        ("filed", Jvm::start(java().arg(from_file("options")))),
        ("Puppet", Jvm::start(java().arg(from_file("main")).arg("argument"))),
        ("Puppet", Jvm::start(via().launch(&jdk, &at("till"), &[]).arg("Puppet"))),
        ("Script", Jvm::start(java().args(["-cp", "."]).arg(at("Script.java")))),
    ];
    for (name, jvm) in &cases {
        assert_eq!(info(&daemon, jvm).labels["application"], *name);
    }
}

#[test]
fn the_jdk_s_own_tools_are_left_out() {
    for version in [8, 25] {
        let jdk = need!(Jdk::find(version));
        let jvm = jdk.puppet(["-Xmx32m"]);
        let mut jstat = Command::new(jdk.tool("jstat"));
        let jstat =
            Child::spawn(jstat.args(["-gc", &jvm.pid().to_string(), "1s"]).stdout(Stdio::null()));
        wait_until("jstat is watching", || {
            let maps = fs::read_to_string(format!("/proc/{}/maps", jstat.id())).unwrap();
            maps.contains(&format!("/{}\n", jvm.pid())).then_some(())
        });
        let daemon = daemon!().start();
        daemon.watches(jvm.pid());
        assert_eq!(daemon.scrape_with("pid", jstat.id()).samples.len(), 0);
    }
}

#[test]
fn rules_name_label_and_exclude() {
    let jdk = need!(Jdk::find(17));
    let named = |name| Jvm::start(via().java(&jdk, &["Puppet"]).env("TENURED_APPLICATION", name));
    let (renamed, excluded, other) = (named("old"), named("batch-7"), named("other"));
    let rules = r#"
        [[rules]]
        name = "old"
        main_class = "Pup.*"
        application = "new"
        labels = { Team = "payments" }

        [[rules]]
        name = 'batch-\d+'
        exclude = true
    "#;
    let daemon = daemon!().config(rules).start();
    let series = daemon.watches(renamed.pid());
    assert_eq!(
        series.with("application", "new").with("Team", "payments").samples.len(),
        series.samples.len()
    );
    assert_eq!(info(&daemon, &other).labels.get("Team"), None);
    assert_eq!(daemon.scrape_with("pid", excluded.pid()).samples.len(), 0);
}

#[test]
fn the_control_group_gives_the_unit_container_and_pod() {
    need!(root());
    let (jdk, dir) = (need!(Jdk::find(17)), open_dir());
    let source = "public class Main { public static void main(String[] a) throws Exception { Puppet.main(a); } }";
    fs::write(dir.path().join("Main.java"), source).unwrap();
    let generic = Jvm::start(via().java(&jdk, &["-cp", "."]).arg(dir.path().join("Main.java")));
    let contained = via().puppet(&jdk, &[]);

    // The groups are staged in the daemon's view of /proc, which leaves the machine's own alone.
    let (id, uid) = ("c0ffee00".repeat(8), "2c48913c-b29f-11e7-9350-020968147796");
    let mut staged = via().then(["unshare", "--mount"]);
    for (jvm, group) in
        [(&generic, "system.slice/till.service"), (&contained, &format!("kubepods/pod{uid}/{id}"))]
    {
        let file = jvm.dir().join("cgroup");
        fs::write(&file, format!("0::/{group}\n")).unwrap();
        staged = staged.shell(&format!(r#"mount --bind "$0" /proc/{}/cgroup"#, jvm.pid()), file);
    }
    let daemon = staged.daemon().start();

    let labels = info(&daemon, &generic).labels;
    assert_eq!([&labels["application"], &labels["unit"]], ["till", "till.service"]);
    let labels = info(&daemon, &contained).labels;
    assert_eq!([&labels["container_id"], &labels["pod_uid"]], [&id, uid]);
}

#[test]
fn the_start_time_is_known_with_or_without_counters() {
    let jdk = need!(Jdk::find(17));
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    let daemon = daemon!().start();
    for option in ["-XX:+UsePerfData", "-XX:-UsePerfData"] {
        let (before, jvm, after) = (now(), jdk.puppet([option]), now());
        let started = daemon.watches(jvm.pid()).value("runtime_start_time_seconds").unwrap();
        assert!((before - 0.05..after + 0.05).contains(&started), "{before} {started} {after}");
    }
}
