//! Guest memory: one arena, cut into allocations.

use std::ops::Range;

use rdna_recompiler::resources::{BufferDescriptor, GuestMemory};

/// Images need this alignment, and no device asks for more.
const ALIGNMENT: usize = 256;
/// Fills the gap around each allocation, so that a stray read shows.
const GAP_BYTE: u8 = 0xa5;

/// Guest memory. Every address has the high half `0xffff8000`, which RADV's code assumes of its 32-bit pointers.
#[derive(Clone, PartialEq, Eq)]
pub struct Memory {
    pub(super) arena: Vec<u8>,
    allocations: Vec<Range<usize>>,
}

impl Default for Memory {
    fn default() -> Self {
        Self { arena: vec![GAP_BYTE; ALIGNMENT], allocations: Vec::new() }
    }
}

impl Memory {
    /// The address of the arena's first byte.
    pub const BASE: u64 = 0xffff_8000_0010_0000;

    /// Allocates a copy of `bytes`, and returns its address, a multiple of 256.
    pub fn add(&mut self, bytes: &[u8]) -> u64 {
        let start = self.arena.len();
        self.arena.extend_from_slice(bytes);
        self.allocations.push(start..self.arena.len());
        self.arena.resize(self.arena.len().next_multiple_of(ALIGNMENT) + ALIGNMENT, GAP_BYTE);
        Self::BASE + start as u64
    }

    /// Allocates a copy of `words`.
    pub fn add_words(&mut self, words: &[u32]) -> u64 {
        self.add(&bytes_of(words))
    }

    /// Allocates `parts` with no gaps between them, so that one pointer reaches all, and a table ends where its part does.
    pub fn add_parts(&mut self, parts: &[Vec<u32>]) -> u64 {
        let mut end = self.arena.len();
        let address = self.add_words(&parts.concat());
        self.allocations.pop();
        for part in parts {
            let start = end;
            end += 4 * part.len();
            self.allocations.push(start..end);
        }
        address
    }

    /// Allocates a copy of `words`, and describes it as a raw buffer.
    pub fn add_buffer(&mut self, words: &[u32]) -> BufferDescriptor {
        BufferDescriptor::raw(self.add_words(words), 4 * words.len() as u32)
    }

    /// The bytes from `address` to the end of its allocation; none if it is in none.
    pub fn bytes(&self, address: u64) -> &[u8] {
        &self.arena[self.rest(address)]
    }

    /// The same bytes, to change.
    pub fn bytes_mut(&mut self, address: u64) -> &mut [u8] {
        let rest = self.rest(address);
        &mut self.arena[rest]
    }

    /// The same bytes as words.
    pub fn words(&self, address: u64) -> Vec<u32> {
        words_of(self.bytes(address))
    }

    /// The address of a byte outside every allocation that has been written.
    pub fn stray_write(&self) -> Option<u64> {
        let starts = [0].into_iter().chain(self.allocations.iter().map(|allocation| allocation.end));
        let ends = self.allocations.iter().map(|allocation| allocation.start).chain([self.arena.len()]);
        let mut gaps = starts.zip(ends).flat_map(|(start, end)| start..end);
        gaps.find(|&at| self.arena[at] != GAP_BYTE).map(|at| Self::BASE + at as u64)
    }

    fn rest(&self, address: u64) -> Range<usize> {
        let at = address.wrapping_sub(Self::BASE) as usize;
        let next = self.allocations.get(self.allocations.partition_point(|allocation| allocation.end <= at));
        next.filter(|allocation| allocation.contains(&at)).map_or(0..0, |allocation| at..allocation.end)
    }
}

impl GuestMemory for Memory {
    fn read_word(&self, address: u64) -> Option<u32> {
        self.bytes(address).first_chunk().map(|&word| u32::from_le_bytes(word))
    }

    fn bytes_from(&self, address: u64) -> u64 {
        self.bytes(address).len() as u64
    }
}

/// Words as little-endian bytes.
pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened()
}

/// Little-endian bytes as whole words.
pub fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}
