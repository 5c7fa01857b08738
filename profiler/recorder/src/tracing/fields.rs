//! A `tracing` span's fields, kept until it is left.

use std::fmt::Debug;

use compact_str::{CompactString, format_compact};
use tracing_core::field::{Field, Visit};

use crate::span::OpenSpan;
use crate::table::{Detail, Text};

#[derive(Default)]
pub struct Fields {
    pub is_wait: bool,
    values: Vec<(&'static str, Detail<CompactString>)>,
}

impl Fields {
    pub fn attach_to(&self, span: &mut OpenSpan) {
        for (key, value) in &self.values {
            span.add_detail(key, value.map_text(|text| Text::new(text)));
        }
    }

    fn set(&mut self, field: &Field, value: Detail<CompactString>) {
        match self.values.iter_mut().find(|(key, _)| *key == field.name()) {
            Some((_, earlier)) => *earlier = value,
            None => self.values.push((field.name(), value)),
        }
    }
}

impl Visit for Fields {
    fn record_bool(&mut self, field: &Field, value: bool) {
        if field.name() == "frametrace.wait" {
            self.is_wait = value;
        } else {
            self.set(field, Detail::Bool(value));
        }
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.set(field, Detail::Signed(value));
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field, Detail::Unsigned(value));
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.set(field, Detail::Float(value));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field, Detail::Text(value.into()));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.set(field, Detail::Text(format_compact!("{value:?}")));
    }
}
