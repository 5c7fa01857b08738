//! ab
