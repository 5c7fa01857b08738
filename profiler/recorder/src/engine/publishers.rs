//! The modules that have memory tags to report.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use crate::table::Publisher;

/// Held while a publisher runs, so that its module is not unloaded under it.
static PUBLISHERS: Mutex<BTreeMap<usize, Publisher>> = Mutex::new(BTreeMap::new());

pub fn set(module: usize, publisher: Option<Publisher>) {
    if super::is_orphaned() {
        return;
    }
    let mut publishers = PUBLISHERS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(publisher) = publisher {
        publishers.insert(module, publisher);
    } else if let Some(publish_last_changes) = publishers.remove(&module) {
        publish_last_changes();
    }
}

/// Has every module report, unless another thread is seeing to that.
pub fn poll() {
    if let Ok(publishers) = PUBLISHERS.try_lock() {
        publishers.values().for_each(|publish| publish());
    }
}
