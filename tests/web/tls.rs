//! `--web.config.file`, as curl, OpenSSL and Prometheus see it.

use std::fs;

use tenured_testkit::{Daemon, Prometheus, need, tool, wait_until};

use crate::pki::{CLIENT_CERTIFICATES, PASSWORD, Pki, TLS, USERS};
use crate::{assert_has, said, tenured};

const CLIENT: &str = "--cert client.crt --key client.key";

/// The headers and body, or curl's complaint.
fn curl(pki: &Pki, options: &str, url: &str) -> String {
    pki.run("curl", &format!("-sSi --noproxy * --cacert ca.crt {options} {url}"))
}

fn is_served(pki: &Pki, options: &str, daemon: &Daemon) -> bool {
    curl(pki, options, &format!("{}/metrics", daemon.url)).contains("tenured_build_info")
}

fn pki() -> Option<Pki> {
    tool("curl").and_then(|_| Pki::new())
}

#[test]
fn every_route_but_the_probes_needs_tls_and_the_password() {
    let pki = need!(pki());
    let headers = "http_server_config:\n  headers:\n    Strict-Transport-Security: max-age=60\n";
    let daemon = pki.daemon(&[TLS, USERS, headers]);
    let (plain, login) = (format!("http://{}", daemon.address()), format!("-u ana:{PASSWORD}"));

    for path in ["/metrics", "/", "/static/js/main.js", "/api/v1/runtimes"] {
        let url = format!("{}{path}", daemon.url);
        let served = curl(&pki, &login, &url);
        assert_has(&served, "HTTP/1.1 200");
        assert_has(&served, "strict-transport-security: max-age=60");
        assert_has(&curl(&pki, "", &url), "www-authenticate: Basic");
        assert_has(&curl(&pki, "-u ana:guess", &url), "HTTP/1.1 401");
        assert_has(&curl(&pki, &login, &format!("{plain}{path}")), "this port expects https://");
    }
    let sneaky = format!("{}/-/ready/../../metrics", daemon.url);
    assert_has(&curl(&pki, "--path-as-is", &sneaky), "HTTP/1.1 401");
    for base in [&plain, &daemon.url] {
        assert_has(&curl(&pki, "", &format!("{base}/-/healthy")), "HTTP/1.1 200");
    }
    let health = tenured().args(["health", "--web.listen-address", daemon.address()]).output();
    assert_eq!(said(&health.unwrap()), "ready\n");

    let metrics = curl(&pki, &login, &format!("{}/metrics", daemon.url));
    assert_has(&metrics, "tenured_http_refusals_total{reason=\"unauthorized\"} 9\n");
    assert_has(&metrics, "tenured_http_refusals_total{reason=\"tls\"} 4\n");
}

#[test]
fn a_client_needs_a_certificate_from_the_authority_with_an_allowed_name() {
    let pki = need!(pki());
    let names = "  client_allowed_sans: [prometheus.test, 'spiffe://test/scraper', 10.0.0.7]\n";
    let daemon = pki.daemon(&[TLS, CLIENT_CERTIFICATES, names]);
    pki.request("rogue", "");

    assert!(!is_served(&pki, "", &daemon));
    for (authority, name, expected) in [
        ("ca", "DNS:prometheus.test", true),
        ("ca", "URI:spiffe://test/scraper", true),
        ("ca", "IP:10.0.0.7", true),
        ("ca", "DNS:other.test", false),
        ("ca", "DNS:*.test", false),
        ("rogue", "DNS:prometheus.test", false),
    ] {
        pki.issue("client", authority, name);
        assert_eq!(is_served(&pki, CLIENT, &daemon), expected, "{name} from {authority}");
    }
}

#[test]
fn versions_ciphers_and_curves_are_those_configured() {
    let pki = need!(pki());
    let limits = "  max_version: TLS12\n  curve_preferences: [CurveP384, CurveP256]\n  \
                  cipher_suites: [TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256]\n";
    let daemon = pki.daemon(&[TLS, limits]);
    let connect = |to: &Daemon, options| {
        pki.openssl(&format!("s_client -connect {} {options}", to.address()))
    };
    assert_has(&connect(&daemon, ""), "TLSv1.2, Cipher is ECDHE-ECDSA-CHACHA20-POLY1305");
    assert_has(&connect(&daemon, "-curves X25519:P-256"), "prime256v1");
    assert_has(&connect(&daemon, "-tls1_3"), "Cipher is (NONE)");

    let daemon = pki.daemon(&[TLS, "  min_version: TLS13\n"]);
    assert_has(&connect(&daemon, ""), "TLSv1.3, Cipher is TLS_");
    assert_has(&connect(&daemon, "-tls1_2"), "Cipher is (NONE)");
}

