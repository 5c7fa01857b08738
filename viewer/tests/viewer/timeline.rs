//! The Timelines tab.
