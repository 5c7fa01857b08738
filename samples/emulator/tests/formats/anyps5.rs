//! The rules by which AnyPS5's comparison tools, and so its pull request bot, accept a summary line.

use serde_json::Value;

use crate::files::{documents, recorded};

fn assert_accepted(line: &Value) {
    let at = |path: &str| line.pointer(path).unwrap_or_else(|| panic!("no {path} in {line}"));
    let is_amount = |value: &Value| value.as_f64().is_some_and(|amount| amount >= 0.0);
    let hold = |paths: &str, is_right: &dyn Fn(&Value) -> bool| {
        paths.split(' ').for_each(|path| assert!(is_right(at(path)), "{path} in {line}"));
    };
    let all = |object: &Value, is_right: &dyn Fn(&Value) -> bool| object.as_object().unwrap().values().all(is_right);
    let percentiles = "/frame_ms/p50 /frame_ms/p90 /frame_ms/p99 /frame_ms/max";

    hold("/commit /trace /gpu /driver /os /resolution /window/spec", &Value::is_string);
    hold("/dirty", &|dirty| dirty.is_boolean() || dirty.is_null());
    hold("/trace_dropped", &Value::is_boolean);
    hold("/env", &|variables| all(variables, &Value::is_string));
    hold("/window/ms", &|ms| ms.as_f64() > Some(0.0));
    hold("/window/first_present", &Value::is_u64);
    hold("/presents", &|count| count.as_u64() > Some(0));
    hold(percentiles, &is_amount);
    assert!(percentiles.split(' ').map(|path| at(path).as_f64()).is_sorted(), "{line}");
    hold("/gpu_busy_ms_per_present", &is_amount);
    hold("/top_phases_ms_per_frame /phase_totals_ms", &|phases| all(phases, &is_amount));

    let has_any = |keys: &[&str]| keys.iter().any(|key| line.get(key).is_some());
    if has_any(&["cpu", "cpu_threads", "memory_mib"]) {
        hold("/cpu", &Value::is_string);
        hold("/cpu_threads /memory_mib", &|count| count.as_u64() > Some(0));
    }
    if has_any(&["title_id", "title", "content_version"]) {
        hold("/title_id /title /content_version", &Value::is_string);
    }
    // It would have to agree with loss markers in the trace, and we write none.
    assert!(!has_any(&["trace_dropped_threads"]));
}

#[test]
fn every_summary_line_with_gpu_time_is_accepted() {
    let lines = Vec::from_iter(recorded("summary.jsonl").iter().flat_map(|path| documents(path)));
    let (timed, untimed): (Vec<_>, Vec<_>) = lines.iter().partition(|line| line["gpu"] != "");
    assert!(timed.iter().any(|line| line.get("interval_end_s").is_some()));
    assert!(timed.iter().any(|line| line["trace"].as_str().unwrap().starts_with("aps5-trace-")));
    timed.into_iter().for_each(assert_accepted);
    assert!(untimed.iter().all(|line| line["gpu_busy_ms_per_present"].is_null()));
}
