//! Recording does the program no harm.

use std::alloc::{GlobalAlloc, Layout, System};
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, thread};

use frametrace::LiveBytes;

use crate::program::{Program, draw_frames, pause, until, wait};

#[test]
fn without_a_variable_nothing_starts() {
    let program = Program::new(|| {
        let threads = || fs::read_dir("/proc/self/task").unwrap().count();
        let before = threads();
        draw_frames(3);
        assert!(!frametrace::is_armed() && threads() == before);
    });
    program.record("FRAMETRACE_DIR=out");
    assert_eq!(fs::read_dir(&program.dir).unwrap().count(), 0);
}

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

#[test]
fn a_bad_setting_or_folder_is_one_line_and_the_program_runs_on() {
    let program = Program::new(|| draw_frames(3));
    fs::write(program.dir.path().join("file"), "").unwrap();
    for (variables, named) in [
        ("FRAMETRACE_SECONDS=soon", "FRAMETRACE_SECONDS"),
        ("APS5_TRACE_FRAMES=1:0", "APS5_TRACE_FRAMES"),
        ("FRAMETRACE=1 FRAMETRACE_DIR=file/out", "file/out"),
        ("FRAMETRACE_HITCH_MS=1 FRAMETRACE_SUMMARY_EVERY=1 FRAMETRACE_DIR=/proc/self", "/proc/self"),
    ] {
        let ended = program.run(variables);
        assert!(ended.status.success(), "{variables}");
        assert!(matches!(&ended.messages[..], [line] if line.contains(named)), "{variables}: {:?}", ended.messages);
    }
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
fn several_processes_share_a_summary_file() {
    let program = Program::new(|| {
        for _ in 0..=200 {
            frametrace::frame();
            pause();
        }
    });
    let children = Vec::from_iter((0..8).map(|_| program.start("FRAMETRACE_SUMMARY_EVERY=0.01")));
    assert!(children.into_iter().all(|child| wait(child).status.success()));
    assert_eq!(program.files().summaries.iter().map(|line| line.presents).sum::<u64>(), 8 * 200);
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

#[test]
fn threads_come_and_go_by_the_thousand_and_leave_no_memory_behind() {
    struct SpanOnExit;
    impl Drop for SpanOnExit {
        fn drop(&mut self) {
            drop(frametrace::scope!("destructor"));
        }
    }
    thread_local!(static ON_EXIT: SpanOnExit = const { SpanOnExit });

    let program = Program::new(|| {
        frametrace::frame();
        for _ in 0..500 {
            let job = || {
                ON_EXIT.with(|_| {});
                (0..10).for_each(|_| drop(frametrace::scope!("job")));
            };
            [(); 10].map(|()| thread::spawn(job)).into_iter().for_each(|thread| thread.join().unwrap());
            frametrace::frame();
        }
        until(|| IN_USE.load(Relaxed) < 10_000_000);
    });
    let files = program.record("FRAMETRACE=1");
    let totals = files.trace().totals_by_name();
    assert_eq!((totals["job"].count, totals["destructor"].count), (50_000, 5000));
}

#[test]
fn threads_that_outrun_the_writer_are_counted_exactly() {
    let program = Program::new(|| {
        frametrace::frame();
        thread::scope(|scope| {
            let threads = [(); 3].map(|()| scope.spawn(|| (0..300_000).for_each(|_| drop(frametrace::scope!("span")))));
            until(|| {
                frametrace::frame();
                threads.iter().all(thread::ScopedJoinHandle::is_finished)
            });
        });
    });
    let files = program.record("FRAMETRACE=1 FRAMETRACE_FOLD_US=0 FRAMETRACE_EVENTS=1024");
    assert_eq!(files.trace().totals_by_name()["span"].count, 900_000);
    assert!(files.events("fold_threshold").count() > 0);
}

static IS_INSTRUMENTED: AtomicBool = AtomicBool::new(false);
static IN_USE: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
static HEAP: LiveBytes = LiveBytes::new("heap");

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;
struct Allocator;

// SAFETY: it passes every call on.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        IN_USE.fetch_add(layout.size(), Relaxed);
        let _span = IS_INSTRUMENTED.load(Relaxed).then(|| {
            HEAP.allocated(layout.size());
            let mut span = frametrace::scope!("alloc");
            span.arg("bytes", layout.size());
            frametrace::stage!(span, "count");
            span
        });
        // SAFETY: passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        IN_USE.fetch_sub(layout.size(), Relaxed);
        if IS_INSTRUMENTED.load(Relaxed) {
            HEAP.freed(layout.size());
        }
        // SAFETY: passed on.
        unsafe { System.dealloc(pointer, layout) };
    }
}

#[test]
fn the_programs_allocator_may_be_instrumented() {
    let program = Program::new(|| {
        IS_INSTRUMENTED.store(true, Relaxed);
        frametrace::frame();
        let kept = Vec::from_iter((0..100).map(|_| vec![0u8; 1 << 20]));
        draw_frames(3);
        std::mem::forget(kept);
    });
    let files = program.record("FRAMETRACE=1");
    assert!((100..1000).contains(&files.trace().totals_by_name()["alloc"].count), "the recorder's own are left out");
    assert!(files.summaries[0].live_bytes["heap"] >= 100 << 20);
}
