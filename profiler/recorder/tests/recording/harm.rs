//! Recording does the program no harm.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, thread};

use frametrace::LiveBytes;

use crate::program::{Program, draw_frames, pause, until, wait};

#[test]
fn without_a_variable_nothing_starts() {
    let program = Program::new(|| {
        let threads = || cfg!(unix).then(|| fs::read_dir("/proc/self/task").unwrap().count());
        let before = threads();
        draw_frames(3);
        assert!(!frametrace::is_armed() && threads() == before);
    });
    program.record("FRAMETRACE_DIR=out");
    assert_eq!(fs::read_dir(&program.dir).unwrap().count(), 0);
}

#[test]
fn a_bad_setting_or_folder_is_one_line_and_the_program_runs_on() {
    let program = Program::new(|| draw_frames(3));
    fs::write(program.dir.path().join("file"), "").unwrap();
    for (variables, named) in [
        ("FRAMETRACE_SECONDS=soon", "FRAMETRACE_SECONDS"),
        ("APS5_TRACE_FRAMES=1:0", "APS5_TRACE_FRAMES"),
        ("FRAMETRACE=1 FRAMETRACE_DIR=file/out", if cfg!(windows) { r"file\\out" } else { "file/out" }),
        #[cfg(windows)]
        ("FRAMETRACE_HITCH_MS=1 FRAMETRACE_SUMMARY_EVERY=1 FRAMETRACE_DIR=what?", "what?"),
        #[cfg(unix)]
        ("FRAMETRACE_HITCH_MS=1 FRAMETRACE_SUMMARY_EVERY=1 FRAMETRACE_DIR=/proc/self", "/proc/self"),
    ] {
        let ended = program.run(variables);
        assert!(ended.status.success(), "{variables}");
        assert!(matches!(&ended.messages[..], [line] if line.contains(named)), "{variables}: {:?}", ended.messages);
    }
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
pub static IN_USE: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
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
