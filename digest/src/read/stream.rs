//! A file's text, inflated on a thread of its own while the caller parses it.

use std::io::{self, BufReader, ErrorKind, Read};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::error::{MAX_VALUE_BYTES, Problem};
use super::gunzip::{self, Gunzip};
use super::json::{Cursor, Stop};

/// Large enough to make hand-overs rare, small enough to stay in cache.
const CHUNK_BYTES: usize = 256 << 10;
const CHUNKS_AHEAD: usize = 8;

/// Why a piece of text could not be parsed.
pub(super) enum Interruption {
    /// The text ends inside it.
    CutOff,
    /// The text is not JSON from here on.
    Damaged(String),
    /// Nothing can be made of the file.
    Fatal(Problem),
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
    /// Where in the text the window begins.
    offset: u64,
    chunks: Receiver<io::Result<Vec<u8>>>,
    spent: Sender<Vec<u8>>,
    /// What ended the text early.
    failure: Option<io::Error>,
}

/// Runs `parse` on the text of `input`, which may be compressed.
pub(super) fn with_stream<T>(input: impl Read + Send, parse: impl FnOnce(Stream) -> T) -> io::Result<T> {
    let (filled, chunks) = mpsc::sync_channel(CHUNKS_AHEAD);
    let (spent, reusable) = mpsc::channel();
    thread::scope(|scope| {
        thread::Builder::new().name("inflate".into()).spawn_scoped(scope, move || {
            if let Err(error) = produce(input, &filled, &reusable) {
                // If the parser has stopped, it has no use for the error.
                filled.send(Err(error)).ok();
            }
        })?;
        Ok(parse(Stream { window: Vec::new(), parsed: 0, offset: 0, chunks, spent, failure: None }))
    })
}

/// UTF-8 without a byte-order mark, from whichever encoding a mark declares.
pub(super) fn decoded(bytes: impl Read) -> impl Read {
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
        chunk.resize(CHUNK_BYTES, 0);
        match text.read(&mut chunk) {
            Ok(length) => chunk.truncate(length),
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => return Err(error),
        }
        if chunk.is_empty() || filled.send(Ok(chunk)).is_err() {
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
                    let at = self.offset + cursor.position() as u64;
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

    /// Whether the text ran out where its file did, with every checksum right.
    pub fn ended_cleanly(&self) -> bool {
        self.failure.is_none()
    }

    /// Drops the parsed text and at least doubles the rest, so that parsing a long piece again stays linear.
    fn advance(&mut self) -> Result<(), Interruption> {
        self.window.drain(..self.parsed);
        self.offset += std::mem::take(&mut self.parsed) as u64;
        let unparsed = self.window.len();
        if unparsed > MAX_VALUE_BYTES {
            return Err(Problem::ValueTooLarge.into());
        }
        while self.window.len() <= MAX_VALUE_BYTES.min(2 * unparsed) {
            match self.chunks.recv() {
                Ok(Ok(chunk)) => {
                    self.window.extend_from_slice(&chunk);
                    // The producer is gone once it has sent the last chunk.
                    self.spent.send(chunk).ok();
                }
                Ok(Err(error)) => self.failure = Some(error),
                Err(mpsc::RecvError) => break,
            }
        }
        if self.window.len() > unparsed {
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
