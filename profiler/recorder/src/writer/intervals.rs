//! A summary line every so many seconds.

use std::collections::VecDeque;

use super::bench_file::BenchFile;
use super::output::Output;
use super::section::{Opening, Section};
use crate::settings::seconds;
use crate::sys;

/// How long a line waits for the next frame to end, which shows that it is not the run's last.
const NEXT_FRAME_TIMEOUT_NS: u64 = 2_000_000_000;

pub struct Intervals {
    period_ns: u64,
    /// Oldest first. All but the last are closed, and wait for their late events.
    pub sections: VecDeque<Section>,
    /// Whether the program is ending by itself.
    pub is_exiting: bool,
    bench_file: Option<BenchFile>,
}

impl Intervals {
    pub fn new(period_ns: u64, writes_bench_file: bool) -> Self {
        Self {
            period_ns,
            sections: VecDeque::new(),
            is_exiting: false,
            bench_file: writes_bench_file.then(BenchFile::default),
        }
    }

    /// Closes the open interval if it has lasted long enough, and then gives the one that this frame opens.
    pub fn frame(&mut self, frame: Opening, output: &Output) -> Option<&mut Section> {
        if let Some(open) = self.sections.back_mut().filter(|section| !section.is_closed()) {
            if frame.at_ns - open.opening.at_ns < self.period_ns {
                return None;
            }
            open.close(false);
        }
        Some(self.sections.push_back_mut(Section::new(
            format!("summary_every {}", seconds(self.period_ns)),
            frame,
            None,
            output,
        )))
    }

    pub fn write_ready(&mut self, is_ready: impl Fn(&Section) -> bool, now_ns: u64, output: &mut Output) {
        loop {
            let goes_on = self.sections.iter().skip(1).any(|later| !later.frames_ns.is_empty());
            let is_due = |section: &Section| goes_on || now_ns >= section.latest_ns + NEXT_FRAME_TIMEOUT_NS;
            let Some(section) = self.sections.pop_front_if(|section| is_ready(section) && is_due(section)) else {
                return;
            };
            // A span that turns up after its interval was written is counted in the next.
            if let Some(next) = self.sections.front_mut() {
                next.takes_from_ns = section.takes_from_ns;
            }
            if !section.frames_ns.is_empty() {
                self.write(section, if goes_on { Some(false) } else { self.is_exiting.then_some(true) }, output);
            }
        }
    }

    fn write(&mut self, section: Section, exited: Option<bool>, output: &mut Output) {
        let (start_s, end_s) = (output.run_seconds(section.opening.at_ns), output.run_seconds(section.latest_ns));
        let frames_ns = section.frames_ns.clone();
        let gpu_busy_ns = section.gpu_busy_ns(output).filter(|&(frames, _)| frames == frames_ns.len() as u64);
        let mut summary = section.finish(output);
        (summary.interval_start_s, summary.interval_end_s, summary.exited) = (start_s, end_s, exited);
        output.append_summary(&summary);

        let gpu_busy_ns = gpu_busy_ns.map(|(_, busy_ns)| busy_ns);
        if let Some(Err(error)) =
            self.bench_file.as_mut().map(|file| file.add(&summary, &frames_ns, gpu_busy_ns, output))
        {
            sys::report(format_args!("cannot write the bench file: {error}; it ends here"));
            self.bench_file = None;
        }
    }
}
