//! Pulling a component from an OCI registry, by digest.

mod login;
mod reference;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use http::{Response, StatusCode, header};
use serde::Deserialize;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

pub use self::reference::Reference;
use self::reference::is_loopback;
use crate::Problem;
use crate::sandbox::{Artifact, Digest};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
/// That of the CNCF's Wasm OCI Artifact layout, and the one that older tools push.
const LAYERS: [&str; 2] = ["application/wasm", "application/vnd.wasm.content.layer.v1+wasm"];
const MAX_MANIFEST_SIZE: usize = 1 << 20;

#[derive(Deserialize)]
struct Manifest {
    layers: Vec<Layer>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer {
    media_type: String,
    digest: Digest,
}

/// Blocks. The manifest is checked against the reference, and the component against the manifest.
pub fn pull(reference: &Reference) -> anyhow::Result<Artifact> {
    let pulled = Session::new(reference).pull();
    pulled.with_context(|| format!("cannot pull {} from {}", reference.repository, reference.registry))
}

struct Session<'a> {
    reference: &'a Reference,
    agent: Agent,
    base: String,
    authorization: Option<String>,
}

impl<'a> Session<'a> {
    fn new(reference: &'a Reference) -> Self {
        let is_local = is_loopback(reference.registry.host());
        #[allow(deprecated, reason = "it lacks post-quantum algorithms, but is what the cluster's client uses too")]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(tokio_rustls::rustls::crypto::ring::default_provider()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .https_only(!is_local)
            .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
            .http_status_as_error(false)
            .user_agent(concat!("jobwright/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_recv_response(Some(Duration::from_secs(20)))
            .timeout_global(Some(Duration::from_secs(120)));
        let host = if reference.registry == "docker.io" { "registry-1.docker.io" } else { reference.registry.as_str() };
        let base = format!("{}://{host}/v2/{}", if is_local { "http" } else { "https" }, reference.repository);
        Self { reference, agent: config.build().new_agent(), base, authorization: None }
    }

    fn pull(mut self) -> anyhow::Result<Artifact> {
        let manifest = self.fetch("manifests", &self.reference.digest, MAX_MANIFEST_SIZE)?;
        let layers = serde_json::from_slice(&manifest).map_or(Vec::new(), |manifest: Manifest| manifest.layers);
        let mut components = layers.iter().filter(|layer| LAYERS.contains(&layer.media_type.as_str()));
        let (Some(layer), None) = (components.next(), components.next()) else {
            let problem = Problem::new("the manifest does not have exactly one layer of type application/wasm");
            return Err(problem
                .help("push the component with `wkg oci push` or `oras push … FILE:application/wasm`")
                .into());
        };
        Ok(Artifact::new(&self.fetch("blobs", &layer.digest, Artifact::MAX_SIZE)?)?)
    }

    fn fetch(&mut self, kind: &str, digest: &Digest, limit: usize) -> anyhow::Result<Vec<u8>> {
        let url = format!("{}/{kind}/{digest}", self.base);
        let mut response = self.get(&url)?;
        if response.status() == StatusCode::UNAUTHORIZED && self.authorization.is_none() {
            let challenge = response.headers().get(header::WWW_AUTHENTICATE).and_then(|value| value.to_str().ok());
            self.authorization = Some(login::answer(&self.agent, self.reference, challenge.unwrap_or_default())?);
            response = self.get(&url)?;
        }
        match response.status() {
            StatusCode::OK => {}
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => return Err(login::denied().into()),
            StatusCode::NOT_FOUND => anyhow::bail!("the registry does not have {digest}"),
            status => anyhow::bail!("the registry answered {status}"),
        }
        let bytes = response.body_mut().with_config().limit(limit as u64 + 1).read_to_vec()?;
        Digest::of(&bytes).expect(digest)?;
        Ok(bytes)
    }

    /// A redirect is followed without the credentials.
    fn get(&self, url: &str) -> Result<Response<Body>, ureq::Error> {
        let request = self.agent.get(url).header(header::ACCEPT, MANIFEST);
        match &self.authorization {
            Some(authorization) => request.header(header::AUTHORIZATION, authorization).call(),
            None => request.call(),
        }
    }
}
