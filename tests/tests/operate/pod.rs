//! A kubelet's part: turning the installed Deployment into a command.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result};
use http::Method;
use jobwright_tests::{api::Api, control_plane::ControlPlane, programs};
use k8s_openapi::ByteString;
use serde_json::{Value, json};

pub const HOME: &str = "jobwright";

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub async fn spec(home: &Api) -> Result<Value> {
    let mut deployment = home.read(&format!("/apis/apps/v1/namespaces/{HOME}/deployments/jobwright")).await?;
    Ok(deployment["spec"]["template"]["spec"].take())
}

/// The pod's container, with its arguments, environment and account. Its volumes are written below `root`.
pub async fn container(plane: &ControlPlane, root: &Path) -> Result<Command> {
    let home = plane.api.within(HOME);
    let spec = &spec(&home).await?;
    // The namespace may enforce the restricted Pod Security Standard, and the priority class must exist.
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trial"}, "spec": spec});
    home.send(Method::POST, &format!("{}?dryRun=All", home.path("pods")), "application/json", &pod).await?;

    let request = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}});
    let grant = home.post("serviceaccounts", &(text(&spec["serviceAccountName"]) + "/token"), &request).await?;
    let kubeconfig = plane.credentials.kubeconfig(&text(&grant["status"]["token"]));
    let (container, mut command) = (&spec["containers"][0], programs::jobwright()?);
    command.env("KUBECONFIG", plane.write_kubeconfig(&kubeconfig)?);

    let below_root = |path: &str| format!("{}{path}", root.display());
    for mount in container["volumeMounts"].as_array().into_iter().flatten() {
        let volume = spec["volumes"].as_array().into_iter().flatten().find(|it| it["name"] == mount["name"]);
        let folder = below_root(&text(&mount["mountPath"]));
        write_volume(&home, volume.context("a mount has no volume")?, Path::new(&folder)).await?;
    }
    for variable in container["env"].as_array().context("no environment")? {
        let value = match text(&variable["value"]) {
            _ if variable["valueFrom"]["fieldRef"]["fieldPath"] == "metadata.namespace" => HOME.into(),
            path if path.starts_with('/') => below_root(&path),
            value => value,
        };
        command.env(text(&variable["name"]), value);
    }

    // Loopback stands in for the pod's own network.
    let address = "--listen=127.0.0.1:0";
    let arguments = container["args"].as_array().context("no arguments")?.iter().map(text);
    let listen = format!("--listen=0.0.0.0:{}", container["ports"][0]["containerPort"]);
    assert!(arguments.clone().any(|argument| argument == listen), "the probes' port is not served");
    let webhook = format!("--webhook-listen=0.0.0.0:{}", container["ports"][1]["containerPort"]);
    let arguments = arguments.map(|it| it.replace("$(JOBWRIGHT_NAMESPACE)", HOME).replace(&listen, address));
    command.args(arguments.map(|it| it.replace(&webhook, "--webhook-listen=127.0.0.1:0")));
    Ok(command)
}

async fn write_volume(home: &Api, volume: &Value, folder: &Path) -> Result<()> {
    let is_secret = volume["secret"].is_object();
    let source = if is_secret {
        home.get("secrets", &text(&volume["secret"]["secretName"])).await?
    } else {
        home.get("configmaps", &text(&volume["configMap"]["name"])).await?
    };
    let source = source.with_context(|| format!("nothing fills the volume {volume}"))?;
    fs::create_dir_all(folder)?;
    for (key, value) in source["data"].as_object().into_iter().flatten() {
        let bytes = if is_secret { serde_json::from_value::<ByteString>(value.clone())?.0 } else { text(value).into() };
        fs::write(folder.join(key), bytes)?;
    }
    Ok(())
}
