//! A shader's descriptors, and how to find them.
