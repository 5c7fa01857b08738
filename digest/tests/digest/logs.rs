use serde_json::{Value, json};
use tempfile::tempdir;

use crate::support::{assert_percentiles, corpus, gzip, json_of, json_with, refusal, saved, warns_of};

const PRESENTMON: &str = "Application,ProcessID,SwapChainAddress,MsBetweenPresents,MsGPUBusy,PresentMode
game.exe,7,0xA0,10.5,9.5,Hardware: Independent Flip
dwm.exe,8,0xB0,16.6,0.1,Hardware: Legacy Flip
game.exe,7,0xA0,1200.25,NA,Hardware: Independent Flip
game.exe,7,0xA0,11,10.5,Hardware: Independent Flip
";

#[track_caller]
fn assert_game(report: &Value) {
    assert_eq!(report["frame_ms"], json!({"p50": 11.0, "p90": 1200.25, "p99": 1200.25, "max": 1200.25}));
    assert_eq!((&report["frames"], &report["gpu_busy_ms_per_present"]), (&json!(3), &json!(10.0)));
}

#[test]
fn a_log_gives_the_same_figures_however_it_was_saved_again() {
    let with_commas = |delimiter| PRESENTMON.replace(',', delimiter).replace('.', ",").replace(",exe", ".exe");
    let texts = [
        PRESENTMON.to_owned(),
        format!("\u{feff}{}", PRESENTMON.replace('\n', "\r\n")),
        PRESENTMON.replace('\n', "\r"),
        PRESENTMON.trim_end().to_uppercase(),
        PRESENTMON.replace(',', " , ").replace('\n', ",,\n,,,\n"),
        format!("sep=;\r\nMy capture\r\n\r\n{}", with_commas(";")),
        with_commas("\t").replace("1200", "1.200"),
        PRESENTMON.replace("1200.25", "\"1,200.25\""),
        PRESENTMON.replace("MsBetweenPresents,MsGPUBusy", "FrameTime,GPUBusy"),
        PRESENTMON.replace("MsBetweenPresents,MsGPUBusy", "msBetweenPresents,msGPUActive"),
        with_commas("|"),
        PRESENTMON.replace("10.5,9.5", "\"10,5\",\"9,5\"").replace("1200.25", "\"1200,25\"").replace("16.6", "16"),
    ];
    for text in texts {
        assert_game(&json_of(&text));
    }
    assert_game(&json_of(gzip(PRESENTMON)));
    assert_game(&json_of(Vec::from_iter(format!("\u{feff}{PRESENTMON}").encode_utf16().flat_map(u16::to_le_bytes))));
}

#[test]
fn ambiguous_numbers_are_refused() {
    let folder = tempdir().unwrap();
    let refused = |text: String| refusal(&saved(folder.path(), "log.csv", text), &[]);
    assert!(refused(PRESENTMON.replace("1200.25", "\"1,200\"")).contains("line 4: 1,200 is ambiguous"));
    assert!(refused(PRESENTMON.replace(".exe", "").replace('.', ",")).contains("more cells than the header"));
    assert!(refused(PRESENTMON.lines().next().unwrap().into()).contains("no row has a number under MsBetweenPresents"));
}

#[test]
fn the_longest_stream_is_reported_unless_a_flag_picks_another() {
    let folder = tempdir().unwrap();
    let path = saved(folder.path(), "log.csv", PRESENTMON);
    let report = json_with(&path, &[]);
    assert!(warns_of(&report, "2 streams"));
    assert_eq!(
        report["streams"][1],
        json!({"process": "dwm.exe", "pid": "8", "swapchain": "0xB0", "frames": 1, "reported": false})
    );
    for wanted in ["2", "8", "DWM.exe", "0xb0", "dwm.exe:8:0xB0"] {
        assert_eq!(json_with(&path, &["--stream", wanted])["frame_ms"]["p50"], 16.6, "{wanted}");
    }
    assert!(refusal(&path, &["--stream", "other.exe"]).contains("game.exe:7:0xA0, dwm.exe:8:0xB0"));
}