#[test]
fn a_renewed_certificate_is_served_without_a_restart_and_half_a_renewal_does_no_harm() {
    let pki = need!(pki());
    let daemon = pki.daemon(&[TLS]);
    let served = || pki.openssl(&format!("s_client -connect {}", daemon.address()));
    pki.issue("renewed", "ca", "IP:127.0.0.1");
    let [old, renewed] =
        ["server.crt", "renewed.crt"].map(|name| fs::read_to_string(pki.path(name)).unwrap());

    fs::rename(pki.path("renewed.crt"), pki.path("server.crt")).unwrap();
    wait_until("the mismatch is logged", || {
        assert_has(&served(), &old);
        daemon.log().contains("key_file is not the key of the first certificate").then_some(())
    });
    fs::rename(pki.path("renewed.key"), pki.path("server.key")).unwrap();
    wait_until("the new certificate is served", || served().contains(&renewed).then_some(()));

    pki.configure(&[]);
    wait_until("the emptied file is refused", || {
        assert!(is_served(&pki, "", &daemon));
        daemon.log().contains("switching off TLS takes a restart").then_some(())
    });
}

#[test]
fn requests_past_the_rate_limit_are_refused_but_probes_are_not() {
    let pki = need!(pki());
    let daemon = pki.daemon(&["rate_limit: {interval: 1h, burst: 2}\n"]);
    assert_eq!([(); 2].map(|()| is_served(&pki, "", &daemon)), [true, true]);
    assert_has(&curl(&pki, "", &format!("{}/metrics", daemon.url)), "HTTP/1.1 429");
    assert_eq!(daemon.get("/-/healthy"), "healthy\n");
}

#[test]
fn a_mistake_in_the_file_stops_the_daemon_and_fails_the_check() {
    let pki = need!(Pki::new());
    for (keys, expected) in [
        ("  ocsp_stapling: true\n", "unknown field `ocsp_stapling`"),
        ("  client_ca_file: ca.crt\n", "client_ca_file needs client_auth_type"),
        ("  cipher_suites: [TLS_RSA_WITH_AES_128_CBC_SHA]\n", "is not one of TLS_AES_256"),
        ("  client_allowed_sans: [a.test]\n", "client_allowed_sans needs client_auth_type"),
    ] {
        pki.configure(&[TLS, keys]);
        for command in ["check-config", "--web.listen-address=127.0.0.1:0"] {
            let mut daemon = tenured();
            daemon.arg(command).env("TENURED_WEB_CONFIG_FILE", pki.path("web.yml"));
            let output = daemon.output().unwrap();
            assert_eq!(output.status.code(), Some(2));
            assert_has(&said(&output), "web.yml: tls_server_config");
            assert_has(&said(&output), expected);
        }
    }
}

#[test]
fn prometheus_and_top_get_in_with_a_certificate_and_a_password() {
    let (pki, program) = (need!(Pki::new()), need!(tool("prometheus")));
    let daemon = pki.daemon(&[TLS, CLIENT_CERTIFICATES, USERS]);
    let file = |name| pki.path(name);
    let job = serde_json::json!({
        "job_name": "tenured",
        "scheme": "https",
        "scrape_interval": "2s",
        "static_configs": [{"targets": [daemon.address()]}],
        "basic_auth": {"username": "ana", "password": PASSWORD},
        "tls_config": {
            "ca_file": file("ca.crt"), "cert_file": file("client.crt"), "key_file": file("client.key"),
        },
    });
    let prometheus = Prometheus::start(&program, &format!("scrape_configs: [{job}]"));

    fs::write(file("password"), format!("{PASSWORD}\r\n")).unwrap();
    fs::write(file("wrong"), "guess").unwrap();
    let trusting = format!("{} --ca-file ca.crt", daemon.address());
    let known = format!("{trusting} --cert-file client.crt --key-file client.key");
    let careless = known.replace("--ca-file ca.crt", "--insecure");
    for (arguments, expected) in [
        (daemon.address(), "refused plain HTTP; try https://"),
        (&daemon.url, "see --ca-file"),
        (&trusting, "cannot reach"),
        (&careless, "needs a password"),
        (&known, "needs a password; give --user"),
        (&format!("{known} --user ana --password-file wrong"), "refused the user and password"),
        (&format!("{known} --user ana --password-file password"), "APPLICATION"),
    ] {
        assert_has(&pki.run(tenured().get_program(), &format!("top {arguments}")), expected);
    }
    wait_until("Prometheus has scraped it", || prometheus.query("tenured_build_info").pop());
}
