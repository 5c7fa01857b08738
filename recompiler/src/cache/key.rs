//! What the caches look things up by.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use xxhash_rust::xxh3::xxh3_128;

use crate::request::{Options, Request, Shader, Specialization, Target};

/// 128 bits that stand for some content. Two words, since a `u128` would pad the tables' entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Digest([u64; 2]);

impl Digest {
    pub fn of(value: &(impl Hash + ?Sized)) -> Self {
        let mut gatherer = Gatherer { bytes: [0; Gatherer::ROOM], len: 0 };
        value.hash(&mut gatherer);
        gatherer.digest()
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        let hash = xxh3_128(bytes);
        Self([(hash >> 64) as u64, hash as u64])
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:016x}{:016x}", self.0[0], self.0[1])
    }
}

/// Gathers what `Hash` writes, as hashing it at once is much faster than in pieces of a few bytes.
struct Gatherer {
    bytes: [u8; Self::ROOM],
    len: usize,
}

impl Gatherer {
    const ROOM: usize = 256;

    fn digest(&self) -> Digest {
        Digest::of_bytes(&self.bytes[..self.len])
    }

    /// Replaces what is gathered by its digest, and that of `more`.
    #[cold]
    fn condense(&mut self, more: &[u8]) {
        let digests = [self.digest().0, Digest::of_bytes(more).0];
        self.len = 0;
        digests.as_flattened().iter().for_each(|&word| self.write_u64(word));
    }
}

impl Hasher for Gatherer {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        let end = self.len + bytes.len();
        match self.bytes.get_mut(self.len..end) {
            Some(room) => {
                room.copy_from_slice(bytes);
                self.len = end;
            }
            None => self.condense(bytes),
        }
    }

    /// Enum discriminants, which are most of a key.
    #[inline(always)]
    fn write_isize(&mut self, value: isize) {
        match u8::try_from(value) {
            Ok(small) if small < u8::MAX => self.write_u8(small),
            _ => (u8::MAX, value as i64).hash(self),
        }
    }

    fn finish(&self) -> u64 {
        self.digest().0[1]
    }
}

/// A shader whose code was hashed once, so that a lookup costs the same whatever its length.
#[derive(Clone, Debug)]
pub struct HashedShader {
    shader: Shader,
    pub(super) digest: Digest,
}

impl HashedShader {
    /// Hashes the code and the entry state, which cannot be changed afterwards.
    pub fn new(shader: Shader) -> Self {
        Self { digest: Digest::of(&shader), shader }
    }
}

impl Deref for HashedShader {
    type Target = Shader;

    fn deref(&self) -> &Shader {
        &self.shader
    }
}

impl Hash for HashedShader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

/// A [`Request`] by reference. Every field is hashed, and compilation is given nothing else.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Key<'a> {
    /// The code and its entry state.
    pub shader: &'a HashedShader,
    /// What of the dispatch's descriptors is compiled into the module.
    pub specialization: &'a Specialization,
    /// The device, which enters as its digest.
    pub target: &'a Target,
    /// Switches for measurements and tests.
    pub options: Options,
}

impl Key<'_> {
    /// The request that is compiled for this key.
    pub fn request(self) -> Request {
        // Neither side has `..`, so that a field added to one and not the other does not compile.
        let Self { shader, specialization, target, options } = self;
        Request {
            shader: Shader::clone(shader),
            specialization: specialization.clone(),
            target: target.clone(),
            options,
        }
    }
}
