//! Walks over JSON tokens.

use super::Text;
use super::number::{leading_digits, ns_from_microseconds, whole_number};
use crate::read::error::MAX_DEPTH;

/// Why a cursor could go no further.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::read) enum Stop {
    /// The bytes ran out; more of them may complete the value.
    Incomplete,
    Malformed,
    TooDeep,
}

/// A position in some JSON. Each method that takes a token skips the white space before it.
#[derive(Clone, Copy)]
pub(in crate::read) struct Cursor<'a> {
    bytes: &'a [u8],
    rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], position: usize) -> Self {
        Self { bytes, rest: &bytes[position..] }
    }

    #[inline(always)]
    pub fn position(&self) -> usize {
        self.bytes.len() - self.rest.len()
    }

    /// The text from an earlier position up to here.
    #[inline(always)]
    pub fn since(&self, position: usize) -> &'a [u8] {
        &self.bytes[position..self.position()]
    }

    /// The next token's first byte.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            match self.rest {
                [byte @ b'!'..=u8::MAX, ..] => return Ok(*byte),
                [b' ' | b'\n' | b'\r' | b'\t', rest @ ..] => self.rest = rest,
                [_, ..] => return Err(Stop::Malformed),
                [] => return Err(Stop::Incomplete),
            }
        }
    }

    /// Takes this punctuation, if it is next.
    #[inline(always)]
    pub fn take(&mut self, punctuation: u8) -> Result<bool, Stop> {
        Ok(self.take_exactly(&[punctuation]) || (self.peek()? == punctuation && self.take_exactly(&[punctuation])))
    }

    #[inline(always)]
    pub fn expect(&mut self, punctuation: u8) -> Result<(), Stop> {
        if self.take(punctuation)? { Ok(()) } else { Err(Stop::Malformed) }
    }

    /// Takes these very bytes, if they are next, skipping nothing.
    #[inline(always)]
    pub fn take_exactly<const N: usize>(&mut self, spelling: &[u8; N]) -> bool {
        match self.rest.split_first_chunk() {
            Some((next, rest)) if next == spelling => {
                self.rest = rest;
                true
            }
            _ => false,
        }
    }

    /// After a member or an element: whether another follows, or the `closing` bracket did.
    #[inline(always)]
    pub fn has_more(&mut self, closing: u8) -> Result<bool, Stop> {
        if self.take(b',')? { Ok(true) } else { self.expect(closing).map(|()| false) }
    }

    /// An object's key, with its colon.
    #[inline(always)]
    pub fn key(&mut self) -> Result<Text<'a>, Stop> {
        self.expect(b'"')?;
        let key = self.rest_of_string()?;
        self.expect(b':').map(|()| key)
    }

    /// Any value: a string's content, a number or literal as it is spelt, or nothing for an object or array.
    #[inline(always)]
    pub fn scalar(&mut self) -> Result<Text<'a>, Stop> {
        if self.take(b'"')? { self.rest_of_string() } else { self.out_of_line(|cursor| cursor.value(0)) }
    }

    /// Any value, as its JSON text.
    #[inline(always)]
    pub fn raw_value(&mut self) -> Result<&'a [u8], Stop> {
        self.peek()?;
        let start = self.position();
        self.scalar()?;
        Ok(self.since(start))
    }

    /// Any value: a whole number, quoted or not, or else what [`Self::scalar`] makes of it.
    #[inline(always)]
    pub fn whole_number(&mut self) -> Result<Result<u64, Text<'a>>, Stop> {
        self.peek()?;
        if let (value, count @ 1..=19) = leading_digits(self.rest)
            && let rest @ [b',' | b'}', ..] = &self.rest[count..]
        {
            self.rest = rest;
            return Ok(Ok(value));
        }
        let text = self.scalar()?;
        Ok(whole_number(&text.bytes()).ok_or(text))
    }

    /// Any value: a number of microseconds, quoted or not, as nanoseconds.
    #[inline(always)]
    pub fn microseconds(&mut self) -> Result<Option<i64>, Stop> {
        self.peek()?;
        // The usual spellings need no check of their range.
        if let (whole, count @ 1..=15) = leading_digits(self.rest) {
            let (mut ns, mut rest) = (whole * 1000, &self.rest[count..]);
            if let [b'.', fraction @ ..] = rest
                && let (value, count @ 1..=5) = leading_digits(fraction)
            {
                (ns, rest) = (ns + (value * [10_000, 1000, 100, 10, 1][count - 1] + 50) / 100, &fraction[count..]);
            }
            if let [b',' | b'}', ..] = rest {
                self.rest = rest;
                return Ok(Some(ns as i64));
            }
        }
        Ok(ns_from_microseconds(&self.scalar()?.bytes()))
    }

    /// Calls `parse` on a copy, so that this cursor's address is never taken and it can stay in registers.
    #[inline(always)]
    fn out_of_line<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let mut copy = *self;
        let result = parse(&mut copy);
        self.rest = copy.rest;
        result
    }

    fn value(&mut self, depth: usize) -> Result<Text<'a>, Stop> {
        match self.peek()? {
            b'"' => {
                self.expect(b'"')?;
                return self.rest_of_string();
            }
            b'{' | b'[' if depth == MAX_DEPTH => return Err(Stop::TooDeep),
            b'{' => {
                self.expect(b'{')?;
                let mut has_more = !self.take(b'}')?;
                while has_more {
                    self.key()?;
                    self.value(depth + 1)?;
                    has_more = self.has_more(b'}')?;
                }
            }
            b'[' => {
                self.expect(b'[')?;
                let mut has_more = !self.take(b']')?;
                while has_more {
                    self.value(depth + 1)?;
                    has_more = self.has_more(b']')?;
                }
            }
            _ => return self.bare_word(),
        }
        Ok(Text::default())
    }

    fn bare_word(&mut self) -> Result<Text<'a>, Stop> {
        let ends_word = |byte: &u8| !(byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'));
        let raw;
        (raw, self.rest) = self.rest.split_at(self.rest.iter().position(ends_word).ok_or(Stop::Incomplete)?);
        if raw.is_empty() { Err(Stop::Malformed) } else { Ok(Text { raw }) }
    }

    #[inline(always)]
    fn rest_of_string(&mut self) -> Result<Text<'a>, Stop> {
        let mut length = 0;
        loop {
            length += self.rest.get(length..).and_then(find_quote_or_backslash).ok_or(Stop::Incomplete)?;
            if let (raw, [b'"', rest @ ..]) = self.rest.split_at(length) {
                self.rest = rest;
                return Ok(Text { raw });
            }
            length += 2;
        }
    }
}

