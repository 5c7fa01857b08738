//! JSON strings, decoded only when needed.

use std::borrow::Cow;

use serde_bytes::ByteBuf;

/// What stands between a string's quotes, or a number as it is spelt.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::read) struct Text<'a> {
    pub raw: &'a [u8],
}

impl<'a> Text<'a> {
    /// The bytes that the string stands for. A string with an invalid escape stands for itself.
    #[inline(always)]
    pub fn bytes(self) -> Cow<'a, [u8]> {
        if self.raw.contains(&b'\\') { Cow::Owned(unescaped(self.raw)) } else { Cow::Borrowed(self.raw) }
    }

    #[inline(always)]
    pub fn is(self, word: &str) -> bool {
        // Escapes only ever make the spelling longer.
        self.raw == word.as_bytes() || (self.raw.len() > word.len() && *self.bytes() == *word.as_bytes())
    }

    /// The string, with U+FFFD for whatever is not Unicode.
    pub fn decoded(self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }
}

#[cold]
fn unescaped(raw: &[u8]) -> Vec<u8> {
    serde_json::from_slice(&[b"\"", raw, b"\""].concat()).map_or_else(|_| raw.to_vec(), ByteBuf::into_vec)
}
