//! Notices that a program can call a command which may do work and which we do not hook.
//!
//! Below the loader, each such command is looked up on its device. Above it, a program may ask the instance instead,
//! before or after it creates the device.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString};
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use super::{any_device_hook, commands};
use crate::device::{DEVICES, Device};
use crate::guard::lock;

static ASKED_OF_INSTANCES: Mutex<BTreeSet<CString>> = Mutex::new(BTreeSet::new());

fn is_unhooked_work(name: &CStr) -> bool {
    commands::work::may_be_work(name) && any_device_hook(name).is_none()
}

/// The program has looked `name` up for this device.
pub fn offer(device: &Device, name: &CStr) {
    if let Some(recorded) = &device.recorded
        && is_unhooked_work(name)
        && device.functions.untyped(name).is_some()
    {
        recorded.has_unhooked_work.store(true, Ordering::Relaxed);
    }
}

/// The program has looked `name` up for any device.
pub fn offer_to_all(name: &CStr) {
    if is_unhooked_work(name) {
        let mut asked = lock(&ASKED_OF_INSTANCES);
        if asked.insert(name.into()) {
            DEVICES.for_each(|device| offer(device, name));
        }
    }
}

/// Tells a new device what [`offer_to_all`] was told before.
pub fn offer_earlier(device: &Device) {
    lock(&ASKED_OF_INSTANCES).iter().for_each(|name| offer(device, name));
}
