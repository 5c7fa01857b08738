//! Why a shader was not compiled.

use std::fmt;

use crate::decode::{DecodeError, Instruction, Opcode};

/// The result of a phase.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// The hardware would not run it either.
    Invalid,
    /// The hardware would run it, but it cannot be translated exactly, at least for this target.
    Unsupported,
    /// It is past a limit of the recompiler or of the target.
    OverLimit,
    /// A bug in the recompiler.
    Internal,
}

/// Why a shader was not compiled, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Whose fault it is.
    pub kind: ErrorKind,
    /// The cause.
    pub message: Box<str>,
    /// The byte offset of the instruction, unless the fault is in the request as a whole.
    pub offset: Option<u32>,
    /// The instruction's opcode, if it has one.
    pub opcode: Option<Opcode>,
}

impl Error {
    fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string().into(), offset: None, opcode: None }
    }

    pub(crate) fn invalid(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub(crate) fn over_limit(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::OverLimit, message)
    }

    pub(crate) fn internal(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    /// Names the offset, unless one is named already.
    pub(crate) fn at(self, offset: u32) -> Self {
        Self { offset: self.offset.or(Some(offset)), ..self }
    }

    /// Names the opcode of the instruction at its offset. `instructions` are in the order of their offsets.
    pub(crate) fn in_code(self, instructions: &[Instruction]) -> Self {
        let found = self.offset.and_then(|offset| instructions.binary_search_by_key(&offset, |it| it.offset).ok());
        Self { opcode: self.opcode.or(found.map(|index| instructions[index].opcode)), ..self }
    }

    /// Names the instruction, unless one is named already.
    pub(crate) fn of(self, instruction: &Instruction) -> Self {
        if self.offset.is_some() {
            return self;
        }
        Self { offset: Some(instruction.offset), opcode: Some(instruction.opcode), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self.kind {
            ErrorKind::Invalid => "invalid shader",
            ErrorKind::Unsupported => "unsupported shader",
            ErrorKind::OverLimit => "shader over a limit",
            ErrorKind::Internal => "recompiler bug",
        })?;
        if let Some(offset) = self.offset {
            write!(out, " at offset {offset:#x}")?;
        }
        if let Some(opcode) = self.opcode {
            write!(out, " ({})", opcode.info().name)?;
        }
        write!(out, ": {}", self.message)
    }
}

impl From<DecodeError> for Error {
    fn from(error: DecodeError) -> Self {
        Self {
            opcode: error.opcode,
            ..Self::invalid(format!("{:#010x}: {}", error.word, error.problem)).at(error.offset)
        }
    }
}

impl std::error::Error for Error {}
