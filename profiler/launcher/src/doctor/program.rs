//! Checks that the layer could follow a program, without starting it.

use std::ffi::OsStr;
use std::path::PathBuf;

use frametrace::settings::Settings;

use super::{Findings, Grade, those_set};
use crate::sys::program::{examine, locate};

pub(super) fn check(findings: &mut Findings, name: &OsStr, settings: Option<&Settings>) {
    let mut add = |grade, finding: &str| findings.add(grade, "program", format_args!("{} {finding}", name.display()));
    let Some(path) = locate(name) else { return add(Grade::Problem, "is not found, or is not an executable file") };
    match examine(&path) {
        Ok((grade, finding)) => add(grade, finding),
        Err(error) => add(Grade::Note, &format!("cannot be examined: {error}")),
    }
    let names = [name.into()].into_iter().chain(path.canonicalize().map(PathBuf::into_os_string));
    if settings.is_some_and(|settings| !settings.admits_process(names)) {
        let filter = those_set(&["FRAMETRACE_PROCESS"]);
        add(Grade::Note, &format!("is not recorded itself, only a process of this name that it starts:{filter}"));
    }
}