/// Looks at eight bytes at a time. Strings in traces are too short to repay a call to `memchr`.
#[inline(always)]
fn find_quote_or_backslash(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    let (words, tail) = bytes.as_chunks();
    for (index, word) in words.iter().enumerate() {
        // The lowest byte with its top bit set is the first match.
        let matches = |byte: u8| {
            let difference = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
            difference.wrapping_sub(ONES) & !difference & (ONES << 7)
        };
        let found = matches(b'"') | matches(b'\\');
        if found != 0 {
            return Some(8 * index + found.trailing_zeros() as usize / 8);
        }
    }
    tail.iter().position(|byte| matches!(byte, b'"' | b'\\')).map(|index| 8 * words.len() + index)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn ns(spelling: &str) -> Option<i64> {
        Cursor::new(format!("{spelling},").as_bytes(), 0).microseconds().unwrap()
    }

    #[test]
    fn times_are_exact_beyond_what_a_float_holds() {
        assert_eq!(ns("1712345678901234.567"), Some(1_712_345_678_901_234_567));
        assert_eq!(ns("1.712345678901234567E+15"), Some(1_712_345_678_901_234_567));
    }

    #[test]
    fn times_round_to_the_nearest_nanosecond() {
        let rounded = ["0.0004999", "0.0005", "-0.0015", "2.9999999999999999999999", "1e-99", "0e99"].map(ns);
        assert_eq!(rounded, [0, 1, -2, 3000, 0, 0].map(Some));
    }

    #[test]
    fn other_values_are_not_times() {
        for spelling in ["null", "NaN", "-", "1e", "1e99", "99999999999999999999999", "[1]", "\"soon\"", "1.2.3"] {
            assert_eq!(ns(spelling), None, "{spelling}");
        }
    }

    proptest! {
        #[test]
        fn every_spelling_of_a_time_gives_its_nanoseconds(time in -(1i64 << 61)..1 << 61, shift in 0..61u32) {
            let time = time >> shift;
            let (sign, size) = (if time < 0 { "-" } else { "" }, time.abs());
            let plain = format!("{sign}{}.{:03}", size / 1000, size % 1000);
            let trimmed = plain.trim_end_matches('0').trim_end_matches('.');
            for spelling in [&plain, trimmed, &format!(" {plain}00 "), &format!("\"{plain}\""), &format!("{time}e-3")] {
                prop_assert_eq!(ns(spelling), Some(time), "{}", spelling);
            }
        }

        #[test]
        fn a_string_is_read_whole_or_found_incomplete(text in r#"["\\\n a-cé😀]{0,40}"#) {
            let json = serde_json::to_vec(&text).unwrap();
            prop_assert_eq!(Cursor::new(&json, 0).scalar().unwrap().decoded(), text);
            for cut in 0..json.len() {
                prop_assert_eq!(Cursor::new(&json[..cut], 0).scalar().err(), Some(Stop::Incomplete));
            }
        }
    }
}
