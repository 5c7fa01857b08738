//! Threads, exits and forks.

use std::ffi::{CStr, CString, c_void};
use std::fmt::Display;
use std::io::{self, Write as _};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt as _;
use std::os::unix::fs::MetadataExt as _;
use std::path::Path;
use std::sync::LazyLock;
use std::thread::{Builder, JoinHandle};
use std::{fs, ptr};

/// Prints one line for the user. It never panics, and takes no lock that the program may hold.
pub fn report(message: impl Display) {
    let mut line = Vec::new();
    let _ = writeln!(line, "frametrace: {message}");
    // SAFETY: the buffer is valid for its length.
    unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
}

/// Whether the program has more rights than whoever set its environment, as a setuid one has.
pub fn is_privileged() -> bool {
    // SAFETY: no preconditions.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

pub fn check_writable(dir: &Path) -> io::Result<()> {
    let dir = CString::new(dir.as_os_str().as_bytes())?;
    // SAFETY: the path ends in a NUL.
    if unsafe { libc::access(dir.as_ptr(), libc::W_OK | libc::X_OK) } == 0 {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}

/// Which file a descriptor stands for now.
pub fn file_id(file: &fs::File) -> io::Result<(u64, u64)> {
    file.metadata().map(|metadata| (metadata.dev(), metadata.ino()))
}

/// Keeps other writers waiting. Where there are no locks, a single appending write still keeps lines apart.
pub fn while_locked<T>(file: &fs::File, work: impl FnOnce() -> T) -> T {
    let _ = file.lock();
    let result = work();
    // Closing would not do, if a child has been forked meanwhile.
    let _ = file.unlock();
    result
}

pub fn replace_file(new: &Path, old: &Path) -> io::Result<()> {
    fs::rename(new, old)
}

/// Runs `work`. Reading a thread-local leaves `errno` alone.
#[inline(always)]
pub fn keeping_last_error<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Never: the other threads run on through the exit handlers.
#[inline(always)]
pub fn has_killed_other_threads() -> bool {
    false
}

/// Whether the process would have ended but for the calling thread, as it can once `main` has called `pthread_exit`.
pub fn is_last_thread() -> bool {
    let stat = fs::read("/proc/self/stat").unwrap_or_default();
    let stat = String::from_utf8_lossy(&stat);
    let mut fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    // The main thread's state, and the number of threads, which counts the main one even when it is a zombie.
    fields.next() == Some("Z") && fields.nth(16) == Some("2")
}

/// Starts a thread that never takes the program's signals, and for which a closed pipe or a file size limit is an
/// error and not the process's end.
pub fn spawn_in_background(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is written before it is read.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let thread = Builder::new().name(name.into()).spawn(|| {
            shed_scheduling();
            work();
        });
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
        thread
    }
}

/// A new thread has the core and the real-time priority of the one that made it, and would take its time.
fn shed_scheduling() {
    // SAFETY: zeroes are valid for both structures, and the pointers are valid.
    unsafe {
        let mut cores: libc::cpu_set_t = std::mem::zeroed();
        if libc::sched_getaffinity(libc::getpid(), size_of_val(&cores), &raw mut cores) == 0 {
            libc::sched_setaffinity(0, size_of_val(&cores), &raw const cores);
        }
        // A batch thread has its fair share, but does not preempt another when it wakes.
        libc::pthread_setschedparam(libc::pthread_self(), libc::SCHED_BATCH, &std::mem::zeroed());
    }
}

/// Runs a handler as the process ends, newest first. The caller's module must stay loaded.
pub fn at_exit(handler: extern "C" fn()) {
    at_exit_or_unload(handler);
}

pub fn at_exit_or_unload(handler: extern "C" fn()) {
    // SAFETY: in a shared library, the C runtime runs the handler before the library is unloaded.
    unsafe { libc::atexit(handler) };
}

pub fn after_fork_in_child(handler: extern "C" fn()) {
    // SAFETY: the recording module is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// The calling thread's name, if it has one of its own. An inherited one would give away the executable's.
pub fn thread_name() -> Option<String> {
    // SAFETY: no preconditions.
    if unsafe { libc::syscall(libc::SYS_gettid) } as u32 == std::process::id() {
        return Some("main".into());
    }
    static INHERITED: LazyLock<Vec<u8>> = LazyLock::new(|| fs::read("/proc/self/comm").unwrap_or_default());
    let mut buffer = [0u8; 16];
    // SAFETY: a name takes at most 16 bytes.
    unsafe { libc::prctl(libc::PR_GET_NAME, buffer.as_mut_ptr()) };
    let own = CStr::from_bytes_until_nul(&buffer).ok()?;
    (own.to_bytes() != INHERITED.strip_suffix(b"\n")?).then(|| own.to_string_lossy().into_owned())
}

/// Runs a handler when a thread ends, after its thread-local destructors, which may hold spans themselves.
pub struct ThreadExit(libc::pthread_key_t);

impl ThreadExit {
    pub fn new(handler: unsafe extern "C" fn(*mut c_void)) -> io::Result<Self> {
        let mut key = 0;
        // SAFETY: the recording module is never unloaded.
        match unsafe { libc::pthread_key_create(&raw mut key, Some(handler)) } {
            0 => Ok(Self(key)),
            error => Err(io::Error::from_raw_os_error(error)),
        }
    }

    /// # Safety
    /// The handler may be called with `value`, which is not null, as this thread ends.
    pub unsafe fn watch_this_thread(&self, value: *mut c_void) {
        // SAFETY: the key is never deleted.
        unsafe { libc::pthread_setspecific(self.0, value) };
    }

    /// Each thread runs the handler itself.
    pub fn poll(&self) {}
}
