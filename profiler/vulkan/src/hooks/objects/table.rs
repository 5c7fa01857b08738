//! What is known about the live objects of one type.

use std::collections::HashMap;
use std::sync::{PoisonError, RwLock};

use ash::vk;

/// Values by handle. A driver may give equal objects the same handle, so an entry lasts until the last is destroyed.
pub struct Table<T>(RwLock<HashMap<u64, (T, usize), foldhash::fast::FixedState>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<T: Clone> Table<T> {
    pub fn insert(&self, handle: impl vk::Handle, value: T) {
        let mut entries = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let handle = handle.as_raw();
        let users = entries.get(&handle).map_or(0, |entry| entry.1);
        entries.insert(handle, (value, users + 1));
    }

    pub fn get(&self, handle: impl vk::Handle) -> Option<T> {
        self.read(handle, T::clone)
    }

    pub fn read<R>(&self, handle: impl vk::Handle, read: impl FnOnce(&T) -> R) -> Option<R> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(&handle.as_raw()).map(|entry| read(&entry.0))
    }

    pub fn edit<R>(&self, handle: impl vk::Handle, edit: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.0.write().unwrap_or_else(PoisonError::into_inner).get_mut(&handle.as_raw()).map(|entry| edit(&mut entry.0))
    }

    pub fn remove(&self, handle: impl vk::Handle) {
        let mut entries = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let handle = handle.as_raw();
        match entries.get_mut(&handle) {
            Some((_, users)) if *users > 1 => *users -= 1,
            _ => drop(entries.remove(&handle)),
        }
    }
}
