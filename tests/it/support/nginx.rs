//! A real nginx in front of a real registry, as hosted registries have it: TLS, HTTP/2 and limits.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::pki::Authority;
use super::registry::Registry;

/// One process, and no path outside its directory.
const CONFIGURATION: &str = r#"
daemon off;
master_process off;
pid nginx.pid;
error_log error.log;
events { worker_connections 2048; }
http {
    log_format plain '$server_protocol $status $connection $request_method $request_uri';
    access_log access.log plain;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path unused;
    uwsgi_temp_path unused;
    scgi_temp_path unused;
    limit_req_status 429;
    @HTTP@

    server {
        listen @HOST@ ssl @PROTOCOL@;
        ssl_certificate tls.crt;
        ssl_certificate_key tls.key;
        client_max_body_size 0;
        proxy_http_version 1.1;
        proxy_request_buffering off;
        proxy_buffering off;
        proxy_set_header Host $http_host;
        proxy_set_header X-Forwarded-Proto https;
        location / {
            @LOCATION@
            proxy_pass http://@UPSTREAM@;
        }
    }
}
"#;

#[derive(Default)]
pub(crate) struct NginxOptions<'a> {
    pub(crate) http2: bool,
    /// Directives for the `http` block.
    pub(crate) http: &'a str,
    /// Directives for every request.
    pub(crate) location: &'a str,
}

pub(crate) struct Nginx {
    pub(crate) host: String,
    /// In PEM.
    pub(crate) authority: String,
    process: Child,
    directory: TempDir,
}

/// A line of the access log.
#[derive(Debug)]
pub(crate) struct Logged {
    pub(crate) is_http2: bool,
    pub(crate) status: u16,
    pub(crate) connection: u64,
    pub(crate) method: String,
    pub(crate) target: String,
}

impl Nginx {
    pub(crate) fn before(registry: &Registry, options: &NginxOptions<'_>) -> Self {
        // nginx cannot pick a port itself, and another test may take a free one first.
        for _ in 0..10 {
            if let Some(nginx) = Self::try_start(registry, options) {
                return nginx;
            }
        }
        panic!("nginx found no free port");
    }

    fn try_start(registry: &Registry, options: &NginxOptions<'_>) -> Option<Self> {
        let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr();
        let host = free.unwrap().to_string();
        let configuration = CONFIGURATION
            .replace("@HTTP@", options.http)
            .replace("@HOST@", &host)
            .replace("@PROTOCOL@", if options.http2 { "http2" } else { "" })
            .replace("@LOCATION@", options.location)
            .replace("@UPSTREAM@", &registry.host);

        let directory = tempfile::tempdir().unwrap();
        let authority = Authority::new();
        let identity = authority.issue("127.0.0.1");
        fs::write(directory.path().join("nginx.conf"), configuration).unwrap();
        fs::write(directory.path().join("tls.crt"), identity.certificate).unwrap();
        fs::write(directory.path().join("tls.key"), identity.key).unwrap();

        let process = Command::new(super::tool("nginx"))
            .args(["-e", "error.log", "-c", "nginx.conf", "-p"])
            .arg(directory.path())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut nginx = Self {
            host,
            authority: authority.certificate,
            process,
            directory,
        };
        nginx.wait_until_listening().then_some(nginx)
    }

    /// Returns false if the port was taken.
    fn wait_until_listening(&mut self) -> bool {
        let started = Instant::now();
        // It writes its process id once it has its port.
        while self.read("nginx.pid").is_empty() || TcpStream::connect(&self.host).is_err() {
            let errors = self.read("error.log");
            if errors.contains("in use") {
                return false;
            }

            let is_running = self.process.try_wait().unwrap().is_none();
            let has_time = started.elapsed() < Duration::from_secs(60);
            assert!(
                is_running && has_time,
                "no nginx:\n{}",
                self.read("error.log")
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        true
    }

    /// Every request so far, but for those that tried plain HTTP.
    pub(crate) fn log(&self) -> Vec<Logged> {
        let mut log = Vec::new();
        for line in self.read("access.log").lines() {
            if let [protocol, status, connection, method, target] =
                line.split(' ').collect::<Vec<_>>()[..]
                && status != "400"
            {
                log.push(Logged {
                    is_http2: protocol == "HTTP/2.0",
                    status: status.parse().unwrap(),
                    connection: connection.parse().unwrap(),
                    method: method.to_owned(),
                    target: target.to_owned(),
                });
            }
        }
        log
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.directory.path().join(name)).unwrap_or_default()
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
