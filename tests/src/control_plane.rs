//! A real etcd and kube-apiserver on loopback, and the controllers that can be run against them.

use std::{
    fs,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicU32, Ordering},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::{
    api::{Api, meta},
    audit::{self, AuditEntry},
    credentials::{ADMIN, COLLECTORS, Credentials, JOBWRIGHT, STOCK, free_port},
    process::{Process, Scratch, Signal},
    programs,
    wait::eventually,
};

/// What `jobwright run` logs once it has listed everything.
pub const READY: &str = "Watching Jobs and CronJobs";
/// For a single controller that is held back by nothing but the server.
pub const UNTHROTTLED: [&str; 3] = ["--leader-elect=false", "--kube-api-qps=1000", "--kube-api-burst=1000"];
/// For a single controller with the stock controllers' default budget, under which priorities and shares show.
pub const THROTTLED: [&str; 3] = ["--leader-elect=false", "--kube-api-qps=20", "--kube-api-burst=30"];
pub const STOCK_CONTROLLERS: &str = "job-controller,cronjob-controller,ttl-after-finished-controller";
/// The controllers that any cluster has: garbage collection, quotas, and the `view` role's rules.
pub(crate) const COLLECTOR_CONTROLLERS: &str = "garbage-collector-controller,pod-garbage-collector-controller,\
                                                resourcequota-controller,clusterrole-aggregation-controller";

/// Dropping it ends its servers and removes their files.
pub struct ControlPlane {
    /// The whole cluster, as its administrator.
    pub api: Api,
    pub credentials: Credentials,
    api_server: Mutex<Option<Process>>,
    api_server_flags: Vec<String>,
    etcd: Mutex<Option<Process>>,
    etcd_url: String,
    has_real_nodes: bool,
    serial: AtomicU32,
    scratch: Scratch,
}

impl ControlPlane {
    /// Starts the two servers, with RBAC and an audit log, and no controller.
    pub async fn start() -> Result<Self> {
        Self::start_with(&[]).await
    }

    /// With further flags for the API server, which win over the usual ones.
    pub async fn start_with(flags: &[&str]) -> Result<Self> {
        Self::launch(flags, false).await
    }

    /// With the admission plugins that real nodes need: pods get their tokens, and a new Node is tainted until ready.
    pub(crate) async fn start_for_nodes(flags: &[&str]) -> Result<Self> {
        Self::launch(flags, true).await
    }

    async fn launch(flags: &[&str], has_real_nodes: bool) -> Result<Self> {
        let (scratch, credentials) = (Scratch::new()?, Credentials::new()?);
        scratch.write("server.crt", credentials.key.cert.pem())?;
        scratch.write("server.key", credentials.key.signing_key.serialize_pem())?;
        scratch.write("tokens.csv", credentials.token_file())?;
        scratch.write("audit-policy.json", audit::policy(&[ADMIN, COLLECTORS]).to_string())?;

        let plane = Self {
            api: credentials.connect(ADMIN).await?,
            credentials,
            api_server: Mutex::new(None),
            api_server_flags: flags.iter().map(|&flag| flag.into()).collect(),
            etcd: Mutex::new(None),
            etcd_url: format!("http://127.0.0.1:{}", free_port()?),
            has_real_nodes,
            serial: AtomicU32::new(1),
            scratch,
        };
        plane.start_servers().await?;
        plane.grant_the_charts_rights().await?;
        Ok(plane)
    }

    async fn start_servers(&self) -> Result<()> {
        let (url, peer_url) = (&self.etcd_url, format!("http://127.0.0.1:{}", free_port()?));
        let mut command = go_program("etcd", &self.scratch)?;
        command.args(["--data-dir=etcd", "--unsafe-no-fsync", "--listen-peer-urls", &peer_url]);
        command.args(["--listen-client-urls", url, "--advertise-client-urls", url]);
        let mut slot = self.etcd.lock().await;
        let etcd = slot.insert(self.spawn(&mut command)?);
        self.start_api_server().await.with_context(|| format!("etcd printed:\n{}", etcd.last_words()))
    }

    /// Copies etcd's data directory, as a snapshot of its disk would.
    pub async fn back_up_etcd(&self) -> Result<PathBuf> {
        let backup = self.scratch.path().join(format!("backup-{}", self.next()));
        let mut slot = self.etcd.lock().await;
        let etcd = slot.as_mut().context("etcd is not running")?;
        etcd.signal(Signal::SIGSTOP)?;
        let copied = copy_folder(&self.scratch.path().join("etcd"), &backup);
        etcd.signal(Signal::SIGCONT)?;
        copied.map(|()| backup)
    }

    /// Kills both servers, and starts them on a copy of the backup.
    pub async fn restore_etcd(&self, backup: &Path) -> Result<()> {
        self.stop_api_server().await;
        *self.etcd.lock().await = None;
        let data = self.scratch.path().join("etcd");
        fs::remove_dir_all(&data)?;
        copy_folder(backup, &data)?;
        self.start_servers().await
    }

