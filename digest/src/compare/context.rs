//! Whether two captures were made alike.

use indexmap::{IndexMap, IndexSet};

use crate::{Capture, Warning};

/// Variables that label a run or place its files, and those that choose the window, which is compared by itself.
const IGNORED_VARIABLES: [&str; 9] = [
    "FRAMETRACE",
    "FRAMETRACE_BUILD",
    "FRAMETRACE_DIR",
    "FRAMETRACE_FRAMES",
    "FRAMETRACE_SECONDS",
    "APS5_TRACE_DIR",
    "APS5_TRACE_FRAMES",
    "APS5_TRACE_SECONDS",
    "APS5_TRACE_TRIGGER_FILE",
];

pub(super) fn differences(base: &Capture, change: &Capture) -> Vec<Warning> {
    match (context(base), context(change)) {
        (Some(base), Some(change)) => {
            let subjects: IndexSet<_> = base.keys().chain(change.keys()).collect();
            let differing = subjects.into_iter().filter(|&subject| base.get(subject) != change.get(subject));
            let shown = |value: Option<&String>| value.map_or("none".to_owned(), |value| format!("\"{value}\""));
            let warning = |subject: &String| Warning::ContextDiffers {
                subject: subject.clone(),
                base: shown(base.get(subject)),
                change: shown(change.get(subject)),
            };
            differing.map(warning).collect()
        }
        (base, change) => {
            let unknown = [("base", base), ("change", change)].into_iter().filter(|(_, context)| context.is_none());
            unknown.map(|(side, _)| Warning::ContextUnknown(side)).collect()
        }
    }
}

/// What should be the same on both sides, by subject.
fn context(capture: &Capture) -> Option<IndexMap<String, String>> {
    let identity = capture.identity()?.clone();
    let (window, frame_source) = match (&capture.summary, &capture.header) {
        (Some(line), _) => (&line.fields.window.spec, &line.fields.frame_source),
        (None, header) => header.as_ref().map(|header| (&header.window, &header.frame_source))?,
    };
    let facts = [
        ("GPU", Some(identity.gpu)),
        ("driver", Some(identity.driver)),
        ("OS", Some(identity.os)),
        ("CPU", identity.cpu),
        ("CPU threads", identity.cpu_threads.map(|threads| threads.to_string())),
        ("memory", identity.memory_mib.map(|mib| format!("{mib} MiB"))),
        ("title id", identity.title_id),
        ("title", identity.title),
        ("content version", identity.content_version),
        ("resolution", Some(identity.resolution)),
        ("window", Some(window.clone())),
        ("frame source", Some(frame_source.clone())),
    ];
    let known = facts.into_iter().filter_map(|(subject, value)| Some((subject.to_owned(), value?)));
    let variables = identity.env.into_iter().filter(|(name, _)| !IGNORED_VARIABLES.contains(&name.as_str()));
    let variables = variables.map(|(name, value)| (format!("env {name}"), value));
    Some(known.filter(|(_, value)| !value.is_empty()).chain(variables).collect())
}
