//! One line of a table as cells, and cells as numbers, however a spreadsheet saved them.

use std::borrow::Cow;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

pub(super) const DELIMITERS: [u8; 4] = *b",;\t|";

/// The first line break that is not in a quoted cell. A quote that nothing soon closes is stray, and holds nothing.
pub(super) fn row_end(text: &[u8]) -> Option<usize> {
    let mut from = 0;
    loop {
        let at = from + memchr::memchr3(b'\n', b'\r', b'"', &text[from..])?;
        if text[at] != b'"' {
            return Some(at);
        }
        let opens_cell = text[..at].last().is_none_or(|before| DELIMITERS.contains(before));
        from = at + 1;
        from += opens_cell.then(|| quoted_length(&text[from..])).flatten().unwrap_or(0);
    }
}

/// Up to and with the quote that closes a cell.
fn quoted_length(text: &[u8]) -> Option<usize> {
    /// A comment of many lines.
    const MAX_QUOTED_BYTES: usize = 4 << 10;
    let mut quotes = memchr::memchr_iter(b'"', &text[..text.len().min(MAX_QUOTED_BYTES)]);
    loop {
        let end = quotes.next()? + 1;
        match text.get(end) {
            Some(b'"') => drop(quotes.next()),
            Some(b'\n' | b'\r') | None => return Some(end),
            Some(after) => return DELIMITERS.contains(after).then_some(end),
        }
    }
}

/// Each line is split by itself, so that a stray quote cannot swallow the rest of the log.
pub(super) struct Cells {
    reader: Reader,
    text: Vec<u8>,
    ends: Vec<usize>,
    count: usize,
}

impl Cells {
    pub fn new(delimiter: u8) -> Self {
        Self { reader: ReaderBuilder::new().delimiter(delimiter).build(), text: Vec::new(), ends: Vec::new(), count: 0 }
    }

    pub fn split(&mut self, line: &[u8]) {
        self.text.resize(self.text.len().max(line.len() + 1), 0);
        self.ends.resize(self.ends.len().max(line.len() + 2), 0);
        self.reader.reset();
        let (result, _, written, ended) = self.reader.read_record(line, &mut self.text, &mut self.ends);
        self.count = ended;
        if result == ReadRecordResult::InputEmpty {
            self.count += self.reader.read_record(&[], &mut self.text[written..], &mut self.ends[ended..]).3;
        }
    }

    /// Makes one cell of them, with a comma between.
    pub fn join_first_two(&mut self) {
        self.text.insert(self.ends[0], b',');
        self.text.pop();
        self.ends.copy_within(1..self.count, 0);
        self.count -= 1;
        self.ends[..self.count].iter_mut().for_each(|end| *end += 1);
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Empty for a cell that the line lacks.
    pub fn get(&self, index: usize) -> &[u8] {
        if index >= self.count {
            return &[];
        }
        self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]].trim_ascii()
    }

    pub fn texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        (0..self.count).map(|index| String::from_utf8_lossy(self.get(index)))
    }
}

/// A heading without its case, spaces and punctuation.
pub(super) fn plain_key(heading: &str) -> String {
    heading.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A number, and the byte that stands for its decimal point. Of two kinds of mark, the last is the decimal one.
pub(super) fn number(cell: &[u8]) -> Option<(f64, Option<u8>)> {
    let text = str::from_utf8(cell).ok()?.trim_end_matches('%');
    let last_mark = text.bytes().rfind(|byte| matches!(byte, b'.' | b','));
    // A mark that comes twice groups thousands.
    let point = last_mark.filter(|&mark| text.bytes().filter(|&byte| byte == mark).count() == 1);
    let value: f64 = text.parse().ok().or_else(|| {
        let is_grouping = |letter: char| matches!(letter, '.' | ',' | '\'' | '\u{2019}') || letter.is_whitespace();
        let spelt = |letter| {
            if Some(letter) == point.map(char::from) { Some('.') } else { (!is_grouping(letter)).then_some(letter) }
        };
        text.chars().filter_map(spelt).collect::<String>().parse().ok()
    })?;
    value.is_finite().then_some((value, point))
}