#[test]
fn a_row_that_was_cut_is_left_out() {
    let report = json_of(format!("{PRESENTMON}game.exe,7,0xA0,1"));
    assert_game(&report);
    assert!(warns_of(&report, "cut off"));
}

#[test]
fn presentmon_2_0_s_frame_is_its_two_halves() {
    assert_eq!(json_of("Application,CPUBusy,CPUWait\na,4.5,2\n")["frame_ms"]["p50"], 6.5);
}

#[test]
fn only_ocat_s_first_row_describes_the_machine() {
    let log = "Application,ProcessID,MsBetweenPresents,MsEstimatedDriverLag,OS,Processor,GPU #,GPU\n\
               a.exe,1,8.0,0.1,Windows 10,Ryzen,1,Radeon\na.exe,1,9.0,0.1\na.exe,1,9.5,0.1";
    let capture = crate::support::capture(log);
    assert_eq!((capture.frames.count(), &*capture.identity().unwrap().gpu, capture.warnings.len()), (3, "Radeon", 0));
}

/// Frames of 8 and 12 ms by turns, in units of `frame_unit` a millisecond.
fn mangohud(frame_unit: f64, elapsed: impl Fn(u64) -> u64) -> Value {
    let rows = (0..200).map(|row| {
        let ms = [8.0, 12.0][row as usize % 2];
        format!("{},{},30,99,{},{}\n", 1e3 / ms, ms * frame_unit, 1 + row / 100, elapsed(row))
    });
    let head = "v1\n0.8.1\n-----SYSTEM INFO-----\nos,cpu,gpu,ram,kernel,driver,cpuscheduler\nArch,Ryzen,Radeon,16,6.1,Mesa,\n\
                -----FRAME METRICS-----\nfps,frametime,cpu_load,gpu_load,gpu_vram_used,elapsed\n";
    json_of(head.to_owned() + &String::from_iter(rows))
}

#[test]
fn mangohud_s_units_and_samples_are_told_from_its_columns() {
    let frame_end_ms = |row: u64| 10 * (row + 1) - 2 * ((row + 1) % 2);
    let cases = [
        (mangohud(1.0, |row| 1_000_000 * frame_end_ms(row)), 2000.0),
        (mangohud(1e3, |row| 1_000_000 * frame_end_ms(row)), 2000.0),
        (mangohud(1e3, |row| 1000 * frame_end_ms(row)), 2000.0),
        (mangohud(1.0, |row| 100_000_000 * row), 19_900.0),
        (mangohud(1e3, |row| 100_000 * row), 19_900.0),
    ];
    for (report, window_ms) in cases {
        assert_eq!(
            [&report["frame_ms"]["p50"], &report["mean_frame_ms"], &report["window_ms"]],
            [12.0, 10.0, window_ms]
        );
        assert_eq!(warns_of(&report, "samples 100 ms apart"), window_ms > 2000.0, "{}", report["warnings"]);
        assert_eq!((&report["frames"], &report["fps"]["average"]), (&json!(200), &json!(100.0)));
        assert_eq!((&report["gpu_busy_ms_per_present"], &report["bound_by"]), (&Value::Null, &json!("gpu")));
        assert_eq!(report["counters"][0]["last"], 2147483648.0);
    }
}

#[test]
fn a_mangohud_log_that_a_spreadsheet_saved_again_is_read_without_its_total() {
    let report = json_of(
        "os;cpu;gpu;\r\nArch;Ryzen;Radeon;\r\nFPS;Frametime;GPU_load;Elapsed\r\n\
         80;12,5;95%;1,25E+07\r\n125;8;97%;2,05E+07\r\n80;12,5;99%;3,3E+07\r\nTotal;33;;\r\n",
    );
    assert_eq!([&report["window_ms"], &report["frame_ms"]["max"]], [33.0, 12.5]);
    assert_eq!((&report["bound_by"], warns_of(&report, "samples")), (&json!("gpu"), false));
}

