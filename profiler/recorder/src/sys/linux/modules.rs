//! Each copy of this crate carries an ELF note that points at its table. Unlike a symbol, a note can be found in an
//! executable, and survives stripping and link-time optimisation.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt as _;
use std::path::PathBuf;
use std::slice;

use crate::engine::TABLE;
use crate::table::Table;

/// The note up to its content: the name's and the content's sizes, the type, and the padded name.
const NOTE_HEAD: [[u8; 4]; 6] =
    [11u32.to_ne_bytes(), 4u32.to_ne_bytes(), 1u32.to_ne_bytes(), *b"fram", *b"etra", *b"ce\0\0"];

/// A loaded copy of this crate.
pub struct Recorder {
    pub table: &'static Table,
    /// The loader's name for its file; null or empty for the executable.
    file: *const c_char,
}

impl Recorder {
    /// Keeps its module loaded for good, since its thread and exit handlers are about to run there.
    pub fn pin(&self) {
        // SAFETY: the loader's name lives as long as the module, and `RTLD_NOLOAD` runs no code.
        unsafe {
            if self.file.as_ref().is_some_and(|&first| first != 0) {
                libc::dlopen(self.file, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
            }
        }
    }
}

/// Keeps the module that holds this address loaded for good.
pub fn keep_loaded(address: *const c_void) {
    if let Some(file) = file_around(address) {
        // SAFETY: opening a loaded library runs none of its code.
        unsafe { libc::dlopen(file, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE) };
    }
}

/// The file of the module that holds this address.
pub fn module_path(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: the loader's name lives as long as the module.
    Some(OsStr::from_bytes(unsafe { CStr::from_ptr(file_around(address)?) }.to_bytes()).into())
}

fn file_around(address: *const c_void) -> Option<*const c_char> {
    let mut module = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: a successful look-up fills in `module`.
    unsafe { (libc::dladdr(address, module.as_mut_ptr()) != 0).then(|| module.assume_init().dli_fname) }
}

/// The first copy in load order.
#[inline(never)]
pub fn first_recorder() -> Recorder {
    // The note is emitted here so that it is linked whenever this function is. Its content is the table's offset.
    // SAFETY: this emits data only.
    unsafe {
        std::arch::asm!(
            ".pushsection .note.frametrace, \"a\", %note",
            ".balign 4",
            ".long 11, 4, 1",
            ".asciz \"frametrace\"",
            ".balign 4",
            ".hidden {table}",
            ".long {table} - .",
            ".popsection",
            table = sym TABLE,
            options(nomem, nostack, preserves_flags),
        );
    }
    let mut found = Recorder { table: &TABLE, file: std::ptr::null() };
    // SAFETY: the callback takes its last argument for what is passed here.
    unsafe { libc::dl_iterate_phdr(Some(visit_module), (&raw mut found).cast()) };
    found
}

unsafe extern "C" fn visit_module(module: *mut libc::dl_phdr_info, _size: usize, found: *mut c_void) -> c_int {
    // SAFETY: the loader passes a loaded module's headers, and note segments are mapped. Our note points at a table.
    unsafe {
        let module = &*module;
        let headers = slice::from_raw_parts(module.dlpi_phdr, module.dlpi_phnum.into());
        for header in headers.iter().filter(|header| header.p_type == libc::PT_NOTE) {
            let start = module.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
            let notes = slice::from_raw_parts(start as *const u8, header.p_memsz as usize);
            if let Some(offset) = table_offset(notes) {
                let table = &*(start.wrapping_add_signed(offset) as *const Table);
                *found.cast() = Recorder { table, file: module.dlpi_name };
                return 1;
            }
        }
    }
    0
}

/// Where the table is, counted from the start of a note segment.
fn table_offset(notes: &[u8]) -> Option<isize> {
    let words = notes.as_chunks::<4>().0;
    let content = words.windows(NOTE_HEAD.len()).position(|head| head == NOTE_HEAD)? + NOTE_HEAD.len();
    Some(4 * content as isize + i32::from_ne_bytes(*words.get(content)?) as isize)
}