    /// Gives [`JOBWRIGHT`] what the chart gives the controller in `replace` mode. Tests put the controller's own
    /// namespace anywhere, so its rights there hold in every namespace.
    async fn grant_the_charts_rights(&self) -> Result<()> {
        const RBAC: &str = "rbac.authorization.k8s.io/v1";
        let manifests = serde_saphyr::from_multiple::<Value>(include_str!("../installation.yaml"))?;
        let roles = manifests.iter().filter(|it| ["jobwright-workloads", "jobwright-home"].contains(&meta(it, "name")));
        let rules: Vec<_> = roles.filter_map(|role| role["rules"].as_array()).flatten().collect();
        let metadata = json!({"name": JOBWRIGHT});
        self.api
            .create(&json!({"apiVersion": RBAC, "kind": "ClusterRole", "metadata": metadata, "rules": rules}))
            .await?;
        let (role, user) =
            (json!({"kind": "ClusterRole", "name": JOBWRIGHT}), json!({"kind": "User", "name": JOBWRIGHT}));
        let binding = json!({"apiVersion": RBAC, "kind": "ClusterRoleBinding", "metadata": metadata, "roleRef": role, "subjects": [user]});
        self.api.create(&binding).await.map(drop)
    }

    /// Kills the API server. Its data and its port stay.
    pub async fn stop_api_server(&self) {
        *self.api_server.lock().await = None;
    }

    /// Starts the API server, after killing the one that runs, and waits until it is ready.
    pub async fn start_api_server(&self) -> Result<()> {
        let mut slot = self.api_server.lock().await;
        *slot = None;
        let mut command = go_program("kube-apiserver", &self.scratch)?;
        command.args([format!("--etcd-servers={}", self.etcd_url), format!("--secure-port={}", self.credentials.port)]);
        command.args([
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--permit-address-sharing",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=server.key",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-key-file=server.crt",
            "--service-account-signing-key-file=server.key",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
            "--kubelet-preferred-address-types=InternalIP",
            "--enable-priority-and-fairness=false",
            "--audit-policy-file=audit-policy.json",
            "--audit-log-path=audit.log",
            "--audit-log-maxsize=10000",
        ]);
        if !self.has_real_nodes {
            command.arg("--disable-admission-plugins=ServiceAccount,TaintNodesByCondition");
        }
        let server = slot.insert(self.spawn(command.args(&self.api_server_flags))?);
        eventually("kube-apiserver to be ready", async || {
            server.check_running()?;
            Ok(self.api.read_text("/readyz").await.ok().map(drop))
        })
        .await
    }

    /// Starts the garbage collectors, and the other controllers that any cluster has.
    pub fn start_collectors(&self) -> Result<Process> {
        self.spawn(&mut self.controller_manager(COLLECTORS, COLLECTOR_CONTROLLERS)?)
    }

    /// Starts the stock Job, CronJob and TTL controllers.
    pub fn start_stock(&self) -> Result<Process> {
        self.start_stock_with(&[])
    }

    /// With further flags, which win over the usual ones.
    pub fn start_stock_with(&self, flags: &[&str]) -> Result<Process> {
        self.spawn(self.controller_manager(STOCK, STOCK_CONTROLLERS)?.args(flags))
    }

    /// Starts these of the stock controllers, from a binary of this name. The name becomes their field manager.
    pub fn start_stock_as(&self, name: &str, controllers: &str) -> Result<Process> {
        self.spawn(self.controller_manager(STOCK, controllers)?.arg0(name))
    }

