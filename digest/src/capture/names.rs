//! Interned names.

use std::ops::Index;
use std::sync::Arc;

use indexmap::IndexSet;

/// A name in the [`Names`] of one capture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameId(u32);

impl NameId {
    /// Ids count from 0, so they can index a table.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Each distinct name once. Index it with a [`NameId`] for the text.
#[derive(Clone, Debug, Default)]
pub struct Names(Arc<IndexSet<Box<str>, foldhash::fast::RandomState>>);

impl Names {
    /// The id of a name, if the capture has it.
    pub fn find(&self, name: &str) -> Option<NameId> {
        self.0.get_index_of(name).map(|index| NameId(index as u32))
    }

    /// The names, in the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(AsRef::as_ref)
    }

    pub(crate) fn get(&self, index: usize) -> Option<&str> {
        self.0.get_index(index).map(AsRef::as_ref)
    }

    pub(crate) fn intern(&mut self, name: &str) -> NameId {
        self.find(name).unwrap_or_else(|| NameId(Arc::make_mut(&mut self.0).insert_full(name.into()).0 as u32))
    }
}

impl Index<NameId> for Names {
    type Output = str;

    fn index(&self, id: NameId) -> &str {
        &self.0[id.index()]
    }
}
