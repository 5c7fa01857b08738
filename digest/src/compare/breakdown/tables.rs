//! Every phase, thread, GPU range, pipeline and counter, with its figure on each side.

use foldhash::{HashMap, HashSet};
use frametrace_format::{RangeKind, names, pair_pipelines};
use indexmap::IndexMap;

use super::super::{PhaseMeasure, Shift, phases, pipelines};
use super::{Breakdown, thread_label};
use crate::capture::PER_FRAME;
use crate::report::scale_of;
use crate::{CounterTrend, Digest, PipelineFigures};

/// What a table gives of each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are the documentation")]
pub enum Measure {
    PhaseSelf,
    PhaseTotal,
    ThreadBusy,
    ThreadWaiting,
    GpuSelf,
    GpuTotal,
    PipelineWords,
    PipelineCompileTime,
    Counters,
}

/// One side's figure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// As measured.
    Known(f64),
    /// The side would have recorded it, and has none.
    Absent,
    /// Not measured.
    Unknown,
}

impl Reading {
    /// What is absent takes no time.
    pub fn value(self) -> Option<f64> {
        match self {
            Self::Known(value) => Some(value),
            Self::Absent => Some(0.0),
            Self::Unknown => None,
        }
    }

    pub(super) fn of(value: Option<f64>, is_absent: bool) -> Self {
        value.map_or(if is_absent { Self::Absent } else { Self::Unknown }, Self::Known)
    }

    /// From the base to the change.
    pub fn difference([base, change]: [Self; 2]) -> Option<f64> {
        Some(change.value()? - base.value()?)
    }

    /// The same, as a share of the base.
    pub fn change_pct(sides: [Self; 2]) -> Option<f64> {
        Some(100.0 * Self::difference(sides)? / sides[0].value().filter(|&base| base > 0.0)?)
    }
}

/// What a comparison says of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowRole {
    /// Nothing.
    Plain,
    /// It is a cause, or a thread on which one ran.
    Cause,
    /// It waits, so it follows other work and causes nothing.
    Wait,
    /// It was shown to move, for the worse or the better if that is known.
    Shifted(Option<bool>),
}

/// What a row is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Topic {
    /// The spans of the row's name.
    Span,
    /// The threads of that name.
    Thread,
    /// A pipeline, with the base's name for it if that is another.
    Pipeline(Option<Box<str>>),
    /// A counter, and which figure of it in what unit.
    #[expect(missing_docs, reason = "as in a level")]
    Counter { figure: Box<str>, unit: Box<str>, has_ratio: bool },
}

/// One line of a table.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "the fields are their types")]
pub struct Row {
    pub name: Box<str>,
    pub topic: Topic,
    /// The base's and the change's. One capture alone has the first.
    pub sides: [Reading; 2],
    pub role: RowRole,
}

impl Row {
    /// `None` where the base is too near to zero for that to say anything.
    pub fn change_pct(&self) -> Option<f64> {
        Reading::change_pct(self.sides).filter(|_| !matches!(self.topic, Topic::Counter { has_ratio: false, .. }))
    }
}

/// All rows of one measure.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// What the figures are, and in what unit.
    pub caption: &'static str,
    /// In no order.
    pub rows: Vec<Row>,
}

