//! Saves the seconds around each slow frame.

use super::backlog::Backlog;
use super::event::{Event, What};
use super::output::Output;
use super::section::{Opening, Section};
use super::tally::Counters;

const KEPT_AFTER_NS: u64 = 1_000_000_000;
/// A frame that has taken this long is saved while it lasts, since a hang tends to end in a kill.
const HANG_NS: u64 = 400_000_000;

pub struct Hitches {
    slow_ns: u64,
    files_left: u64,
    backlog: Backlog,
    latest_frame: Option<Opening>,
    /// Only the last may be open.
    pub sections: Vec<Section>,
    /// When the open section's slow frame ended. Until it has, the section is kept on trial.
    slow_end_ns: Option<u64>,
}

impl Hitches {
    pub fn new(slow_ns: u64, files: u64) -> Self {
        Self {
            slow_ns,
            files_left: files,
            backlog: Backlog::default(),
            latest_frame: None,
            sections: Vec::new(),
            slow_end_ns: None,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.files_left == 0 && self.sections.is_empty()
    }

    /// Takes an event that the sections have been given.
    pub fn remember(&mut self, event: Event, counters: &Counters, output: &mut Output) {
        let What::Frame { number, pipelines, .. } = event.what else {
            self.backlog.push(event);
            if self.backlog.is_filled_by_one_frame() {
                self.open(counters, output);
            }
            return;
        };
        let at_ns = event.frame_ns;
        self.backlog.push(event);
        if self.latest_frame.is_some_and(|ended| at_ns - ended.at_ns >= self.slow_ns) {
            self.open(counters, output);
            if self.open_section().is_some() {
                self.slow_end_ns.get_or_insert(at_ns);
            }
        }
        self.latest_frame = Some(Opening { number, at_ns, pipelines });
        if self.slow_end_ns.is_none_or(|slow_end_ns| at_ns - slow_end_ns >= KEPT_AFTER_NS) {
            self.close(false);
        }
    }

    pub fn watch_for_hang(&mut self, now_ns: u64, counters: &Counters, output: &mut Output) {
        if self.latest_frame.is_some_and(|frame| now_ns.saturating_sub(frame.at_ns) >= self.slow_ns.max(HANG_NS)) {
            self.open(counters, output);
        }
    }

    /// Closes the open section, or takes it back if no slow frame has ended in it.
    pub fn close(&mut self, cut_short: bool) {
        let is_confirmed = self.slow_end_ns.take().is_some();
        let Some(section) = self.open_section() else { return };
        if is_confirmed {
            section.close(cut_short);
        } else if let Some(trace) = self.sections.pop().and_then(|section| section.trace) {
            trace.remove();
            self.files_left += 1;
        }
    }

    pub fn forget_frames(&mut self) {
        self.close(true);
        (self.backlog, self.latest_frame) = (Backlog::default(), None);
    }

    fn open_section(&mut self) -> Option<&mut Section> {
        self.sections.last_mut().filter(|section| !section.is_closed())
    }

    fn open(&mut self, counters: &Counters, output: &mut Output) {
        let (Some(opening), Some(slow)) = (self.backlog.opening(), self.latest_frame) else { return };
        if self.files_left == 0 || self.open_section().is_some() {
            return;
        }
        let spec = format!("hitch {}", slow.number);
        let Some(mut trace) = output.create_trace(Some(&format!("-hitch-{}", slow.number)), &spec, opening.at_ns)
        else {
            self.files_left = 0;
            return;
        };
        self.files_left -= 1;
        trace.skip_pipelines(opening.pipelines);
        let section = self.sections.push_mut(Section::new(spec, opening, Some(trace), output));
        section.inherit(counters);
        self.backlog.events().for_each(|event| section.accept(event));
    }
}
