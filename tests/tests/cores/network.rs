//! What may stand between a registry and its client, all on loopback: a certificate authority, web servers, a proxy.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use anyhow::{Context, Result};
use jobwright_tests::credentials::server_config;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, CertifiedKey, DnType, IsCa, KeyPair};
use tokio_rustls::rustls::{ServerConnection, StreamOwned};

use crate::bench::Bench;

/// Only [`Server::proxy`] knows this name.
pub const REMOTE: &str = "registry.test";

/// A certificate for this machine and for [`REMOTE`], from an authority of its own.
pub struct Certificate {
    pub authority: String,
    pub key: CertifiedKey<KeyPair>,
}

impl Certificate {
    pub fn new() -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.distinguished_name.push(DnType::CommonName, "Test authority");
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
        let (names, signing_key) = (["127.0.0.1", "localhost", REMOTE].map(String::from), KeyPair::generate()?);
        let cert = CertificateParams::new(names)?.signed_by(&signing_key, &authority)?;
        Ok(Self { authority: authority.pem(), key: CertifiedKey { cert, signing_key } })
    }

    /// Has the bench's programs trust the authority, in the way that `docs/install.md` gives.
    pub fn trust(&self, bench: &mut Bench) -> Result<()> {
        let folder = bench.scratch.path().join("authorities");
        std::fs::create_dir(&folder)?;
        std::fs::write(folder.join("ca.crt"), &self.authority)?;
        bench.environment.insert("SSL_CERT_DIR", format!("/etc/ssl/certs:{}", folder.display()));
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    /// The path and query, or where a proxy is asked to connect.
    pub target: String,
    head: String,
    pub body: String,
}

impl Request {
    fn read(stream: &mut impl Read) -> Result<Self> {
        let mut stream = BufReader::new(stream);
        let lines = (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let head = lines.collect::<Vec<_>>().join("\n");
        let target = head.split(' ').nth(1).context("that is no request")?.into();
        let mut request = Self { target, head, body: String::new() };
        let length = request.header("content-length").unwrap_or("0").parse()?;
        stream.take(length).read_to_string(&mut request.body)?;
        Ok(request)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.head
            .lines()
            .filter_map(|line| line.split_once(": "))
            .find(|it| it.0.eq_ignore_ascii_case(name))
            .map(|it| it.1)
    }
}

pub fn reply(status: u16, headers: &[(&str, &str)], body: &[u8]) -> Vec<u8> {
    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let head =
        format!("HTTP/1.1 {status} Test\r\n{headers}Content-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    [head.as_bytes(), body].concat()
}

/// A server that notes each request before it answers.
pub struct Server {
    pub port: u16,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// Speaks HTTPS if it is given a certificate.
    pub fn web(
        certificate: Option<&Certificate>,
        answer: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static,
    ) -> Result<Self> {
        trait Stream: Read + Write {}
        impl<T: Read + Write> Stream for T {}

        let tls = certificate.map(|certificate| server_config(&certificate.key)).transpose()?;
        Self::listen(move |socket, note| {
            let mut stream: Box<dyn Stream> = match &tls {
                Some(tls) => Box::new(StreamOwned::new(ServerConnection::new(tls.clone())?, socket)),
                None => Box::new(socket),
            };
            let request = Request::read(&mut stream)?;
            note(&request);
            stream.write_all(&answer(&request))?;
            Ok(stream.flush()?)
        })
    }

    /// A proxy for which every host is this machine.
    pub fn proxy() -> Result<Self> {
        Self::listen(|mut client, note| {
            let request = Request::read(&mut client)?;
            note(&request);
            let port = request.target.rsplit(':').next().unwrap_or_default().parse()?;
            let server = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
            client.write_all(b"HTTP/1.1 200 Connected\r\n\r\n")?;
            let relay = |mut from: &TcpStream, mut to: &TcpStream| {
                let _ = io::copy(&mut from, &mut to);
                let _ = to.shutdown(Shutdown::Write);
            };
            thread::scope(|scope| {
                scope.spawn(|| relay(&client, &server));
                relay(&server, &client);
            });
            Ok(())
        })
    }

    /// The requests since this was last called.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.requests.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn listen(serve: impl Fn(TcpStream, &dyn Fn(&Request)) -> Result<()> + Send + Sync + 'static) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let server = Self { port: listener.local_addr()?.port(), requests: Arc::default() };
        let (requests, serve) = (server.requests.clone(), Arc::new(serve));
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (requests, serve) = (requests.clone(), serve.clone());
                let note = move |it: &Request| requests.lock().unwrap_or_else(PoisonError::into_inner).push(it.clone());
                thread::spawn(move || serve(socket, &note));
            }
        });
        Ok(server)
    }
}
