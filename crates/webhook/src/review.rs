//! `AdmissionReview`, as far as it is used. The Job stays text, so that the core sees the fields that we do not know.

use jobwright_wit::names;
use k8s_openapi::ByteString;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct Review<'a> {
    #[serde(borrow)]
    pub request: Request<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request<'a> {
    uid: String,
    kind: Kind,
    operation: String,
    #[serde(default)]
    pub namespace: String,
    #[serde(default)]
    pub dry_run: bool,
    #[serde(borrow)]
    pub object: &'a RawValue,
}

#[derive(Deserialize)]
struct Kind {
    group: String,
    kind: String,
}

impl Request<'_> {
    pub fn creates_a_job(&self) -> bool {
        self.operation == "CREATE" && self.kind.group == "batch" && self.kind.kind == "Job"
    }

    pub fn names_a_controller(&self) -> bool {
        serde_json::from_str::<Value>(self.object.get()).is_ok_and(|job| !job["spec"]["managedBy"].is_null())
    }

    /// The answer that sets `managedBy`, and nothing else.
    pub fn adopt(&self) -> Value {
        let patch = json!([{"op": "add", "path": "/spec/managedBy", "value": names::MANAGED_BY}]);
        self.allow(json!({"patchType": "JSONPatch", "patch": ByteString(patch.to_string().into_bytes())}))
    }

    /// The answer that changes nothing. kubectl and Helm print the warning.
    pub fn leave(&self, warning: Option<String>) -> Value {
        self.allow(json!({"warnings": warning.as_slice()}))
    }

    fn allow(&self, mut response: Value) -> Value {
        (response["uid"], response["allowed"]) = (self.uid.as_str().into(), true.into());
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
    }
}
