//! Linux.

mod machine;
mod memory_cap;
mod modules;
mod process;

pub use machine::{CALIBRATION, describe_machine, kernel_trusts_cycle_counter, open_executable};
pub use machine::{monotonic_ns, monotonic_ns_from_ticks, resident_bytes};
pub use modules::{first_recorder, keep_loaded, module_path};
pub use process::{ThreadExit, after_fork_in_child, at_exit, at_exit_or_unload, has_killed_other_threads};
pub use process::{check_writable, file_id, replace_file, report, while_locked};
pub use process::{is_last_thread, is_privileged, keeping_last_error, spawn_in_background, thread_name};
