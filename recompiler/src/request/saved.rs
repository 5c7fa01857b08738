//! Requests as files.
//!
//! A saved request is one JSON object: `{"format": "rdna-recompiler request", "version": 1, "request": {...}}`. The code
//! is a list of lines of hexadecimal words, and capabilities go by their SPIR-V names. A field that is not known is
//! refused, since ignoring it would compile something else than was asked.

use std::fs::File;
use std::io::{self, Read as _};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Request;

/// The version that is written, and the newest that is read.
pub const FORMAT_VERSION: u32 = 1;
/// The largest file that is read: room for over six million words of code.
pub const MAX_FILE_BYTES: usize = 64 << 20;
const FORMAT: &str = "rdna-recompiler request";

/// Why a saved request was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SavedRequestError {
    /// The file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is past [`MAX_FILE_BYTES`].
    #[error("the file is over the limit of {} MiB for a saved request", MAX_FILE_BYTES >> 20)]
    TooLarge,
    /// The file is something else.
    #[error("not a saved request: it is not a JSON object with \"format\": \"{FORMAT}\"")]
    NotARequest,
    /// A later recompiler wrote it.
    #[error("the request has format version {0}, and this recompiler reads up to version {FORMAT_VERSION}")]
    Newer(u64),
    /// The file ends early.
    #[error("the request is cut off after {0} bytes")]
    CutOff(usize),
    /// A field is missing, unknown or wrong.
    #[error("the request is damaged: {0}")]
    Damaged(serde_json::Error),
}

#[derive(Serialize, Deserialize)]
struct Envelope<F, R> {
    format: F,
    version: u64,
    request: R,
}

#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<u64>,
}

impl Request {
    /// The text of this request's file.
    pub fn to_json(&self) -> String {
        let envelope = Envelope { format: FORMAT, version: FORMAT_VERSION.into(), request: self };
        serde_json::to_string_pretty(&envelope).expect("a request has only plain fields") + "\n"
    }

    /// Reads what [`to_json`](Self::to_json) wrote.
    pub fn from_json(file: &[u8]) -> Result<Self, SavedRequestError> {
        if file.len() > MAX_FILE_BYTES {
            return Err(SavedRequestError::TooLarge);
        }
        let json = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
        if json.trim_ascii_start().first().is_some_and(|&first| first != b'{') {
            return Err(SavedRequestError::NotARequest);
        }
        let refuse = |error: serde_json::Error| {
            if error.is_eof() { SavedRequestError::CutOff(file.len()) } else { SavedRequestError::Damaged(error) }
        };
        let header: Header = serde_json::from_slice(json).map_err(refuse)?;
        if header.format.as_deref() != Some(FORMAT) {
            return Err(SavedRequestError::NotARequest);
        }
        if let Some(version) = header.version.filter(|&version| version > FORMAT_VERSION.into()) {
            return Err(SavedRequestError::Newer(version));
        }
        Ok(serde_json::from_slice::<Envelope<String, Self>>(json).map_err(refuse)?.request)
    }

    /// Reads a saved request.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SavedRequestError> {
        let mut file = Vec::new();
        File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut file)?;
        Self::from_json(&file)
    }

    /// Writes this request to `path`.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        std::fs::write(path, self.to_json())
    }
}

pub(super) mod code {
    use std::sync::Arc;

    use serde::de::Error as _;
    use serde::{Deserialize as _, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(code: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
        let line = |words: &[u32]| words.iter().map(|word| format!("{word:08x}")).collect::<Vec<_>>().join(" ");
        serializer.collect_seq(code.chunks(12).map(line))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<[u32]>, D::Error> {
        let word = |text: &str| {
            let parsed = u32::from_str_radix(text, 16).ok().filter(|_| text.len() == 8 && !text.starts_with('+'));
            parsed.ok_or_else(|| {
                D::Error::custom(format_args!("{text:.20?} in the code is not eight hexadecimal digits"))
            })
        };
        Vec::<String>::deserialize(deserializer)?
            .iter()
            .flat_map(|line| line.split_ascii_whitespace())
            .map(word)
            .collect()
    }
}

pub(super) mod capabilities {
    use serde::de::Error as _;
    use serde::{Deserialize as _, Deserializer, Serializer};
    use spirv::Capability;

    pub fn serialize<S: Serializer>(capabilities: &[Capability], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(capabilities.iter().map(|capability| format!("{capability:?}")))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Capability>, D::Error> {
        let named = |name: &String| {
            name.parse().map_err(|()| D::Error::custom(format_args!("{name:?} is not a SPIR-V capability")))
        };
        Vec::<String>::deserialize(deserializer)?.iter().map(named).collect()
    }
}
