//! What is read from SPIR-V, and the salt that is put into it.

use frametrace_format::Hash64;
use xxhash_rust::xxh3::xxh3_64;

/// Marks a debug name or a string in a module as a guest shader id.
pub const GUEST_PREFIX: &str = "guest:";

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
const LONGEST_GUEST_ID: usize = 128;

const SOURCE_CONTINUED: u32 = 2;
const SOURCE: u32 = 3;
const SOURCE_EXTENSION: u32 = 4;
const NAME: u32 = 5;
const MEMBER_NAME: u32 = 6;
const STRING: u32 = 7;
const MODULE_PROCESSED: u32 = 330;
/// `OpCapability`, `OpExtension`, `OpExtInstImport`, `OpMemoryModel`, `OpSamplerImageAddressingModeNV`, `OpEntryPoint`,
/// `OpExecutionMode` and `OpExecutionModeId`: all that comes before the debug instructions.
const OPENING: [u32; 8] = [17, 10, 11, 14, 5397, 15, 16, 331];

#[rustfmt::skip]
pub(crate) const EMPTY_COMPUTE_SHADER: [u32; 35] = [
    MAGIC, 0x1_0000, 0, 5, 0,
    2 << 16 | 17, 1,                                    // OpCapability Shader
    3 << 16 | 14, 0, 1,                                 // OpMemoryModel Logical GLSL450
    5 << 16 | 15, 5, 1, u32::from_le_bytes(*b"main"), 0, // OpEntryPoint GLCompute %1
    6 << 16 | 16, 1, 17, 1, 1, 1,                       // OpExecutionMode %1 LocalSize
    2 << 16 | 19, 2,                                    // %2 = OpTypeVoid
    3 << 16 | 33, 3, 2,                                 // %3 = OpTypeFunction %2
    5 << 16 | 54, 2, 1, 0, 3,                           // %1 = OpFunction
    2 << 16 | 248, 4,                                   // OpLabel
    1 << 16 | 253,                                      // OpReturn
    1 << 16 | 56,                                       // OpFunctionEnd
];

/// One shader module.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// XXH3 of its bytes.
    pub hash: Hash64,
    /// Its size.
    pub words: u64,
    /// What follows [`GUEST_PREFIX`] in its first debug string that begins so.
    pub guest_id: Option<String>,
    /// Its bytes, if they were asked for.
    pub code: Option<Box<[u8]>>,
}

impl Module {
    /// Describes `code`, which need not be valid.
    pub fn new(code: &[u8], keeps_code: bool) -> Self {
        Self {
            hash: Hash64(xxh3_64(code)),
            words: code.len() as u64 / 4,
            guest_id: guest_id(code.as_chunks().0),
            code: keeps_code.then(|| code.into()),
        }
    }
}

/// Each instruction's opcode and words, up to the first that does not fit.
fn instructions(words: &[[u8; 4]]) -> impl Iterator<Item = (u32, &[[u8; 4]])> {
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let first = u32::from_ne_bytes(*rest.first()?);
        let instruction = rest.split_off(..(first >> 16) as usize).filter(|words| !words.is_empty())?;
        Some((first & 0xffff, instruction))
    })
}

fn guest_id(words: &[[u8; 4]]) -> Option<String> {
    let debug = [SOURCE_CONTINUED, SOURCE, SOURCE_EXTENSION, NAME, MEMBER_NAME, STRING, MODULE_PROCESSED];
    let mut preamble = instructions(words).take_while(|(opcode, _)| OPENING.contains(opcode) || debug.contains(opcode));
    preamble.find_map(|(opcode, instruction)| {
        let text = match opcode {
            SOURCE_EXTENSION | MODULE_PROCESSED => instruction.get(1..)?,
            NAME | STRING => instruction.get(2..)?,
            _ => return None,
        };
        let id = text.as_flattened().strip_prefix(GUEST_PREFIX.as_bytes())?.split(|&byte| byte == 0).next()?;
        (!id.is_empty()).then(|| String::from_utf8_lossy(&id[..id.len().min(LONGEST_GUEST_ID)]).into_owned())
    })
}

/// The module with an `OpSourceExtension` that holds `salt`, or `None` if it is not SPIR-V.
pub(crate) fn salted(code: &[u8], salt: &str) -> Option<Vec<u32>> {
    let (words, rest) = code.as_chunks();
    if !rest.is_empty() || words.len() < HEADER_WORDS || u32::from_ne_bytes(words[0]) != MAGIC {
        return None;
    }
    let opening = instructions(words).take_while(|(opcode, _)| OPENING.contains(opcode));
    let (before, after) = words.split_at(HEADER_WORDS + opening.map(|(_, words)| words.len()).sum::<usize>());
    let mut text = salt.as_bytes().to_vec();
    text.resize(text.len() / 4 * 4 + 4, 0);
    let length = u16::try_from(1 + text.len() / 4).ok()?;
    let first = [(u32::from(length) << 16 | SOURCE_EXTENSION).to_ne_bytes()];
    Some([before, &first, text.as_chunks().0, after].into_iter().flatten().map(|&it| u32::from_ne_bytes(it)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPEN: [u32; 10] = [MAGIC, 0x1_0000, 0, 9, 0, 2 << 16 | 17, 1, 3 << 16 | 14, 0, 1];
    const VOID: [u32; 2] = [2 << 16 | 19, 1];

    fn bytes(parts: &[&[u32]]) -> Vec<u8> {
        parts.concat().into_iter().flat_map(u32::to_ne_bytes).collect()
    }

    #[test]
    fn the_salt_opens_the_debug_section_and_ends_in_a_zero() {
        let salt = [3 << 16 | SOURCE_EXTENSION, u32::from_ne_bytes(*b"abcd"), 0];
        assert_eq!(salted(&bytes(&[&OPEN, &VOID]), "abcd"), Some([&OPEN[..], &salt, &VOID].concat()));
        assert_eq!(salted(b"#version 450\nvoid main(){}\n\n", "abcd"), None);
    }

    #[test]
    fn a_guest_id_is_read_from_the_debug_section_only() {
        let text = [*b"gues", *b"t:1f", [0; 4]].map(u32::from_ne_bytes);
        let id = |parts: &[&[u32]]| Module::new(&bytes(parts), false).guest_id;
        assert_eq!(id(&[&OPEN, &[5 << 16 | STRING, 2], &text, &VOID]).as_deref(), Some("1f"));
        assert_eq!(id(&[&OPEN, &[4 << 16 | SOURCE_EXTENSION], &text]).as_deref(), Some("1f"));
        assert_eq!(id(&[&OPEN, &VOID, &[5 << 16 | STRING, 2], &text]), None);
        for broken in [STRING, 1 << 16 | STRING, 99 << 16 | STRING] {
            assert_eq!(id(&[&OPEN, &[broken]]), None);
        }
    }
}
