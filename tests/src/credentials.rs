//! The keys, users and kubeconfigs of one control plane.

use std::{
    net::{Ipv4Addr, TcpListener},
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU16, Ordering},
    },
};

use anyhow::{Context, Result};
use kube::config::{KubeConfigOptions, Kubeconfig};
use rcgen::{CertifiedKey, KeyPair};
use serde_json::{Value, json};
use tokio_rustls::rustls::{ServerConfig, crypto::ring, pki_types::PrivateKeyDer};

use crate::api::Api;

/// The user of the tests themselves, and of the stand-in kubelet.
pub const ADMIN: &str = "admin";
/// The user of `jobwright run`. It has only the rights that the chart grants.
pub const JOBWRIGHT: &str = "jobwright";
/// The user of the stock Job, CronJob and TTL controllers.
pub const STOCK: &str = "stock";
/// The user of the garbage collectors.
pub const COLLECTORS: &str = "collectors";
/// The address of the `kubernetes` Service, at which pods on a real node reach the API server.
pub const SERVICE_ADDRESS: &str = "10.0.0.1";

pub struct Credentials {
    pub port: u16,
    /// Serves the API and the kubelet, and signs service account tokens.
    pub key: CertifiedKey<KeyPair>,
    /// Other users of the machine can reach loopback, so tokens must not be guessable.
    secret: String,
}

impl Credentials {
    pub fn new() -> Result<Self> {
        let key = rcgen::generate_simple_self_signed(["127.0.0.1", "localhost", SERVICE_ADDRESS].map(String::from))?;
        let random = KeyPair::generate()?;
        let secret = random.public_key_raw()[1..17].iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(Self { port: free_port()?, key, secret })
    }

    pub fn url(&self) -> String {
        format!("https://127.0.0.1:{}", self.port)
    }

    pub fn token(&self, user: &str) -> String {
        format!("{user}-{}", self.secret)
    }

    pub(crate) fn token_file(&self) -> String {
        let users = [
            (ADMIN, "system:masters"),
            (STOCK, "system:masters"),
            (COLLECTORS, "system:masters"),
            (JOBWRIGHT, "users"),
        ];
        users.map(|(user, group)| format!("{},{user},{user},{group}\n", self.token(user))).concat()
    }

    /// A kubeconfig that stands alone. Its user is at `["users"][0]["user"]`.
    pub fn kubeconfig(&self, token: &str) -> Value {
        let authority = k8s_openapi::ByteString(self.key.cert.pem().into_bytes());
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": {"server": self.url(), "certificate-authority-data": authority}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        })
    }

    pub(crate) async fn connect(&self, user: &str) -> Result<Api> {
        let kubeconfig: Kubeconfig = serde_json::from_value(self.kubeconfig(&self.token(user)))?;
        let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
        config.proxy_url = None;
        Ok(Api::new(config.try_into()?))
    }
}

/// How a server of the tests speaks TLS with this certificate.
#[allow(deprecated, reason = "ring is the provider that kube uses, and needs no C++ toolchain")]
pub fn server_config(key: &CertifiedKey<KeyPair>) -> Result<Arc<ServerConfig>> {
    let secret = PrivateKeyDer::Pkcs8(key.signing_key.serialize_der().into());
    let config = ServerConfig::builder_with_provider(ring::default_provider().into());
    let config = config.with_safe_default_protocol_versions()?.with_no_client_auth();
    Ok(config.with_single_cert(vec![key.cert.der().clone()], secret)?.into())
}

/// A loopback port that nothing listens on.
///
/// It lies below the range that the system hands to outgoing connections, which could otherwise take it before its
/// server has started, or while that restarts.
pub fn free_port() -> Result<u16> {
    const FIRST: u16 = 12_000;
    const COUNT: u16 = 20_000;
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| AtomicU16::new((std::process::id() % 499 * 40) as u16));
    let mut ports = (0..COUNT).map(|_| FIRST + NEXT.fetch_add(1, Ordering::Relaxed) % COUNT);
    ports.find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok()).context("no loopback port is free")
}
