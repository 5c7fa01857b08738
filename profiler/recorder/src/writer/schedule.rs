//! Opens, feeds and closes the sections that the settings ask for.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use frametrace_format::{Mark, Pipeline};

use super::decode::Decoder;
use super::drain::Drain;
use super::event::{Event, Track, What};
use super::hitches::Hitches;
use super::intervals::Intervals;
use super::output::Output;
use super::section::{Opening, Section};
use super::switches::Switches;
use super::tally::{Counters, update_counter};
use crate::engine::{Name, Pair};
use crate::settings::Window;
use crate::sys;
use crate::table::FrameSource;

/// How long a closed section waits for a GPU queue or a stopped thread.
const LATE_EVENTS_TIMEOUT_NS: u64 = 2_000_000_000;
/// A batch that runs into a frame can be reported just before that frame is.
const RECENT_BATCHES: usize = 64;
/// A window may open on a great many pipelines. Writing all at once would let the threads' buffers fill.
const PIPELINES_PER_ROUND: usize = 500;

/// How far the collector has got.
#[derive(Clone, Copy)]
pub struct Progress {
    pub now_ns: u64,
    /// The spans of all frames that start before this have been handed on.
    pub complete_before_ns: u64,
    /// Likewise for batches.
    pub settled_ns: u64,
    pub flushes: bool,
}

/// Why a run that asked for a trace left none.
#[derive(Debug, thiserror::Error)]
pub enum NoTrace {
    #[error("nothing was recorded: the program ended no frame")]
    NoFrame,
    #[error("no trace was written: the program ended after {0} frames, before the window ({1}) opened")]
    Early(u64, String),
}

impl NoTrace {
    pub fn saw_no_frame(&self) -> bool {
        matches!(self, Self::NoFrame)
    }
}

pub struct Schedule {
    pub output: Output,
    /// The window, until it has been written.
    wanted_window: Option<Window>,
    window: Option<Section>,
    intervals: Option<Intervals>,
    hitches: Option<Hitches>,
    switches: Switches,
    counters: Counters,
    recent_batches: VecDeque<Event>,
    latest_frame: Option<u64>,
}

