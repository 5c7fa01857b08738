//! One line of a run file.

use frametrace_format::{Hash64, Pipeline};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::VERSION;
use crate::DeviceSetup;

#[derive(Serialize, Deserialize)]
#[serde(tag = "line", rename_all = "snake_case")]
pub enum Line {
    /// The first. Its device is kept as a value, as serde's tagged enums cannot read a map with numbers for keys.
    Run {
        frametrace_pipelines: u64,
        device: Value,
    },
    Pipeline {
        pipeline: Box<Pipeline>,
        modules: Vec<Hash64>,
        state: Value,
    },
    Named {
        id: u64,
        name: Option<String>,
        guest_id: Option<String>,
    },
    Used {
        id: u64,
    },
    Skipped {
        reason: String,
    },
}

pub enum LineError {
    Newer(u64),
    /// It is JSON as far as it goes.
    Unfinished(String),
    Damaged(String),
}

impl From<serde_json::Error> for LineError {
    fn from(error: serde_json::Error) -> Self {
        // Its line number would always be 1.
        let problem = error.to_string().replace(" at line 1 ", " at ");
        if error.is_eof() { Self::Unfinished(problem) } else { Self::Damaged(problem) }
    }
}

/// Of the values, whatever their order and spacing.
fn checksum(value: &mut Value) -> String {
    value.sort_all_objects();
    Hash64(xxh3_64(value.to_string().as_bytes())).to_string()
}

impl Line {
    pub fn run(device: &DeviceSetup) -> serde_json::Result<Self> {
        Ok(Self::Run { frametrace_pipelines: VERSION, device: serde_json::to_value(device)? })
    }

    pub fn to_text(&self) -> serde_json::Result<String> {
        let mut value = serde_json::to_value(self)?;
        value["checksum"] = checksum(&mut value).into();
        Ok(format!("{value}\n"))
    }

    pub fn parse(text: &[u8]) -> Result<Self, LineError> {
        let mut value: Value = serde_json::from_slice(text)?;
        if let Some(version) = value["frametrace_pipelines"].as_u64().filter(|&version| version > VERSION) {
            return Err(LineError::Newer(version));
        }
        match value.as_object_mut().and_then(|fields| fields.remove("checksum")) {
            None => Err(LineError::Damaged("it has no checksum".into())),
            Some(stated) if stated != checksum(&mut value) => {
                Err(LineError::Damaged("it has changed since it was written".into()))
            }
            Some(_) => Ok(serde_json::from_value(value)?),
        }
    }
}
