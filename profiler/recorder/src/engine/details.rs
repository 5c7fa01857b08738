//! Arguments and links, held until their span ends and turns out to be worth writing.

use compact_str::CompactString;
use frametrace_format::{Argument, Value};

use super::shortened;
use crate::table::{Detail, NameId, Text};

const MAX_ARGUMENTS: usize = 16;
/// Far more than open spans hold; only spans that never end get here.
const MAX_PENDING: usize = 4096;

/// A raised signal keeps the thread's track in its high bits, and the time in the rest, which wrap in 18 minutes.
const SIGNAL_TIME_BITS: u32 = 40;
const SIGNAL_TIME_MASK: u64 = (1 << SIGNAL_TIME_BITS) - 1;

pub fn signal_from(track: u32, at_ns: u64) -> u64 {
    u64::from(track).checked_mul(1 << SIGNAL_TIME_BITS).map_or(0, |track| track | at_ns & SIGNAL_TIME_MASK)
}

/// What ended a wait, in the recorder's time.
#[derive(Clone, Copy, Debug)]
pub enum Link {
    Thread { track: u32, at_ns: u64 },
    Batch(u64),
}

#[derive(Debug, Default)]
pub struct Details {
    pub arguments: Vec<Argument>,
    pub link: Option<Link>,
}

/// A span's name and start.
type SpanKey = (NameId, u64);

#[derive(Default)]
pub struct PendingDetails(Vec<(SpanKey, CompactString, Detail<CompactString>)>);

impl PendingDetails {
    pub fn add(&mut self, span: SpanKey, key: &str, detail: Detail<Text<'_>>) {
        if self.0.len() >= MAX_PENDING {
            self.0.drain(..MAX_PENDING / 2);
        }
        self.0.push((span, shortened(key).into(), detail.map_text(|text| shortened(text.as_str()).into())));
    }

    pub fn discard(&mut self, span: SpanKey) {
        self.0.retain(|(owner, ..)| *owner != span);
    }

    pub fn take(&mut self, span: SpanKey, duration_ns: u64) -> Box<Details> {
        let mut details = Box::<Details>::default();
        for (_, key, detail) in self.0.extract_if(.., |(owner, ..)| *owner == span) {
            match detail {
                Detail::Bool(value) => details.set(&key, Value::Bool(value)),
                Detail::Signed(value) => details.set(&key, Value::Signed(value)),
                Detail::Unsigned(value) => details.set(&key, Value::Unsigned(value)),
                Detail::Float(value) => details.set(&key, Value::Float(value)),
                Detail::Text(text) => details.set(&key, Value::Text(text.into())),
                Detail::EndedByBatch(0) => {}
                Detail::EndedByBatch(batch) => details.link = Some(Link::Batch(batch)),
                Detail::EndedBySignal(signal) => {
                    // A signal from before the wait began did not end it.
                    let after_start_ns = signal.wrapping_sub(span.1) & SIGNAL_TIME_MASK;
                    let link =
                        Link::Thread { track: (signal >> SIGNAL_TIME_BITS) as u32, at_ns: span.1 + after_start_ns };
                    details.link = (signal != 0 && after_start_ns <= duration_ns).then_some(link).or(details.link);
                }
            }
        }
        details
    }
}

impl Details {
    fn set(&mut self, key: &str, value: Value) {
        if let Some(earlier) = self.arguments.iter_mut().find(|argument| argument.key == key) {
            earlier.value = value;
        } else if self.arguments.len() < MAX_ARGUMENTS {
            self.arguments.push(Argument { key: key.to_owned().into(), value });
        }
    }
}
