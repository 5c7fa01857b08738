//! Drives the viewer as a user does.

mod changes;
mod overview;
mod support;
mod timeline;