impl Breakdown<'_> {
    /// A side's figure is the mean of its runs'.
    pub fn table(&self, measure: Measure) -> Table {
        let has_frames = self.digests().any(|digest| digest.frames > 0);
        let (caption, rows) = match measure {
            Measure::PhaseSelf => self.phases(PhaseMeasure::of_digests(&Vec::from_iter(self.digests()))),
            Measure::PhaseTotal => self.phases(PhaseMeasure::TotalMsPerFrame),
            Measure::ThreadBusy if has_frames => ("Time in spans less waits, ms per frame", self.threads(false)),
            Measure::ThreadBusy => ("Time in spans less waits, ms in the whole trace", self.threads(false)),
            Measure::ThreadWaiting if has_frames => ("Time in waits, ms per frame", self.threads(true)),
            Measure::ThreadWaiting => ("Time in waits, ms in the whole trace", self.threads(true)),
            Measure::GpuSelf => ("GPU time less the ranges inside, ms per frame", self.gpu_work(true)),
            Measure::GpuTotal => ("GPU time, ms per frame", self.gpu_work(false)),
            Measure::PipelineWords => ("SPIR-V words", self.pipelines(|it| it.words.map(|words| words as f64))),
            Measure::PipelineCompileTime => ("Compile time in the median run, ms", self.pipelines(|it| it.compile_ms)),
            Measure::Counters => ("Memory and counters, each in its own unit", self.counters()),
        };
        Table { caption, rows }
    }

    fn causes(&self) -> HashSet<&str> {
        self.comparison.iter().flat_map(|it| &it.causes).map(|cause| &*cause.name).collect()
    }

    fn phases(&self, measure: PhaseMeasure) -> (&'static str, Vec<Row>) {
        let causes = self.causes();
        let names = [0, 1].map(|side| {
            let phases = self.timed(side).flat_map(|stretch| &stretch.digest.phases);
            let untimed = phases.filter(|phase| measure.of(phase).is_none());
            HashSet::from_iter(untimed.map(|phase| self.common_name(&phase.name)))
        });
        let is_whole = [0, 1].map(|side| [self.has_every_span(side), self.has_all_gpu_work(side)]);
        let row = |name: &str, times: [Option<f64>; 2], is_wait: bool| {
            let is_gpu = name == names::BATCH || RangeKind::of_slice(name).is_some();
            let is_absent = |side: usize| is_whole[side][usize::from(is_gpu)] && !names[side].contains(name);
            let sides = [0, 1].map(|side| Reading::of(times[side], is_absent(side)));
            Row { name: name.into(), topic: Topic::Span, sides, role: role(is_wait, causes.contains(name)) }
        };
        let mut rows: Vec<_> = match self.comparison {
            Some(comparison) => {
                let is_other = comparison.phase_measure != measure;
                let other = is_other.then(|| phases::compare(self.samples(), measure, &self.renames));
                let phases = other.as_ref().unwrap_or(&comparison.phases).iter();
                phases.map(|phase| row(&phase.name, [phase.base, phase.change], phase.is_wait)).collect()
            }
            None => {
                let phases = self.digests().flat_map(|digest| &digest.phases);
                phases.map(|phase| row(&phase.name, [measure.of(phase), None], phase.is_wait)).collect()
            }
        };
        rows.shrink_to_fit();
        let caption = match measure {
            PhaseMeasure::SelfMsPerFrame => "Self time, ms per frame",
            PhaseMeasure::TotalMsPerFrame => "Total time, ms per frame",
            PhaseMeasure::SelfMs => "Self time, ms in the whole trace",
        };
        (caption, rows)
    }

    /// Each name's mean on each side. A run that lacks a name counts as 0 only on a side that `is_whole`.
    fn means(
        &self,
        is_whole: impl Fn(usize) -> bool,
        figures: impl Fn(&Digest) -> Vec<(String, Option<f64>)>,
    ) -> impl Iterator<Item = (String, [Reading; 2])> {
        let mut sums = IndexMap::<String, [(f64, usize); 2]>::new();
        for side in 0..2 {
            for stretch in self.timed(side) {
                let mut own = IndexMap::<String, Option<f64>>::new();
                for (name, value) in figures(stretch.digest) {
                    let sum = own.entry(name).or_insert(Some(0.0));
                    *sum = sum.zip(value).map(|(sum, value)| sum + value);
                }
                for (name, value) in own {
                    let (sum, runs) = &mut sums.entry(name).or_default()[side];
                    (*sum, *runs) = (*sum + value.unwrap_or(f64::NAN), *runs + 1);
                }
            }
        }
        let all_runs = [0, 1].map(|side| is_whole(side).then(|| self.timed(side).count()));
        let reading = move |(sum, runs): (f64, usize), side: usize| {
            let mean = Some(sum / all_runs[side].unwrap_or(runs) as f64).filter(|mean| runs > 0 && mean.is_finite());
            Reading::of(mean, runs == 0 && all_runs[side].is_some())
        };
        sums.into_iter().map(move |(name, sums)| (name, [0, 1].map(|side| reading(sums[side], side))))
    }

    fn threads(&self, are_waits: bool) -> Vec<Row> {
        let with_causes = HashSet::from_iter(self.comparison.iter().flat_map(|it| &it.causes).map(|it| &*it.thread));
        let figures = |digest: &Digest| {
            let figure = |it: &crate::Thread| if are_waits { it.wait_ms_per_frame } else { it.busy_ms_per_frame };
            digest.threads.iter().map(|it| (thread_label(&it.thread, it.queue.as_deref()), figure(it))).collect()
        };
        let has_gpu = [0, 1].map(|side| self.timed(side).all(|it| it.digest.gpu_busy_ms_per_present.is_some()));
        let queues = self.digests().flat_map(|digest| &digest.threads).filter(|it| it.thread == names::GPU_TRACK);
        let queues = HashSet::from_iter(queues.map(|it| thread_label(&it.thread, it.queue.as_deref())));
        let row = |(name, mut sides): (String, [Reading; 2])| {
            let is_queue = queues.contains(&name);
            for (reading, has_gpu) in sides.iter_mut().zip(has_gpu) {
                if is_queue && !has_gpu && *reading == Reading::Absent {
                    *reading = Reading::Unknown;
                }
            }
            let has_cause = with_causes.contains(if is_queue && queues.len() == 1 { names::GPU_TRACK } else { &name });
            Row { role: role(are_waits, has_cause), name: name.into(), topic: Topic::Thread, sides }
        };
        self.means(|side| self.has_every_span(side), figures).map(row).collect()
    }

    fn gpu_work(&self, is_self: bool) -> Vec<Row> {
        let (causes, is_alike) = (self.causes(), self.is_split_alike());
        let tested = self.comparison.iter().flat_map(|it| &it.gpu_work).filter(|_| is_self);
        let tested = HashMap::from_iter(tested.map(|change| (&*change.name, change)));
        let figures = |digest: &Digest| {
            // How much of a batch is in no range says nothing where the ranges differ.
            let figure = |it: &crate::GpuWork| match is_self {
                true => Some(it.self_ms_per_frame).filter(|_| is_alike),
                false => Some(it.total_ms_per_frame),
            };
            digest.gpu_work.iter().map(|it| (self.common_name(&it.name).to_owned(), figure(it))).collect()
        };
        let row = |(name, mut sides): (String, [Reading; 2])| {
            let mut role = role(false, causes.contains(&*name));
            if let Some(change) = tested.get(&*name) {
                for (reading, ms) in sides.iter_mut().zip([change.base_ms, change.change_ms]) {
                    *reading = if matches!(reading, Reading::Known(_)) { Reading::Known(ms) } else { *reading };
                }
                if role == RowRole::Plain && change.interval_ms.is_some() {
                    role = RowRole::Shifted(Some(change.ms_per_frame > 0.0));
                }
            }
            Row { name: name.into(), topic: Topic::Span, sides, role }
        };
        self.means(|side| self.has_all_gpu_work(side), figures).map(row).collect()
    }

    fn pipelines(&self, figure: fn(&PipelineFigures) -> Option<f64>) -> Vec<Row> {
        let sides = match self.comparison {
            Some(_) => self.samples().map(pipelines::Side::of),
            None => {
                let whole = self.timed(0).find(|stretch| stretch.frames.is_none());
                [whole.and_then(|stretch| pipelines::Side::of_lists(&[&stretch.whole.pipelines])), None]
            }
        };
        let lists_all = [0, 1].map(|side| {
            sides[side].is_some() && self.timed(side).all(|stretch| stretch.whole.pipelines_left_out.records() == 0)
        });
        let [base, change] = sides.each_ref().map(|side| side.as_ref().map_or(&[][..], |side| &side.pipelines));
        let pairing = pair_pipelines(base, change);
        let pairs = (pairing.pairs.iter().map(|&(one, other, _)| [Some(one), Some(other)]))
            .chain(pairing.only_base.iter().map(|&one| [Some(one), None]))
            .chain(pairing.only_change.iter().map(|&other| [None, Some(other)]));
        let causes = self.causes();
        let row = |indices: [Option<usize>; 2]| {
            let both = [0, 1].map(|side| Some(sides[side].as_ref()?.figures(indices[side]?)));
            let reading = |side: usize| {
                Reading::of(both[side].as_ref().and_then(figure), both[side].is_none() && lists_all[side])
            };
            let name = &both.iter().flatten().next_back()?.name;
            let earlier = both[0].as_ref().filter(|base| base.name != *name).map(|base| base.name.as_str().into());
            let role = role(false, causes.contains(&*RangeKind::Pipeline.slice_name(name)));
            Some(Row { name: name.as_str().into(), topic: Topic::Pipeline(earlier), sides: [0, 1].map(reading), role })
        };
        pairs.filter_map(row).collect()
    }

    fn counters(&self) -> Vec<Row> {
        let row = |name: &str, figure: &str, unit: &str, values: [Option<f64>; 2], has_ratio, role| {
            let (factor, unit) = scale_of(unit, values);
            let sides = values.map(|value| Reading::of(value.map(|value| value * factor), false));
            let topic = Topic::Counter { figure: figure.into(), unit: unit.into(), has_ratio };
            Row { name: name.into(), topic, sides, role }
        };
        if let Some(comparison) = self.comparison {
            let of_level = |it: &crate::Level| {
                let role =
                    if it.verdict == Shift::Inconclusive { RowRole::Plain } else { RowRole::Shifted(it.is_worse) };
                row(&it.name, &it.figure, &it.unit, [it.base, it.change], it.change_pct.is_some(), role)
            };
            return comparison.levels.iter().map(of_level).collect();
        }
        let of_trend = |digest: &Digest, it: &CounterTrend| {
            let mean = it.name.strip_suffix(PER_FRAME).and_then(|name| digest.counts_per_frame.get(name));
            let (figure, value) = mean.map_or(("last value", it.last), |&mean| ("mean", mean));
            row(&it.name, figure, if it.is_bytes { "B" } else { "" }, [Some(value), None], false, RowRole::Plain)
        };
        self.digests().flat_map(|digest| digest.counters.iter().map(|trend| of_trend(digest, trend))).collect()
    }
}

fn role(is_wait: bool, is_cause: bool) -> RowRole {
    match (is_wait, is_cause) {
        (true, _) => RowRole::Wait,
        (false, true) => RowRole::Cause,
        (false, false) => RowRole::Plain,
    }
}
