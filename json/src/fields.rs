//! The fields of an object.

use smol_str::SmolStr;

use crate::Json;

/// Up to here, looking at each field is quicker than a binary search.
const FEW: usize = 24;

/// In order of name, with no name twice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fields(pub(crate) Vec<Field>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Field {
    tag: u32,
    pub name: SmolStr,
    pub value: Json,
}

impl Field {
    pub fn new(name: SmolStr, value: Json) -> Self {
        Self { tag: tag(&name), name, value }
    }
}

/// Tells most names apart in one comparison.
#[inline]
fn tag(name: &str) -> u32 {
    let ends = [name.as_bytes().first(), name.as_bytes().last()].map(|byte| u32::from(*byte.unwrap_or(&0)));
    (name.len() as u32) << 16 | ends[0] << 8 | ends[1]
}

impl Fields {
    /// Of two fields with one name, the later counts.
    pub(crate) fn new(mut fields: Vec<Field>) -> Self {
        if !fields.is_sorted_by(|a, b| a.name < b.name) {
            fields.reverse();
            fields.sort_by(|a, b| a.name.cmp(&b.name));
            fields.dedup_by(|a, b| a.name == b.name);
        }
        Self(fields)
    }

    #[inline]
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        if self.0.len() > FEW {
            return self.search(name).ok();
        }
        let tag = tag(name);
        self.0.iter().position(|field| field.tag == tag && field.name == name)
    }

    /// Adds the field, as null, if it is not there.
    pub(crate) fn entry(&mut self, name: &str) -> &mut Json {
        let position = self.position(name).unwrap_or_else(|| {
            let (Ok(position) | Err(position)) = self.search(name);
            self.0.insert(position, Field::new(name.into(), Json::Null));
            position
        });
        &mut self.0[position].value
    }

    fn search(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|field| field.name.as_str().cmp(name))
    }
}