#[test]
fn a_row_counts_by_its_frame_time_alone() {
    assert_eq!(json_of("fps,frametime\ninf,0\n100,10\n,10\n")["frames"], 3);
}

#[test]
fn json_under_a_line_of_prose_is_not_taken_for_a_column() {
    let text = "My capture\n{\n\"MsBetweenPresents\": [\n5,\n6\n]}";
    assert!(refusal(&saved(tempdir().unwrap().path(), "log", text), &[]).contains("not a trace, summary or frame log"));
}

#[test]
fn each_run_of_a_capframex_file_is_a_stream_and_a_cut_keeps_what_precedes_it() {
    let text = r#"{"Info":{"ProcessName":"a.exe"},"Runs":[
        {"CaptureData":{"MsBetweenPresents":[5],"GpuActive":[0]}},
        {"CaptureData":{"GpuActive":[1,2,3],"MsBetweenPresents":[6,7,"NaN",8.5]}}]}"#;
    let report = json_of(text);
    assert_eq!([&report["frame_ms"]["max"], &report["gpu_busy_ms_per_present"]], [8.5, 2.0]);
    let cut = json_of(text.trim_end_matches(['5', '.', ']', '}']));
    assert_eq!(cut["frame_ms"]["max"], 7.0);
    assert!(warns_of(&cut, "cut off"));
}

#[test]
fn public_logs_give_the_figures_of_an_independent_script() {
    for (path, expected) in corpus("framelogs/") {
        let streams = expected["streams"].as_array().unwrap();
        assert_eq!(json_with(&path, &[])["frames"], streams[0]["frames"]);
        for stream in streams {
            let parts = ["process", "pid", "swapchain"].into_iter().filter_map(|key| stream[key].as_str());
            let report = json_with(&path, &["--stream", &Vec::from_iter(parts).join(":")]);
            assert_eq!(
                (&report["frames"], &report["frame_time_column"]),
                (&stream["frames"], &expected["frame_time_column"])
            );
            assert_eq!(report["gpu_busy_ms_per_present"], stream["gpu_busy_mean_ms"], "{}", path.display());
            assert_percentiles(&report, stream);
        }
    }
}

#[test]
fn a_quoted_cell_may_hold_line_breaks_and_a_stray_quote_swallows_nothing() {
    let with_comment = |comment: &str| {
        let rows = PRESENTMON.lines().zip(["Comment", comment, "", comment, "\"x\""]);
        json_of(String::from_iter(rows.map(|(row, comment)| format!("{comment},{row}\r\n"))))
    };
    for comment in ["\"two\nlines\"", "\"a \"\"b\"\",\r\n1,2,3,4,5\r\n\"", "27\""] {
        assert_game(&with_comment(comment));
        assert!(!warns_of(&with_comment(comment), "left out"), "{comment}");
    }
    assert_game(&json_of(PRESENTMON.replace("Hardware", "\"Hardware")));
}

#[test]
fn a_comma_in_a_program_s_name_shifts_no_column() {
    let report = json_of(PRESENTMON.replace("game.exe", "Papers, Please, 2.exe"));
    assert_game(&report);
    assert_eq!(report["streams"][0]["process"], "Papers, Please, 2.exe");
}

#[test]
fn a_sensor_log_s_polls_are_not_taken_for_frames() {
    let log = "00, 01-02-2026 10:00:00, Hardware monitoring log v1.6\n02, 01-02-2026 10:00:00, Framerate ,Frametime \n\
               80, 01-02-2026 10:00:01, 120.0 ,30.5\n";
    assert!(refusal(&saved(tempdir().unwrap().path(), "log", log), &[]).contains("polls and not frames"));
}
