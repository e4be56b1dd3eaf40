//! Says what happened to a Job or CronJob, and why.

use jobwright_wit::ExplainInput;
use jobwright_wit::report::{Query, Request, VERSION};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the query cannot be read: {0}")]
    Query(#[from] serde_json::Error),
    #[error("the query is of version {0}, and this core reads version {VERSION}")]
    Version(u32),
    #[error("this core does not answer that query")]
    Unanswered,
}

/// Answers the input's query with the report that belongs to it, as JSON.
pub fn explain(input: &ExplainInput) -> Result<String, Error> {
    let request: Request = serde_json::from_str(&input.query)?;
    if request.version != VERSION {
        return Err(Error::Version(request.version));
    }
    match request.query {
        Query::Object(_) | Query::Attention(_) => Err(Error::Unanswered),

        Query::Schedule(_) => Err(Error::Unanswered),

        Query::Options(_) => Err(Error::Unanswered),
    }
}
