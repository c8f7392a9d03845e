//! What operators expect from other Prometheus exporters, and from other services under systemd.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use tenured_testkit::{Child, DaemonBuilder, JVMS_ONLY, daemon, get, wait_until};

const TENURED: &str = env!("CARGO_BIN_EXE_tenured");

fn is_healthy(url: &str) -> bool {
    get(&format!("{url}/-/healthy")).is_some_and(|(status, _)| status == 200)
}

#[test]
fn it_serves_on_each_address_that_is_given() {
    let flags = ["--web.listen-address=127.0.0.2:0", "--web.listen-address=127.0.0.3:0"];
    let daemon = daemon!().arg(flags[0]).arg(flags[1]).start();
    let url_in = |line| Some(serde_json::from_str::<Value>(line).ok()?["url"].as_str()?.to_owned());
    let log = daemon.log();
    let urls = Vec::from_iter(log.lines().filter_map(url_in));
    let hosts = Vec::from_iter(urls.iter().map(|url| url.rsplit_once(':').unwrap().0));
    assert_eq!(hosts, ["http://127.0.0.2", "http://127.0.0.3"]);
    assert!(urls.iter().all(|url| is_healthy(url)));
}

#[test]
fn it_serves_on_the_socket_that_systemd_passes_and_says_so_if_there_is_none() {
    let socket = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let mut systemd = Command::new("sh");
    let activate = r#"LISTEN_PID=$$ LISTEN_FDS=1 exec "$0" "$@" 3<&0 </dev/null"#;
    systemd.args(["-c", activate, TENURED]).stdin(OwnedFd::from(socket));
    let daemon = DaemonBuilder::new(systemd).arg("--web.systemd-socket").start();
    assert_eq!(daemon.url, url);
    assert!(is_healthy(&url));

    let output = Command::new(TENURED).arg("--web.systemd-socket").env_clear().output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.contains("systemd passed no socket"), "{message}");
}

#[test]
fn lines_have_a_priority_only_when_they_go_to_the_journal() {
    for (inode_offset, expected) in [(0, ["<6>", "<4>"]), (1, ["", ""])] {
        let dir = TempDir::new().unwrap();
        let path = dir.path().join("log");
        let log = File::create(&path).unwrap();
        let stream =
            log.metadata().map(|file| format!("{}:{}", file.dev(), file.ino() + inode_offset));
        let mut command = Command::new(TENURED);
        command.args(["--web.listen-address=127.0.0.1:0", "--log.format=json", "--area.dir"]);
        // An area that is a file gives a warning.
        command.arg(&path).envs(JVMS_ONLY);
        let _daemon = Child::spawn(command.env("JOURNAL_STREAM", stream.unwrap()).stderr(log));
        let prefixes = ["serving", "area_unusable"].map(|word| {
            wait_until(word, || {
                let log = fs::read_to_string(&path).unwrap();
                Some(log.lines().find(|line| line.contains(word))?.split_once('{')?.0.to_owned())
            })
        });
        assert_eq!(prefixes, expected);
    }
}
