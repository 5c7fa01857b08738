//! A file's text, inflated on a thread of its own while the caller parses it.

use std::io::{self, BufReader, ErrorKind, Read};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::error::{Allowance, MAX_LINE_BYTES, MAX_VALUE_BYTES, Problem};
use super::gunzip::{self, Gunzip};
use super::json::{Cursor, Stop, tree};
use crate::Warning;

/// Large enough to make hand-overs rare, small enough to stay in cache.
const CHUNK_BYTES: usize = 256 << 10;
const CHUNKS_AHEAD: usize = 8;
/// Free bytes at the start of a chunk. The unparsed end of the last one is copied there, which spares copying the chunk.
const HEADROOM: usize = 4 << 10;
/// Many times the longest summary line, or the longest preamble of a log.
const HEAD_BYTES: usize = 200 << 10;

/// Why a piece of text could not be parsed.
pub(super) enum Interruption {
    /// The text ends inside it.
    CutOff,
    /// The text is not JSON from here on.
    Damaged(String),
    /// Nothing can be made of the file.
    Fatal(Problem),
}

impl Interruption {
    /// What to say beside all that was read before it.
    pub fn into_warning(self) -> Result<Warning, Problem> {
        match self {
            Self::CutOff => Ok(Warning::CutOff),
            Self::Damaged(cause) => Ok(Warning::Damaged(cause)),
            Self::Fatal(problem) => Err(problem),
        }
    }
}

impl From<Problem> for Interruption {
    fn from(problem: Problem) -> Self {
        Self::Fatal(problem)
    }
}

/// A window on the text, which moves on as pieces of it are parsed.
pub(super) struct Stream {
    window: Vec<u8>,
    /// Where in the window the unparsed text begins.
    parsed: usize,
    /// Where in the text the window ends.
    received: u64,
    chunks: Receiver<io::Result<Vec<u8>>>,
    spent: Sender<Vec<u8>>,
    /// What ended the text early.
    failure: Option<io::Error>,
    pub allowance: Allowance,
}

/// Runs `parse` on the text of `input`, which may be compressed.
pub(super) fn with_stream<T>(input: impl Read + Send, parse: impl FnOnce(Stream) -> T) -> io::Result<T> {
    let (filled, chunks) = mpsc::sync_channel(CHUNKS_AHEAD);
    let (spent, reusable) = mpsc::channel();
    let allowance = Allowance::default();
    let bytes_read = allowance.bytes_read.clone();
    let input = Counted(input, move |count| _ = bytes_read.fetch_add(count, Ordering::Relaxed));
    thread::scope(|scope| {
        thread::Builder::new().name("inflate".into()).spawn_scoped(scope, move || {
            if let Err(error) = produce(input, &filled, &reusable) {
                // If the parser has stopped, it has no use for the error.
                filled.send(Err(error)).ok();
            }
        })?;
        Ok(parse(Stream { window: Vec::new(), parsed: 0, received: 0, chunks, spent, failure: None, allowance }))
    })
}

/// A reader that tells how many bytes each read gave.
pub(super) struct Counted<R, F>(pub R, pub F);

impl<R: Read, F: FnMut(u64)> Read for Counted<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| (self.1)(count as u64))
    }
}

/// UTF-8 without a byte-order mark, from whichever encoding a mark declares.
fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

fn produce(
    mut input: impl Read,
    filled: &SyncSender<io::Result<Vec<u8>>>,
    reusable: &Receiver<Vec<u8>>,
) -> io::Result<()> {
    let mut magic = Vec::new();
    input.by_ref().take(gunzip::MAGIC.len() as u64).read_to_end(&mut magic)?;
    let input = magic.chain(input);
    let bytes: Box<dyn Read> = if magic == gunzip::MAGIC {
        Box::new(Gunzip::new(BufReader::with_capacity(CHUNK_BYTES, input)))
    } else {
        Box::new(input)
    };
    let mut text = decoded(bytes);
    loop {
        let mut chunk = reusable.try_recv().unwrap_or_default();
        chunk.resize(HEADROOM + CHUNK_BYTES, 0);
        match text.read(&mut chunk[HEADROOM..]) {
            Ok(length) => chunk.truncate(HEADROOM + length),
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        }
        if chunk.len() == HEADROOM || filled.send(Ok(chunk)).is_err() {
            return Ok(());
        }
    }
}

