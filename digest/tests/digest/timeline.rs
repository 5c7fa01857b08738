//! What a timeline draws: paths, links and the frame to show.

use frametrace_format::{Argument, EndedBy, Slice, Value};
use trace_digest::{Capture, Digest, Leg, LinkKind, Links, SliceId, telling_frame};

use crate::support::{GPU, MAIN, MS, capture, ended, header, span, started};

/// The main thread submits, and waits for the batch and then for a worker.
fn linked() -> Capture {
    let mut writer = started(&header(), &[0]);
    writer.track(3, "worker", None).unwrap();
    let wait = |name, start, end, by| Slice { is_wait: true, ended_by: Some(by), ..span(name, MAIN, start, end) };
    let batch = [Argument { key: "batch".into(), value: Value::Unsigned(9) }];
    for slice in [
        Slice { arguments: &batch, ..span("submit", MAIN, 0, 2) },
        wait("fence", 2, 6, EndedBy::Batch(9)),
        wait("join", 6, 10, EndedBy::Thread { track: 3, at_ns: 10 * MS }),
        Slice { arguments: &batch, ..span("batch", GPU, 2, 6) },
        span("decode", 3, 5, 10),
    ] {
        writer.slice(&slice).unwrap();
    }
    capture(ended(writer, 10))
}

#[test]
fn a_path_runs_through_what_ended_each_wait() {
    let capture = linked();
    let path = capture.critical_path(0).unwrap();
    let leg = |track, from, to| Leg { track, span_ns: from * MS..to * MS };
    assert_eq!(path.legs, [leg(0, 0, 2), leg(1, 2, 6), leg(2, 6, 10)]);
    assert_eq!(path.times.iter().map(|time| time.ms).sum::<f64>(), 10.0);
    assert_eq!(path.frame.cause, Digest::of(&capture).slowest_frames[0].cause);
    assert_eq!(capture.critical_path(1), None);
}

#[test]
fn links_lead_from_waits_and_from_submits() {
    let capture = linked();
    let links = Links::of(&capture);
    let of = |track, index| {
        let found = links.of_slice(&capture, SliceId { track, index });
        Vec::from_iter(found.map(|link| (link.kind, link.from.track, link.to.track, link.to.index, link.to.at_ns / MS)))
    };
    assert_eq!(of(0, 0), [(LinkKind::Submitted, 0, 1, Some(0), 2)]);
    assert_eq!(of(1, 0), of(0, 0));
    assert_eq!(of(0, 1), [(LinkKind::EndedBy, 0, 1, Some(0), 6)]);
    assert_eq!(of(0, 2), [(LinkKind::EndedBy, 0, 2, Some(0), 10)]);
    assert_eq!(of(2, 0), []);
}

#[test]
fn the_telling_frame_is_usual_if_all_grew_and_the_spike_if_one_did() {
    let drawing = |lengths_ms: [i64; 7]| {
        let mut writer = started(&header(), &[0, 100, 200, 300, 400, 500, 600]);
        for (ms, frame) in lengths_ms.into_iter().zip(0..) {
            writer.slice(&span("draw", MAIN, 100 * frame, 100 * frame + ms)).unwrap();
        }
        capture(ended(writer, 700))
    };
    let (base, grown) = (drawing([5; 7]), drawing([14, 15, 30, 17, 16, 13, 12]));
    let spiked = drawing([5, 6, 5, 90, 5, 6, 5]);
    assert_eq!(telling_frame(&[&base, &grown], Some("draw"), 0..7), Some((1, 4)));
    assert_eq!(telling_frame(&[&spiked, &base], Some("draw"), 0..7), Some((0, 3)));
    assert_eq!(telling_frame(&[&base, &spiked], Some("draw"), 4..7), Some((1, 5)));
    assert_eq!(telling_frame(&[&spiked], Some("draw"), 0..usize::MAX), Some((0, 3)));
    assert_eq!(telling_frame(&[&base, &grown], Some("absent"), 0..7), None);
}
