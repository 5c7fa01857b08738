//! Why words are not an instruction.

use super::{Encoding, Opcode};
use std::fmt;

/// Machine code that is invalid or cut off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub struct DecodeError {
    /// Bytes from the start of the code to the instruction.
    pub offset: u32,
    /// The instruction's first word, or 0 past the end.
    pub word: u32,
    /// The opcode, if the word names one.
    pub opcode: Option<Opcode>,
    /// What is wrong.
    pub problem: Problem,
}

/// What is wrong with an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Problem {
    #[error("the offset is not that of a word of the code")]
    Outside,
    #[error("the code ends inside the instruction")]
    CutOff,
    #[error("RDNA2 has no such encoding")]
    UnknownEncoding,
    #[error("RDNA2 has no {0:?} opcode {1}")]
    UnknownOpcode(Encoding, u16),
    #[error("the opcode has no such form")]
    Form,
    #[error("an operand is of a kind that the opcode does not take")]
    Operand,
    #[error("a range of registers is misaligned or runs past the last one")]
    Range,
    #[error("the opcode does not take one of the modifiers")]
    Modifier,
    #[error("a field has a reserved value")]
    Reserved,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.opcode {
            Some(opcode) => write!(f, "{opcode} ({:#010x}) ", self.word)?,
            None if self.problem == Problem::Outside => {}
            None => write!(f, "word {:#010x} ", self.word)?,
        }
        write!(f, "at offset {:#x}: {}", self.offset, self.problem)
    }
}
