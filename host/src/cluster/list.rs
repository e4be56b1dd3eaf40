//! Consistent lists, a page at a time.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{ApiError, Cluster, with_query};

/// About 2 MB of pods, which bounds the memory that a list needs.
const PAGE_SIZE: &str = "500";

pub(super) struct Page {
    pub items: Vec<String>,
    pub resource_version: String,
    /// The token for the next page.
    pub more: Option<String>,
}

impl Cluster {
    /// Every item of a collection, as JSON. `path` may carry selectors. Items have no `kind` or `apiVersion`.
    pub async fn list(&self, path: &str) -> Result<Vec<String>, ApiError> {
        let mut items = Vec::new();
        self.visit(path, |item| items.push(item)).await?;
        Ok(items)
    }

    /// Like [`Self::list`], for a collection of which little is kept.
    pub async fn visit(&self, path: &str, mut visitor: impl FnMut(String)) -> Result<(), ApiError> {
        let mut token = None;
        loop {
            let page = self.page(path, token.as_deref()).await?;
            page.items.into_iter().for_each(&mut visitor);
            token = page.more;
            if token.is_none() {
                return Ok(());
            }
        }
    }

    /// With no `resourceVersion` the server answers with its latest state, and keeps to it on later pages.
    pub(super) async fn page(&self, path: &str, token: Option<&str>) -> Result<Page, ApiError> {
        #[derive(Deserialize)]
        struct List<'a> {
            metadata: Metadata,
            #[serde(borrow)]
            items: Option<Vec<&'a RawValue>>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Metadata {
            resource_version: String,
            r#continue: Option<String>,
        }

        let mut query = vec![("limit", PAGE_SIZE)];
        query.extend(token.map(|token| ("continue", token)));
        let text = self.get(&with_query(path, &query)).await?;
        let list: List = self.decode(&text)?;
        Ok(Page {
            items: list.items.into_iter().flatten().map(|item| item.get().to_owned()).collect(),
            resource_version: list.metadata.resource_version,
            more: list.metadata.r#continue.filter(|token| !token.is_empty()),
        })
    }
}
