//! What the webhook answers to requests that the API server of these tests would never send.

use std::{net::Ipv4Addr, sync::Arc};

use anyhow::{Context, Result};
use jobwright_tests::wait::eventually;
use k8s_openapi::ByteString;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tokio_rustls::{
    TlsConnector,
    rustls::{
        ClientConfig, RootCertStore,
        crypto::ring,
        pki_types::{CertificateDer, ServerName, pem::PemObject},
    },
};

use crate::{
    installed::{Installed, SERVING},
    rig::{assert_says, logged_port, shared},
};

const MAX_BODY_BYTES: usize = 4 << 20;

struct Client {
    tls: TlsConnector,
    host: ServerName<'static>,
    port: u16,
}

impl Client {
    #[allow(deprecated, reason = "ring is the provider that kube uses, and needs no C++ toolchain")]
    async fn new(installed: &Installed<'_>, port: u16) -> Result<Self> {
        let bundle = |it: &Value| it["webhooks"][0]["clientConfig"]["caBundle"].clone();
        let (home, name) = (&installed.home, &installed.configuration);
        let stored = home.wait_for("mutatingwebhookconfigurations", name, |it| bundle(it).is_string()).await?;
        let (ByteString(pem), mut roots) = (serde_json::from_value(bundle(&stored))?, RootCertStore::empty());
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(&pem).flatten());
        let config = ClientConfig::builder_with_provider(ring::default_provider().into());
        let config = config.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth();
        let host = format!("jobwright-webhook.{}.svc", home.namespace()).try_into()?;
        Ok(Self { tls: Arc::new(config).into(), host, port })
    }

    async fn post(&self, path: &str, length: usize, body: &str) -> Result<String> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).await?;
        let (mut stream, mut response) = (self.tls.connect(self.host.clone(), stream).await?, String::new());
        stream.write_all(format!("POST {path} HTTP/1.0\r\nContent-Length: {length}\r\n\r\n{body}").as_bytes()).await?;
        stream.flush().await?;
        stream.read_to_string(&mut response).await?;
        Ok(response)
    }

    /// On a busy machine the webhook's own time may run out, so it asks until the answer has this text.
    async fn expect(&self, path: &str, length: usize, body: &str, text: &str) -> Result<String> {
        let mut last = String::new();
        let found = eventually(text, async || {
            last = self.post(path, length, body).await.unwrap_or_else(|error| error.to_string());
            Ok(last.contains(text).then(|| last.clone()))
        });
        found.await.with_context(|| last)
    }
}

#[test]
fn bad_requests_are_turned_away_and_a_newer_job_is_left_to_stock() -> Result<()> {
    shared(async |plane| {
        let api = plane.namespace("reviews").await?;
        let installed = Installed::new(plane, Some(&api)).await?;
        let replica = installed.start_replica(&[]).await?;
        let client = Client::new(&installed, logged_port(&replica, SERVING)?).await?;
        let review = |namespace: &str, spec: Value| {
            let (kind, object) = (json!({"group": "batch", "kind": "Job"}), json!({"spec": spec}));
            let request =
                json!({"uid": "a", "kind": kind, "operation": "CREATE", "namespace": namespace, "object": object});
            json!({"request": request}).to_string()
        };
        let path = "/labelled-namespace";

        client.expect("/other", 0, "", " 404 ").await?;
        client.expect(path, 1, "{", " 400 ").await?;
        client.expect(path, MAX_BODY_BYTES + 1, "", " 413 ").await?;
        let plain = review(api.namespace(), json!({}));
        let largest = " ".repeat(MAX_BODY_BYTES - plain.len()) + &plain;
        client.expect(path, MAX_BODY_BYTES, &largest, "JSONPatch").await?;

        for (body, warning) in [
            (review(api.namespace(), json!({"novel": true})), "does not implement spec.novel"),
            (review("other", json!({})), "does not watch it"),
            (review(api.namespace(), json!({"parallelism": "many"})), "gave no answer"),
        ] {
            let response = client.expect(path, body.len(), &body, warning).await?;
            assert_says(&response, &[r#""allowed":true"#]);
            assert!(!response.contains("patch"), "{response}");
        }
        // Stock will not run these, so a warning that it will would be false.
        for (namespace, parallelism) in [("other", json!(1)), (api.namespace(), json!("many"))] {
            let body = review(namespace, json!({"managedBy": "jobwright.dev/controller", "parallelism": parallelism}));
            client.expect(path, body.len(), &body, r#""warnings":[]"#).await?;
        }
        installed.uninstall()
    })
}
