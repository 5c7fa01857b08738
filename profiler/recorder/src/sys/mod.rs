//! Everything that depends on the operating system.

#[cfg(not(target_os = "linux"))]
compile_error!("Frametrace records on Linux only");

mod machine;
mod modules;
mod process;

pub use machine::{describe_machine, kernel_trusts_cycle_counter, monotonic_ns, open_executable, resident_bytes};
pub use modules::first_recorder;
pub use process::{ThreadExit, after_fork_in_child, at_exit_or_unload, check_writable, is_privileged, report};
pub use process::{spawn_without_signals, thread_name};
