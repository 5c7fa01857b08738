//! What a check found, and how it is told.

use std::fmt;

use crate::report::printable;

/// More findings of a kind would say nothing new.
const LISTED: usize = 40;
/// Of a longer line, the part around the first difference is quoted.
const QUOTED_CHARS: usize = 200;

/// What a check found. Its `Display` is the command's output.
#[derive(Debug, Default)]
pub struct Outcome {
    /// How many lines, or values in JSON, are as recomputed.
    pub checked: usize,
    /// What does not follow from the traces, in one or more lines each.
    pub faults: Vec<Vec<String>>,
    /// What the traces can neither confirm nor refute.
    pub unchecked: Vec<String>,
    /// What else a reviewer should know.
    pub notes: Vec<String>,
}

impl Outcome {
    /// Whether something was checked, and nothing was wrong.
    pub fn passes(&self) -> bool {
        self.checked > 0 && self.faults.is_empty()
    }

    pub(super) fn fault(&mut self, text: String) {
        self.faults.push(vec![text]);
    }

    /// `None` is a line that one of the two does not have.
    pub(super) fn differs(&mut self, subject: &str, pasted: Option<&str>, recomputed: Option<&str>) {
        let common =
            pasted.zip(recomputed).map_or(0, |(a, b)| a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count());
        let [pasted, recomputed] =
            [pasted, recomputed].map(|text| text.map_or("(nothing)".to_owned(), |it| quoted(it, common)));
        self.faults.push(vec![
            subject.to_owned(),
            format!("pasted:     {pasted}"),
            format!("recomputed: {recomputed}"),
        ]);
    }
}

pub(super) fn quoted(text: &str, around: usize) -> String {
    let count = text.chars().count();
    let start = if count > QUOTED_CHARS { around.saturating_sub(QUOTED_CHARS / 2) } else { 0 };
    let [before, after] = [start > 0, count > start + QUOTED_CHARS].map(|is_cut| if is_cut { "..." } else { "" });
    format!("{before}{}{after}", String::from_iter(text.chars().skip(start).take(QUOTED_CHARS)))
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let faults =
            self.faults.iter().map(|lines| Vec::from_iter(lines.iter().map(|it| printable(it))).join("\n    "));
        let [unchecked, notes] = [&self.unchecked, &self.notes].map(|all| all.iter().map(|it| printable(it)).collect());
        for (kind, texts) in [("wrong", Vec::from_iter(faults)), ("unchecked", unchecked), ("note", notes)] {
            texts.iter().take(LISTED).try_for_each(|text| writeln!(formatter, "{kind}: {text}"))?;
            if texts.len() > LISTED {
                writeln!(formatter, "{kind}: and {} more", texts.len() - LISTED)?;
            }
        }
        let conclusion = match (self.passes(), self.unchecked.is_empty()) {
            (false, _) => "Not verified: the report does not follow from these traces.",
            (true, true) => "Verified: the report follows from these traces.",
            (true, false) => "Verified, but for what is listed as unchecked.",
        };
        write!(formatter, "{conclusion} Matching: {}", self.checked)?;
        for (kind, count) in [("wrong", self.faults.len()), ("unchecked", self.unchecked.len())] {
            if count > 0 {
                write!(formatter, ", {kind}: {count}")?;
            }
        }
        writeln!(formatter, ".")
    }
}
