//! Results as plain text. Names stand in the last column, so that none can push a figure out of line.

use std::io::{self, Write};

use frametrace_format::Identity;

use crate::{Comparison, Digest, Metric, Phase, Verdict, Warning};

/// As many as leave the whole report on one screen.
const PHASES_SHOWN: usize = 12;
const NAME_CHARS_SHOWN: usize = 100;

/// Writes one capture's figures.
pub fn write_digest(out: &mut impl Write, label: &str, identity: Option<&Identity>, digest: &Digest) -> io::Result<()> {
    writeln!(out, "{}\n", described(label, identity))?;
    match digest.window_ms {
        Some(window_ms) => writeln!(out, "Frames      {} in {:.3} s", digest.frames, window_ms / 1e3)?,
        None => writeln!(out, "Frames      n/a")?,
    }
    match digest.frame_ms.zip(digest.mean_frame_ms) {
        Some((times, mean)) => writeln!(
            out,
            "Frame time  p50 {:.3}  p90 {:.3}  p99 {:.3}  max {:.3}  mean {mean:.3} ms",
            times.p50, times.p90, times.p99, times.max
        )?,
        None => writeln!(out, "Frame time  n/a")?,
    }
    match digest.gpu_busy_ms_per_present {
        Some(busy_ms) => writeln!(out, "GPU busy    {busy_ms:.3} ms per present")?,
        None => writeln!(out, "GPU busy    n/a")?,
    }
    write_phases(out, digest)?;
    write_warnings(out, &digest.warnings)
}

fn write_phases(out: &mut impl Write, digest: &Digest) -> io::Result<()> {
    if digest.phases.is_empty() {
        return writeln!(out, "\nThe trace has no spans.");
    }
    let has_frames = digest.frames > 0;
    writeln!(out, "\nLargest phases, {}", if has_frames { "ms per frame" } else { "ms in all" })?;
    write_row(out, ["total", "self", "count"].map(String::from), "name")?;
    let times = |phase: &Phase| match has_frames {
        true => (phase.total_ms_per_frame, phase.self_ms_per_frame),
        false => (Some(phase.total_ms), Some(phase.self_ms)),
    };
    let mut phases: Vec<_> = digest.phases.iter().collect();
    phases.sort_by(|a, b| times(b).0.unwrap_or(0.0).total_cmp(&times(a).0.unwrap_or(0.0)));
    for phase in phases.into_iter().take(PHASES_SHOWN) {
        let (total_ms, self_ms) = times(phase);
        let name = shortened(&phase.name) + if phase.is_wait { " (wait)" } else { "" };
        write_row(out, [figure(total_ms), figure(self_ms), phase.count.to_string()], &name)?;
    }
    write_remainder(out, digest.phases.len())
}

/// Writes two captures' figures side by side. `sides` holds the base's label and identity, then the change's.
pub fn write_comparison(
    out: &mut impl Write,
    sides: [(&str, Option<&Identity>); 2],
    comparison: &Comparison,
) -> io::Result<()> {
    let [base, change] = sides.map(|(label, identity)| described(label, identity));
    writeln!(out, "Base    {base}\nChange  {change}\n")?;
    match comparison.verdict {
        Verdict::Inconclusive => {
            writeln!(out, "Verdict: inconclusive. These figures were not tested against noise.\n")?;
        }
    }
    let heading = || ["base", "change", "difference"].map(String::from);
    write_row(out, heading(), "figure")?;
    let frames = comparison.frames;
    write_row(out, [frames.base.to_string(), frames.change.to_string(), String::new()], "frames")?;
    comparison.metrics.iter().try_for_each(|metric| write_metric(out, metric))?;
    if !comparison.phases.is_empty() {
        writeln!(out, "\nLargest phases, self ms per frame")?;
        write_row(out, heading(), "name")?;
        comparison.phases.iter().take(PHASES_SHOWN).try_for_each(|phase| write_metric(out, phase))?;
        write_remainder(out, comparison.phases.len())?;
    }
    write_warnings(out, &comparison.warnings)
}

fn write_metric(out: &mut impl Write, metric: &Metric) -> io::Result<()> {
    let difference = metric.change_pct.map_or("n/a".to_owned(), |pct| format!("{pct:+.1}%"));
    write_row(out, [figure(metric.base), figure(metric.change), difference], &shortened(&metric.name))
}

fn write_row(out: &mut impl Write, [first, second, third]: [String; 3], name: &str) -> io::Result<()> {
    writeln!(out, "{first:>11} {second:>11} {third:>11}  {name}")
}

fn write_remainder(out: &mut impl Write, phases: usize) -> io::Result<()> {
    match phases.saturating_sub(PHASES_SHOWN) {
        0 => Ok(()),
        hidden => write_row(out, Default::default(), &format!("and {hidden} more, which --json lists")),
    }
}

fn write_warnings(out: &mut impl Write, warnings: &[Warning]) -> io::Result<()> {
    if !warnings.is_empty() {
        writeln!(out)?;
    }
    warnings.iter().try_for_each(|warning| writeln!(out, "warning: {}", printable(&warning.to_string())))
}

fn described(label: &str, identity: Option<&Identity>) -> String {
    let facts = identity.into_iter().flat_map(|identity| {
        [&identity.commit, identity.title.as_deref().unwrap_or_default(), &identity.gpu, &identity.resolution]
    });
    let facts: Vec<_> = facts.filter(|fact| !fact.is_empty()).map(shortened).collect();
    if facts.is_empty() { printable(label) } else { format!("{} ({})", printable(label), facts.join(", ")) }
}

fn figure(ms: Option<f64>) -> String {
    ms.map_or("n/a".to_owned(), |ms| format!("{ms:.3}"))
}

fn shortened(name: &str) -> String {
    match name.char_indices().nth(NAME_CHARS_SHOWN) {
        Some((cut, _)) => printable(&name[..cut]) + "...",
        None => printable(name),
    }
}

/// Text that a terminal shows and does not obey: control characters, line breaks and changes of direction are escaped.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        if character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
