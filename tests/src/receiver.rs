//! A receiver of notifications on loopback, which keeps what is posted and answers as it is told.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyhow::{Context, Result};

use serde_json::Value;

use crate::{process::Scratch, wait::eventually};

/// A part of every address, which must show up nowhere else.
pub const TOKEN: &str = "t0ken-of-the-webhook";

#[derive(Clone, Copy)]
pub enum Answer {
    /// What follows `HTTP/1.1`: a status, and perhaps headers.
    With(&'static str),
    /// The connection stays open.
    Never,
}

pub const OK: Answer = Answer::With("200 OK");

#[derive(Default)]
struct Route {
    /// For the posts from this count on. Until then they are accepted.
    answer: Option<(usize, Answer)>,
    posts: Vec<Value>,
    unanswered: Vec<TcpStream>,
}

#[derive(Clone, Default)]
struct Routes(Arc<Mutex<BTreeMap<String, Route>>>);

impl Routes {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, Route>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, mut stream: TcpStream) -> Result<()> {
        let mut reader = BufReader::new(&stream);
        let head: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let name = head.first().and_then(|line| line.split('/').nth(1)).context("no path")?;
        let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        reader.read_exact(&mut body)?;

        let mut routes = self.lock();
        let route = routes.entry(name.into()).or_default();
        let answer = route.answer.filter(|&(from, _)| route.posts.len() >= from).map_or(OK, |(_, answer)| answer);
        route.posts.push(serde_json::from_slice(&body).unwrap_or_default());
        match answer {
            // Error pages often quote the path.
            Answer::With(status) => write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\n\r\n{TOKEN}")?,
            Answer::Never => route.unanswered.push(stream),
        }
        Ok(())
    }
}

pub struct Receiver {
    routes: Routes,
    files: Scratch,
    pub port: u16,
}

impl Receiver {
    /// Takes the routes as a YAML list, and gives each an address.
    pub fn start(declared: &str) -> Result<Self> {
        let (listener, routes, files) = (TcpListener::bind("127.0.0.1:0")?, Routes::default(), Scratch::new()?);
        let port = listener.local_addr()?.port();
        files.write("routes.yaml", format!("version: 1\nresolveAfter: 0s\nroutes: {declared}"))?;
        fs::create_dir(files.path().join("addresses"))?;
        for route in serde_saphyr::from_str::<Vec<Value>>(declared)? {
            let name = route["name"].as_str().context("a route has no name")?;
            files.write(&format!("addresses/{name}"), format!("http://127.0.0.1:{port}/{name}/{TOKEN}\n"))?;
        }
        let served = routes.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                // A controller may be killed in the middle of a post.
                let _ = served.serve(stream);
            }
        });
        Ok(Self { routes, files, port })
    }

    pub fn flags(&self) -> [String; 2] {
        let folder = self.files.path().display();
        [format!("--notify-routes={folder}/routes.yaml"), format!("--notify-addresses={folder}/addresses")]
    }

    pub fn answer(&self, route: &str, answer: Answer) {
        self.answer_after(route, 0, answer);
    }

    pub fn answer_after(&self, route: &str, accepted: usize, answer: Answer) {
        self.routes.lock().entry(route.into()).or_default().answer = Some((accepted, answer));
    }

    /// Every attempt, whatever the answer was.
    pub fn posts(&self, route: &str) -> Vec<Value> {
        self.routes.lock().get(route).map(|route| route.posts.clone()).unwrap_or_default()
    }

    /// Waits until `count` different messages have been posted, and gives them without their repeats.
    pub async fn wait_for(&self, route: &str, count: usize) -> Result<Vec<Value>> {
        let what = format!("{count} messages to {route}");
        let posted = eventually(&what, async || {
            let (mut posts, mut seen) = (self.posts(route), BTreeSet::new());
            posts.retain(|post| seen.insert(post["id"].as_str().or(post["text"].as_str()).map(str::to_owned)));
            Ok((posts.len() >= count).then_some(posts))
        });
        posted.await.with_context(|| format!("the latest was {:?}", self.posts(route).pop()))
    }
}
