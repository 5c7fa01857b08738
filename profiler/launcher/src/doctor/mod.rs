//! `trace-record doctor`: says why a run would leave no trace, and what each GPU can time.

mod gpus;
mod installed;
mod program;
mod trial;

use std::ffi::OsString;
use std::fmt::{Display, Write as _};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use frametrace::settings::Settings;
use gpus::Gpu;
use trial::Trial;
pub use trial::{PROBE, probe};

use crate::layer::Unpacked;
use crate::record::{DIR, PIPELINES_DIR};
use crate::variable;

#[derive(clap::Args)]
pub struct Options {
    /// The folder that the trace would go to [default: FRAMETRACE_DIR, else the current one]
    #[arg(long)]
    dir: Option<PathBuf>,
    /// A program to look at too. It is not started
    #[arg(trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grade {
    Ok,
    /// It may matter, depending on what cannot be seen from here.
    Note,
    Problem,
}

#[derive(Default)]
struct Findings {
    text: String,
    has_problem: bool,
}

impl Findings {
    fn add(&mut self, grade: Grade, subject: &str, finding: impl Display) {
        self.has_problem |= grade == Grade::Problem;
        let grade = match grade {
            Grade::Ok => "ok",
            Grade::Note => "note",
            Grade::Problem => "PROBLEM",
        };
        let finding = finding.to_string().replace('\n', "\n           ");
        let _ = writeln!(self.text, "{grade:<8} {subject}: {finding}");
    }
}

/// Those of `names` that are set, as a remark.
fn those_set(names: &[&str]) -> String {
    let set = names.iter().filter_map(|name| Some(format!("\n{name}={} is set", variable(name)?.display())));
    set.collect()
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let mut findings = Findings::default();
    let settings = check_settings(&mut findings);
    let folder = options.dir.clone().or_else(|| variable(DIR).map(PathBuf::from)).unwrap_or_else(|| ".".into());
    check_folder(&mut findings, "trace folder", &folder);
    if let Some(folder) = variable(PIPELINES_DIR) {
        check_folder(&mut findings, "pipelines folder", folder.as_ref());
    }
    if let Some(program) = options.command.first() {
        program::check(&mut findings, program, settings.as_ref());
    }

    let layer = Unpacked::new().inspect_err(|error| findings.add(Grade::Problem, "layer", format_args!("{error:#}")));
    match trial::list_gpus()? {
        Err(problem) => findings.add(Grade::Problem, "Vulkan", problem),
        Ok(gpus) => {
            gpus.iter().for_each(|gpu| findings.add(gpu.grade(), "GPU", gpu));
            check_frames(&mut findings, &gpus, settings.as_ref());
            if let Ok(layer) = &layer {
                let (grade, finding) = Trial::run(Some(layer))?.judge(Grade::Problem);
                findings.add(grade, "layer, with `trace-record -- PROGRAM`", finding);
                installed::check(&mut findings)?;
            }
        }
    }
    let verdict = if findings.has_problem { "A run would leave no trace." } else { "A run would record." };
    crate::answer(&format!("{}\n{verdict}\n", findings.text))?;
    Ok(ExitCode::from(u8::from(findings.has_problem)))
}

fn check_settings(findings: &mut Findings) -> Option<Settings> {
    if variable("FRAMETRACE").is_some_and(|value| value != "1") {
        let finding = "only `trace-record -- PROGRAM` records while FRAMETRACE is not 1";
        findings.add(Grade::Note, "settings", format_args!("{finding}{}", those_set(&["FRAMETRACE"])));
    }
    // As `trace-record -- PROGRAM` would have them.
    let lookup = |name: &str| match name {
        "FRAMETRACE" => Some("1".into()),
        _ => variable(name).filter(|_| name.starts_with("FRAMETRACE")),
    };
    let settings = Settings::parse(lookup).inspect_err(|error| findings.add(Grade::Problem, "settings", error)).ok()?;
    let waits =
        those_set(&["FRAMETRACE_SECONDS", "FRAMETRACE_FRAMES", "FRAMETRACE_TRIGGER_FILE", "FRAMETRACE_HITCH_MS"]);
    if !waits.is_empty() {
        findings.add(
            Grade::Note,
            "settings",
            format_args!("valid; a trace begins only when this comes to pass:{waits}"),
        );
    } else if variable("FRAMETRACE_SUMMARY_EVERY").is_some() && variable("FRAMETRACE_AB").is_none() {
        findings.add(Grade::Note, "settings", "valid; FRAMETRACE_SUMMARY_EVERY by itself gives summary lines only");
    } else {
        findings.add(Grade::Ok, "settings", "valid");
    }
    settings
}

/// Tries the folder, or the one in which it would be created, and leaves nothing there.
fn check_folder(findings: &mut Findings, subject: &str, folder: &Path) {
    let try_writing = || {
        let absolute = std::path::absolute(folder)?;
        let nearest = absolute.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(&absolute);
        std::io::Write::write_all(&mut tempfile::tempfile_in(nearest)?, b"{}")
    };
    match try_writing() {
        Ok(()) => findings.add(Grade::Ok, subject, format_args!("{} can be written", folder.display())),
        Err(error) => {
            findings.add(Grade::Problem, subject, format_args!("cannot write to {}: {error}", folder.display()));
        }
    }
}

fn check_frames(findings: &mut Findings, gpus: &[Gpu], settings: Option<&Settings>) {
    let chosen = settings.map(|settings| &settings.vulkan);
    let obstacle = if chosen.is_some_and(|it| it.frame_label.is_some() || it.frame_submits.is_some()) {
        let chosen = those_set(&["FRAMETRACE_FRAME_LABEL", "FRAMETRACE_FRAME_SUBMITS"]);
        return findings.add(Grade::Ok, "frames", format_args!("no swapchain is needed{chosen}"));
    } else if !gpus.iter().any(|gpu| gpu.has_swapchain) {
        "no GPU offers a swapchain"
    } else if cfg!(unix) && variable("DISPLAY").or_else(|| variable("WAYLAND_DISPLAY")).is_none() {
        "neither DISPLAY nor WAYLAND_DISPLAY is set, so there may be no swapchain"
    } else {
        return findings.add(Grade::Ok, "frames", "a swapchain's presents can end them");
    };
    let remedy = "a program that ends no frames leaves no trace: unless it links the recorder or uses\n\
                  VK_EXT_frame_boundary, set FRAMETRACE_FRAME_SUBMITS or FRAMETRACE_FRAME_LABEL";
    findings.add(Grade::Note, "frames", format_args!("{obstacle}\n{remedy}"));
}
