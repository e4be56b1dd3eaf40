//! A client that speaks plain JSON, and names resources by their plural, as kubectl does.

use anyhow::{Context, Result};
use http::{Method, Request, header::CONTENT_TYPE};
use jobwright_cluster::{PROBE_LABEL, with_query, without_probes};
use serde_json::{Value, json};

use crate::wait::eventually;

/// A client for the whole cluster, or for one namespace.
#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    namespace: Option<String>,
}

impl Api {
    pub fn new(client: kube::Client) -> Self {
        Self { client, namespace: None }
    }

    pub fn within(&self, namespace: &str) -> Self {
        Self { client: self.client.clone(), namespace: Some(namespace.into()) }
    }

    /// Empty for the whole cluster.
    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or_default()
    }

    pub fn client(&self) -> &kube::Client {
        &self.client
    }

    pub async fn create(&self, object: &Value) -> Result<Value> {
        let kind = object["kind"].as_str().context("the object has no kind")?.to_lowercase();
        let resource = match kind.strip_suffix('y') {
            Some(stem) => format!("{stem}ies"),
            None if kind.ends_with('s') => format!("{kind}es"),
            None => format!("{kind}s"),
        };
        self.send(Method::POST, &self.path(&resource), JSON, object).await
    }

    /// Creates each document of a YAML text.
    pub async fn create_yaml(&self, yaml: &str) -> Result<Vec<Value>> {
        let mut created = Vec::new();
        for object in serde_saphyr::from_multiple::<Value>(yaml)? {
            created.push(self.create(&object).await?);
        }
        Ok(created)
    }

    pub async fn get(&self, resource: &str, name: &str) -> Result<Option<Value>> {
        unless_missing(self.read(&format!("{}/{name}", self.path(resource))).await)
    }

    /// The controller's probes are left out, because they may be in any test's namespace.
    pub async fn list(&self, resource: &str) -> Result<Vec<Value>> {
        self.items(&without_probes(&self.path(resource))).await
    }

    pub async fn list_probes(&self, resource: &str) -> Result<Vec<Value>> {
        self.items(&with_query(&self.path(resource), &[("labelSelector", PROBE_LABEL)])).await
    }

    async fn items(&self, path: &str) -> Result<Vec<Value>> {
        Ok(serde_json::from_value(self.read(path).await?["items"].take())?)
    }

    /// A merge patch. `name` may end in a subresource, as in `backup/status`.
    pub async fn patch(&self, resource: &str, name: &str, patch: &Value) -> Result<Value> {
        let path = format!("{}/{name}", self.path(resource));
        self.send(Method::PATCH, &path, "application/merge-patch+json", patch).await
    }

    /// Deletes as kubectl does: gracefully, and dependents in the background.
    pub async fn delete(&self, resource: &str, name: &str) -> Result<()> {
        self.delete_with(resource, name, &json!({"propagationPolicy": "Background"})).await
    }

    /// Deletes with these `DeleteOptions`. An object that is already gone is no error.
    pub async fn delete_with(&self, resource: &str, name: &str, options: &Value) -> Result<()> {
        let path = format!("{}/{name}", self.path(resource));
        unless_missing(self.send(Method::DELETE, &path, JSON, options).await).map(drop)
    }

    /// Posts to a subresource, such as `web/binding`.
    pub async fn post(&self, resource: &str, subresource: &str, body: &Value) -> Result<Value> {
        self.send(Method::POST, &format!("{}/{subresource}", self.path(resource)), JSON, body).await
    }

    /// No kube-proxy runs here. Without this the API server would dial the Service's address on the machine's network.
    pub async fn lead_to_loopback(&self, service: &str) -> Result<()> {
        let spec = json!({
            "type": "ExternalName", "externalName": "127.0.0.1",
            "clusterIP": null, "clusterIPs": null, "ipFamilies": null, "ipFamilyPolicy": null,
        });
        self.patch("services", service, &json!({"spec": spec})).await.map(drop)
    }

    /// Waits until the object exists and satisfies `holds`.
    pub async fn wait_for(&self, resource: &str, name: &str, holds: impl Fn(&Value) -> bool) -> Result<Value> {
        let mut last = None;
        let found = eventually(&format!("{resource}/{name} in {:?}", self.namespace()), async || {
            last = self.get(resource, name).await?;
            Ok(last.clone().filter(&holds))
        })
        .await;
        found.with_context(|| last.map_or("it does not exist".into(), |last| format!("its status: {}", last["status"])))
    }

    /// Waits until a CronJob has a history ConfigMap whose record of runs holds `text`.
    pub async fn wait_for_history(&self, cronjob: &Value, text: &str) -> Result<Value> {
        let name = jobwright_driver::history::name(meta(cronjob, "name"), meta(cronjob, "uid"));
        self.wait_for("configmaps", &name, |it| it["data"]["runs"].as_str().is_some_and(|runs| runs.contains(text)))
            .await
    }

    /// Waits until the resource's whole list satisfies `holds`.
    pub async fn wait_for_list(&self, resource: &str, holds: impl Fn(&[Value]) -> bool) -> Result<Vec<Value>> {
        let what = format!("the {resource} in {:?}", self.namespace());
        eventually(&what, async || Ok(Some(self.list(resource).await?).filter(|items| holds(items)))).await
    }

    pub async fn read(&self, path: &str) -> Result<Value> {
        self.client.request(Request::get(path).body(Vec::new())?).await.with_context(|| format!("GET {path}"))
    }

    pub async fn read_text(&self, path: &str) -> Result<String> {
        self.client.request_text(Request::get(path).body(Vec::new())?).await.with_context(|| format!("GET {path}"))
    }

    pub async fn send(&self, method: Method, path: &str, content_type: &str, body: &Value) -> Result<Value> {
        let request = Request::builder().method(&method).uri(path).header(CONTENT_TYPE, content_type);
        self.client.request(request.body(serde_json::to_vec(body)?)?).await.with_context(|| format!("{method} {path}"))
    }

    /// The URL path of a collection.
    pub fn path(&self, resource: &str) -> String {
        let group = match resource {
            "jobs" | "cronjobs" => "apis/batch/v1",
            "leases" => "apis/coordination.k8s.io/v1",
            "roles" | "rolebindings" | "clusterroles" | "clusterrolebindings" => "apis/rbac.authorization.k8s.io/v1",
            _ if is_admission(resource) => "apis/admissionregistration.k8s.io/v1",
            _ => "api/v1",
        };
        let global = ["nodes", "namespaces"].contains(&resource) || resource.starts_with("cluster");
        match &self.namespace {
            Some(namespace) if !global && !is_admission(resource) => {
                format!("/{group}/namespaces/{namespace}/{resource}")
            }
            _ => format!("/{group}/{resource}"),
        }
    }
}

const JSON: &str = "application/json";

fn is_admission(resource: &str) -> bool {
    resource.starts_with("validating") || resource.starts_with("mutating")
}

/// The HTTP status with which the server refused a request, if that is what went wrong.
pub fn refusal_code(error: &anyhow::Error) -> Option<u16> {
    match error.downcast_ref() {
        Some(kube::Error::Api(status)) => Some(status.code),
        _ => None,
    }
}

fn unless_missing(reply: Result<Value>) -> Result<Option<Value>> {
    match reply {
        Err(error) if refusal_code(&error) == Some(404) => Ok(None),
        reply => reply.map(Some),
    }
}

/// The object's condition of this type, if it is True.
pub fn condition<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    let mut conditions = object["status"]["conditions"].as_array()?.iter();
    conditions.find(|condition| condition["type"] == kind && condition["status"] == "True")
}

/// A text field of the object's metadata, or nothing but an empty text.
pub fn meta<'a>(object: &'a Value, field: &str) -> &'a str {
    object["metadata"][field].as_str().unwrap_or_default()
}
