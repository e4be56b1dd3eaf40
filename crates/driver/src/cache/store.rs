//! The objects of one resource, as the watch and the replies to our own requests have shown them.
//!
//! Whichever of the two is ahead wins, by `resourceVersion`, so the view never goes back behind one of our writes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::rc::Rc;

use serde::Deserialize;

use crate::api::WatchEvent;

pub type Uid = Rc<str>;

pub trait Cacheable: Sized {
    /// Returns `None` if the object is of no concern to the driver.
    fn read(json: &str) -> Option<(ObjectVersion, Self)>;

    /// What it is looked up by: its controller's UID, as a rule.
    fn group(&self) -> Option<&str>;

    /// Its namespace and name, if it is looked up by those too.
    fn name(&self) -> Option<(&str, &str)> {
        None
    }

    /// Takes over what must outlast the version that it replaces.
    fn inherit(&mut self, _earlier: &Self) {}
}

/// Which version of which object a reply or a watch event shows.
pub struct ObjectVersion {
    pub uid: Uid,
    pub version: u64,
    /// A reply can show an object that the request has just removed.
    is_gone: bool,
}

impl ObjectVersion {
    pub fn new(uid: &str, resource_version: &str) -> Result<Self, String> {
        match resource_version.parse() {
            Ok(version @ 1..) if !uid.is_empty() => Ok(Self { uid: uid.into(), version, is_gone: false }),
            _ => Err("it has no uid or no numeric resourceVersion".into()),
        }
    }

    /// Notes whether the object is gone, which it is once its grace period is zero and it has no finalizers.
    pub fn with_deletion_state(self, grace_seconds: Option<i64>, finalizers: usize) -> Self {
        Self { is_gone: grace_seconds == Some(0) && finalizers == 0, ..self }
    }

    /// Reads only the UID and the version, which is all that is needed of an object that is not kept.
    fn of(json: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Object {
            metadata: Metadata,
        }
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Metadata {
            uid: String,
            resource_version: String,
            deletion_grace_period_seconds: Option<i64>,
            finalizers: Vec<serde::de::IgnoredAny>,
        }
        let Object { metadata } = serde_json::from_str(json).map_err(|error| error.to_string())?;
        let seen = Self::new(&metadata.uid, &metadata.resource_version)?;
        Ok(seen.with_deletion_state(metadata.deletion_grace_period_seconds, metadata.finalizers.len()))
    }
}

fn read<T: Cacheable>(json: &str) -> Result<(ObjectVersion, Option<T>), String> {
    T::read(json).map_or_else(|| Ok((ObjectVersion::of(json)?, None)), |(seen, object)| Ok((seen, Some(object))))
}

pub struct CacheDelta<T> {
    pub uid: Uid,
    pub old: Option<Rc<T>>,
    pub new: Option<Rc<T>>,
}

struct Entry<T> {
    version: u64,
    /// This is `None` if a reply has shown the object to be gone or of no concern. The entry stays, so that an older
    /// watch event cannot bring the object back.
    object: Option<Rc<T>>,
    is_tombstone: bool,
}

pub struct WatchStore<T> {
    entries: BTreeMap<Uid, Entry<T>>,
    groups: HashMap<String, BTreeMap<Uid, Rc<T>>>,
    /// By namespace and name. An object that was deleted and made again is there twice, until the watch has caught up.
    names: BTreeSet<(String, String, Uid)>,
    /// The watch has shown everything up to this version.
    watermark: u64,
    /// The items of a list gather here until it ends, because it is applied whole.
    listing: BTreeMap<Uid, (u64, Option<T>)>,
    pub listed: bool,
}

impl<T> Default for WatchStore<T> {
    fn default() -> Self {
        let (entries, groups, names, listing) = Default::default();
        Self { entries, groups, names, watermark: 0, listing, listed: false }
    }
}

impl<T: Cacheable> WatchStore<T> {
    pub fn get(&self, uid: &str) -> Option<&Rc<T>> {
        self.entries.get(uid)?.object.as_ref()
    }

    pub fn all(&self) -> impl Iterator<Item = &Rc<T>> {
        self.entries.values().filter_map(|entry| entry.object.as_ref())
    }

    /// Returns the objects whose UIDs sort after this one, in that order.
    pub fn after(&self, uid: &str) -> impl Iterator<Item = &Rc<T>> {
        self.entries
            .range::<str, _>((Bound::Excluded(uid), Bound::Unbounded))
            .filter_map(|(_, entry)| entry.object.as_ref())
    }

    pub fn group(&self, group: &str) -> impl Iterator<Item = &Rc<T>> {
        self.groups.get(group).into_iter().flat_map(BTreeMap::values)
    }

