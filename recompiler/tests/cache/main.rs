//! The caches' rules, one test for each.

#![expect(clippy::unwrap_used, reason = "a failure in a test's setup should panic")]

mod disk;
mod keys;
mod lookups;
mod sharing;
