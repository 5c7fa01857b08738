//! What the layer adds to a submit and to a frame.

use anyhow::Result;

use crate::job::Job;
use crate::{Bench, Variables, median, row, trace_in};

const ROUNDS: usize = 9;
const EACH_SUBMIT: (&str, &str) = ("FRAMETRACE_FRAME_SUBMITS", "1");
const FAR_WINDOW: (&str, &str) = ("FRAMETRACE_FRAMES", "1000000:1");
const BATCH_DEPTH: (&str, &str) = ("FRAMETRACE_GPU_DEPTH", "batch");

/// For each contender, the medians of its figures over the rounds. Every other round runs backwards.
fn medians(bench: &Bench, contenders: &[(Job, Option<Variables<'_>>)]) -> Result<Vec<Vec<f64>>> {
    let mut rounds = vec![Vec::new(); contenders.len()];
    for (round, turn) in (0..ROUNDS).flat_map(|round| (0..contenders.len()).map(move |turn| (round, turn))) {
        let index = if round % 2 == 0 { turn } else { contenders.len() - 1 - turn };
        let (job, variables) = contenders[index];
        let (outcome, folder) = bench.run(job, variables)?;
        if variables.is_some_and(|variables| !variables.contains(&FAR_WINDOW)) {
            // A layer that did not load would cost nothing.
            trace_in(folder.path())?;
        }
        rounds[index].push(outcome.figures);
    }
    let by_figure =
        |rounds: Vec<Vec<f64>>| (0..rounds[0].len()).map(|figure| median(rounds.iter().map(|it| it[figure]))).collect();
    Ok(rounds.into_iter().map(by_figure).collect())
}

pub fn submits(bench: &Bench) -> Result<()> {
    let recorded: Variables<'_> = &[("FRAMETRACE_FRAME_SUBMITS", "200")];
    let times_us = medians(bench, &[(Job::EmptySubmits, None), (Job::EmptySubmits, Some(recorded))])?;
    let rows = [("CPU cost of a submit", "1 us"), ("Added wall time per empty submit", "4.5 us")];
    for (figure, (what, target)) in rows.into_iter().enumerate() {
        let (alone, with) = (times_us[0][figure], times_us[1][figure]);
        row(what, &format!("{:+.2} us ({alone:.2} to {with:.2})", with - alone), target);
    }
    Ok(())
}

pub fn frames(bench: &Bench, turns: u32) -> Result<()> {
    let cases: [(&str, bool, Option<Variables<'_>>, &str); 6] = [
        ("A frame of 2,000 draws and 20 labelled passes", false, Some(&[EACH_SUBMIT]), "0.5%"),
        ("The same at depth `passes`", false, Some(&[EACH_SUBMIT, ("FRAMETRACE_GPU_DEPTH", "passes")]), ""),
        ("The same outside the window, at depth `batch`", false, Some(&[EACH_SUBMIT, FAR_WINDOW, BATCH_DEPTH]), "0.1%"),
        ("The same outside the window", false, Some(&[EACH_SUBMIT, FAR_WINDOW]), ""),
        ("The same outside the window, in a reused buffer", true, Some(&[EACH_SUBMIT, FAR_WINDOW]), ""),
        ("No layer against no layer: this benchmark's noise", false, None, ""),
    ];
    let alone = [false, true].map(|is_reused| (is_reused, None));
    let contenders = alone.into_iter().chain(cases.map(|(_, is_reused, variables, _)| (is_reused, variables)));
    let contenders =
        Vec::from_iter(contenders.map(|(is_reused, variables)| (Job::Frames { turns, is_reused }, variables)));
    let times_ms = medians(bench, &contenders)?;
    for ((what, is_reused, _, target), with) in cases.into_iter().zip(&times_ms[alone.len()..]) {
        let (alone, with) = (times_ms[usize::from(is_reused)][0], with[0]);
        row(what, &format!("{:+.2}% ({alone:.3} to {with:.3} ms)", 100.0 * (with / alone - 1.0)), target);
    }
    Ok(())
}