    pub fn named(&self, namespace: &str, name: &str) -> Option<&Rc<T>> {
        let from = self.names.range((namespace.to_owned(), name.to_owned(), Uid::from(""))..);
        let namesakes = from.take_while(|key| key.0 == namespace && key.1 == name);
        namesakes.filter_map(|key| self.entries.get(&key.2)).max_by_key(|entry| entry.version)?.object.as_ref()
    }

    /// In order of name.
    pub fn in_namespace<'a>(&'a self, namespace: &'a str) -> impl Iterator<Item = &'a Rc<T>> {
        let from = self.names.range((namespace.to_owned(), String::new(), Uid::from(""))..);
        from.take_while(move |key| key.0 == namespace).filter_map(|key| self.get(&key.2))
    }

    /// The watch has shown every change up to this version. A reply can be ahead of it.
    pub fn watermark(&self) -> u64 {
        self.watermark
    }

    pub fn handle_watch(&mut self, event: WatchEvent<'_>) -> Result<Vec<CacheDelta<T>>, String> {
        let mut changes = Vec::new();
        match event {
            WatchEvent::ListBegan => self.listing.clear(),
            WatchEvent::Listed(json) => {
                if let (seen, object @ Some(_)) = read(json)? {
                    self.listing.insert(seen.uid, (seen.version, object));
                }
            }
            WatchEvent::ListEnded { resource_version } => {
                changes = self.end_list(resource_version.parse().unwrap_or(0))
            }
            WatchEvent::Applied(revision, json) | WatchEvent::Deleted(revision, json) => {
                let ObjectVersion { uid, version, .. } = ObjectVersion::new(revision.uid, revision.resource_version)?;
                self.watermark = self.watermark.max(version);
                let known = self.entries.get(&uid);
                let is_newer = known.is_none_or(|entry| !entry.is_tombstone && entry.version < version);
                // To a watch with a selector, an object is also deleted when it stops matching. A later reply shows it is back.
                let is_gone =
                    matches!(event, WatchEvent::Deleted(..)) && known.is_none_or(|entry| entry.version <= version);
                if is_newer && (known.is_some() || !is_gone) {
                    changes.extend(self.put(&uid, version, T::read(json).map(|(_, object)| object)));
                }
                if is_gone || (is_newer && self.get(&uid).is_none()) {
                    changes.extend(self.remove(&uid));
                }
            }
        }
        Ok(changes)
    }

    /// Takes in what one of our requests returned. Returns `None` if that is not an object.
    pub fn handle_reply(&mut self, json: &str) -> Option<(ObjectVersion, Vec<CacheDelta<T>>)> {
        let (seen, object) = read(json).ok()?;
        // The write that removes the last finalizer gets no version of its own, so an equal one counts.
        let is_newer = match self.entries.get(&seen.uid) {
            Some(entry) => !entry.is_tombstone && entry.version <= seen.version,
            None => self.watermark < seen.version,
        };
        let applied = is_newer.then(|| self.put(&seen.uid, seen.version, object)).flatten();
        let changes = applied.into_iter().chain(seen.is_gone.then(|| self.mark_deleted(&seen.uid)).flatten()).collect();
        Some((seen, changes))
    }

    /// Leaves a tombstone for an object that the server says is gone, until the watch reports its deletion.
    pub fn mark_deleted(&mut self, uid: &str) -> Option<CacheDelta<T>> {
        let entry = self.entries.get_mut(uid)?;
        entry.is_tombstone = true;
        let version = entry.version;
        self.put(uid, version, None)
    }

    fn end_list(&mut self, version: u64) -> Vec<CacheDelta<T>> {
        let listing = std::mem::take(&mut self.listing);
        // After etcd has been restored from a backup, versions that we have seen mean nothing.
        let rewound = version < self.watermark;
        let is_obsolete =
            |(uid, entry): &(&Uid, &Entry<T>)| rewound || (entry.version <= version && !listing.contains_key(*uid));
        let obsolete: Vec<_> = self.entries.iter().filter(is_obsolete).map(|(uid, _)| uid.clone()).collect();
        let mut changes: Vec<_> = obsolete.iter().filter_map(|uid| self.remove(uid)).collect();
        for (uid, (listed, object)) in listing {
            if self.entries.get(&uid).is_none_or(|entry| !entry.is_tombstone && entry.version < listed) {
                changes.extend(self.put(&uid, listed, object));
            }
        }
        (self.watermark, self.listed) = (version, true);
        changes
    }

