//! The file survives the program, however that ends.

#[cfg(unix)]
use std::os::unix::process::ExitStatusExt as _;
use std::process::ExitStatus;
use std::time::Duration;
use std::{env, thread};

use trace_digest::Digest;

use crate::program::{Program, draw_frames, pause};

/// Records 20 frames, one more thread that then blocks, and a second of further frames, and ends by `end`.
fn everything_but_the_last_second_survives(end: fn()) -> (ExitStatus, Digest) {
    let program = Program::new(|| {
        draw_frames(20);
        let (done, is_done) = std::sync::mpsc::channel();
        thread::spawn(move || {
            (0..1000).for_each(|_| drop(frametrace::scope!("brief")));
            done.send(()).unwrap();
            thread::sleep(Duration::MAX);
        });
        is_done.recv().unwrap();
        // Counting pauses, and not reading the clock, gives a starved writer as long as it gives this thread.
        for _ in 0..500 {
            pause();
            frametrace::frame();
        }
        end();
    });
    let status = program.run("FRAMETRACE_SECONDS=0:3600").status;
    let files = program.files();
    let totals = files.trace().totals_by_name();
    assert_eq!((totals["work"].count, totals["brief"].count), (20, 1000));
    let digest = Digest::of(files.trace());
    assert!(digest.frames >= 20 && digest.frame_ms.is_some() && !digest.warnings.is_empty(), "{digest:?}");
    (status, digest)
}

#[cfg(unix)]
#[test]
fn sigkill() {
    // SAFETY: no preconditions.
    let (status, _) = everything_but_the_last_second_survives(|| _ = unsafe { libc::raise(libc::SIGKILL) });
    assert_eq!(status.signal(), Some(libc::SIGKILL));
}

#[test]
fn abort() {
    let (status, _) = everything_but_the_last_second_survives(|| std::process::abort());
    assert!(!status.success());
    #[cfg(unix)]
    assert_eq!(status.signal(), Some(libc::SIGABRT));
}

#[test]
fn a_panic_loses_nothing() {
    let (status, digest) = everything_but_the_last_second_survives(|| panic!("on purpose"));
    assert_eq!((status.code(), digest.frames), (Some(101), 520));
}

#[cfg(windows)]
#[test]
fn terminate_process() {
    use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};
    // SAFETY: no preconditions.
    let terminate = || _ = unsafe { TerminateProcess(GetCurrentProcess(), 3) };
    let (status, _) = everything_but_the_last_second_survives(terminate);
    assert_eq!(status.code(), Some(3));
}

#[cfg(unix)]
#[test]
fn underscore_exit() {
    // SAFETY: no preconditions.
    let (status, _) = everything_but_the_last_second_survives(|| unsafe { libc::_exit(3) });
    assert_eq!(status.code(), Some(3));
}

#[test]
fn an_exit_at_once_and_from_another_folder_is_whole() {
    let program = Program::new(|| {
        frametrace::frame();
        env::set_current_dir("/").unwrap();
        draw_frames(3);
    });
    let files = program.record("FRAMETRACE=1");
    assert_eq!(
        (files.trace().frames.count(), files.summaries[0].presents, files.summaries[0].cut_short),
        (4, 4, false)
    );
    assert_eq!(files.events("present").count(), 4);
}

#[test]
fn a_window_that_never_opens_is_explained() {
    let program = Program::new(|| draw_frames(3));
    let expected =
        "frametrace: no trace was written: the program ended after 3 frames, before the window (frames 50:1) opened";
    assert_eq!(program.run("FRAMETRACE_FRAMES=50:1").messages, [expected]);
    assert!(program.files().traces.is_empty());
}
