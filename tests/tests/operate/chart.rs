//! What the chart makes of its values.

use std::{path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use jobwright_tests::{api::meta, process::Scratch, programs::checkout};
use serde_json::{Value, json};

use crate::{
    rig::{assert_says, expect, outcome, shared},
    terminal::Terminal,
};

/// Every value that only shapes the pod and the objects' metadata.
const POD_VALUES: &str = "
    image: {repository: registry.example/jobwright, pullPolicy: Always, pullSecrets: [second, third]}
    imagePullSecrets: [{name: first}, second]
    componentPullSecret: components
    commonLabels: {team: batch, app.kubernetes.io/name: other}
    podLabels: {team: platform, azure.workload.identity/use: true, app.kubernetes.io/name: other}
    podAnnotations: {prometheus.io/scrape: false}
    deploymentAnnotations: {reloader.stakater.com/auto: true}
    serviceAccount: {annotations: {eks.amazonaws.com/role-arn: role}}
    priorityClassName: important
    nodeSelector: {pool: 1}
    tolerations: [{key: CriticalAddonsOnly, operator: Exists}]
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: spot, operator: DoesNotExist}]}]
    topologySpreadConstraints:
      - {topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}
      - {topologyKey: rack, maxSkew: 2, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {a: b}}}
    dnsConfig: {options: [{name: ndots, value: '1'}]}
    hostAliases: [{ip: 192.0.2.1, hostnames: [registry.example]}]
    podSecurityContext: {fsGroup: 1000680000}
    securityContext: {readOnlyRootFilesystem: false}
    extraEnv:
      - {name: TZ, value: Asia/Tokyo}
      - {name: HTTPS_PROXY, valueFrom: {secretKeyRef: {name: proxy, key: url}}}
    extraEnvFrom: [{configMapRef: {name: proxy}}]
    extraVolumes: [{name: ca, configMap: {name: ca}}]
    extraVolumeMounts: [{name: ca, mountPath: /etc/jobwright/ca}]
";

struct Rendered(Vec<Value>);

impl Rendered {
    fn new(values: &str, set: &[&str]) -> Result<Self> {
        Self::of(&checkout().join("deploy/chart"), values, set)
    }

    fn of(chart: &Path, values: &str, set: &[&str]) -> Result<Self> {
        let (scratch, mut helm) = (Scratch::new()?, Command::new("helm"));
        helm.args(["template", "jobwright"]).arg(chart).arg("--values").arg(scratch.write("values.yaml", values)?);
        let (code, text) = outcome(helm.args(set.iter().flat_map(|value| ["--set", value])))?;
        ensure!(code == 0, "{text}");
        Ok(Self(serde_saphyr::from_multiple(&text)?))
    }

    fn find(&self, kind: &str, name: &str) -> Result<&Value> {
        self.0
            .iter()
            .find(|it| it["kind"] == kind && meta(it, "name") == name)
            .with_context(|| format!("no {kind} {name}"))
    }

    fn pod(&self) -> Result<&Value> {
        Ok(&self.find("Deployment", "jobwright")?["spec"]["template"])
    }

    fn container(&self) -> Result<&Value> {
        Ok(&self.pod()?["spec"]["containers"][0])
    }
}

#[test]
fn the_dashboard_arrives_whole_and_the_workloads_labels_become_flags() -> Result<()> {
    let values =
        "monitoring: {dashboard: true, dashboardLabels: {folder: 1}, workloadLabels: [team, example.com/tier]}";
    let chart = Rendered::new(values, &[])?;
    let dashboard = chart.find("ConfigMap", "jobwright-dashboard")?;
    let labels = json!({"app.kubernetes.io/name": "jobwright", "grafana_dashboard": "1", "folder": "1"});
    assert_eq!(dashboard["metadata"]["labels"], labels);
    let file = std::fs::read_to_string(checkout().join("deploy/chart/files/dashboard.json"))?;
    assert_eq!(dashboard["data"]["jobwright.json"], file);
    assert_says(&chart.container()?["args"].to_string(), &["--metric-label=team", "--metric-label=example.com/tier"]);
    Ok(())
}

