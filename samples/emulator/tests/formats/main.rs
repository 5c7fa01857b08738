//! Holds the files that we write, fresh and as kept in `samples`, to their schemas and to other people's readers.
//!
//! These need lavapipe, Node.js, and `npm ci` in `samples/readers`; `scripts/test` sees to them.

#![expect(clippy::unwrap_used, reason = "a test's helpers fail by panicking too")]

mod anyps5;
mod files;
mod frozen;
mod schemas;
mod speedscope;
