//! What the API server calls: a kubelet, for logs, and an admission webhook for pods. The director answers both.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::Result;
use http::{Method, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper_util::rt::TokioIo;
use jobwright_scenario::{Address, LogQuery};
use k8s_openapi::ByteString;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;

use super::real_node::RealNode;
use super::shared::Shared;
use crate::api::Api;
use crate::control_plane::ControlPlane;
use crate::credentials::{Credentials, server_config};
use crate::wait::eventually;

/// A pod of this name is refused, which shows that the webhook is in force.
const PROBE: &str = "webhook-probe";

pub async fn listen() -> Result<TcpListener> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?)
}

pub fn tls(credentials: &Credentials) -> Result<TlsAcceptor> {
    Ok(server_config(&credentials.key)?.into())
}

pub async fn serve(listener: TcpListener, tls: TlsAcceptor, director: Shared, real_node: Option<Arc<RealNode>>) {
    let mut connections = JoinSet::new();
    while let Ok((socket, _)) = listener.accept().await {
        let (tls, director, real_node) = (tls.clone(), director.clone(), real_node.clone());
        connections.spawn(async move {
            let service = hyper::service::service_fn(|request| answer(request, director.clone(), real_node.clone()));
            let stream = TokioIo::new(tls.accept(socket).await.ok()?);
            hyper::server::conn::http1::Builder::new().serve_connection(stream, service).await.ok()
        });
    }
}

async fn answer(
    request: Request<Incoming>,
    director: Shared,
    real_node: Option<Arc<RealNode>>,
) -> Result<Response<Full<Bytes>>> {
    let uri = request.uri().clone();
    if let ["", "containerLogs", namespace, name, container] = uri.path().split('/').collect::<Vec<_>>()[..] {
        let query: HashMap<_, _> = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()).collect();
        let number = |name: &str| query.get(name).and_then(|number| number.parse().ok());
        let flag = |name: &str| query.get(name).is_some_and(|flag| flag == "true");
        let is_followed = flag("follow");
        let query = LogQuery {
            container,
            previous: flag("previous"),
            tail_lines: number("tailLines"),
            limit_bytes: number("limitBytes"),
            timestamps: flag("timestamps"),
        };
        let pod = Address { kind: "Pod".into(), namespace: namespace.into(), name: name.into() };
        let follower = is_followed.then(|| director.lock().follow(&pod, &query)).flatten();
        if let Some(id) = follower {
            loop {
                if let Some(body) = director.lock().take_followed(id) {
                    return Ok(Response::new(body.into()));
                }
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
        let (code, body) = director.lock().logs(&pod, &query).map_or_else(|why| (400, why.into()), |log| (200, log));
        return Ok(Response::builder().status(code).body(body.into())?);
    }
    let mut review: Value = serde_json::from_slice(&request.into_body().collect().await?.to_bytes())?;
    review["response"] = admit(review["request"].take(), &director, real_node.as_deref()).await;
    Ok(Response::builder().header("content-type", "application/json").body(review.to_string().into())?)
}

async fn admit(mut request: Value, director: &Shared, real_node: Option<&RealNode>) -> Value {
    let (uid, mut pod) = (request["uid"].take(), request["object"].take());
    let verdict = match request["operation"].as_str() {
        _ if request["name"] == PROBE => Err(PROBE.into()),
        Some("CREATE") => admit_new(&mut pod, director, real_node).await,
        _ => director.lock().admit_update(),
    };
    let patch = ByteString(json!([{"op": "replace", "path": "/spec", "value": pod["spec"]}]).to_string().into());
    match verdict {
        Ok(()) => json!({"uid": uid, "allowed": true, "patchType": "JSONPatch", "patch": patch}),
        Err(why) if director.is_throttling.load(Ordering::Relaxed) => {
            let status =
                json!({"code": 429, "reason": "TooManyRequests", "message": why, "details": {"retryAfterSeconds": 5}});
            json!({"uid": uid, "allowed": false, "status": status})
        }
        Err(why) => json!({"uid": uid, "allowed": false, "status": {"code": 403, "message": why}}),
    }
}

async fn admit_new(pod: &mut Value, director: &Shared, real_node: Option<&RealNode>) -> Result<(), String> {
    director.lock().admit(pod)?;
    match real_node {
        Some(node) => node.admit(pod, director).await,
        None => Ok(()),
    }
}

pub async fn register_webhook(plane: &ControlPlane, api: &Api, port: u16) -> Result<()> {
    let authority = ByteString(plane.credentials.key.cert.pem().into_bytes());
    api.create(&json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": api.namespace()},
        "webhooks": [{
            "name": "pods.example.com",
            "clientConfig": {"url": format!("https://127.0.0.1:{port}/admit"), "caBundle": authority},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"], "resources": ["pods"]}],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": api.namespace()}},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
        }],
    }))
    .await?;
    let probe = json!({"metadata": {"name": PROBE}, "spec": {"containers": [{"name": "main", "image": "main"}]}});
    let path = format!("{}?dryRun=All", api.path("pods"));
    eventually("the webhook to be in force", async || {
        let reply = api.send(Method::POST, &path, "application/json", &probe).await;
        Ok(reply.err().filter(|error| format!("{error:#}").contains(PROBE)).map(drop))
    })
    .await
}
