//! A report as blocks of plain text, which the terminal and Markdown each draw in their own way.

use frametrace_format::Identity;

use crate::Warning;

pub(super) const UNKNOWN: &str = "n/a";
const NAME_CHARS_SHOWN: usize = 80;
/// More would bury the report.
const WARNINGS_SHOWN: usize = 12;

/// No text in a block is markup.
pub(super) enum Block {
    Title(String),
    /// Labels and what they stand for.
    Facts(Vec<(&'static str, String)>),
    Warnings(Vec<String>),
    Table(Table),
    /// A line under a table.
    Note(String),
}

pub(super) struct Table {
    pub title: String,
    /// The figures' headings, then the texts'. Texts come last, so that no name can push a figure out of line.
    pub figures: Vec<&'static str>,
    pub texts: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Default)]
pub(super) struct Page {
    pub blocks: Vec<Block>,
}

impl Page {
    /// Adds a table, less the columns that say nothing, unless that leaves no figure.
    pub fn table(
        &mut self,
        title: impl Into<String>,
        (figures, texts): (&[&'static str], &[&'static str]),
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        fn those<T>(cells: impl IntoIterator<Item = T>, are_filled: &[bool]) -> Vec<T> {
            cells.into_iter().zip(are_filled).filter_map(|(cell, &is_filled)| is_filled.then_some(cell)).collect()
        }
        let rows = Vec::from_iter(rows);
        let is_filled = |column: usize| rows.iter().any(|row| !matches!(&*row[column], "" | UNKNOWN));
        let filled: Vec<_> = (0..figures.len() + texts.len()).map(is_filled).collect();
        let table = Table {
            title: title.into(),
            figures: those(figures.iter().copied(), &filled),
            texts: those(texts.iter().copied(), &filled[figures.len()..]),
            rows: rows.into_iter().map(|row| those(row, &filled)).collect(),
        };
        if !table.figures.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Note(text.into()));
    }

    /// Says how many of `count` rows a table of `shown` left out.
    pub fn remainder(&mut self, count: usize, shown: usize) {
        if count > shown && shown > 0 {
            self.note(format!("and {} more, which --top or --json lists", count - shown));
        }
    }

    pub fn warnings(&mut self, warnings: &[Warning]) {
        let mut texts: Vec<_> =
            warnings.iter().take(WARNINGS_SHOWN).map(|warning| cut(&warning.to_string(), 400)).collect();
        if warnings.len() > WARNINGS_SHOWN {
            texts.push(format!("there are {} more warnings, which --json lists", warnings.len() - WARNINGS_SHOWN));
        }
        if !texts.is_empty() {
            self.blocks.push(Block::Warnings(texts));
        }
    }
}

/// A time, to about four digits.
pub(super) fn figure(value: impl Into<Option<f64>>) -> String {
    match value.into().filter(|value| value.is_finite()) {
        None => UNKNOWN.to_owned(),
        Some(value) if value.abs() < 10.0 => format!("{value:.3}"),
        Some(value) if value.abs() < 100.0 => format!("{value:.2}"),
        Some(value) => format!("{value:.1}"),
    }
}

pub(super) fn percent(pct: impl Into<Option<f64>>) -> String {
    pct.into().map_or(UNKNOWN.to_owned(), |pct| format!("{pct:.0}%"))
}

pub(super) fn shortened(name: &str) -> String {
    cut(name, NAME_CHARS_SHOWN)
}

fn cut(text: &str, characters: usize) -> String {
    text.char_indices().nth(characters).map_or(text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}

/// The first few of some texts, and how many more there are.
pub(super) fn some_of(texts: impl IntoIterator<Item = String>, shown: usize) -> String {
    let mut texts = texts.into_iter();
    let first = Vec::from_iter(texts.by_ref().take(shown)).join(", ");
    match texts.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// A file's name, and what ran.
pub(super) fn described(file: &str, identity: Option<&Identity>, window: Option<&str>) -> String {
    let commit = identity.map(|it| it.commit.clone() + if it.dirty == Some(true) { " with changes" } else { "" });
    let facts = identity.into_iter().flat_map(|it| [it.title.as_deref().unwrap_or_default(), &it.gpu, &it.resolution]);
    let facts = commit.as_deref().into_iter().chain(facts).chain(window);
    let facts: Vec<_> = facts.filter(|fact| !fact.is_empty()).map(shortened).collect();
    if facts.is_empty() { file.to_owned() } else { format!("{file} ({})", facts.join(", ")) }
}

/// One bar for each share from 0 to 1. A share that is not known is a gap.
pub(super) fn bars(shares: impl IntoIterator<Item = Option<f64>>) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    shares.into_iter().map(|share| share.map_or('·', |share| BARS[((share * 7.0).round() as usize).min(7)])).collect()
}