#[test]
fn each_value_for_the_pod_arrives_and_none_changes_the_selector() -> Result<()> {
    let (chart, values) = (Rendered::new(POD_VALUES, &[])?, serde_saphyr::from_str::<Value>(POD_VALUES)?);
    let (deployment, pod, container) = (chart.find("Deployment", "jobwright")?, chart.pod()?, chart.container()?);
    let selector = json!({"matchLabels": {"app.kubernetes.io/name": "jobwright"}});
    assert_eq!(deployment["spec"]["selector"], selector);
    for object in &chart.0 {
        assert_eq!(object["metadata"]["labels"], json!({"app.kubernetes.io/name": "jobwright", "team": "batch"}));
    }
    let labels =
        json!({"app.kubernetes.io/name": "jobwright", "team": "platform", "azure.workload.identity/use": "true"});
    let annotations = json!({"prometheus.io/scrape": "false", "prometheus.io/port": "8080"});
    assert_eq!(pod["metadata"], json!({"labels": labels, "annotations": annotations}));
    assert_eq!(deployment["metadata"]["annotations"], json!({"reloader.stakater.com/auto": "true"}));
    let account = chart.find("ServiceAccount", "jobwright")?;
    assert_eq!(account["metadata"]["annotations"], values["serviceAccount"]["annotations"]);

    let spec = &pod["spec"];
    for field in ["priorityClassName", "tolerations", "affinity", "dnsConfig", "hostAliases"] {
        assert_eq!(spec[field], values[field]);
    }
    assert_eq!(spec["nodeSelector"], json!({"kubernetes.io/os": "linux", "pool": "1"}));
    assert_eq!(spec["imagePullSecrets"], json!([{"name": "first"}, {"name": "second"}, {"name": "third"}]));
    let mut constraints = values["topologySpreadConstraints"].clone();
    constraints[0]["labelSelector"] = selector;
    assert_eq!(spec["topologySpreadConstraints"], constraints);
    let security =
        json!({"fsGroup": 1_000_680_000, "runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}});
    assert_eq!(spec["securityContext"], security);
    let security =
        json!({"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": false, "capabilities": {"drop": ["ALL"]}});
    assert_eq!(container["securityContext"], security);

    assert_eq!(container["imagePullPolicy"], "Always");
    assert_eq!(container["envFrom"], values["extraEnvFrom"]);
    let variables = container["env"].as_array().context("no environment")?;
    assert_eq!([&variables[0]["name"], &variables[1]["name"]], ["JOBWRIGHT_NAMESPACE", "DOCKER_CONFIG"]);
    assert_eq!(json!(variables[2..]), values["extraEnv"]);
    for (list, extra) in [(&spec["volumes"], "extraVolumes"), (&container["volumeMounts"], "extraVolumeMounts")] {
        assert!(list[0]["name"] == "registry" && list[1] == values[extra][0], "{list}");
    }
    Ok(())
}

#[test]
fn routes_reach_the_controller_as_files_and_it_may_still_read_no_secret() -> Result<()> {
    let values = "
        mode: observe
        notifications:
          secret: hooks
          routes: [{name: data, format: slack, secretKey: chat, namespaces: [etl], selector: 'team in (a,b)'}]
    ";
    let (chart, files) = (Rendered::new(values, &[])?, Scratch::new()?);
    let (pod, container) = (chart.pod()?, chart.container()?);
    assert_eq!(pod["spec"]["volumes"][1]["secret"], json!({"secretName": "hooks", "optional": true}));
    let mounted = |index: usize| container["volumeMounts"][index]["mountPath"].as_str().unwrap_or_default();
    let variables = container["env"].as_array().context("no environment")?;
    for (name, path) in [("ROUTES", format!("{}/routes.yaml", mounted(0))), ("ADDRESSES", mounted(1).into())] {
        assert!(variables.contains(&json!({"name": format!("JOBWRIGHT_NOTIFY_{name}"), "value": path})), "{name}");
    }
    assert!(chart.0.iter().all(|object| !object["rules"].to_string().contains("secrets")));

    let routes = chart.find("ConfigMap", "jobwright-routes")?["data"]["routes.yaml"].as_str().context("no routes")?;
    let mut test = jobwright_tests::programs::jobwright()?;
    test.args(["notify", "test", "data"]).env("JOBWRIGHT_NOTIFY_ADDRESSES", files.path());
    test.env("JOBWRIGHT_NOTIFY_ROUTES", files.write("routes.yaml", routes)?);
    assert_says(&expect(1, &mut test)?, &["cannot read its address", "/chat"]);

    assert_ne!(Rendered::new(values, &["notifications.cluster=prod"])?.pod()?["metadata"], pod["metadata"]);
    for wrong in [
        "secret=",
        "routes[0].url=a",
        "routes[0].format=xml",
        "routes[1].name=data,notifications.routes[1].format=json",
    ] {
        assert!(Rendered::new(values, &[&format!("notifications.{wrong}")]).is_err(), "{wrong}");
    }
    Ok(())
}

#[test]
fn the_server_takes_what_those_values_make() -> Result<()> {
    shared(async |plane| {
        let (terminal, scratch, api) = (Terminal::new(plane)?, Scratch::new()?, plane.namespace("values").await?);
        let namespace = api.namespace();
        let install = format!("helm install jobwright deploy/chart -n {namespace} --set watchNamespace={namespace}");
        let values = scratch.write("values.yaml", POD_VALUES)?;
        expect(0, terminal.command(&install)?.arg("--values").arg(values))?;
        let deployment = api.read(&format!("/apis/apps/v1/namespaces/{namespace}/deployments/jobwright")).await?;
        assert_eq!(deployment["spec"]["template"]["metadata"]["labels"]["team"], "platform");
        terminal.run(&format!("helm uninstall jobwright --no-hooks -n {namespace}")).map(drop)
    })
}

#[test]
fn the_webhook_and_the_uninstall_hook_come_with_opt_in_mode() -> Result<()> {
    for (set, has_webhook, has_hook) in [
        ("mode=opt-in", true, true),
        ("mode=observe,webhook.enabled=true", false, false),
        ("mode=replace", false, false),
        ("webhook.enabled=false", false, true),
        ("watchNamespace=batch", false, true),
        ("watchNamespace=batch,webhook.enabled=true", true, true),
        ("uninstallHook.enabled=false", true, false),
    ] {
        let chart = Rendered::new("", &[set])?;
        let hook = chart.find("Job", "jobwright-uninstall");
        let found = [
            chart.0.iter().any(|object| object["kind"] == "MutatingWebhookConfiguration"),
            chart.container()?["args"].to_string().contains("--webhook-listen"),
            hook.is_ok(),
        ];
        assert_eq!(found, [has_webhook, has_webhook, has_hook], "{set}");
        assert!(hook.iter().all(|hook| hook.to_string().contains(&format!("--webhook={has_webhook}"))), "{set}");
    }
    let chart = Rendered::new(POD_VALUES, &[])?;
    let (hook, pod) = (&chart.find("Job", "jobwright-uninstall")?["spec"]["template"], chart.pod()?);
    assert_eq!(hook["metadata"]["labels"]["app.kubernetes.io/name"], "jobwright-uninstall");
    for field in ["imagePullSecrets", "nodeSelector", "tolerations", "affinity", "securityContext"] {
        assert_eq!(hook["spec"][field], pod["spec"][field]);
    }
    Ok(())
}

#[test]
fn the_image_is_named_by_its_tag_its_digest_or_both() -> Result<()> {
    let digest = format!("sha256:{}", "0123456789abcdef".repeat(4));
    let pinned = format!("image.digest={digest}");
    for (set, image) in [
        (&[][..], format!("jobwright:{}", env!("CARGO_PKG_VERSION"))),
        (&["image.tag=20260101"], "jobwright:20260101".into()),
        (&[&pinned], format!("jobwright@{digest}")),
        (&[&pinned, "image.tag=next"], format!("jobwright:next@{digest}")),
    ] {
        assert_eq!(Rendered::new("", set)?.container()?["image"], image);
    }
    Ok(())
}

/// Gives one value to everything that takes text, and checks that each has `text`.
fn check_text(yaml: Option<&str>, text: &str) -> Result<()> {
    const MAPS: [&str; 9] = [
        "defaults",
        "core",
        "commonLabels",
        "podLabels",
        "podAnnotations",
        "deploymentAnnotations",
        "nodeSelector",
        "plugins.quiet",
        "serviceAccount.annotations",
    ];
    let chart = if let Some(yaml) = yaml {
        let maps = MAPS.map(|map| format!("{}: {{key: {yaml}}}\n", map.replace('.', ":\n  "))).concat();
        Rendered::new(&format!("{maps}extraArgs: [{yaml}]\nextraEnv: [{{name: KEY, value: {yaml}}}]"), &[])?
    } else {
        let maps = MAPS.map(|map| format!("{map}.key={text},")).concat();
        Rendered::new("", &[&format!("{maps}extraArgs[0]={text},extraEnv[0].name=KEY,extraEnv[0].value={text}")])?
    };
    let (pod, container) = (chart.pod()?, chart.container()?);
    let [deployment, account] = ["Deployment", "ServiceAccount"].map(|kind| chart.find(kind, "jobwright"));
    let (deployment, account) = (&deployment?["metadata"], &account?["metadata"]);
    for map in [
        &chart.find("ConfigMap", "jobwright-core")?["data"],
        &chart.find("ConfigMap", "jobwright-plugin-quiet")?["data"],
        &deployment["labels"],
        &deployment["annotations"],
        &account["annotations"],
        &pod["metadata"]["labels"],
        &pod["metadata"]["annotations"],
        &pod["spec"]["nodeSelector"],
    ] {
        assert_eq!(map["key"], text, "{map}");
    }
    let arguments = container["args"].as_array().context("no arguments")?;
    assert!(arguments.ends_with(&[format!("--default=key={text}").into(), text.into()]), "{arguments:?}");
    assert_eq!(container["env"][2], json!({"name": "KEY", "value": text}));
    Ok(())
}

#[test]
fn groups_become_flags() -> Result<()> {
    let values = "groups: [{name: a, limit: 1}, {name: b, limit: 100000, namespaces: [x, z]}, {name: c, limit: 3, namespaces: ['*']}]";
    let chart = Rendered::new(values, &[])?;
    let arguments = chart.container()?["args"].as_array().context("no arguments")?;
    assert!(
        arguments.ends_with(&["--group=a=1", "--group=b=100000@x,z", "--group=c=3@*"].map(Value::from)),
        "{arguments:?}"
    );
    assert!(Rendered::new("groups: [{name: a, limit: 0}]", &[]).is_err());
    Ok(())
}

#[test]
fn numbers_are_written_out_in_full() -> Result<()> {
    for number in ["0", "999999", "1000000", "-2500000.5", "0.000001", "-0.00000012", "9007199254740991", "false"] {
        check_text(Some(number), number)?;
        check_text(None, number)?;
    }
    // A values file holds floats, and --set integers.
    assert_says(&check_text(Some("9007199254740993"), "").unwrap_err().to_string(), &["put it in quotes"]);
    check_text(None, "9007199254740993")?;

    let values =
        "{replicas: 1000000, kubeApi: {qps: 1000000, burst: 2000000}, resources: {limits: {memory: 2000000000}}}";
    let chart = Rendered::new(values, &[])?;
    assert_eq!(chart.find("Deployment", "jobwright")?["spec"]["replicas"], 1_000_000);
    assert_eq!(chart.container()?["resources"]["limits"]["memory"], 2_000_000_000);
    assert_says(&chart.container()?["args"].to_string(), &["qps=1000000\"", "burst=2000000\""]);
    assert_says(&Rendered::new("", &["kubeApi.qps=0.01"])?.container()?["args"].to_string(), &["qps=0.01\""]);
    Ok(())
}

#[test]
fn text_stays_text() -> Result<()> {
    for text in
        ["", "1e6", "007", "1.10", "yes", "null", "<<", " é: #'\"\\ ", "{{ .Release.Name }}", "a\n---\nkind: Pod\n\n"]
    {
        check_text(Some(&json!(text).to_string()), text)?;
    }
    Ok(())
}

/// `helm upgrade --reuse-values` puts the old release's `values.yaml` in the place of this one's.
#[test]
fn values_that_an_earlier_release_lacks_may_be_missing() -> Result<()> {
    let (scratch, chart) = (Scratch::new()?, checkout().join("deploy/chart"));
    for name in ["Chart.yaml", "values.schema.json", "templates", "files"] {
        ensure!(Command::new("cp").arg("-R").arg(chart.join(name)).arg(scratch.path()).status()?.success());
    }
    let released = std::fs::read_to_string(checkout().join("tests/fixtures/0.1.0/values.yaml"))?;
    scratch.write("values.yaml", &released)?;
    assert_eq!(Rendered::of(scratch.path(), "", &[])?.0, Rendered::new(&released, &[])?.0);
    let withheld = Rendered::new(&released, &["rbac.keepLogs=false", "rbac.history=false"])?.0;
    for chart in [scratch.path(), &chart] {
        assert_eq!(Rendered::of(chart, &released, &["rbac.keepLogs=false"])?.0, withheld);
    }
    Ok(())
}

#[test]
fn mistakes_in_the_values_are_refused() -> Result<()> {
    for (mistake, word) in [
        ("image.pullPolicy=always", "IfNotPresent"),
        ("image.digest=abc", "digest"),
        ("webhook.port=8080", "must differ"),
        ("webhook.enabled=true,watchNamespace=kube-system", "no Job is adopted"),
        ("uninstallHook.timeout=soon", "timeout"),
        ("kubeApi.qps=0.009", "qps"),
        ("podLabels.a.b=c", "podLabels"),
        ("extraEnv[0].value=a", "name"),
        ("extraEnv[0].name=JOBWRIGHT_NAMESPACE", "release's namespace"),
    ] {
        assert_says(&Rendered::new("", &[mistake]).err().context(mistake)?.to_string(), &[word]);
    }
    Ok(())
}
