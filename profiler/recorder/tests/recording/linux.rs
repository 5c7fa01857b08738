//! Recording does no harm among Linux's own limits, threads and forks.

use std::os::unix::fs::symlink;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, thread};

use crate::harm::IN_USE;
use crate::program::{Program, draw_frames, pause, until};

fn writer_thread() -> Option<std::path::PathBuf> {
    let mut tasks = fs::read_dir("/proc/self/task").unwrap().map(|task| task.unwrap().path());
    tasks.find(|task| fs::read(task.join("comm")).is_ok_and(|name| name == b"frametrace\n"))
}

#[test]
fn frames_do_not_pile_up_for_ever_behind_a_stalled_writer() {
    let program = Program::new(|| {
        let summary = fs::File::create("summary.jsonl").unwrap();
        summary.lock().unwrap();
        frametrace::frame();
        until(|| writer_thread().is_some());
        until(|| {
            (0..10_000).for_each(|_| frametrace::frame());
            !frametrace::is_armed()
        });
        assert!(IN_USE.load(Relaxed) < 128_000_000);
        drop(summary);
        until(|| writer_thread().is_none());
    });
    let ended = program.run("FRAMETRACE_SUMMARY_EVERY=0.01");
    assert!(ended.status.success() && matches!(&ended.messages[..], [line] if line.contains("stopped early")));
    assert!(program.files().summaries.iter().map(|line| line.presents).sum::<u64>() >= 1 << 20);
}

#[test]
fn the_writer_keeps_off_the_core_of_the_thread_that_started_it() {
    let program = Program::new(|| {
        let cores = |task: &std::path::Path| {
            let status = fs::read_to_string(task.join("status")).unwrap();
            status.lines().find(|line| line.starts_with("Cpus_allowed_list")).unwrap().to_owned()
        };
        let pinned = || {
            // SAFETY: zeroes are an empty set, and the pointer is valid.
            unsafe {
                let mut one_core: libc::cpu_set_t = std::mem::zeroed();
                libc::CPU_SET(libc::sched_getcpu() as usize, &mut one_core);
                assert_eq!(libc::sched_setaffinity(0, size_of_val(&one_core), &raw const one_core), 0);
            }
            draw_frames(1);
        };
        thread::spawn(pinned).join().unwrap();
        until(|| writer_thread().is_some_and(|writer| cores(&writer) == cores("/proc/self".as_ref())));
    });
    assert_eq!(program.record("FRAMETRACE=1").summaries.len(), 1);
}

/// A file size limit fails writes part way, as a full disk does, and also raises a signal that kills by default.
fn limit_files_to(bytes: u64) {
    // SAFETY: the pointer is valid.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes }) }, 0);
}

#[test]
fn a_disk_that_fills_leaves_a_readable_trace_and_says_so_in_the_summary() {
    let program = Program::new(|| {
        limit_files_to(20_000);
        draw_frames(20_000);
    });
    let ended = program.run("FRAMETRACE=1");
    assert!(ended.status.success() && ended.messages.len() == 1, "{:?}", ended.messages);
    let files = program.files();
    assert!((1..20_000).contains(&files.trace().frames.count()));
    assert!(files.summaries[0].trace_dropped && files.summaries[0].presents == 20_000);
}

#[test]
fn a_disk_that_fills_tears_no_summary_line() {
    let program = Program::new(|| {
        limit_files_to(2000);
        for _ in 0..100 {
            frametrace::frame();
            pause();
        }
    });
    let ended = program.run("FRAMETRACE_SUMMARY_EVERY=0.01");
    assert!(ended.status.success() && ended.messages.len() == 1, "{:?}", ended.messages);
    assert!(!program.files().summaries.is_empty());
}

#[test]
fn a_disk_that_is_full_from_the_start_is_one_line() {
    let program = Program::new(|| draw_frames(3));
    symlink("/dev/full", program.dir.path().join("summary.jsonl")).unwrap();
    let ended = program.run("FRAMETRACE=1");
    assert!(ended.status.success() && matches!(&ended.messages[..], [line] if line.contains("No space left")));
}

#[test]
fn a_trace_that_cannot_be_started_is_named() {
    let program = Program::new(|| {
        limit_files_to(0);
        draw_frames(3);
    });
    let ended = program.run("FRAMETRACE_FRAMES=1:1");
    assert!(matches!(&ended.messages[..], [line] if line.ends_with(r#"no trace of "frames 1:1""#)));
    assert!(ended.status.success() && program.files().traces.is_empty());
}

#[test]
fn a_forked_child_records_nothing_and_ends_cleanly() {
    let program = Program::new(|| {
        frametrace::frame();
        for _ in 0..50 {
            let mut span = frametrace::scope!("fork");
            // SAFETY: the child only uses the recorder, and exits.
            let child = unsafe { libc::fork() };
            if child == 0 {
                frametrace::stage!(span, "in the child");
                span.arg("child", true);
                drop(span);
                draw_frames(3);
                std::process::exit(i32::from(frametrace::is_armed()));
            }
            let mut status = -1;
            // SAFETY: the pointer is valid.
            unsafe { libc::waitpid(child, &raw mut status, 0) };
            assert_eq!(status, 0);
            drop(span);
            frametrace::frame();
        }
    });
    let files = program.record("FRAMETRACE=1");
    assert_eq!((files.summaries.len(), files.trace().frames.count()), (1, 50));
    assert_eq!(
        Vec::from_iter(files.trace().totals_by_name().iter().map(|(name, totals)| (*name, totals.count))),
        [("fork", 50)]
    );
}
