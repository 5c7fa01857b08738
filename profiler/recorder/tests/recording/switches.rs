//! In-run A/B.

use std::thread;

use frametrace::{frame, scope, switch};
use frametrace_format::ArmPair;

use crate::program::{Program, until};

/// Leaves a span named after each frame's arm.
fn draw_by_switch(frames: usize) {
    assert!(!switch!("cache"));
    for _ in 0..frames {
        frame();
        let is_on = switch!("cache");
        assert_eq!(thread::spawn(|| (switch!("cache"), switch!("other"))).join().unwrap(), (is_on, false));
        drop(if is_on { scope!("change") } else { scope!("base") });
    }
    frame();
}

#[test]
fn the_trace_says_which_arm_every_thread_was_given() {
    let program = Program::new(|| {
        draw_by_switch(120);
        assert!(!switch!("cache"));
    });
    let files = program.record("FRAMETRACE_AB=cache FRAMETRACE_FRAMES=5:80");
    let pairs = files.events("ab_pair").map(|event| serde_json::from_value::<ArmPair>(event["args"].clone()).unwrap());
    let (capture, mut blocks) = (files.trace(), 0);
    for pair in pairs.filter(|pair| pair.asked) {
        for (arm, [from_ns, to_ns]) in [("base", pair.base_ns), ("change", pair.change_ns)] {
            let block = capture.part(capture.frames.between(from_ns, to_ns));
            assert_eq!((block.frames.count(), block.totals_by_name()[arm].count), (2, 2));
            blocks += 1;
        }
    }
    assert_eq!((blocks, capture.totals_by_name()["change"].count), (16, 40));
    let summary = &files.summaries[0];
    assert!(summary.ab_switch.as_deref() == Some("cache") && summary.notes[0].contains("mix both arms"));
}

#[test]
fn without_an_experiment_every_switch_is_off() {
    let program = Program::new(|| {
        for _ in 0..100 {
            frame();
            assert!(!switch!("cache"));
        }
    });
    assert!(program.record("").traces.is_empty());
    let files = program.record("FRAMETRACE=1");
    assert!(files.events("ab_pair").count() == 0 && files.summaries[0].ab_switch.is_none());
}

#[test]
fn a_misspelt_name_is_one_line_with_the_right_ones() {
    let program = Program::new(|| draw_by_switch(100));
    let expected = r#"frametrace: FRAMETRACE_AB="cahce" gives no verdict: the program never asked about this switch, only about ["cache", "other"]"#;
    assert_eq!(program.run("FRAMETRACE_AB=cahce").messages, [expected]);
    assert_eq!(program.files().trace().totals_by_name()["base"].count, 100);
}

#[test]
fn a_program_that_asks_only_once_is_told() {
    let program = Program::new(|| {
        assert!(!switch!("cache"));
        (0..50).for_each(|_| frame());
    });
    let messages = program.run("FRAMETRACE_AB=cache FRAMETRACE_AB_FRAMES=1:2").messages;
    assert!(messages.len() == 1 && messages[0].ends_with("each time, and not once"), "{messages:?}");
}

#[test]
fn a_recorder_that_gives_up_leaves_the_program_on_the_base() {
    let program = Program::new(|| {
        while !switch!("cache") && frametrace::is_armed() {
            frame();
        }
        until(|| !frametrace::is_armed());
        frame();
        assert!(!switch!("cache"));
    });
    std::fs::write(program.dir.path().join("file"), "").unwrap();
    let ended = program.run("FRAMETRACE_AB=cache FRAMETRACE_DIR=file/out");
    assert!(ended.status.success() && ended.messages.len() == 1, "{:?}", ended.messages);
}
