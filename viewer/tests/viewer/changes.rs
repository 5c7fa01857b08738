//! The Changes tab.
