//! Linux.

mod machine;
mod memory_cap;
mod modules;
mod process;

pub use machine::{describe_machine, kernel_trusts_cycle_counter, monotonic_ns, open_executable, resident_bytes};
pub use modules::first_recorder;
pub use process::{ThreadExit, after_fork_in_child, at_exit_or_unload, check_writable, is_privileged, report};
pub use process::{file_id, is_last_thread, spawn_in_background, thread_name};
