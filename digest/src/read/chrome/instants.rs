//! Instants that mean something: presents, folded spans, Frametrace's marks and AnyPS5's loss markers.

use frametrace_format::{Mark, Totals, names};
use serde_json::json;

use super::Builder;
use super::event::Event;
use crate::read::error::Problem;
use crate::read::json::{tree, whole_number};
use crate::{Folded, GpuSettled, Warning};

impl Builder {
    #[inline(never)]
    pub(super) fn add_instant(&mut self, event: &Event<'_>, at_ns: i64) -> Result<(), Problem> {
        let name = self.name(event.name)?;
        let number = |key| event.argument(key).and_then(|text| whole_number(&text.bytes()));
        match &self.capture.names[name] {
            names::PRESENT => self.presents.push((at_ns, number(names::PRESENT))),
            "trace buffer full" => self.add_loss(event, Some(at_ns), number("events_lost"))?,
            "trace snapshot events omitted" => {
                self.add_loss(event, Some(at_ns), number("events_omitted_in_snapshot"))?;
            }
            "trace buffer overwritten" => self.add_loss(event, None, number("events_overwritten"))?,
            names::FOLDED => self.add_folded(event, at_ns)?,
            // The header may come last, in a file that was saved again, so any instant may be a mark.
            other => match (!self.plain_instants.contains(&name)).then(|| mark(other, event.arguments)).flatten() {
                Some(mark) => self.add_mark(event, at_ns, mark)?,
                None => {
                    self.plain_instants.insert(name);
                    self.track(event)?.track.instants.push((at_ns, name));
                }
            },
        }
        Ok(())
    }

    /// Without a time from which events are missing, it is the oldest that were lost.
    fn add_loss(&mut self, event: &Event<'_>, from_ns: Option<i64>, count: Option<u64>) -> Result<(), Problem> {
        let builder = self.track(event)?;
        builder.events_lost = builder.events_lost.saturating_add(count.unwrap_or(1));
        builder.was_overwritten |= from_ns.is_none();
        builder.track.lost_after_ns = builder.track.lost_after_ns.into_iter().chain(from_ns).min();
        Ok(())
    }

    fn add_folded(&mut self, event: &Event<'_>, at_ns: i64) -> Result<(), Problem> {
        let is_wait = event.category.is(names::WAIT);
        for (key, json) in event.each_argument() {
            let Ok([count, total_ns, self_ns]) = serde_json::from_slice::<[u64; 3]>(json) else {
                self.unusable_events += u64::from(self.capture.header.is_some());
                continue;
            };
            let totals = Totals { count, total_ns, self_ns };
            let folded = Folded { name: self.name(key)?, at_ns, until_ns: event.until_ns, is_wait, totals };
            self.track(event)?.track.folded.push(folded);
        }
        Ok(())
    }

    fn add_mark(&mut self, event: &Event<'_>, at_ns: i64, mark: Mark) -> Result<(), Problem> {
        let capture = &mut self.capture;
        match mark {
            Mark::WindowEnd { cut_short } => {
                self.window_end_ns = Some(at_ns);
                capture.warnings.extend(cut_short.then_some(Warning::CutShort));
            }
            Mark::GpuSettled { frames, busy_ns } => capture.gpu_settled = Some(GpuSettled { frames, busy_ns }),
            Mark::GpuUntimed { reason, count } => {
                let total = self.untimed.entry(reason).or_default();
                *total = total.saturating_add(count);
            }
            Mark::FoldThreshold { below_ns } => {
                let usual_ns = capture.header.as_ref().map_or(0, |header| header.fold_below_ns);
                self.track(event)?.has_raised_threshold |= below_ns.is_none_or(|ns| ns > usual_ns);
            }
            Mark::SizeLimit { bytes } => {
                capture.is_size_limited = true;
                capture.warnings.push(Warning::SizeLimit(bytes));
            }
            Mark::Note { text } => capture.warnings.push(Warning::Note(text)),
        }
        Ok(())
    }
}

fn mark(name: &str, arguments: &[u8]) -> Option<Mark> {
    serde_json::from_value(json!({ "name": name, "args": tree(arguments) })).ok()
}
