//! Threads: their names, their ends, and their error code.

use std::collections::VecDeque;
use std::ffi::c_void;
use std::os::windows::io::{AsRawHandle as _, FromRawHandle as _, OwnedHandle};
use std::sync::atomic::AtomicPtr;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{Builder, JoinHandle};
use std::{io, ptr};

use windows_sys::Wdk::System::Threading::{NtQueryInformationThread, THREADINFOCLASS};
use windows_sys::Wdk::System::Threading::{ThreadAmILastThread, ThreadQuerySetWin32StartAddress};
use windows_sys::Win32::Foundation::{GetLastError, LocalFree, SetLastError, WAIT_OBJECT_0};
use windows_sys::Win32::System::LibraryLoader::GetModuleHandleW;
use windows_sys::Win32::System::ProcessStatus::{K32GetModuleInformation, MODULEINFO};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetCurrentThread, GetCurrentThreadId, OpenThread};
use windows_sys::Win32::System::Threading::{GetThreadDescription, THREAD_SYNCHRONIZE, WaitForSingleObject};

/// Each takes a system call, so with more threads than this they take turns.
const THREADS_PER_POLL: usize = 256;

/// Reading a thread-local clears `GetLastError`, which the program may be about to ask for.
#[inline(always)]
pub fn keeping_last_error<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: no preconditions.
    let error = unsafe { GetLastError() };
    let result = work();
    // SAFETY: likewise.
    unsafe { SetLastError(error) };
    result
}

/// Whether the process would have ended but for the calling thread, as it can once `main` has called `ExitThread`.
pub fn is_last_thread() -> bool {
    ask_this_thread::<u32>(ThreadAmILastThread) != 0
}

/// Starts a thread. It takes neither its cores nor its priority from the calling one.
pub fn spawn_in_background(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    Builder::new().name(name.into()).spawn(work)
}

/// The calling thread's name, if `SetThreadDescription` has given it one.
pub fn thread_name() -> Option<String> {
    if is_main_thread() {
        return Some("main".into());
    }
    let mut text = ptr::null_mut();
    // SAFETY: a successful call gives a text that ends in a NUL, and that is ours to free.
    unsafe {
        if GetThreadDescription(GetCurrentThread(), &raw mut text) < 0 {
            return None;
        }
        let name = String::from_utf16_lossy(std::slice::from_raw_parts(text, libc::wcslen(text)));
        LocalFree(text.cast());
        Some(name).filter(|name| !name.is_empty())
    }
}

/// It is the one that began at the executable's entry point.
fn is_main_thread() -> bool {
    let (mut executable, bytes) = (MODULEINFO::default(), size_of::<MODULEINFO>() as u32);
    // SAFETY: the buffer is valid for its length.
    let is_known = unsafe {
        K32GetModuleInformation(GetCurrentProcess(), GetModuleHandleW(ptr::null()), &raw mut executable, bytes)
    };
    is_known != 0 && ask_this_thread::<usize>(ThreadQuerySetWin32StartAddress) == executable.EntryPoint.addr()
}

/// 0 if there is no answer.
fn ask_this_thread<Number: Default>(question: THREADINFOCLASS) -> Number {
    let (mut answer, bytes) = (Number::default(), size_of::<Number>() as u32);
    // SAFETY: the buffer is valid for its length.
    unsafe { NtQueryInformationThread(GetCurrentThread(), question, (&raw mut answer).cast(), bytes, ptr::null_mut()) };
    answer
}

/// Runs a handler after a thread has ended, on the thread that polls. No callback of the ending thread would do: each
/// comes before some destructors, which may hold spans, and those of fiber-local storage also run when a fiber ends.
pub struct ThreadExit {
    handler: unsafe extern "C" fn(*mut c_void),
    watched: Mutex<VecDeque<Watched>>,
}

struct Watched {
    thread: OwnedHandle,
    value: AtomicPtr<c_void>,
}

impl ThreadExit {
    pub fn new(handler: unsafe extern "C" fn(*mut c_void)) -> io::Result<Self> {
        Ok(Self { handler, watched: Mutex::default() })
    }

    /// # Safety
    /// The handler may be called with `value` once this thread has ended.
    pub unsafe fn watch_this_thread(&self, value: *mut c_void) {
        // SAFETY: no preconditions.
        let handle = unsafe { OpenThread(THREAD_SYNCHRONIZE, 0, GetCurrentThreadId()) };
        if !handle.is_null() {
            // SAFETY: the handle is new.
            let thread = unsafe { OwnedHandle::from_raw_handle(handle) };
            self.watched().push_back(Watched { thread, value: value.into() });
        }
    }

    pub fn poll(&self) {
        let count = self.watched().len().min(THREADS_PER_POLL);
        for watched in std::iter::from_fn(|| self.watched().pop_front()).take(count) {
            // SAFETY: the handle is open, and the value was given for this.
            unsafe {
                match WaitForSingleObject(watched.thread.as_raw_handle(), 0) {
                    WAIT_OBJECT_0 => (self.handler)(watched.value.into_inner()),
                    _ => self.watched().push_back(watched),
                }
            }
        }
    }

    fn watched(&self) -> MutexGuard<'_, VecDeque<Watched>> {
        self.watched.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
