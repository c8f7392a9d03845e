//! The server among clients that are many, slow, stalled or oversized.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::thread;
use std::time::Duration;

use flate2::read::GzDecoder;
use rustix::process::Signal;
use tenured_testkit::{Daemon, DaemonBuilder, Scrape, get, need, tool, wait_until};

use crate::runtimes::{Runtime, crowd};
use crate::{assert_has, said, secluded, tenured};

const SCRAPE: &str = "GET /metrics HTTP/1.1\r\nHost: test\r\nConnection: close\r\n\r\n";

const GZIP_SCRAPE: &str =
    "GET /metrics HTTP/1.1\r\nAccept-Encoding: gzip\r\nConnection: close\r\n\r\n";

/// Enough for a page of about a megabyte, which no socket buffer swallows.
const CROWD: usize = 100;

fn send(daemon: &Daemon, request: &str) -> TcpStream {
    let mut socket = TcpStream::connect(daemon.address()).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(100))).unwrap();
    // The daemon may refuse, and close, before it has taken everything.
    let _ = socket.write_all(request.as_bytes());
    socket
}

/// The head and body that came before the daemon closed the connection.
#[track_caller]
fn receive(mut socket: TcpStream) -> (String, Vec<u8>) {
    let mut bytes = Vec::new();
    if let Err(error) = socket.read_to_end(&mut bytes) {
        assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
    }
    split(bytes)
}

fn split(mut bytes: Vec<u8>) -> (String, Vec<u8>) {
    let head_len = memchr::memmem::find(&bytes, b"\r\n\r\n").map_or(0, |at| at + 4);
    let body = bytes.split_off(head_len);
    (String::from_utf8(bytes).unwrap(), body)
}

fn is_whole((head, body): &(String, Vec<u8>)) -> bool {
    head.starts_with("HTTP/1.1 200") && head.contains(&format!("content-length: {}\r", body.len()))
}

fn refusals(daemon: &Daemon, reason: &str) -> f64 {
    daemon.scrape_with("reason", reason).number("http_refusals_total")
}

#[test]
fn under_a_memory_cap_200_scrapers_are_served_past_stalled_clients_and_collection_goes_on() {
    const CAP: u64 = 96 << 20;
    let mut capped = Command::new(need!(tool("prlimit")));
    capped.arg(format!("--data={CAP}")).arg(tenured().get_program());
    let limits = "[web]\nmax_connections = 256\nread_timeout = '1h'\nwrite_timeout = '1h'\n";
    let daemon =
        DaemonBuilder::new(capped).config(&format!("{limits}[jvm]\nenabled = false")).start();
    let _crowd = crowd(&daemon, CROWD);
    let mut steady = Runtime::start(&daemon, "steady");
    let page_len = daemon.get("/metrics").len() as u64;
    assert!(200 * page_len > CAP, "a copy for each client would fit, so this proves nothing");

    // Mute, stopped in mid-request, and never reading: more of them than there are places.
    let stalls = ["", "GET /metrics HTTP/1.1\r\nHo", SCRAPE, SCRAPE].iter().cycle();
    let _stalled: Vec<_> = stalls.take(300).map(|request| send(&daemon, request)).collect();
    wait_until("the surplus is turned away", || {
        (refusals(&daemon, "overloaded") >= 300.0 - 256.0).then_some(())
    });

    let scrapers: Vec<_> =
        (0..200).map(|at| send(&daemon, [SCRAPE, GZIP_SCRAPE][at % 2])).collect();
    thread::scope(|scope| {
        for scraper in scrapers {
            scope.spawn(|| assert!(is_whole(&receive(scraper))));
        }
        (0..20).for_each(|_| steady.pause(1, "copy"));
    });
    daemon.wait_for(&steady.pid, "every pause is counted", |series| {
        series.with("kind", "young").value("gc_pause_seconds_count") == Some(20.0)
    });
}

#[test]
fn an_oversized_or_malformed_request_is_refused_without_waiting_for_the_rest() {
    let daemon = secluded().config("[web]\nread_timeout = '1h'\nwrite_timeout = '1h'").start();
    let padding = "x".repeat(20_000);
    for (request, status) in [
        (format!("GET /{padding}").as_str(), "431"),
        (&format!("GET / HTTP/1.1\r\nCookie: {padding}"), "431"),
        (&format!("GET / HTTP/1.1\r\n{}\r\n", "A: b\r\n".repeat(200)), "431"),
        ("GET /metrics HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n", "413"),
        ("POST /-/ready HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", "413"),
        ("\0\0\0\0\r\n\r\n", "400"),
        ("DELETE /metrics HTTP/1.0\r\n\r\n", "405"),
        ("GET /static/../mod.rs HTTP/1.0\r\n\r\n", "404"),
    ] {
        let (head, _) = receive(send(&daemon, request));
        assert_eq!(head.split(' ').nth(1), Some(status), "{request:.40}");
    }
    assert_eq!(["too_large", "malformed"].map(|reason| refusals(&daemon, reason)), [5.0, 1.0]);
}

