//! Guest memory, and the shader binaries in it.
//!
//! A binary is [`MAGIC`], the number of code words, and the name and entry state as a text. Its code starts
//! [`HEADER_BYTES`] in. A text is its length in bytes and then its UTF-8, padded to a word.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rdna_recompiler::request::{EntryState, Shader};
use rdna_recompiler::resources::GuestMemory;

use crate::Error;

const MAGIC: u32 = u32::from_le_bytes(*b"SHDR");
pub(crate) const HEADER_BYTES: u64 = 1024;

/// A view of guest memory that any thread can hold. Handing a submission over orders the writes before it.
#[derive(Clone, Copy)]
pub struct Memory<'a> {
    words: &'a [AtomicU32],
}

/// A shader, as read from guest memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShaderBinary {
    /// What the game calls it.
    pub name: String,
    /// Its code and entry state.
    pub shader: Shader,
    /// The address of its first instruction.
    pub code_address: u64,
}

impl<'a> Memory<'a> {
    /// The address of the first word. The shaders' compiler assumes this high half of its 32-bit pointers.
    pub const BASE: u64 = 0xffff_8000_0010_0000;
    /// The size that a game needs.
    pub const BYTES: u64 = 16 << 20;

    /// A view of `words`, which are [`Self::BYTES`] of zeros before a game starts.
    pub fn new(words: &'a [AtomicU32]) -> Self {
        Self { words }
    }

    /// Reads the shader whose header is at `address`.
    pub fn shader(self, address: u64) -> Result<ShaderBinary, Error> {
        let refuse = |cause: &str| Error::Shader { address, cause: cause.to_owned() };
        let mut header = self.read(address, HEADER_BYTES as u32 / 4).ok_or_else(|| refuse(OUTSIDE))?;
        if header.word() != Ok(MAGIC) {
            return Err(refuse("has no header"));
        }
        let code_words = header.word().map_err(refuse)?;
        let (name, entry): (String, EntryState) = serde_json::from_str(&header.text().map_err(refuse)?)
            .map_err(|error| refuse(&format!("has a damaged header: {error}")))?;
        let code_address = address + HEADER_BYTES;
        let code = self.read(code_address, code_words).ok_or_else(|| refuse("runs past the end of guest memory"))?;
        Ok(ShaderBinary { name, shader: Shader::new(code.collect::<Vec<_>>(), entry), code_address })
    }

    pub(crate) fn read(self, address: u64, words: u32) -> Option<Reader<'a>> {
        self.range(address, words as usize).map(Reader)
    }

    /// # Panics
    /// If the words lie outside guest memory, which is a bug in the game.
    pub(crate) fn write(self, address: u64, words: &[u32]) {
        let cells = self.range(address, words.len()).expect("the game stays inside guest memory");
        cells.iter().zip(words).for_each(|(cell, &word)| cell.store(word, Relaxed));
    }

    fn range(self, address: u64, words: usize) -> Option<&'a [AtomicU32]> {
        let offset = address.checked_sub(Self::BASE).filter(|offset| offset.is_multiple_of(4))?;
        self.words.get(usize::try_from(offset / 4).ok()?..)?.get(..words)
    }
}

impl GuestMemory for Memory<'_> {
    fn read_word(&self, address: u64) -> Option<u32> {
        self.read(address, 1)?.next()
    }

    fn bytes_from(&self, address: u64) -> u64 {
        address.checked_sub(Self::BASE).map_or(0, |offset| (4 * self.words.len() as u64).saturating_sub(offset))
    }
}

pub(crate) const OUTSIDE: &str = "is not at a word of guest memory, or runs past its end";
const CUT_OFF: &str = "is cut off";

/// Takes values off the front of some guest words. An error is the end of a sentence about them.
pub(crate) struct Reader<'a>(&'a [AtomicU32]);

impl Reader<'_> {
    pub fn words_left(&self) -> usize {
        self.0.len()
    }

    pub fn part(&mut self, words: u32) -> Result<Self, &'static str> {
        self.0.split_off(..words as usize).map(Self).ok_or(CUT_OFF)
    }

    pub fn word(&mut self) -> Result<u32, &'static str> {
        self.next().ok_or(CUT_OFF)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u32; N], &'static str> {
        let part = self.part(N as u32)?;
        Ok(std::array::from_fn(|index| part.0[index].load(Relaxed)))
    }

    pub fn address(&mut self) -> Result<u64, &'static str> {
        self.array().map(|[low, high]| u64::from(high) << 32 | u64::from(low))
    }

    pub fn text(&mut self) -> Result<String, &'static str> {
        let bytes = self.word()?;
        let text = self.part(bytes.div_ceil(4))?.flat_map(u32::to_le_bytes).take(bytes as usize);
        String::from_utf8(text.collect()).map_err(|_| "has a text that is not UTF-8")
    }
}

impl Iterator for Reader<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0.split_off_first().map(|word| word.load(Relaxed))
    }
}

/// The words that [`Reader::text`] reads.
pub(crate) fn text_words(text: &str) -> impl Iterator<Item = u32> {
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    std::iter::once(text.len() as u32).chain(text.as_bytes().chunks(4).map(word))
}

/// The start of a binary.
pub(crate) fn header_words(name: &str, shader: &Shader) -> Vec<u32> {
    let text = serde_json::json!([name, shader.entry]).to_string();
    [MAGIC, shader.code.len() as u32].into_iter().chain(text_words(&text)).collect()
}
