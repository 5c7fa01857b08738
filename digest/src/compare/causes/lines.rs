//! Causes from summary lines, which do not say what a frame waited for. A phase is named only if it moved by about as
//! much as a figure that was shown to differ.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use frametrace_format::names::{BATCH, GPU_TRACK};

use super::super::statistics::{Estimate, Test};
use super::super::{Basis, Metric, PhaseMeasure, Sample, Sides};
use super::by_run::ByRun;
use super::gpu::is_split_alike;
use super::step::{Step, means};
use super::{Cause, GPU_BUSY, UNKNOWN_THREAD, is_any, shown_times};
use crate::BoundBy;
use crate::analyze::roles;

/// A phase's change, as a share of the figure's.
const COMPARABLE: RangeInclusive<f64> = 0.5..=1.5;
/// A phase that has this share of another's change may be all that changed in it.
const MOST: f64 = 0.75;
/// Lines give means, which stalls raise above the median, so a phase may exceed the figure that it is part of a little.
const FITS: f64 = 1.25;

struct Phase {
    runs: ByRun,
    times_ms: [f64; 2],
    is_wait: bool,
}

impl Phase {
    fn rise_ms(&self) -> f64 {
        self.times_ms[1] - self.times_ms[0]
    }
}

pub(super) fn causes(sides: Sides<'_>, basis: Basis, test: Test, metrics: &[Metric]) -> Vec<Cause> {
    let runs = || sides.into_iter().flatten();
    let is_nested = PhaseMeasure::common_to(sides) == PhaseMeasure::TotalMsPerFrame;
    let unlisted_ms = runs().map(|run| run.profile.unlisted_ms).fold(0.0, f64::max);
    let is_alike = runs().all(|run| run.profile.is_of_lines && !run.digest.phases.is_empty());
    let phases = phases(sides, is_nested);
    let accounts_for = |phase: &Phase, [base_ms, change_ms]: [f64; 2]| {
        let fits = phase.times_ms[0] <= FITS * base_ms && phase.times_ms[1] <= FITS * change_ms;
        fits && COMPARABLE.contains(&(phase.rise_ms() / (change_ms - base_ms)))
    };
    let test = test.shared_by(phases.values().filter(|phase| !phase.is_wait).count());
    let mut found = Vec::new();
    for (&name, phase) in phases.iter().filter(|&(&name, phase)| !phase.is_wait && name != BATCH) {
        let is_in_all = phase.runs.named.len() == sides[0].len() + sides[1].len();
        // Below the lines' last phase, the change may be that of an unlisted one.
        let is_known = phase.rise_ms().abs() > unlisted_ms && (is_alike || is_in_all);
        if is_known && shown_times(metrics).any(|times_ms| accounts_for(phase, times_ms)) {
            let doubt_ms = if is_in_all { 0.0 } else { unlisted_ms };
            let widened =
                |Step { ms, interval_ms: [low, high] }| Step { ms, interval_ms: [low - doubt_ms, high + doubt_ms] };
            found.extend(
                Step::of_lines(&phase.runs.all(), basis, test)
                    .map(widened)
                    .filter(Step::is_shown)
                    .map(|step| (name, phase, step)),
            );
        }
    }
    if is_nested {
        // Any of them may hold the others, so only the smallest of those with most of the change is named.
        let largest_ms = found.iter().map(|(.., step)| step.ms.abs()).fold(0.0, f64::max);
        found.retain(|(.., step)| step.ms.abs() >= MOST * largest_ms);
        found.sort_by(|a, b| a.1.times_ms[0].total_cmp(&b.1.times_ms[0]));
        found.truncate(1);
        found.retain(|&(name, phase, _)| !phases.iter().any(|(&other, inner)| other != name && may_hold(phase, inner)));
    }
    let named = found.into_iter().map(|(name, phase, step)| Cause::new(name, UNKNOWN_THREAD, step, phase.times_ms));
    let on_gpu = gpu(sides, metrics).map(|batch| ranges(sides, basis, test, batch.ms_per_frame).unwrap_or(vec![batch]));
    named.chain(on_gpu.into_iter().flatten()).collect()
}