#[test]
fn a_request_that_trickles_in_is_cut_off_but_a_kept_connection_may_idle() {
    let daemon = secluded().config("[web]\nread_timeout = '1s'\nidle_timeout = '1h'").start();
    let mut kept = send(&daemon, "GET /-/healthy HTTP/1.1\r\n\r\n");
    let mute = send(&daemon, "");
    let mut trickle = send(&daemon, "GET /-/healthy HTTP/1.1\r\nPadding: ");
    wait_until("the trickle is cut off", || trickle.write_all(b"x").err());
    assert_eq!(receive(mute).0, "");

    kept.write_all(b"GET /-/ready HTTP/1.1\r\n\r\n").unwrap();
    let mut answers = Vec::new();
    while !answers.ends_with(b"ready\n") {
        let mut byte = [0];
        kept.read_exact(&mut byte).unwrap();
        answers.extend(byte);
    }
    kept.write_all(b"GET /a-later-request-stalls").unwrap();
    assert_eq!(receive(kept).0, "");
    assert!(refusals(&daemon, "timeout") >= 3.0);
}

#[test]
fn an_idle_connection_is_closed_and_that_is_no_refusal() {
    let daemon = secluded().config("[web]\nidle_timeout = '200ms'\nread_timeout = '1h'").start();
    assert!(is_whole(&receive(send(&daemon, "GET /-/healthy HTTP/1.1\r\n\r\n"))));
    assert_eq!(refusals(&daemon, "timeout"), 0.0);
}

#[test]
fn a_client_that_reads_too_slowly_is_cut_off() {
    let daemon = secluded().config("[web]\nwrite_timeout = '4s'").start();
    let _crowd = crowd(&daemon, CROWD);
    let mut slow = send(&daemon, SCRAPE);
    let mut sips = Vec::new();
    wait_until("it has timed out", || {
        (&slow).take(4096).read_to_end(&mut sips).unwrap();
        thread::sleep(Duration::from_secs(1));
        let (_, page) = get(&format!("{}/metrics", daemon.url))?;
        (!page.contains("{reason=\"timeout\"} 0\n")).then_some(())
    });
    slow.read_to_end(&mut sips).unwrap();
    assert!(!is_whole(&split(sips)));
}

#[test]
fn shutdown_finishes_a_scrape_under_way_and_does_not_wait_for_a_stalled_one() {
    let mut daemon = secluded().config("[web]\nread_timeout = '1h'\nwrite_timeout = '1h'").start();
    let _crowd = crowd(&daemon, CROWD);
    let [reading, stalled] = [SCRAPE; 2].map(|request| send(&daemon, request));
    for socket in [&reading, &stalled] {
        socket.peek(&mut [0]).unwrap();
    }
    daemon.process.signal(Signal::TERM);
    wait_until("it stops listening", || TcpStream::connect(daemon.address()).err());
    assert!(is_whole(&receive(reading)));
    assert!(wait_until("it exits", || daemon.process.try_wait().unwrap()).success());
    assert!(!is_whole(&receive(stalled)));
}

#[test]
fn a_scrape_is_compressed_for_a_client_that_asks() {
    let daemon = secluded().start();
    let _crowd = crowd(&daemon, 10);
    let (head, body) = receive(send(&daemon, GZIP_SCRAPE));
    assert_has(&head, "content-encoding: gzip");
    let page = std::io::read_to_string(GzDecoder::new(&body[..])).unwrap();
    assert_eq!(Scrape::parse(&page).named("runtime_info").count(), 10);
    assert!(body.len() * 10 < page.len(), "{} bytes of {}", body.len(), page.len());
}

#[test]
fn a_taken_port_or_a_bad_address_is_explained() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    for (address, expected) in [
        (format!("127.0.0.1:{port}"), "the port is already in use"),
        (format!(":{port}"), "the port is already in use"),
        (port.to_string(), "is not HOST:PORT"),
    ] {
        let output = tenured().args(["--web.listen-address", &address]).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert_has(&said(&output), &address);
        assert_has(&said(&output), expected);
    }
}

#[test]
fn top_and_health_say_so_when_no_daemon_answers() {
    // Our end of a connection: nothing listens on its port, and nothing else can take it.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let holder = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let address = holder.local_addr().unwrap().to_string();
    for (command, status, expected) in
        [("top", 2, "start one with `tenured`"), ("health", 1, "not ready")]
    {
        let output = tenured().args([command, "--web.listen-address", &address]).output().unwrap();
        assert_eq!(output.status.code(), Some(status));
        assert_has(&said(&output), expected);

        let (_, unread) = std::io::pipe().unwrap();
        let unheard =
            tenured().args([command, "--web.listen-address", &address]).stdout(unread).output();
        assert_eq!(unheard.unwrap().status.code(), Some(status), "{command} into a closed pipe");
    }
}
