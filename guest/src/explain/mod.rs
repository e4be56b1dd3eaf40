//! The `explain` export: says what happened to Jobs and CronJobs, and why.

use jobwright_wit::report::{OptionsReport, Query, Remark, Request, VERSION};
use jobwright_wit::{Entry, ExplainInput};
use serde::Serialize;

use crate::options::Options;
use crate::text::quote;
use crate::{Error, api, schedule};

pub fn answer(input: &ExplainInput) -> Result<String, Error> {
    let request: Request = api::decode("query", &input.query)?;
    match request.query {
        Query::Schedule(query) => json(&schedule::preview(&query, input.now)),
        Query::Options(defaults) => json(&check_defaults(&defaults)),
        Query::Object(_) | Query::Attention(_) => {
            Err(Error::Unreadable { what: "query", cause: "this core does not explain objects".into() })
        }
    }
}

fn check_defaults(defaults: &[Entry]) -> OptionsReport {
    let fault = |Entry { key, value }: &Entry| {
        let help = Options::default().set(key, value).err()?;
        let message = format!("invalid option {}={}", quote(key), quote(value));
        Some(Remark { code: "invalid-option".into(), message, help: Some(help) })
    };
    OptionsReport { version: VERSION, errors: defaults.iter().filter_map(fault).collect() }
}

fn json(report: &impl Serialize) -> Result<String, Error> {
    serde_json::to_string(report).map_err(|error| Error::Unreadable { what: "report", cause: error.to_string() })
}