/// Whether `inner` may be a wait or a child inside `outer`, and all that changed there.
fn may_hold(outer: &Phase, inner: &Phase) -> bool {
    (0..2).all(|side| inner.times_ms[side] <= outer.times_ms[side])
        && inner.times_ms != outer.times_ms
        && inner.rise_ms() / outer.rise_ms() >= MOST
}

/// Each phase's self time, or else its total less its own stages that are waits.
fn phases<'a>(sides: Sides<'a>, is_nested: bool) -> BTreeMap<&'a str, Phase> {
    let mut phases = BTreeMap::new();
    let unnamed = || Phase { runs: ByRun::among(sides), times_ms: [0.0; 2], is_wait: false };
    for (side, index, run) in
        (0..2).flat_map(|side| sides[side].iter().zip(0..).map(move |(run, index)| (side, index, run)))
    {
        let mut waiting_stages = Vec::new();
        for listed in &run.digest.phases {
            let ms = if is_nested { listed.total_ms_per_frame } else { listed.self_ms_per_frame }.unwrap_or(0.0);
            let name = listed.name.to_ascii_lowercase();
            let is_limiter = run.digest.bound_by == BoundBy::Capped && roles::paces(&name);
            let is_wait = listed.is_wait || is_limiter || (is_nested && roles::blocks(&name));
            let phase = phases.entry(&*listed.name).or_insert_with(unnamed);
            phase.runs.named.push(([side, index], Estimate::exact(ms)));
            phase.is_wait |= is_wait;
            waiting_stages
                .extend(listed.name.rsplit_once('.').filter(|_| is_nested && is_wait).map(|(scope, _)| (scope, ms)));
        }
        for (scope, ms) in waiting_stages {
            let latest = phases.get_mut(scope).and_then(|phase| phase.runs.named.last_mut());
            if let Some((_, time)) = latest.filter(|(run, _)| *run == [side, index]) {
                time.value = (time.value - ms).max(0.0);
            }
        }
    }
    phases.values_mut().for_each(|phase| phase.times_ms = phase.runs.means());
    phases
}

/// GPU busy, where frames wait for the GPU or would without their cap.
fn gpu(sides: Sides<'_>, metrics: &[Metric]) -> Option<Cause> {
    let busy = metrics.iter().find(|metric| metric.name == GPU_BUSY && metric.verdict.is_difference())?;
    let (base_ms, change_ms) = (busy.base?, busy.change?);
    let step = Step { ms: change_ms - base_ms, interval_ms: busy.interval_pct?.map(|pct| base_ms * pct / 100.0) };
    (is_any(sides, BoundBy::Gpu) || is_any(sides, BoundBy::Capped))
        .then(|| Cause::new(BATCH, GPU_TRACK, step, [base_ms, change_ms]))
}

/// The passes, labels and pipelines that every run lists, and that moved by about as much as GPU busy did.
fn ranges(sides: Sides<'_>, basis: Basis, test: Test, busy_ms: f64) -> Option<Vec<Cause>> {
    let listed = &sides[0].first().filter(|_| is_split_alike(sides))?.digest.gpu_work;
    let cause = |name: &str| {
        let time = |run: &&Sample| {
            let work = run.digest.gpu_work.iter().find(|work| work.name == name)?;
            Some(Estimate::exact(work.self_ms_per_frame))
        };
        let [base, change] = sides.map(|runs| runs.iter().map(time).collect::<Option<Vec<_>>>());
        let runs = [base?, change?];
        let step = Step::of_lines(&runs, basis, test.shared_by(listed.len()))?;
        COMPARABLE.contains(&(step.ms / busy_ms)).then(|| Cause::new(name, GPU_TRACK, step, means(&runs)))
    };
    Some(Vec::from_iter(listed.iter().filter_map(|work| cause(&work.name)))).filter(|causes| !causes.is_empty())
}
