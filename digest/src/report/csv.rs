//! The JSON report as rows of one figure each, which a spreadsheet can filter and pivot.

use std::io::{self, Write};

use serde_json::Value;

use super::printable;

/// The summary line is input and no result, and the others are only for drawing.
const LEFT_OUT: [&str; 2] = ["summary", "trend"];

pub(super) fn write(out: &mut impl Write, report: &Value) -> io::Result<()> {
    let mut rows = csv::Writer::from_writer(out);
    rows.write_record(["section", "row", "name", "thread", "key", "value"]).map_err(io_error)?;
    for (section, content) in
        report.as_object().into_iter().flatten().filter(|(key, _)| !LEFT_OUT.contains(&key.as_str()))
    {
        let items: Vec<_> = match content {
            Value::Array(items) => items.iter().zip(1..).map(|(item, row): (_, u64)| (item, row.to_string())).collect(),
            single => vec![(single, String::new())],
        };
        for (item, row) in items {
            let [name, thread] = ["name", "thread"].map(|key| cell(&item[key]));
            let mut figures = Vec::new();
            flatten("", item, &mut figures);
            for (key, value) in figures.into_iter().filter(|(key, _)| key != "name" && key != "thread") {
                rows.write_record([section, &row, &name, &thread, &text(&key), &cell(value)]).map_err(io_error)?;
            }
        }
    }
    rows.flush()
}

/// Keeps the kind of error, by which a closed pipe is told.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

fn flatten<'a>(path: &str, value: &'a Value, figures: &mut Vec<(String, &'a Value)>) {
    let below = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
    match value {
        Value::Object(members) => {
            let members = members.iter().filter(|(key, _)| !LEFT_OUT.contains(&key.as_str()));
            members.for_each(|(key, member)| flatten(&below(key), member, figures));
        }
        Value::Array(items) => {
            items.iter().zip(1u64..).for_each(|(item, row)| flatten(&below(&row.to_string()), item, figures));
        }
        figure => figures.push((path.to_owned(), figure)),
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(string) => text(string),
        other => other.to_string(),
    }
}

/// A spreadsheet takes a cell that starts with one of these signs for a formula, and one set to split at semicolons
/// starts a cell after each. An apostrophe marks text.
fn text(string: &str) -> String {
    let marked = |part: &str| match part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']) {
        true => format!("'{part}"),
        false => part.to_owned(),
    };
    Vec::from_iter(printable(string).split(';').map(marked)).join(";")
}
