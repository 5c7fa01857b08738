//! The `shader-recompile` command.

fn main() {}
