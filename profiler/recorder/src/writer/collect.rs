//! Turns messages and the threads' buffers into events, each in its frame.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::mpsc::Receiver;

use frametrace_format::Pipeline;

use super::decode::Decoder;
use super::drain::Drain;
use super::event::{Event, Track, What};
use super::output::Output;
use super::ranges::{Contents, Nester};
use super::schedule::{NoTrace, Progress, Schedule};
use crate::engine::{Ending, Frame, GpuRange, Message, PipelineNews};
use crate::sys;
use crate::table::{Fact, FrameSource};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Round {
    /// Empties the buffers.
    Drain,
    /// Also reads the slots.
    Sweep,
    /// Also makes the files readable up to here.
    Flush,
}

pub struct Collector {
    pub schedule: Schedule,
    messages: Receiver<Message>,
    threads: BTreeMap<u32, Drain>,
    /// Each open queue, and the time before which all its batches are known.
    queues: BTreeMap<u32, (Rc<Track>, u64)>,
    decoder: Decoder,
    nester: Nester,
    source: Option<FrameSource>,
    ending: Option<Ending>,
}

impl Collector {
    pub fn new(output: Output, messages: Receiver<Message>) -> Self {
        Self {
            schedule: Schedule::new(output),
            messages,
            threads: BTreeMap::new(),
            queues: BTreeMap::new(),
            decoder: Decoder::default(),
            nester: Nester::default(),
            source: None,
            ending: None,
        }
    }

    pub fn is_ending(&self) -> bool {
        self.ending.is_some()
    }

    pub fn frames_taken(&self) -> u64 {
        self.decoder.frame_messages
    }

    /// Hands on what has been recorded, and says whether that was everything.
    pub fn round(&mut self, round: Round, now_ns: &dyn Fn() -> u64) -> bool {
        // Each step only takes what the steps after it can explain: a thread's slots are announced before it ends,
        // and a frame before any span names it.
        self.threads.values_mut().for_each(Drain::notice_end);
        let began_ns = now_ns();
        self.receive_until(began_ns);
        let sweeps = round >= Round::Sweep || self.schedule.has_closing_section();
        let mut is_complete = sweeps;
        for thread in self.threads.values_mut() {
            if (sweeps || thread.has_ended) && thread.sweep() {
                thread.complete_before_ns = self.decoder.latest_frame_ns();
            } else {
                is_complete = false;
            }
            thread.measure();
        }
        let counters = if sweeps { self.decoder.sample_counters(now_ns()) } else { Vec::new() };
        let complete_before_ns = self.threads.values().map(|thread| thread.complete_before_ns).min();
        let complete_before_ns = complete_before_ns.unwrap_or_else(|| self.decoder.latest_frame_ns());
        let measured_ns = now_ns();
        self.receive_until(measured_ns);

        self.hand_on_records(measured_ns);
        for (name, at_ns, value) in counters {
            if self.schedule.is_news(name, at_ns, value) {
                self.emit(What::Counter { name, at_ns, value });
            }
        }
        self.decoder.forget_old_frames(complete_before_ns);
        if round == Round::Flush
            && let Some(bytes) = sys::resident_bytes()
        {
            self.emit(What::Resident { at_ns: measured_ns, bytes });
        }

        let settled_ns = self.queues.values().map(|&(_, settled_ns)| settled_ns).fold(began_ns, u64::min);
        let progress = Progress { now_ns: began_ns, complete_before_ns, settled_ns, flushes: round == Round::Flush };
        self.schedule.advance(progress, &self.threads, &mut self.decoder);
        is_complete
    }

    /// Writes whatever is still open, and says why there is no trace if one was asked for.
    pub fn finish(mut self) -> Option<NoTrace> {
        let is_overrun = self.ending == Some(Ending::Overrun);
        if is_overrun {
            let text = "Recording stopped early: frames came faster than they could be written.";
            sys::report(text);
            self.schedule.output.learn(Fact::Note, text.into());
        }
        self.schedule.finish(is_overrun, &self.threads, &mut self.decoder)
    }

    /// Takes the messages sent up to `ns`. Stopping at a later frame keeps a flood of frames from stalling a round.
    fn receive_until(&mut self, ns: u64) {
        while self.decoder.latest_frame_ns() <= ns
            && let Ok(message) = self.messages.try_recv()
        {
            self.handle(message);
        }
    }

