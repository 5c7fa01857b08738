//! The `tracing` bridge gives the same trace in both its forms.

use serde_json::json;
use tracing::{Span, field, info, info_span};
use tracing_subscriber::prelude::*;

use crate::program::Program;

fn instrumented() {
    info!(frametrace.frame = true);
    let compile = info_span!("compile", shader = 7, stage = "pixel", size = ?(1, 2), words = field::Empty);
    compile.in_scope(|| {
        assert_eq!(Span::current().metadata().unwrap().name(), "compile");
        compile.record("words", 0.5);
        let _wait = info_span!("lock", frametrace.wait = true).entered();
    });
    let moved = compile.clone();
    drop(compile);
    std::thread::spawn(move || moved.in_scope(|| {})).join().unwrap();

    let (first, second) = (info_span!("first"), info_span!("second"));
    assert_ne!(first.id(), second.id());
    let (first, second) = (first.entered(), second.entered());
    drop(first);
    drop(second);

    info!(counter.draws = 12u8, counter.cache.hit_rate = 0.75, counter.wide = 5u128, other = 1, "a message");
    info!(tracy.frame_mark = true);
}

fn check(program: &Program) {
    let files = program.record("FRAMETRACE=1 FRAMETRACE_FOLD_US=0");
    let counts = Vec::from_iter(files.trace().totals_by_name().into_iter().map(|(name, totals)| (name, totals.count)));
    assert_eq!(counts, [("compile", 2), ("first", 1), ("lock", 1), ("second", 1)]);
    for compile in files.events("compile") {
        assert_eq!(compile["args"], json!({"shader": 7, "stage": "pixel", "size": "(1, 2)", "words": 0.5}));
    }
    let summary = &files.summaries[0];
    assert_eq!((summary.presents, &summary.waits[..]), (1, &["lock".to_owned()][..]));
    assert_eq!(json!(summary.counters), json!({"cache.hit_rate": 0.75, "draws": 12.0, "wide": 5.0}));
}

#[test]
fn as_the_subscriber() {
    check(&Program::new(|| {
        frametrace::tracing::init().unwrap();
        instrumented();
    }));
}

#[test]
fn as_a_layer() {
    check(&Program::new(|| {
        tracing_subscriber::registry().with(frametrace::tracing::layer()).init();
        instrumented();
    }));
}

#[test]
fn a_layer_that_is_off_leaves_the_filters_of_others_as_they_are() {
    let program = Program::new(|| {
        let other = tracing_subscriber::layer::Identity::new().with_filter(tracing::level_filters::LevelFilter::INFO);
        tracing_subscriber::registry().with(other).with(frametrace::tracing::layer()).init();
        assert!(tracing::event_enabled!(tracing::Level::INFO) && tracing::debug_span!("detail").is_disabled());
        instrumented();
    });
    assert!(program.record("").traces.is_empty());
}
