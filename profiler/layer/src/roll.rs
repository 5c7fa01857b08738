//! Tells `trace-record` which processes are its program's, since other runs may write to the same folder.

use std::fs::File;

/// If a folder of this name lies beside the library, each process that loads it leaves a file there, named by its id.
pub const ROLL_FOLDER: &str = "processes";

pub fn sign() {
    if let Some(library) = frametrace::gpu::module_path(sign as _) {
        // An installed layer has no such folder.
        let _ = File::create_new(library.with_file_name(ROLL_FOLDER).join(std::process::id().to_string()));
    }
}
