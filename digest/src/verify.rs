//! Checks a pasted report against its traces.
