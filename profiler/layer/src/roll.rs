//! Tells `trace-record` which processes are its program's, since other runs may write to the same folder.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt as _;
use std::path::Path;

/// If a folder of this name lies beside the library, each process that loads it leaves a file there, named by its id.
pub const ROLL_FOLDER: &str = "processes";

pub fn sign() {
    let mut module = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: a successful look-up fills in `module`, with a name that lives as long as this library.
    let library = unsafe {
        if libc::dladdr(sign as *const _, module.as_mut_ptr()) == 0 {
            return;
        }
        Path::new(OsStr::from_bytes(CStr::from_ptr(module.assume_init().dli_fname).to_bytes()))
    };
    // An installed layer has no such folder.
    let _ = File::create_new(library.with_file_name(ROLL_FOLDER).join(std::process::id().to_string()));
}