impl Schedule {
    pub fn new(output: Output) -> Self {
        let settings = &output.settings;
        Self {
            wanted_window: settings.window,
            window: None,
            intervals: settings.summary_every_ns.map(|period_ns| Intervals::new(period_ns, settings.writes_bench_file)),
            hitches: settings.hitch_ns.map(|slow_ns| Hitches::new(slow_ns, settings.hitch_files)),
            switches: Switches::default(),
            counters: Counters::new(),
            recent_batches: VecDeque::new(),
            latest_frame: None,
            output,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.wanted_window.is_none()
            && self.intervals.is_none()
            && self.hitches.as_ref().is_none_or(Hitches::is_finished)
    }

    pub fn has_closing_section(&mut self) -> bool {
        self.sections().0.any(|section| section.is_closed())
    }

    /// Whether a sampled counter value says anything that the records have not.
    pub fn is_news(&self, name: &Name, at_ns: u64, value: f64) -> bool {
        self.counters.get(name).is_none_or(|&(last_ns, last)| last_ns < at_ns && last != value)
    }

    /// From now on `source` ends frames. What a lesser source counted were not the program's frames after all.
    pub fn start_counting(&mut self, source: FrameSource) {
        if self.latest_frame.is_none() && !self.output.prepare() {
            self.give_up();
        }
        if let Some(trace) = self.window.take_if(|window| !window.is_closed()).and_then(|window| window.trace) {
            trace.remove();
        }
        self.close_repeating_sections();
        self.output.source = source;
    }

    pub fn frame(&mut self, track: Rc<Track>, number: u64, at_ns: u64, is_in_window: bool) {
        let pipelines = self.output.pipelines.totals;
        let opening = Opening { number, at_ns, pipelines };
        let event = Event { frame_ns: at_ns, what: What::Frame { track, number, pipelines } };
        self.latest_frame = Some(number);
        self.output.first_frame_ns.get_or_insert(at_ns);
        if is_in_window && self.window.is_none() {
            self.open_window(opening);
        }
        self.accept(event);
        if let Some(window) = self.window.as_mut().filter(|_| !is_in_window) {
            window.close(false);
        }
        if let Some(interval) = self.intervals.as_mut().and_then(|intervals| intervals.frame(opening, &self.output)) {
            catch_up(interval, &self.counters, &self.recent_batches);
        }
    }

    pub fn accept(&mut self, event: Event) {
        self.sections().0.for_each(|section| section.accept(&event));
        match event.what {
            What::Counter { name, at_ns, value } => update_counter(&mut self.counters, name, at_ns, value),
            What::Batch { .. } => {
                self.output.gpu_timing_works = true;
                self.recent_batches.drain(..self.recent_batches.len().saturating_sub(RECENT_BATCHES));
                self.recent_batches.push_back(event.clone());
            }
            _ => {}
        }
        if let Some(hitches) = &mut self.hitches {
            hitches.remember(event, &self.counters, &mut self.output);
        }
    }

    pub fn add_pipeline(&mut self, pipeline: Pipeline) {
        let is_wanted = self.wanted_window.is_some() || self.hitches.as_ref().is_some_and(|it| !it.is_finished());
        self.output.pipelines.add(pipeline, is_wanted);
    }

    /// Passes on news of the pipeline at a place in the log.
    pub fn update_pipeline(&mut self, place: u64, mark: &Mark) {
        let traces = self.sections().0.filter_map(|section| section.trace.as_mut());
        traces.for_each(|trace| trace.update_pipeline(place, mark));
    }

    /// The program asks about a switch of this name.
    pub fn add_switch(&mut self, name: String) {
        self.switches.add_name(name, self.output.settings.ab_switch.as_deref());
    }

    pub fn add_pair(&mut self, pair: &Pair) {
        if let Some(trace) = self.window.as_mut().and_then(|window| window.trace.as_mut()) {
            self.switches.add_pair(pair.was_asked);
            trace.write_pair(pair);
        }
    }

    /// Adds the lengths of a thread's folded spans to the window's. Call it once per thread.
    pub fn collect_durations(&mut self, thread: &Drain, decoder: &mut Decoder) {
        let Some(window) = &mut self.window else { return };
        for (name, slot) in &thread.slots {
            if let Some(name) = decoder.name(*name) {
                window.add_durations(name.text, slot.durations(window.source as u32));
            }
        }
    }

    pub fn advance(&mut self, progress: Progress, threads: &BTreeMap<u32, Drain>, decoder: &mut Decoder) {
        if let Some(hitches) = &mut self.hitches {
            hitches.watch_for_hang(progress.now_ns, &self.counters, &mut self.output);
        }
        let (sections, output) = self.sections();
        for section in sections {
            section.settle(progress.settled_ns);
            section.write_pipelines(output, PIPELINES_PER_ROUND);
            if progress.flushes {
                section.flush(progress.now_ns, output);
            }
        }
        let is_ready = |section: &Section| {
            let has_everything = progress.complete_before_ns.min(progress.settled_ns) >= section.latest_ns;
            section.is_closed() && (has_everything || progress.now_ns >= section.latest_ns + LATE_EVENTS_TIMEOUT_NS)
        };
        self.write_ready(is_ready, progress.now_ns, threads, decoder);
    }

    pub fn finish(&mut self, is_early: bool, threads: &BTreeMap<u32, Drain>, decoder: &mut Decoder) -> Option<NoTrace> {
        if let Some(window) = &mut self.window {
            window.close(is_early || self.wanted_window != Some(Window::UntilExit));
        }
        self.close_repeating_sections();
        self.intervals.iter_mut().for_each(|intervals| intervals.is_exiting = !is_early);
        self.write_ready(|_| true, u64::MAX, threads, decoder);
        match self.latest_frame {
            None => Some(NoTrace::NoFrame),
            Some(_) if is_early => None,
            Some(number) => self.wanted_window.map(|window| NoTrace::Early(number, window.spec())),
        }
    }

    fn write_ready(
        &mut self,
        is_ready: impl Fn(&Section) -> bool,
        now_ns: u64,
        threads: &BTreeMap<u32, Drain>,
        decoder: &mut Decoder,
    ) {
        if !self.sections().0.any(|section| is_ready(section)) {
            return;
        }
        self.output.check_clock();
        if self.window.as_ref().is_some_and(&is_ready) {
            threads.values().for_each(|thread| self.collect_durations(thread, decoder));
        }
        if let Some(window) = self.window.take_if(|window| is_ready(window)) {
            let summary = window.finish(&mut self.output);
            // A line without frames has no figures, and AnyPS5's tools refuse it.
            if summary.presents > 0 {
                self.output.append_summary(&summary);
            }
            if let Some(complaint) =
                self.output.settings.ab_switch.as_ref().and_then(|name| self.switches.complaint(name))
            {
                sys::report(complaint);
            }
            self.wanted_window = None;
        }
        if let Some(intervals) = &mut self.intervals {
            intervals.write_ready(&is_ready, now_ns, &mut self.output);
        }
        // A hitch's summary stays in its trace: among the runs in the summary file it would skew comparisons.
        for hitch in
            self.hitches.iter_mut().flat_map(|hitches| hitches.sections.extract_if(.., |hitch| is_ready(hitch)))
        {
            hitch.finish(&mut self.output);
        }
    }

    fn open_window(&mut self, opening: Opening) {
        let Some(spec) = self.wanted_window.map(Window::spec) else { return };
        let Some(trace) = self.output.create_trace(None, &spec, opening.at_ns) else { return self.give_up() };
        let window = self.window.insert(Section::new(spec, opening, Some(trace), &self.output).with_durations());
        catch_up(window, &self.counters, &self.recent_batches);
    }

    fn close_repeating_sections(&mut self) {
        self.intervals
            .iter_mut()
            .flat_map(|intervals| &mut intervals.sections)
            .for_each(|interval| interval.close(true));
        self.hitches.iter_mut().for_each(Hitches::forget_frames);
    }

    fn give_up(&mut self) {
        (self.wanted_window, self.intervals, self.hitches) = (None, None, None);
    }

    fn sections(&mut self) -> (impl Iterator<Item = &mut Section>, &Output) {
        let intervals = self.intervals.iter_mut().flat_map(|intervals| &mut intervals.sections);
        let hitches = self.hitches.iter_mut().flat_map(|hitches| &mut hitches.sections);
        (self.window.iter_mut().chain(intervals).chain(hitches), &self.output)
    }
}

/// Gives a new section what was reported before it opened and reaches into it.
fn catch_up(section: &mut Section, counters: &Counters, recent_batches: &VecDeque<Event>) {
    section.inherit(counters);
    recent_batches.iter().for_each(|batch| section.accept(batch));
}
