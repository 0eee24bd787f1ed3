//! Proxies that lead every connection to one server, whatever name they are asked for.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, OnceLock};
use std::thread;

const SOCKS_VERSION: u8 = 5;
const NO_LOGIN: u8 = 0;
const PASSWORD_LOGIN: u8 = 2;
const IPV4_ADDRESS: u8 = 1;

pub(crate) struct Tunnel {
    pub(crate) url: String,
    first_request: Arc<OnceLock<String>>,
}

impl Tunnel {
    pub(crate) fn http(upstream: &str) -> Self {
        Self::start("http", upstream, answer_connect)
    }

    pub(crate) fn socks(upstream: &str) -> Self {
        Self::start("socks5", upstream, answer_socks)
    }

    /// The host and port that were asked for, and then any login. Empty if no one has asked.
    pub(crate) fn first_request(&self) -> &str {
        self.first_request.get().map_or("", |text| text.trim_end())
    }

    fn start(scheme: &str, upstream: &str, greet: fn(&TcpStream) -> String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let tunnel = Self {
            url: format!("{scheme}://{}", listener.local_addr().unwrap()),
            first_request: Arc::default(),
        };

        let first_request = tunnel.first_request.clone();
        let upstream = upstream.to_owned();
        thread::spawn(move || {
            for client in listener.incoming().map_while(Result::ok) {
                let _ = first_request.set(greet(&client));

                let server = TcpStream::connect(&upstream).unwrap();
                relay(&client, &server);
                relay(&server, &client);
            }
        });
        tunnel
    }
}

fn answer_connect(mut client: &TcpStream) -> String {
    let head: Vec<String> = BufReader::new(client)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    client.write_all(b"HTTP/1.1 200 Connected\r\n\r\n").unwrap();

    let target = head[0].split(' ').nth(1).unwrap();
    let mut headers = head.iter().filter_map(|line| line.split_once(": "));
    let login = headers.find(|(name, _)| name.eq_ignore_ascii_case("proxy-authorization"));
    format!("{target} {}", login.map_or("", |(_, value)| value))
}

fn answer_socks(mut client: &TcpStream) -> String {
    let [_version] = read_bytes(client);
    let mut login = String::new();
    if read_counted(client).as_bytes().contains(&PASSWORD_LOGIN) {
        client.write_all(&[SOCKS_VERSION, PASSWORD_LOGIN]).unwrap();
        let [login_version] = read_bytes(client);
        login = format!("{}:{}", read_counted(client), read_counted(client));
        client.write_all(&[login_version, 0]).unwrap();
    } else {
        client.write_all(&[SOCKS_VERSION, NO_LOGIN]).unwrap();
    }

    let host = match read_bytes(client) {
        [_, _, _, IPV4_ADDRESS] => Ipv4Addr::from(read_bytes::<4>(client)).to_string(),
        _ => read_counted(client),
    };
    let port = u16::from_be_bytes(read_bytes(client));

    let success = [SOCKS_VERSION, 0, 0, IPV4_ADDRESS, 0, 0, 0, 0, 0, 0];
    client.write_all(&success).unwrap();
    format!("{host}:{port} {login}")
}

fn read_bytes<const COUNT: usize>(mut client: &TcpStream) -> [u8; COUNT] {
    let mut bytes = [0; COUNT];
    client.read_exact(&mut bytes).unwrap();
    bytes
}

/// A byte of length, and then so many bytes.
fn read_counted(client: &TcpStream) -> String {
    let [length] = read_bytes(client);
    io::read_to_string(client.take(length.into())).unwrap()
}

fn relay(from: &TcpStream, to: &TcpStream) {
    let mut from = from.try_clone().unwrap();
    let mut to = to.try_clone().unwrap();
    thread::spawn(move || {
        // An error means that one side has gone.
        let _ = io::copy(&mut from, &mut to);
        to.shutdown(Shutdown::Write)
    });
}
