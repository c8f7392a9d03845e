//! Certificates made by OpenSSL, and a web configuration beside them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use tenured_testkit::{Daemon, get, tool, wait_until};

use crate::{said, secluded};

/// The hash is from the C library's `crypt`, and not from the code that checks it.
pub const USERS: &str =
    "basic_auth_users:\n  ana: $2a$05$CCCCCCCCCCCCCCCCCCCCC.E5YPO9kmyuRGyh0XouQYb4YMJKvyOeW\n";
pub const PASSWORD: &str = "U*U";

/// Goes on with further keys of `tls_server_config`.
pub const TLS: &str = "tls_server_config:\n  cert_file: server.crt\n  key_file: server.key\n";
pub const CLIENT_CERTIFICATES: &str =
    "  client_auth_type: RequireAndVerifyClientCert\n  client_ca_file: ca.crt\n";

/// A directory with the authority `ca`, and its certificates `server` and `client`.
pub struct Pki {
    openssl: PathBuf,
    dir: TempDir,
}

impl Pki {
    pub fn new() -> Option<Self> {
        let pki = Self { openssl: tool("openssl")?, dir: TempDir::new().unwrap() };
        pki.request("ca", "");
        pki.issue("server", "ca", "IP:127.0.0.1");
        pki.issue("client", "ca", "DNS:prometheus.test");
        Some(pki)
    }

    /// Makes `name.crt` and `name.key`.
    pub fn issue(&self, name: &str, authority: &str, alternative_name: &str) {
        let signer = format!("-CA {authority}.crt -CAkey {authority}.key");
        let leaf = "-addext basicConstraints=CA:FALSE";
        self.request(name, &format!("{signer} {leaf} -addext subjectAltName={alternative_name}"));
    }

    /// With no `options`, an authority.
    pub fn request(&self, name: &str, options: &str) {
        let key = format!("-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key");
        let output =
            self.openssl(&format!("req -x509 {key} -out {name}.crt -subj /CN={name} {options}"));
        assert!(self.path(&format!("{name}.crt")).exists(), "{output}");
    }

    pub fn openssl(&self, arguments: &str) -> String {
        self.run(&self.openssl, arguments)
    }

    /// What `program` prints when run in the directory.
    pub fn run(&self, program: impl AsRef<Path>, arguments: &str) -> String {
        let mut command = Command::new(program.as_ref());
        said(&command.args(arguments.split_whitespace()).current_dir(&self.dir).output().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// Writes `web.yml`.
    pub fn configure(&self, parts: &[&str]) {
        fs::write(self.path("web.yml"), parts.concat()).unwrap();
    }

    pub fn daemon(&self, parts: &[&str]) -> Daemon {
        self.configure(parts);
        let daemon = secluded().arg("--web.config.file").arg(self.path("web.yml")).spawn();
        let ready = format!("http://{}/-/ready", daemon.address());
        wait_until("the daemon is ready", || get(&ready).filter(|(status, _)| *status == 200));
        daemon
    }
}
