//! Drives lanes and the writer by hand, with a made-up clock, and reads the files back with the digest.

#[path = "../../../tests/recording/files.rs"]
mod files;
mod folding;
mod inside;
mod sections;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::sync::mpsc::{self, Sender};

use frametrace_format::Summary;
use tempfile::TempDir;
use trace_digest::Capture;

use self::files::Files;
use super::*;
use crate::engine::{Ended, Lane, NAMES};
use crate::table::{FrameSource, Kind, Moment};

const US: u64 = 1000;
const MS: u64 = 1000 * US;

struct Rig {
    dir: TempDir,
    settings: Settings,
    frames: Frames,
    sender: Sender<Message>,
    collector: Collector,
    threads: Vec<(Lane, Cell<u64>)>,
    now_ns: u64,
}

impl Rig {
    fn new(variables: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let variables =
            format!("FRAMETRACE=1;FRAMETRACE_BUILD=test;FRAMETRACE_DIR={};{variables}", dir.path().display());
        let settings = crate::settings::tests::parse(&variables).unwrap().unwrap();
        let (sender, messages) = mpsc::channel();
        let lane = |index: u32| Lane::open(index + 1, format!("queue worker {index}"), &settings, sender.clone());
        let threads = (0..3).map(|index| (lane(index), Cell::new(0))).collect();
        let collector = Collector::new(Output::new(settings.clone(), BTreeMap::new()), messages);
        Self { dir, settings, frames: Frames::new(), sender, collector, threads, now_ns: 1000 * MS }
    }

    fn send(&self, message: Message) {
        self.sender.send(message).unwrap();
    }

    fn frame_from(&mut self, source: FrameSource) {
        if self.frames.elect(source) {
            self.frames.advance(self.settings.window, (source, 1, self.now_ns), &self.sender);
        }
        self.now_ns += 10;
    }

    /// Ends frames of these lengths, each filled by one span, with the writer keeping up.
    fn frames(&mut self, lengths_ms: impl IntoIterator<Item = u64>) {
        for length_ms in lengths_ms {
            self.span(0, "work", length_ms * MS - 10);
            self.frame();
            self.round(Round::Flush);
        }
    }

    fn frame(&mut self) {
        self.frame_from(FrameSource::Calls);
    }

    fn begin(&self, thread: usize) -> Moment {
        Moment { at_ns: self.now_ns, ended_ns: self.threads[thread].1.get() }
    }

    fn end(&mut self, thread: usize, name: &str, start: Moment) {
        let (lane, ended_ns) = &mut self.threads[thread];
        let name = NAMES.intern(name, if name.ends_with("wait") { Kind::Wait } else { Kind::Work });
        let (span, epoch) = (Ended::new(start, self.now_ns, ended_ns), self.frames.epoch());
        if !lane.try_fold(name, epoch, span) {
            lane.record(name, epoch, span, false);
        }
    }

    fn span(&mut self, thread: usize, name: &str, duration_ns: u64) {
        let start = self.begin(thread);
        self.now_ns += duration_ns;
        self.end(thread, name, start);
    }

    fn round(&mut self, round: Round) {
        self.collector.round(round, &|| self.now_ns);
    }

    fn files(&self) -> Files {
        Files::read(self.dir.path())
    }

    fn exit(mut self) -> Files {
        self.round(Round::Sweep);
        self.collector.finish();
        Files::read(self.dir.path())
    }
}