impl Stream {
    /// Parses the next piece. `piece` runs again, on more text, whenever it reaches the window's end.
    pub fn parse<T>(&mut self, mut piece: impl FnMut(&mut Cursor<'_>) -> Result<T, Stop>) -> Result<T, Interruption> {
        self.parse_run(|cursor, _| piece(cursor))
    }

    /// Parses many pieces in one go. After each, `run` sets its second argument to the cursor's position, which is
    /// where it starts again.
    pub fn parse_run<T>(
        &mut self,
        mut run: impl FnMut(&mut Cursor<'_>, &mut usize) -> Result<T, Stop>,
    ) -> Result<T, Interruption> {
        loop {
            let mut cursor = Cursor::new(&self.window, self.parsed);
            match run(&mut cursor, &mut self.parsed) {
                Ok(value) => {
                    self.parsed = cursor.position();
                    return Ok(value);
                }
                Err(Stop::Incomplete) => self.advance()?,
                Err(Stop::TooDeep) => return Err(Problem::TooDeep.into()),
                Err(Stop::Malformed) => {
                    let at = self.received - (self.window.len() - cursor.position()) as u64;
                    return Err(Interruption::Damaged(format!("invalid JSON at byte {at}")));
                }
            }
        }
    }

    /// The next token's first byte, or `None` for a byte that no token starts with.
    pub fn peek(&mut self) -> Result<Option<u8>, Interruption> {
        self.parse(|cursor| match cursor.peek() {
            Err(Stop::Malformed) => Ok(None),
            next => next.map(Some),
        })
    }

    /// The start of the text, by which its format is told. Whatever cut it short is met again when it is parsed.
    pub fn head(&mut self) -> &[u8] {
        self.at_least(HEAD_BYTES)
    }

    /// Likewise, but this many bytes of it if there are so many.
    pub fn at_least(&mut self, bytes: usize) -> &[u8] {
        while self.unparsed().len() < bytes && self.advance().is_ok() {}
        self.unparsed()
    }

    fn unparsed(&self) -> &[u8] {
        &self.window[self.parsed..]
    }

    /// The next line, and whether a line break ended it. `break_at` finds the CR or LF that does, and may look ahead.
    pub fn line(&mut self, break_at: fn(&[u8]) -> Option<usize>) -> Result<(&[u8], bool), Interruption> {
        self.head();
        loop {
            let start = self.parsed;
            let length = break_at(&self.window[start..]);
            if length.unwrap_or(self.window.len() - start) > MAX_LINE_BYTES {
                return Err(Problem::LineTooLong.into());
            }
            if let Some(length) = length {
                self.parsed += length + 1;
                self.parsed += usize::from(self.window[start + length..].starts_with(b"\r\n"));
                return Ok((&self.window[start..start + length], true));
            }
            match self.advance() {
                Err(Interruption::CutOff) if !self.unparsed().is_empty() && self.ended_cleanly() => {
                    let start = std::mem::replace(&mut self.parsed, self.window.len());
                    return Ok((&self.window[start..], false));
                }
                outcome => outcome?,
            }
        }
    }

    /// All the text that is left, and a warning if it ends early. Like one value, it is held whole.
    pub fn rest(mut self, max_bytes: usize) -> Result<(Vec<u8>, Option<Warning>), Problem> {
        loop {
            match self.advance_within(max_bytes) {
                Ok(()) => {}
                Err(Interruption::Fatal(Problem::ValueTooLarge)) => return Err(Problem::TextTooLarge),
                Err(end) => {
                    self.window.drain(..self.parsed);
                    return self.warning_at_end(end).map(|warning| (self.window, warning));
                }
            }
        }
    }

    /// What to say when a text that has no closing bracket runs out.
    pub fn warning_at_end(&self, end: Interruption) -> Result<Option<Warning>, Problem> {
        match end {
            Interruption::CutOff if self.ended_cleanly() => Ok(None),
            end => end.into_warning().map(Some),
        }
    }

    /// Calls `member` with each key of an object, to parse its value. Any other value is skipped.
    pub fn each_member(
        &mut self,
        mut member: impl FnMut(&mut Self, &str) -> Result<(), Interruption>,
    ) -> Result<(), Interruption> {
        self.each_within(*b"{}", |stream| {
            let key = stream.parse(|cursor| Ok(cursor.key()?.decoded()))?;
            member(stream, &key)
        })
    }

    /// Calls `item` to parse each thing between these brackets. Any other value is skipped.
    pub fn each_within(
        &mut self,
        [opening, closing]: [u8; 2],
        mut item: impl FnMut(&mut Self) -> Result<(), Interruption>,
    ) -> Result<(), Interruption> {
        if !self.parse(|cursor| cursor.take(opening))? {
            return self.skip_value();
        }
        let mut has_more = !self.parse(|cursor| cursor.take(closing))?;
        while has_more {
            item(self)?;
            has_more = self.parse(|cursor| Ok(cursor.has_more(closing)? && !cursor.take(closing)?))?;
        }
        Ok(())
    }

    pub fn skip_value(&mut self) -> Result<(), Interruption> {
        self.parse(|cursor| cursor.scalar().map(drop))
    }

    /// The next value, as [`tree`] gives it.
    pub fn small_value(&mut self) -> Result<serde_json::Value, Interruption> {
        self.parse(|cursor| cursor.raw_value().map(tree))
    }

    /// Whether the text ran out where its file did, with every checksum right.
    pub fn ended_cleanly(&self) -> bool {
        self.failure.is_none()
    }

    fn append(&mut self, mut chunk: Vec<u8>) {
        self.received += (chunk.len() - HEADROOM) as u64;
        if let Some(start) = HEADROOM.checked_sub(self.unparsed().len()) {
            chunk[start..HEADROOM].copy_from_slice(self.unparsed());
            std::mem::swap(&mut self.window, &mut chunk);
            self.parsed = start;
        } else {
            self.window.drain(..std::mem::take(&mut self.parsed));
            self.window.extend_from_slice(&chunk[HEADROOM..]);
        }
        // The producer is gone once it has sent the last chunk.
        self.spent.send(chunk).ok();
    }

    /// Drops the parsed text and at least doubles the rest, so that parsing a long piece again stays linear.
    fn advance(&mut self) -> Result<(), Interruption> {
        self.advance_within(MAX_VALUE_BYTES)
    }

    fn advance_within(&mut self, max_bytes: usize) -> Result<(), Interruption> {
        let unparsed = self.unparsed().len();
        if unparsed > max_bytes {
            return Err(Problem::ValueTooLarge.into());
        }
        while self.unparsed().len() <= max_bytes.min(2 * unparsed) {
            match self.chunks.recv() {
                Ok(Ok(chunk)) => self.append(chunk),
                Ok(Err(error)) => self.failure = Some(error),
                Err(mpsc::RecvError) => break,
            }
        }
        if self.unparsed().len() > unparsed {
            return Ok(());
        }
        Err(match &self.failure {
            None => Interruption::CutOff,
            Some(error) => match error.kind() {
                ErrorKind::UnexpectedEof => Interruption::CutOff,
                ErrorKind::InvalidData => Interruption::Damaged(error.to_string()),
                ErrorKind::FileTooLarge => Problem::TooInflated.into(),
                kind => Problem::Io(io::Error::new(kind, error.to_string())).into(),
            },
        })
    }
}
