//! Checks the installed layer.

use std::fs;

use anyhow::Result;

use super::trial::Trial;
use super::{Findings, Grade, variable};
use crate::layer::LIBRARY;
use crate::sys::layer;

const SUBJECT: &str = "layer, with FRAMETRACE=1 alone";

/// Its faults count only where `FRAMETRACE=1` shows that the user relies on it.
pub(super) fn check(findings: &mut Findings) -> Result<()> {
    let failure = if variable("FRAMETRACE").is_some_and(|value| value == "1") { Grade::Problem } else { Grade::Note };
    let files = layer::installed();
    let library = files.as_ref().map(|files| (files.library.as_path(), fs::read(&files.library)));
    // It may also have been installed for all users, so the trial comes first.
    let (grade, finding) = match (Trial::run(None)?, &library) {
        (Trial::Failed(_), None) => (failure, "it is not installed; `trace-record install` does that".into()),
        (Trial::Failed(_), Some((path, Err(error)))) => {
            (failure, format!("cannot read {}: {error}; run `trace-record install` again", path.display()))
        }
        (Trial::Failed(problem), Some((path, _))) => (failure, layer::why_unloadable(path).unwrap_or(problem)),
        (trial, _) => trial.judge(failure),
    };
    findings.add(grade, SUBJECT, finding);
    if library.is_some_and(|(_, contents)| contents.is_ok_and(|contents| contents != LIBRARY)) {
        findings.add(Grade::Note, SUBJECT, "it is stale, being another build's; run `trace-record install` again");
    }
    Ok(())
}
