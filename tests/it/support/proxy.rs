//! A scripted HTTP server.
//!
//! In front of a real registry, it plays a vendor's quirks and the network's faults.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::registry::Registry;

/// Where an endless body ends after all, should the client never stop reading.
const ENDLESS_BYTES: usize = 1 << 30;

/// A request or a response.
#[derive(Clone, Debug, Default)]
pub(crate) struct Message {
    /// The first line, without the HTTP version: `GET /v2/` or `200`.
    pub(crate) line: String,
    headers: Vec<(String, String)>,
    pub(crate) body: Vec<u8>,
    ending: Ending,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    #[default]
    Whole,
    /// Hangs up without a response.
    Silent,
    /// Hangs up after this many bytes of the body.
    CutAfter(usize),
    /// Sends this many bytes of the body, then nothing more.
    StallAfter(usize),
    /// Repeats the body for as long as the client reads, up to a bound.
    Endless,
}

pub(crate) fn reply(status: u16) -> Message {
    Message {
        line: status.to_string(),
        ..Message::default()
    }
}

pub(crate) fn request(line: &str) -> Message {
    Message {
        line: line.to_owned(),
        ..Message::default()
    }
}

impl Message {
    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    pub(crate) fn without(mut self, name: &str) -> Self {
        self.headers
            .retain(|(key, _)| !key.eq_ignore_ascii_case(name));
        self
    }

    pub(crate) fn with(self, name: &str, value: impl Into<String>) -> Self {
        self.without(name).and(name, value)
    }

    /// Adds a header beside any others of its name.
    pub(crate) fn and(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    pub(crate) fn with_body(self, body: impl Into<Vec<u8>>) -> Self {
        Self {
            body: body.into(),
            ..self.without("content-length")
        }
    }

    pub(crate) fn with_line(self, line: impl Into<String>) -> Self {
        Self {
            line: line.into(),
            ..self
        }
    }

    pub(crate) fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }

    /// Whether this is a request with this method, and with `part` in its target.
    pub(crate) fn is(&self, method: &str, part: &str) -> bool {
        self.line
            .split_once(' ')
            .is_some_and(|(own, target)| own == method && target.contains(part))
    }

    pub(crate) fn target(&self) -> &str {
        self.line.split_once(' ').unwrap().1
    }

    /// The values of a parameter of the query or of a form.
    pub(crate) fn parameters(&self, name: &str) -> Vec<String> {
        let query = self.line.split_once('?').map_or("", |(_, query)| query);
        let pairs =
            form_urlencoded::parse(query.as_bytes()).chain(form_urlencoded::parse(&self.body));
        pairs
            .filter(|(key, _)| key == name)
            .map(|(_, value)| value.into_owned())
            .collect()
    }

    /// Sends this request to a host. HTTP/1.0 keeps the response free of chunks.
    pub(crate) fn send_to(&self, host: &str) -> Self {
        let mut stream = TcpStream::connect(host).unwrap();
        let request = self
            .clone()
            .with("host", self.header("host").unwrap_or(host))
            .with("content-length", self.body.len().to_string());
        let head = request.head(&format!("{} HTTP/1.0", self.line));
        // The registry may answer, and hang up, without reading the body.
        let _ = stream.write_all(&[head.as_bytes(), &self.body].concat());

        let mut reader = BufReader::new(stream);
        let Some(mut response) = read_head(&mut reader) else {
            return reply(502).ending(Ending::Silent);
        };
        response.line = response.line.split(' ').nth(1).unwrap().to_owned();
        let _ = reader.read_to_end(&mut response.body);
        response
    }

    fn head(&self, first_line: &str) -> String {
        let headers: String = self
            .headers
            .iter()
            .map(|(key, value)| format!("{key}: {value}\r\n"))
            .collect();
        format!("{first_line}\r\n{headers}\r\n")
    }
}

