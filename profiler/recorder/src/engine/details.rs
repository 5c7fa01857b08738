//! Arguments and links, held until their span ends and turns out to be worth writing.

use compact_str::CompactString;
use frametrace_format::{Argument, Value};

use super::shortened;
use crate::table::{Detail, NameId};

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

enum Held {
    Number(CompactString, Value),
    Text(CompactString, CompactString),
    Signal(u64),
    Batch(u64),
}

#[derive(Default)]
pub struct PendingDetails(Vec<(SpanKey, Held)>);

impl PendingDetails {
    pub fn add(&mut self, span: SpanKey, key: &str, detail: Detail<'_>) {
        if self.0.len() >= MAX_PENDING {
            self.0.drain(..MAX_PENDING / 2);
        }
        let key = shortened(key).into();
        let held = match detail {
            Detail::Bool(value) => Held::Number(key, Value::Bool(value)),
            Detail::Signed(value) => Held::Number(key, Value::Signed(value)),
            Detail::Unsigned(value) => Held::Number(key, Value::Unsigned(value)),
            Detail::Float(value) => Held::Number(key, Value::Float(value)),
            Detail::Text(text) => Held::Text(key, shortened(text.as_str()).into()),
            Detail::EndedBySignal(signal) => Held::Signal(signal),
            Detail::EndedByBatch(batch) => Held::Batch(batch),
        };
        self.0.push((span, held));
    }

    pub fn discard(&mut self, span: SpanKey) {
        self.0.retain(|(owner, _)| *owner != span);
    }

    pub fn take(&mut self, span: SpanKey, duration_ns: u64) -> Box<Details> {
        let mut details = Box::<Details>::default();
        for (_, held) in self.0.extract_if(.., |(owner, _)| *owner == span) {
            match held {
                Held::Number(key, value) => details.set(&key, value),
                Held::Text(key, text) => details.set(&key, Value::Text(text.into())),
                Held::Batch(0) => {}
                Held::Batch(batch) => details.link = Some(Link::Batch(batch)),
                Held::Signal(signal) => {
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
