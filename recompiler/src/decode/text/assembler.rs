//! The assembler: lines, labels and data.

use super::{constants, parser};
use crate::decode::Type;
use foldhash::HashMap;

/// A line that cannot be assembled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} (`{text}`): {problem}")]
pub struct AssembleError {
    /// The line's number, from 1.
    pub line: usize,
    /// The line.
    pub text: String,
    /// What is wrong with it.
    pub problem: String,
}

/// Assembles text in LLVM's syntax: an instruction or `.long WORD, ...` on each line, labels
/// (`name:`) for branches, and comments from `;` or `//` on.
///
/// It accepts what the decoder does, so it leaves the hardware's limits on scalar sources unchecked.
pub fn assemble(text: &str, lanes: u32) -> Result<Vec<u32>, AssembleError> {
    let fail = |index: usize, problem| AssembleError {
        line: index + 1,
        text: text.lines().nth(index).unwrap_or_default().trim().to_owned(),
        problem,
    };
    let mut code = Vec::new();
    let mut labels = HashMap::default();
    let mut branches = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let mut line = line[..line.find(';').into_iter().chain(line.find("//")).min().unwrap_or(line.len())].trim();
        while let Some((label, rest)) = line.split_once(':').filter(|(label, _)| !label.contains(char::is_whitespace)) {
            if labels.insert(label, code.len()).is_some() {
                return Err(fail(index, format!("the label `{label}` is defined twice")));
            }
            line = rest.trim_start();
        }
        if let Some(words) = line.strip_prefix(".long ") {
            for word in words.split(',').map(str::trim) {
                let bits = constants::bits(word, Type::B32)
                    .ok_or_else(|| fail(index, format!("`{word}` is not a 32-bit number")))?;
                code.push(bits as u32);
            }
        } else if !line.is_empty() {
            let (words, label) = parser::line(line, lanes).map_err(|problem| fail(index, problem))?;
            branches.extend(label.map(|label| (index, code.len(), label)));
            code.extend(words);
        }
    }
    for (index, at, label) in branches {
        let target = *labels.get(label).ok_or_else(|| fail(index, format!("there is no label `{label}`")))?;
        let distance = i16::try_from(target as i64 - at as i64 - 1)
            .map_err(|_| fail(index, format!("`{label}` is too far for a branch")))?;
        code[at] |= u32::from(distance as u16);
    }
    Ok(code)
}
