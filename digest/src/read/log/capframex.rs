//! CapFrameX's JSON: each run holds PresentMon's columns as arrays.

use frametrace_format::Identity;

use super::{Rows, describe, is_frame_time};
use crate::Capture;
use crate::read::error::{MAX_TRACKS, Problem};
use crate::read::stream::{Interruption, Stream};

const COLUMN: &str = "MsBetweenPresents";

pub(in crate::read) fn read(mut stream: Stream, wanted: Option<&str>) -> Result<Capture, Problem> {
    let (mut runs, mut info, mut numbers) = (Vec::new(), serde_json::Value::Null, 0);
    let outcome = stream.each_member(|stream, key| match key {
        "Info" => stream.small_value().map(|value| info = value),
        "Runs" => stream.each_within(*b"[]", |stream| {
            if runs.len() == MAX_TRACKS {
                return Err(Problem::TooManyTracks.into());
            }
            let mut rows = Rows::default();
            rows.stream.swapchain = format!("run {}", runs.len() + 1);
            let outcome = stream.each_member(|stream, key| match key {
                "CaptureData" => stream.each_member(|stream, key| read_column(stream, key, &mut rows, &mut numbers)),
                _ => stream.skip_value(),
            });
            runs.push(rows);
            outcome
        }),
        _ => stream.skip_value(),
    });
    let damage = outcome.err().map(Interruption::into_warning).transpose()?;

    let mut identity = Identity::default();
    for (key, value) in info.as_object().into_iter().flatten() {
        describe(&mut identity, key, value.as_str().unwrap_or_default());
    }
    let process: String = info["ProcessName"].as_str().unwrap_or_default().chars().take(260).collect();
    runs.iter_mut().for_each(|rows| rows.stream.process.clone_from(&process));
    let mut capture = super::capture(runs, wanted, COLUMN, identity)?;
    capture.warnings.splice(..0, damage);
    Ok(capture)
}

fn read_column(stream: &mut Stream, key: &str, rows: &mut Rows, numbers: &mut u64) -> Result<(), Interruption> {
    stream.each_within(*b"[]", |stream| {
        let number =
            stream.parse(|cursor| Ok(str::from_utf8(cursor.scalar()?.raw).ok().and_then(|text| text.parse().ok())))?;
        match key {
            COLUMN => rows.frame_ms.extend(number.filter(is_frame_time)),
            "GpuActive" => rows.gpu_busy_ms.push(number.filter(is_frame_time).unwrap_or(f64::NAN)),
            _ => return Ok(()),
        }
        *numbers += 1;
        Ok(stream.allowance.check(*numbers)?)
    })
}
