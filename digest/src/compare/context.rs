//! Whether two captures were made alike, and of one build.

use frametrace_format::Identity;
use indexmap::{IndexMap, IndexSet};

use super::{SIDE_NAMES, Sides};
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

/// A commit with its variables, the recorder's own settings aside.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Build {
    pub commit: String,
    variables: Vec<(String, String)>,
}

impl Build {
    pub fn of(identity: &Identity) -> Self {
        let is_setting = |name: &str| name.starts_with("FRAMETRACE") || name.starts_with("APS5_TRACE_");
        let variables = identity.env.clone().into_iter().filter(|(name, _)| !is_setting(name)).collect();
        Self { commit: identity.commit.clone(), variables }
    }
}

/// Where any run differs from the base's first.
pub(super) fn differences(sides: Sides<'_>) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let first = sides.into_iter().flatten().find_map(|run| run.context.as_ref());
    for (side, runs) in SIDE_NAMES.into_iter().zip(sides) {
        for run in runs {
            match run.context.as_ref().zip(first) {
                Some((own, first)) => warnings.extend(first.differences(own)),
                None => warnings.push(Warning::ContextUnknown(side)),
            }
        }
    }
    warnings
}

/// What should be the same on both sides, by subject.
#[derive(Clone, Debug)]
pub(super) struct Context(IndexMap<String, String>);

impl Context {
    fn differences(&self, other: &Self) -> Vec<Warning> {
        let (base, change) = (&self.0, &other.0);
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

    pub fn of(capture: &Capture) -> Option<Self> {
        let identity = capture.identity()?.clone();
        let in_header = capture.header.as_ref().filter(|_| capture.declares_waits()).map(|header| &header.frame_source);
        let in_line = capture.summary.as_ref().or(capture.intervals.last()).map(|line| &line.fields.frame_source);
        let frame_source = in_line.or(in_header).or(capture.log.as_ref().map(|log| &log.column));
        let facts = [
            ("GPU", Some(identity.gpu)),
            ("driver", Some(identity.driver)),
            ("OS", Some(identity.os)),
            ("CPU", identity.cpu),
            ("CPU threads", identity.cpu_threads.map(|threads| threads.to_string())),
            ("memory", identity.memory_mib.map(|mib| format!("{mib} MiB"))),
            ("memory cap", identity.memory_cap_mib.map(|mib| format!("{mib} MiB"))),
            ("title id", identity.title_id),
            ("title", identity.title),
            ("content version", identity.content_version),
            ("resolution", Some(identity.resolution)),
            ("window", capture.window_spec().map(str::to_owned)),
            ("frame source", frame_source.cloned()),
        ];
        let known = facts.into_iter().filter_map(|(subject, value)| Some((subject.to_owned(), value?)));
        let variables = identity.env.into_iter().filter(|(name, _)| !IGNORED_VARIABLES.contains(&name.as_str()));
        let variables = variables.map(|(name, value)| (format!("env {name}"), value));
        Some(Self(known.filter(|(_, value)| !value.is_empty()).chain(variables).collect()))
    }
}