    /// Waits until the garbage collector is at work, and the stock Job controller too if `stock`.
    pub async fn wait_for_controllers(&self, stock: bool) -> Result<()> {
        let api = self.namespace("probe").await?;
        let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": "main"}]});
        let spec = json!({"suspend": true, "template": {"spec": pod}});
        api.create(&json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "probe"}, "spec": spec}))
            .await?;
        api.wait_for("jobs", "probe", |job| !stock || job["status"]["conditions"].is_array()).await?;
        api.delete_with("jobs", "probe", &json!({"propagationPolicy": "Foreground"})).await?;
        api.wait_for_list("jobs", <[_]>::is_empty).await.map(drop)
    }

    pub(crate) fn controller_manager(&self, user: &str, controllers: &str) -> Result<Command> {
        let mut command = go_program("kube-controller-manager", &self.scratch).context(
            "the garbage collectors and the stock controllers need kube-controller-manager, which the envtest \
             archives lack; conda-forge's kubernetes-server has it",
        )?;
        command.arg("--kubeconfig").arg(self.kubeconfig(user)?).arg(format!("--controllers={controllers}"));
        command.args(UNTHROTTLED).arg("--secure-port=0");
        Ok(command)
    }

    /// Starts `jobwright run` with these arguments, as the user [`JOBWRIGHT`].
    pub fn start_jobwright(&self, arguments: &[&str]) -> Result<Process> {
        let mut command = programs::jobwright()?;
        command.arg("run").arg("--kubeconfig").arg(self.kubeconfig(JOBWRIGHT)?).args(arguments);
        self.spawn(&mut command)
    }

    /// Starts any program, with its output among the control plane's files.
    pub fn spawn(&self, command: &mut Command) -> Result<Process> {
        Process::spawn(command, self.scratch.path().join(format!("process-{}.log", self.next())))
    }

    /// Creates a namespace whose name starts with `label`, and gives the administrator's client for it.
    pub async fn namespace(&self, label: &str) -> Result<Api> {
        let label = label.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let name = format!("{}-{}", label[..label.len().min(50)].trim_matches('-'), self.next());
        self.api.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})).await?;
        let api = self.api.within(&name);
        if self.has_real_nodes {
            // A pod is refused until this exists. Without a token to mount, it has no volume but its own to wait for.
            let mut account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}});
            account["automountServiceAccountToken"] = false.into();
            api.create(&account).await?;
        }
        Ok(api)
    }

    /// The kubeconfig of one of the users in [`crate::credentials`].
    pub fn kubeconfig(&self, user: &str) -> Result<PathBuf> {
        self.write_kubeconfig(&self.credentials.kubeconfig(&self.credentials.token(user)))
    }

    pub fn write_kubeconfig(&self, kubeconfig: &Value) -> Result<PathBuf> {
        self.scratch.write(&format!("kubeconfig-{}", self.next()), kubeconfig.to_string())
    }

    /// The kubeconfig of a new service account that has a ClusterRole's rights in one namespace, and no others.
    /// The audit log knows it as `system:serviceaccount:NAMESPACE:ROLE`.
    pub async fn kubeconfig_with_role(&self, namespace: &Api, role: &str) -> Result<PathBuf> {
        // An aggregated role, such as `view`, has no rules until its controller has run.
        self.api.wait_for("clusterroles", role, |role| role["rules"][0].is_object()).await?;
        let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": role}});
        let account = namespace.create(&account).await?;
        let binding = json!({
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "RoleBinding",
            "metadata": {"name": role},
            "roleRef": {"kind": "ClusterRole", "name": role},
            "subjects": [{"kind": "ServiceAccount", "name": role, "namespace": meta(&account, "namespace")}],
        });
        namespace.create(&binding).await?;
        self.kubeconfig_of_account(namespace, role).await
    }

    /// The kubeconfig of a service account that exists.
    pub async fn kubeconfig_of_account(&self, namespace: &Api, account: &str) -> Result<PathBuf> {
        let request = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {}});
        let granted = namespace.post("serviceaccounts", &format!("{account}/token"), &request).await?;
        let mut kubeconfig = self.credentials.kubeconfig(granted["status"]["token"].as_str().unwrap_or_default());
        kubeconfig["contexts"][0]["context"]["namespace"] = namespace.namespace().into();
        self.write_kubeconfig(&kubeconfig)
    }

    /// The requests so far of everyone but the administrator and the collectors.
    pub fn audit(&self) -> Result<Vec<AuditEntry>> {
        self.audit_of(|_| true)
    }

    /// Those whose line in the log passes `filter`, which is quicker than to read them all.
    pub fn audit_of(&self, filter: impl Fn(&str) -> bool) -> Result<Vec<AuditEntry>> {
        audit::read(&self.scratch.path().join("audit.log"), filter)
    }

    /// Waits until the audited users have sent nothing for `lull`, and gives the time of their last request.
    /// Keeping up their watches does not count.
    pub async fn wait_for_quiet(&self, lull: Duration) -> Result<Instant> {
        let (mut tail, mut since) = (audit::Tail::open(&self.scratch.path().join("audit.log"))?, Instant::now());
        while since.elapsed() < lull {
            tokio::time::sleep(Duration::from_millis(50)).await;
            if tail.has_new_work()? {
                since = Instant::now();
            }
        }
        Ok(since)
    }

    fn next(&self) -> u32 {
        self.serial.fetch_add(1, Ordering::Relaxed)
    }
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    let status = Command::new("cp").arg("-Rp").args([from, to]).status()?;
    ensure!(status.success(), "cannot copy {} to {}", from.display(), to.display());
    Ok(())
}

fn go_program(name: &str, scratch: &Scratch) -> Result<Command> {
    let mut command = Command::new(std::path::absolute(programs::kubernetes(name)?)?);
    // A lazier garbage collector trades memory for CPU, which the tests are short of.
    command.current_dir(scratch.path()).env_clear().env("GOGC", "300").env("TZ", "UTC");
    Ok(command)
}