    fn handle(&mut self, message: Message) {
        match message {
            Message::Frame(frame) => self.begin_frame(frame),
            Message::Thread { track, name, ring } => {
                let fold_below_ns = self.schedule.output.settings.fold_below_ns;
                self.threads.insert(track, Drain::new(Track::new(track, &name, false), ring, fold_below_ns));
            }
            Message::ThreadName { track, name } => {
                if let Some(thread) = self.threads.get(&track) {
                    thread.track.name.replace(name.into());
                }
            }
            Message::Slot { track, name, slot } => {
                if let Some(thread) = self.threads.get_mut(&track) {
                    thread.slots.push((name, slot));
                }
            }
            Message::Fact(Fact::UntimedBatch, reason) => self.emit(What::Untimed { reason: reason.into() }),
            Message::Fact(fact, text) => self.schedule.output.learn(fact, text),
            Message::Queue { track, description, at_ns } => {
                self.queues.insert(track, (Track::new(track, &description, true), at_ns));
            }
            Message::Batch { track, id, start_ns, end_ns, ranges } => {
                self.add_batch(track, id, (start_ns, end_ns.max(start_ns)), &ranges);
            }
            Message::WithoutRanges { reason, executions } => {
                self.emit(What::WithoutRanges { reason: reason.into(), executions });
            }
            Message::Pipeline(news) => self.add_pipeline_news(news),
            Message::Counts(counts) => {
                for (name, count) in counts {
                    if let Some(name) = self.decoder.name(name) {
                        self.emit(What::Count { name, count });
                    }
                }
            }
            Message::Settle { track, ns: u64::MAX } => drop(self.queues.remove(&track)),
            Message::Settle { track, ns } => {
                self.queues.entry(track).and_modify(|(_, settled_ns)| *settled_ns = ns.max(*settled_ns));
            }
            Message::Switch(name) => self.schedule.add_switch(name),
            Message::Pair(pair) => self.schedule.add_pair(&pair),
            Message::End(ending) => _ = self.ending.get_or_insert(ending),
        }
    }

    fn add_batch(&mut self, track: u32, id: u64, (start_ns, end_ns): (u64, u64), ranges: &[GpuRange]) {
        let Some(track) = self.queues.get(&track).map(|(track, _)| Rc::clone(track)) else { return };
        let nested = self.nester.nest((start_ns, end_ns), ranges, self.schedule.output.settings.fold_below_ns);
        let contents = nested.unwrap_or_else(|| {
            self.emit(What::WithoutRanges { reason: "their ranges overlap without nesting".into(), executions: 1 });
            Contents { self_ns: end_ns - start_ns, ..Contents::default() }
        });
        let contents = Rc::new(Contents { frame_ns: self.decoder.frame_ending(end_ns), ..contents });
        self.emit(What::Batch { track, id, start_ns, end_ns, contents });
    }

    fn add_pipeline_news(&mut self, news: PipelineNews) {
        let update = match news {
            PipelineNews::Created { track, json } => {
                let Ok(pipeline) = serde_json::from_str(&json) else { return };
                let thread = self.threads.get(&track).map_or(String::new(), |it| it.track.name.borrow().to_string());
                return self.schedule.add_pipeline(Pipeline { track, thread, ..pipeline });
            }
            PipelineNews::Named { id, name } => self.schedule.output.pipelines.name(id, name),
            PipelineNews::Used { id } => self.schedule.output.pipelines.note_use(id),
        };
        if let Some((place, mark)) = update {
            self.schedule.update_pipeline(place, &mark);
        }
    }

    fn begin_frame(&mut self, frame: Frame) {
        let latest_ns = self.decoder.latest_frame_ns();
        let Some(thread) = self.threads.get(&frame.track).filter(|_| self.source <= Some(frame.source)) else {
            // It lost a race with the first frame of a better source.
            return self.decoder.push_frame(latest_ns);
        };
        if self.source.replace(frame.source) != Some(frame.source) {
            self.schedule.start_counting(frame.source);
        }
        let frame_ns = frame.at_ns.max(latest_ns + 1);
        self.decoder.push_frame(frame_ns);
        self.schedule.frame(Rc::clone(&thread.track), frame.number, frame_ns, frame.is_in_window);
    }

    fn hand_on_records(&mut self, seen_ns: u64) {
        self.threads.retain(|&track, thread| {
            while let Some(record) = thread.next() {
                if let Some(event) = self.decoder.event(thread, record, seen_ns) {
                    self.schedule.accept(event);
                }
            }
            if thread.has_ended {
                self.schedule.collect_durations(thread, &mut self.decoder);
                self.schedule
                    .accept(Event { frame_ns: self.decoder.latest_frame_ns(), what: What::ThreadEnded { track } });
            }
            !thread.has_ended
        });
    }

    fn emit(&mut self, what: What) {
        self.schedule.accept(Event { frame_ns: self.decoder.latest_frame_ns(), what });
    }
}
