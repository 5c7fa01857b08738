//! build_causes
