//! Turns `--web.listen-address` into a listening socket, or into a message that says what is wrong.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::os::fd::OwnedFd;

use anyhow::{Context, anyhow, ensure};
use listenfd::ListenFd;
use tokio::net::{TcpListener, TcpSocket};

const BACKLOG: u32 = 1024;

/// Left to itself the kernel queues megabytes for a client that does not read, and charges them to
/// the daemon's cgroup.
const SEND_BUFFER_LEN: u32 = 64 << 10;

/// The addresses to try, best first. As for Prometheus, `:PORT` means every interface.
pub fn resolve(address: &str) -> anyhow::Result<Vec<SocketAddr>> {
    let (host, port) = split(address)?;
    if host.is_empty() {
        return Ok(vec![
            (Ipv6Addr::UNSPECIFIED, port).into(),
            (Ipv4Addr::UNSPECIFIED, port).into(),
        ]);
    }
    let found = address.to_socket_addrs();
    let mut found = Vec::from_iter(
        found
            .with_context(|| format!("web.listen_address: cannot find the host in {address:?}"))?,
    );
    // `localhost` is both, and more clients try 127.0.0.1 than ::1.
    found.sort_by_key(SocketAddr::is_ipv6);
    Ok(found)
}

fn split(address: &str) -> anyhow::Result<(&str, u16)> {
    let malformed = || {
        format!(
            "web.listen_address: {address:?} is not HOST:PORT, \
             such as 127.0.0.1:10074, [::1]:10074, or :10074 for every interface"
        )
    };
    let (host, port) = address.rsplit_once(':').with_context(malformed)?;
    ensure!(host.starts_with('[') || !host.contains(':'), malformed());
    Ok((host, port.parse().ok().with_context(malformed)?))
}

pub fn local_authority(address: &str) -> anyhow::Result<String> {
    Ok(match split(address)? {
        ("" | "0.0.0.0", port) => format!("127.0.0.1:{port}"),
        ("[::]", port) => format!("[::1]:{port}"),
        _ => address.to_owned(),
    })
}

pub fn bind(address: &str) -> anyhow::Result<TcpListener> {
    let mut failure = io::Error::from(ErrorKind::AddrNotAvailable);
    for candidate in resolve(address)? {
        match listen(candidate) {
            Ok(listener) => return Ok(listener),
            Err(error) => failure = error,
        }
        // Taking the port in the other address family would hide that a daemon is running already.
        if failure.kind() == ErrorKind::AddrInUse {
            break;
        }
    }
    let cause = match failure.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "the port is already in use, perhaps by another tenured; \
             choose another with --web.listen-address"
        ),
        ErrorKind::AddrNotAvailable => anyhow!("no interface of this host has that address"),
        _ => failure.into(),
    };
    Err(cause.context(format!("cannot listen on {address}")))
}

/// The sockets of the unit's `.socket`, set up as our own would be.
pub fn from_systemd() -> anyhow::Result<Vec<TcpListener>> {
    let mut passed = ListenFd::from_env();
    let mut listeners = Vec::new();
    for index in 0..passed.len() {
        let socket = passed.take_tcp_listener(index).context("web.systemd_socket")?;
        let Some(socket) = socket else { continue };
        socket.set_nonblocking(true)?;
        listeners.push(start_listening(TcpSocket::from_std_stream(OwnedFd::from(socket).into()))?);
    }
    ensure!(
        !listeners.is_empty(),
        "web.systemd_socket: systemd passed no socket; start tenured through a .socket unit"
    );
    Ok(listeners)
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    start_listening(socket)
}

fn start_listening(socket: TcpSocket) -> io::Result<TcpListener> {
    // Accepted sockets inherit these two.
    socket.set_send_buffer_size(SEND_BUFFER_LEN)?;
    socket.set_nodelay(true)?;
    socket.listen(BACKLOG)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_port_means_every_interface() {
        let expected = ["[::]:10074", "0.0.0.0:10074"].map(|address| address.parse().unwrap());
        assert_eq!(resolve(":10074").unwrap(), expected);
    }

    #[test]
    fn a_malformed_address_is_told_the_right_form() {
        for address in ["", "10074", "localhost", "::1", "http://localhost:1", "a:65536", "a:"] {
            let message = resolve(address).unwrap_err().to_string();
            assert!(message.contains("is not HOST:PORT"), "{address}: {message}");
        }
    }

    #[test]
    fn a_daemon_on_every_interface_is_reached_on_loopback() {
        for (address, authority) in [
            (":80", "127.0.0.1:80"),
            ("0.0.0.0:80", "127.0.0.1:80"),
            ("[::]:80", "[::1]:80"),
            ("db7:80", "db7:80"),
        ] {
            assert_eq!(local_authority(address).unwrap(), authority);
        }
    }
}
