//! What real JVMs are called.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tenured_testkit::{Child, Daemon, Jdk, Jvm, Node, Sample, daemon, need, root, wait_until};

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

    let (id, uid) = ("c0ffee00".repeat(8), "2c48913c-b29f-11e7-9350-020968147796");
    let node = Node::default();
    node.place(generic.pid(), "system.slice/till.service");
    node.place(contained.pid(), &format!("kubepods/pod{uid}/{id}"));
    let daemon = node.daemon(TENURED).start();

    let labels = info(&daemon, &generic).labels;
    assert_eq!([&labels["application"], &labels["unit"]], ["till", "till.service"]);
    let labels = info(&daemon, &contained).labels;
    assert_eq!([&labels["container_id"], &labels["pod_uid"]], [&id, uid]);
}

/// Builds `dir/app.jar`, which runs a puppet and has this much more in it.
fn app_jar(jdk: &Jdk, dir: &Path, content: &str) -> PathBuf {
    let (path, mut jar) = (dir.join("app.jar"), Command::new(jdk.tool("jar")));
    fs::write(dir.join("content"), content).unwrap();
    jar.arg("cfe0").arg(&path).args(["Puppet", "-C"]).arg(jdk.puppet_classes()).arg(".");
    stdout(jar.arg("-C").arg(dir).arg("content"));
    path
}

/// Three `app.jar` in containers, each with the name that it should get.
pub fn three_apps(jdk: &Jdk, node: &Node, dir: &Path) -> [(&'static str, Jvm); 3] {
    let jar = app_jar(jdk, dir, "");
    let start =
        |variable, value| Jvm::start(via().java(jdk, &["-jar"]).arg(&jar).env(variable, value));
    let in_pod = start("JAVA_TOOL_OPTIONS", r#"-Dchild.opts="-Xmx1g -Dapp.name=worker""#);
    node.run_in_pod(in_pod.pid(), "staging", "checkout-7d9f8c6b54-x2x7k", "app");
    let in_docker = start("OTEL_RESOURCE_ATTRIBUTES", "team=web,service.name=My%20Shop");
    node.run_in_docker(in_docker.pid());
    let quadlet = start("LANG", "C");
    node.place(quadlet.pid(), &format!("system.slice/till.service/libpod-payload-{:064x}", 7));
    [("checkout", in_pod), ("My Shop", in_docker), ("till", quadlet)]
}

#[test]
fn a_generic_jar_is_named_by_what_it_declares_or_where_it_runs() {
    need!(root());
    let (jdk, node, dir) = (need!(Jdk::find(17)), Node::default(), open_dir());
    let apps = three_apps(&jdk, &node, dir.path());
    let daemon = node.daemon(TENURED).start();
    for (name, jvm) in &apps {
        assert_eq!(info(&daemon, jvm).labels["application"], *name);
    }
    let labels = info(&daemon, &apps[0].1).labels;
    let detail = daemon.detail(apps[0].1.pid());
    for (key, value) in [
        ("pod_namespace", "staging"),
        ("pod_name", "checkout-7d9f8c6b54-x2x7k"),
        ("container_name", "app"),
    ] {
        assert_eq!([&*labels[key], detail[key].as_str().unwrap()], [value; 2]);
    }
}

#[test]
fn unlike_programs_with_one_generic_name_get_a_warning_and_replicas_do_not() {
    need!(root());
    let (jdk, node) = (need!(Jdk::find(17)), Node::default());
    let dirs = [(); 3].map(|()| open_dir());
    let jars = [0, 1, 2].map(|n| app_jar(&jdk, dirs[n].path(), ["shop", "shop", "another"][n]));
    // Namespaces keep these apart from each other, and from other tests' JVMs.
    let jvms =
        [("alike", 0), ("alike", 1), ("unlike", 0), ("unlike", 2)].map(|(namespace, jar)| {
            let jvm = Jvm::start(via().java(&jdk, &["-jar"]).arg(&jars[jar]));
            node.run_in_pod(jvm.pid(), namespace, "app-0", "app");
            jvm
        });
    let daemon = node.daemon(TENURED).start();
    jvms.iter().for_each(|jvm| assert_eq!(info(&daemon, jvm).labels["application"], "app"));
    let listing = daemon.listing();
    let is_warned = jvms.each_ref().map(|jvm| {
        let (mut all, pid) =
            (listing["runtimes"].as_array().unwrap().iter(), jvm.pid().to_string());
        all.find(|runtime| runtime["pid"] == pid).unwrap()["problems"]
            .to_string()
            .contains("name_shared")
    });
    assert_eq!(is_warned, [false, false, true, true]);
}

#[test]
fn a_rule_may_set_a_label_that_a_metric_has_come_to_have() {
    let jvm = via().puppet(&need!(Jdk::find(17)), &[]);
    let rules = "[[rules]]\nlabels = { pod_name = 'theirs', fingerprint = 'theirs' }";
    let daemon = daemon!().config(rules).start();
    let series = daemon.wait_for(jvm.pid(), "it has settings", |scrape| {
        scrape.value("runtime_settings_info").is_some()
    });
    assert_eq!(series.label_values("runtime_info", "pod_name"), ["theirs"]);
    assert_ne!(series.label_values("runtime_settings_info", "fingerprint"), ["theirs"]);
    let repeats = |line: &str| {
        ["pod_name=", "fingerprint="].iter().any(|label| line.matches(label).count() > 1)
    };
    assert_eq!(daemon.get("/metrics").lines().find(|line| repeats(line)), None);
}

#[test]
fn the_start_time_is_known_with_or_without_counters() {
    let jdk = need!(Jdk::find(17));
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    let daemon = daemon!().start();
    for option in ["-XX:+UsePerfData", "-XX:-UsePerfData"] {
        let (before, jvm, after) = (now(), jdk.puppet([option]), now());
        let started = daemon.watches(jvm.pid()).number("runtime_start_time_seconds");
        assert!((before - 0.05..after + 0.05).contains(&started), "{before} {started} {after}");
    }
}
