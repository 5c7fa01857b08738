//! Runs recompiled shaders and their originals.
