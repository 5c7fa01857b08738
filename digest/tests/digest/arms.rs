//! arms