fn read_head(reader: &mut impl BufRead) -> Option<Message> {
    let mut lines = reader
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty());
    let line = lines.next()?;
    let headers = lines.filter_map(|line| {
        line.split_once(':')
            .map(|(key, value)| (key.to_owned(), value.trim().to_owned()))
    });
    Some(Message {
        line,
        headers: headers.collect(),
        ..Message::default()
    })
}

pub(crate) struct Server {
    pub(crate) host: String,
    seen: Arc<Mutex<Vec<Message>>>,
}

impl Server {
    pub(crate) fn start(script: impl Fn(Message) -> Message + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            host: listener.local_addr().unwrap().to_string(),
            seen: Arc::default(),
        };

        let seen = server.seen.clone();
        let script = Arc::new(script);
        thread::spawn(move || {
            for stream in listener.incoming().map_while(Result::ok) {
                let seen = seen.clone();
                let script = script.clone();
                thread::spawn(move || serve(stream, &seen, &*script));
            }
        });
        server
    }

    /// The script gets each request, and a function that passes a request on to the registry.
    pub(crate) fn before(
        registry: &Registry,
        script: impl Fn(Message, &dyn Fn(Message) -> Message) -> Message + Send + Sync + 'static,
    ) -> Self {
        let upstream = registry.host.clone();
        Self::start(move |request| script(request, &|request| request.send_to(&upstream)))
    }

    /// Only records.
    pub(crate) fn watching(registry: &Registry) -> Self {
        Self::before(registry, |request, forward| forward(request))
    }

    pub(crate) fn image(&self, tag: &str) -> String {
        format!("{}/acme/widget:{tag}", self.host)
    }

    /// The requests since the last call.
    pub(crate) fn take(&self) -> Vec<Message> {
        std::mem::take(&mut self.seen.lock().unwrap())
    }
}

/// Answers one request, and closes the connection.
fn serve(stream: TcpStream, seen: &Mutex<Vec<Message>>, script: &dyn Fn(Message) -> Message) {
    let Some(request) = read_request(&stream) else {
        return;
    };
    seen.lock().unwrap().push(request.clone());

    let response = script(request).with("connection", "close");
    // An error means that the client has gone, which tests provoke.
    let _ = write_response(response, stream);
}

fn read_request(stream: &TcpStream) -> Option<Message> {
    let mut reader = BufReader::new(stream);
    // A TLS handshake is no request.
    if !reader.fill_buf().ok()?.first()?.is_ascii_uppercase() {
        return None;
    }

    let mut request = read_head(&mut reader)?;
    let (line, _version) = request.line.rsplit_once(" HTTP/")?;
    request.line = line.to_owned();

    let length = request
        .header("content-length")
        .map_or(0, |length| length.parse().unwrap());
    request.body = vec![0; length];
    reader.read_exact(&mut request.body).ok()?;
    Some(request)
}

fn write_response(mut response: Message, mut stream: TcpStream) -> io::Result<()> {
    if response.ending == Ending::Silent {
        return Ok(());
    }

    if response.ending == Ending::Endless {
        response = response.without("content-length");
    } else if response.header("content-length").is_none() {
        let length = response.body.len();
        response = response.with("content-length", length.to_string());
    }
    let head = response.head(&format!("HTTP/1.1 {} Scripted", response.line));
    stream.write_all(head.as_bytes())?;

    match response.ending {
        Ending::Whole | Ending::Silent => stream.write_all(&response.body)?,
        Ending::CutAfter(length) => stream.write_all(&response.body[..length])?,
        Ending::StallAfter(length) => {
            stream.write_all(&response.body[..length])?;
            // This returns only when the client hangs up.
            stream.read_to_end(&mut Vec::new())?;
        }
        Ending::Endless => {
            for _ in 0..ENDLESS_BYTES / response.body.len() {
                stream.write_all(&response.body)?;
            }
        }
    }
    Ok(())
}
