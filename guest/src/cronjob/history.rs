//! The history limits.

use std::cmp::Reverse;

use jobwright_wit::{Child, Mode};

use super::view::View;
use crate::api::job::{COMPLETE, FAILED};

/// The finished Jobs beyond the limits. Outside `replace` mode, the stock controller prunes them.
pub fn expired<'a>(view: &View<'a>) -> impl Iterator<Item = &'a Child> + use<'a> {
    let spec = &view.cronjob.spec;
    let limits = [(COMPLETE, spec.successful_jobs_history_limit), (FAILED, spec.failed_jobs_history_limit)];
    let (children, prunes) = (&view.input.children, view.input.context.mode == Mode::Replace);
    limits.into_iter().filter(move |_| prunes).flat_map(move |(kind, limit)| {
        let mut finished: Vec<_> = children.iter().filter(|child| child.condition(kind).is_some()).collect();
        finished.sort_by_key(|child| Reverse((child.started.is_none(), child.started, &child.name)));
        finished.into_iter().skip(limit.map_or(usize::MAX, |limit| limit as usize)).filter(|child| !child.deleting)
    })
}
