use super::*;

/// Parses `NAME=value` pairs that are separated by semicolons.
pub fn parse(assignments: &str) -> Result<Option<Settings>, SettingError> {
    Settings::parse(|name| {
        assignments.split(';').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=').map(OsString::from))
    })
}

fn window(assignments: &str) -> Option<Window> {
    parse(assignments).unwrap().unwrap().window
}

#[test]
fn nothing_is_recorded_unless_asked_for() {
    for assignments in ["", "FRAMETRACE=", "FRAMETRACE_DIR=out", "FRAMETRACE=0;FRAMETRACE_FRAMES=0:1"] {
        assert_eq!(parse(assignments).unwrap(), None, "{assignments}");
    }
}

#[test]
fn the_window_follows_from_what_is_asked_for() {
    assert_eq!(window("FRAMETRACE=1"), Some(Window::UntilExit));
    assert_eq!(window("FRAMETRACE_TRIGGER_FILE=go;FRAMETRACE_HITCH_MS=50"), Some(Window::UntilExit));
    assert_eq!(window("FRAMETRACE_AB=x;FRAMETRACE_SUMMARY_EVERY=5"), Some(Window::UntilExit));
    assert_eq!(window("FRAMETRACE=1;FRAMETRACE_SUMMARY_EVERY=5"), None);
    assert_eq!(window("FRAMETRACE=1;FRAMETRACE_HITCH_MS=33.3"), None);
    assert_eq!(window("FRAMETRACE_FRAMES=50:200;APS5_TRACE_SECONDS=1:2").unwrap().spec(), "frames 50:200");
    assert_eq!(window("FRAMETRACE_SECONDS=0.5:80").unwrap().spec(), "seconds 0.5:80");
    assert_eq!(window("APS5_TRACE_SECONDS=40:80").unwrap().spec(), "seconds 40:80");
}

#[test]
fn anyps5s_variables_give_its_file_names() {
    let uses_anyps5_names = |assignments| parse(assignments).unwrap().unwrap().uses_anyps5_names;
    assert!(uses_anyps5_names("FRAMETRACE=1;APS5_TRACE_FRAMES=0:1"));
    assert!(uses_anyps5_names("APS5_TRACE_SUMMARY_EVERY=1"));
    assert!(!uses_anyps5_names("FRAMETRACE_FRAMES=0:1;APS5_TRACE_FRAMES=0:2"));
}

#[test]
fn a_bad_value_is_one_line_that_names_its_variable() {
    for assignments in [
        "FRAMETRACE=yes",
        "FRAMETRACE_FRAMES=50",
        "FRAMETRACE_FRAMES=5:0",
        "FRAMETRACE_FRAMES=+5:1",
        "FRAMETRACE_FRAMES=1.5:2",
        "FRAMETRACE_FRAMES=1:\n2",
        "FRAMETRACE_FRAMES=0:18446744073709551616",
        "FRAMETRACE_FRAMES=0:1;FRAMETRACE_SECONDS=0:1",
        "FRAMETRACE_SECONDS=-1:2",
        "FRAMETRACE_SECONDS=0:inf",
        "FRAMETRACE_SUMMARY_EVERY=0",
        "FRAMETRACE_HITCH_MS=50ms",
        "FRAMETRACE_TRIGGER_FILE=/",
        "FRAMETRACE_FOLD_US=1e3;FRAMETRACE=1",
        "FRAMETRACE_MAX_MB=0;FRAMETRACE=1",
        "FRAMETRACE_CLOCK=fast;FRAMETRACE=1",
        "FRAMETRACE_AB_FRAMES=30;FRAMETRACE_AB=x",
        "FRAMETRACE_AB_FRAMES=3:0;FRAMETRACE_AB=x",
        "FRAMETRACE_AB_FRAMES=18446744073709551615:1;FRAMETRACE_AB=x",
        "FRAMETRACE_GPU_DEPTH=draws;FRAMETRACE=1",
        "FRAMETRACE_FRAME_SUBMITS=0;FRAMETRACE=1",
        "FRAMETRACE_FRAME_LABEL=end;FRAMETRACE_FRAME_SUBMITS=2;FRAMETRACE=1",
        "FRAMETRACE_KEEP_WAIT_MASKS=yes;FRAMETRACE=1",
        "FRAMETRACE_PIPELINES_MIN_WORDS=-1;FRAMETRACE=1",
        "APS5_TRACE_FRAMES=",
        "APS5_TRACE_SECONDS=0.5:1",
        "APS5_TRACE_SUMMARY_EVERY=31536001",
        "APS5_TRACE_BENCH=1",
        "APS5_TRACE_BENCH=2;APS5_TRACE_SUMMARY_EVERY=1",
        "APS5_TRACE_EVENTS=0;APS5_TRACE_FRAMES=0:1",
        "APS5_TRACE_TRIGGER_FILE=go",
        "APS5_TRACE_TRIGGER_FILE=;APS5_TRACE_FRAMES=0:1",
    ] {
        let message = parse(assignments).unwrap_err().to_string();
        let name = assignments.split('=').next().unwrap();
        assert!(message.starts_with(&format!("{name}=")) && !message.contains('\n'), "{assignments}: {message}");
    }
}

#[test]
fn a_process_is_told_by_its_whole_file_name() {
    let settings = parse("FRAMETRACE=1;FRAMETRACE_PROCESS=game.exe").unwrap().unwrap();
    let paths = ["game.exe", "/opt/game.exe", r"Z:\games\game.exe", "endgame.exe", "game.exe/launcher"];
    assert_eq!(paths.map(|path| settings.admits_process([path.into()])), [true, true, true, false, false]);
}
