//! The names of services that real launchers start.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use tenured_testkit::{Child, Jdk, Node, installed, need, root, tool, wait_until};

use crate::name::three_apps;
use crate::rig::*;

/// With no port for shutting down and no connector, it listens nowhere.
const SERVER_XML: &str = r#"<Server port="-1"><Service name="Catalina">
    <Engine name="Catalina" defaultHost="localhost"><Host name="localhost" appBase="webapps"/></Engine>
    </Service></Server>"#;

/// Runs until its JVM is gone.
const JOB: &str = "import time
from pyspark import SparkContext
context = SparkContext()
while context.parallelize(range(9)).sum():
    time.sleep(1)
";

fn tomcat(jdk: &Jdk, base: &Path) -> Option<Child> {
    stdout(Command::new(tool("tomcat10-instance-create")?).arg(base).stdin(Stdio::null()));
    fs::write(base.join("conf/server.xml"), SERVER_XML).unwrap();
    let mut catalina = Command::new("/usr/share/tomcat10/bin/catalina.sh");
    catalina.arg("run").env("CATALINA_BASE", base).env("JAVA_HOME", &jdk.home);
    Some(Child::spawn(catalina.stdout(Stdio::null()).stderr(Stdio::null())))
}

fn spark(jdk: &Jdk, dir: &Path, name: &str) -> Option<Child> {
    let submit = installed("spark/bin/spark-submit")?;
    let python = submit.with_file_name("python");
    fs::write(dir.join("job.py"), JOB).unwrap();
    let mut submit = Command::new(submit);
    submit.args(["--master", "local[1]", "--conf", "spark.ui.enabled=false", "--name", name]);
    submit.args(["job.py", "--name", "hunter2"]).current_dir(dir);
    submit.env("JAVA_HOME", &jdk.home).env("PYSPARK_PYTHON", python);
    submit.env("SPARK_LOCAL_IP", "127.0.0.1").env("SPARK_LOCAL_DIRS", dir);
    Some(Child::spawn(submit.stdout(Stdio::null()).stderr(Stdio::null())))
}

#[test]
#[ignore = "needs large tools: cargo xtask check-launchers"]
fn two_tomcats_a_spark_job_and_three_generic_jars_get_six_right_names() {
    need!(root());
    let (jdk, node, dir) = (need!(Jdk::find(17)), Node::default(), open_dir());
    let servers = [
        ("billing", need!(tomcat(&jdk, &dir.path().join("billing")))),
        ("search", need!(tomcat(&jdk, &dir.path().join("search")))),
        ("nightly-etl", need!(spark(&jdk, dir.path(), "nightly-etl-2026-01-31"))),
    ];
    for (_, server) in &servers {
        let program = || fs::read_to_string(format!("/proc/{}/comm", server.id())).unwrap();
        wait_until("its script has run java", || (program() == "java\n").then_some(()));
        node.run_in_docker(server.id());
    }
    let apps = three_apps(&jdk, &node, dir.path());

    let daemon = node.daemon(TENURED).start();
    let servers = servers.iter().map(|(name, server)| (*name, server.id()));
    for (name, pid) in servers.chain(apps.iter().map(|(name, jvm)| (*name, jvm.pid()))) {
        assert_eq!(daemon.watches(pid).label_values("runtime_info", "application"), [name]);
    }
}