    fn remove(&mut self, uid: &str) -> Option<CacheDelta<T>> {
        let change = self.put(uid, 0, None);
        self.entries.remove(uid);
        change
    }

    fn put(&mut self, uid: &str, version: u64, mut object: Option<T>) -> Option<CacheDelta<T>> {
        if let Some((new, old)) = object.as_mut().zip(self.get(uid)) {
            new.inherit(old);
        }
        let uid = self.entries.get_key_value(uid).map_or_else(|| Uid::from(uid), |(uid, _)| uid.clone());
        let entry = self.entries.entry(uid.clone()).or_insert(Entry { version, object: None, is_tombstone: false });
        let new = object.map(Rc::new);
        let old = std::mem::replace(&mut entry.object, new.clone());
        entry.version = version;
        let name_key = |(namespace, name): (&str, &str)| (namespace.to_owned(), name.to_owned(), uid.clone());
        match (old.as_deref().and_then(T::name), new.as_deref().and_then(T::name)) {
            (None, Some(name)) => drop(self.names.insert(name_key(name))),
            (Some(name), None) => drop(self.names.remove(&name_key(name))),
            _ => {}
        }
        let (from, to) = (old.as_deref().and_then(T::group), new.as_deref().and_then(T::group));
        if let Some(group) = from.filter(|_| from != to)
            && let Some(members) = self.groups.get_mut(group)
        {
            members.remove(&uid);
            if members.is_empty() {
                self.groups.remove(group);
            }
        }
        if let Some((group, new)) = to.zip(new.as_ref()) {
            self.groups.entry(group.into()).or_default().insert(uid.clone(), Rc::clone(new));
        }
        (old.is_some() || new.is_some()).then_some(CacheDelta { uid, old, new })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Cacheable for u64 {
        fn read(json: &str) -> Option<(ObjectVersion, Self)> {
            let version = ObjectVersion::of(json).ok()?.version;
            Some((ObjectVersion::of(json).ok()?, version))
        }

        fn group(&self) -> Option<&str> {
            None
        }
    }

    fn object(version: u64) -> String {
        format!(r#"{{"metadata": {{"uid": "u", "resourceVersion": "{version}"}}}}"#)
    }

    fn reply(store: &mut WatchStore<u64>, version: u64) {
        store.handle_reply(&object(version)).unwrap();
    }

    fn revision(resource_version: &str) -> crate::Revision<'_> {
        crate::Revision { uid: "u", resource_version }
    }

    fn list(store: &mut WatchStore<u64>, item: Option<u64>, resource_version: &str) {
        store.handle_watch(WatchEvent::ListBegan).unwrap();
        item.into_iter().for_each(|item| drop(store.handle_watch(WatchEvent::Listed(&object(item)))));
        store.handle_watch(WatchEvent::ListEnded { resource_version }).unwrap();
    }

    fn cached(store: &WatchStore<u64>) -> Option<u64> {
        store.get("u").map(|version| **version)
    }

    #[test]
    fn neither_a_late_watch_nor_an_older_list_undoes_our_write() {
        let mut store = WatchStore::default();
        reply(&mut store, 9);
        store.handle_watch(WatchEvent::Applied(revision("5"), &object(5))).unwrap();
        list(&mut store, Some(6), "7");
        list(&mut store, None, "8");
        assert_eq!(cached(&store), Some(9));
        list(&mut store, None, "10");
        assert_eq!(cached(&store), None);
    }

    #[test]
    fn what_is_gone_does_not_come_back() {
        let mut store = WatchStore::default();
        reply(&mut store, 2);
        store.mark_deleted("u");
        store.handle_watch(WatchEvent::Applied(revision("3"), &object(3))).unwrap();
        assert_eq!(cached(&store), None);
        store.handle_watch(WatchEvent::Deleted(revision("4"), &object(4))).unwrap();
        reply(&mut store, 3);
        assert!(store.entries.is_empty());
    }

    #[test]
    fn leaving_a_selector_and_coming_back_does_not_undo_our_later_write() {
        let mut store = WatchStore::default();
        reply(&mut store, 9);
        store.handle_watch(WatchEvent::Deleted(revision("5"), &object(5))).unwrap();
        store.handle_watch(WatchEvent::Applied(revision("6"), &object(6))).unwrap();
        assert_eq!(cached(&store), Some(9));
    }

    #[test]
    fn a_restored_cluster_replaces_the_cache() {
        let mut store = WatchStore::default();
        store.handle_watch(WatchEvent::Applied(revision("90"), &object(90))).unwrap();
        list(&mut store, Some(4), "5");
        assert_eq!(cached(&store), Some(4));
    }
}
