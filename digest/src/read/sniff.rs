//! Tells a file's format from the start of its text.

use super::error::{MAX_TREE_BYTES, Problem};
use super::json::{Cursor, Stop};
use super::stream::{Interruption, Stream};
use super::summary;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Trace,
    /// Trace events, one after another, with no array around them.
    BareEvents,
    Summaries,
    Bench,
    CapFrameX,
    /// Anything else may be a frame log in columns.
    Table,
}

impl Format {
    pub fn description(self) -> &'static str {
        match self {
            Self::Trace | Self::BareEvents => "a trace",
            Self::Summaries => "a summary file",
            Self::Bench => "a bench file",
            Self::CapFrameX | Self::Table => "a frame log",
        }
    }
}

pub(super) fn format(stream: &mut Stream) -> Result<Format, Problem> {
    // The key that tells may follow a long value, such as a summary line's variables.
    let mut length = stream.head().len();
    while length <= MAX_TREE_BYTES && ends_before_key(stream.head()) && stream.at_least(2 * length).len() > length {
        length = stream.head().len();
    }
    let head = stream.head();
    let mut cursor = Cursor::new(head, 0);
    let first = cursor.peek();
    let is_array = cursor.take(b'[') == Ok(true);
    let by_key = telling_key(cursor).ok().flatten().map(|format| match format {
        Format::BareEvents if is_array => Format::Trace,
        format => format,
    });
    Ok(match (by_key, first) {
        (Some(format), _) => format,
        // The first line may be torn, or be prose around pasted lines.
        _ if summary::holds_line(head) => Format::Summaries,
        (None, Ok(b'{' | b'[')) => Format::Trace,
        (None, Err(Stop::Incomplete)) => match stream.peek() {
            Err(Interruption::CutOff) if stream.ended_cleanly() => return Err(Problem::Empty),
            // Reading a trace meets the same failure, and words it.
            _ => Format::Trace,
        },
        (None, _) => Format::Table,
    })
}

fn ends_before_key(head: &[u8]) -> bool {
    let mut cursor = Cursor::new(head, 0);
    cursor.take(b'[').is_ok() && matches!(telling_key(cursor), Err(Stop::Incomplete))
}

fn telling_key(mut cursor: Cursor<'_>) -> Result<Option<Format>, Stop> {
    cursor.expect(b'{')?;
    loop {
        match &*cursor.key()?.bytes() {
            b"traceEvents" | b"otherData" => return Ok(Some(Format::Trace)),
            b"ph" => return Ok(Some(Format::BareEvents)),
            b"presents" => return Ok(Some(Format::Summaries)),
            b"Runs" => return Ok(Some(Format::CapFrameX)),
            key => {
                if cursor.scalar()?.bytes().starts_with(b"aps5-bench") && key == b"format" {
                    return Ok(Some(Format::Bench));
                }
            }
        }
        if !cursor.has_more(b'}')? {
            return Ok(None);
        }
    }
}
