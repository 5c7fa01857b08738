//! What is particular to Windows: its error codes, fibers, file sharing, names and shell.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt as _;
use std::{env, ptr, thread};

use windows_sys::Win32::Foundation::{GetLastError, SetLastError};
use windows_sys::Win32::Storage::FileSystem::FILE_SHARE_READ;
use windows_sys::Win32::System::Threading::{ConvertThreadToFiber, CreateFiber, DeleteFiber, SwitchToFiber};

use crate::files::Files;
use crate::program::{Program, draw_frames, until};

#[test]
fn the_programs_last_error_survives_every_call() {
    let program = Program::new(|| {
        // SAFETY: no preconditions.
        unsafe { SetLastError(1234) };
        for _ in 0..3 {
            frametrace::frame();
            let mut span = frametrace::scope!("open");
            span.arg("tries", 1);
            frametrace::stage!(span, "call");
            frametrace::counter!("files", 1);
            drop(span);
            drop(frametrace::scope!("brief"));
        }
        // SAFETY: no preconditions.
        assert_eq!(unsafe { GetLastError() }, 1234);
    });
    program.record("");
    program.record("FRAMETRACE=1");
}

#[test]
fn a_fiber_that_ends_leaves_its_thread_one_track() {
    unsafe extern "system" fn work(first: *mut std::ffi::c_void) {
        draw_frames(1);
        // SAFETY: it is this thread's first fiber.
        unsafe { SwitchToFiber(first) };
    }
    let program = Program::new(|| {
        // SAFETY: each fiber is deleted once it has switched back.
        unsafe {
            let first = ConvertThreadToFiber(ptr::null());
            for _ in 0..3 {
                let fiber = CreateFiber(0, Some(work), first);
                SwitchToFiber(fiber);
                DeleteFiber(fiber);
            }
        }
    });
    let files = program.record("FRAMETRACE=1");
    assert_eq!((files.trace().totals_by_name()["work"].count, files.events("thread_name").count()), (3, 1));
}

#[test]
fn the_machine_and_the_threads_are_named() {
    let program = Program::new(|| {
        thread::Builder::new()
            .name("Zeichner für Szenen 描画".into())
            .spawn(|| draw_frames(1))
            .unwrap()
            .join()
            .unwrap();
    });
    let files = program.record("FRAMETRACE=1");
    assert_eq!(files.events("thread_name").next().unwrap()["args"]["name"], "Zeichner für Szenen 描画");
    let (summary, threads) = (&files.summaries[0], thread::available_parallelism().unwrap().get() as u64);
    let identity = &summary.identity;
    assert!(identity.os.starts_with("Windows 10.0.") && identity.cpu.as_ref().unwrap().len() > 3, "{identity:?}");
    assert!(identity.cpu_threads >= Some(threads) && identity.memory_mib > Some(256), "{identity:?}");
    assert!(serde_json::to_value(summary).unwrap()["resident_mib"].as_f64().unwrap() > 1.0);
}

#[test]
fn settings_are_read_as_cmd_passes_them_and_paths_may_be_long_and_foreign() {
    let folder = ["Пользователь 試験"; 20].join(r"\");
    let program = Program::new(|| {
        let name = env::current_exe().unwrap().file_stem().unwrap().to_ascii_uppercase();
        // SAFETY: on Windows the environment has a lock.
        unsafe {
            env::set_var("frametrace_frames", "1:2 ");
            env::set_var("FRAMETRACE_DIR", format!("{folder} "));
            env::set_var("FRAMETRACE_PROCESS", name);
        }
        draw_frames(5);
    });
    program.record("");
    let files = Files::read(&program.dir.path().join(folder));
    assert_eq!(files.trace().frames.count(), 2);
    assert!(files.summaries[0].identity.env.contains_key("FRAMETRACE_FRAMES"));
}

#[test]
fn a_reader_holds_the_bench_file_back_only_while_it_has_it_open() {
    let program = Program::new(|| {
        let find = |extension: &str| {
            let mut entries = fs::read_dir(".").unwrap().map(|entry| entry.unwrap().path());
            entries.find(|path| path.to_str().unwrap().contains("bench") && path.extension().unwrap() == extension)
        };
        let draw_until_lines = |more: usize| {
            let lines = || fs::read_to_string("aps5-summary.jsonl").unwrap_or_default().lines().count();
            let before = lines();
            until(|| {
                frametrace::frame();
                lines() >= before + more
            });
        };
        draw_until_lines(2);
        // As C's `fopen` and Python's `open` do, this keeps the file from being replaced.
        let mut reader = None;
        until(|| {
            reader = File::options().read(true).share_mode(FILE_SHARE_READ).open(find("gz").unwrap()).ok();
            reader.is_some()
        });
        draw_until_lines(2);
        assert!(find("tmp").is_some());
        drop(reader);
        draw_until_lines(1);
    });
    let ended = program.run("APS5_TRACE_SUMMARY_EVERY=1 APS5_TRACE_BENCH=1");
    assert!(ended.status.success() && matches!(&ended.messages[..], [line] if line.contains("cannot replace")));
    let paths = Vec::from_iter(fs::read_dir(&program.dir).unwrap().map(|entry| entry.unwrap().path()));
    let bench = File::open(paths.iter().find(|path| path.extension().unwrap() == "gz").unwrap()).unwrap();
    let bench: serde_json::Value = serde_json::from_reader(flate2::read::GzDecoder::new(bench)).unwrap();
    assert_eq!((paths.len(), bench["intervals"].as_array().unwrap().len()), (2, program.files().summaries.len()));
}
