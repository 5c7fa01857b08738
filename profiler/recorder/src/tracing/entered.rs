//! The `tracing` spans that the calling thread is inside.

use std::cell::RefCell;

use tracing_core::span::Id;

use super::callsite::Callsite;
use crate::span::OpenSpan;

struct Entered {
    id: u64,
    callsite: &'static Callsite,
    span: OpenSpan,
}

thread_local!(static ENTERED: RefCell<Vec<Entered>> = const { RefCell::new(Vec::new()) });

#[inline]
fn with_entered<T>(work: impl FnOnce(&mut Vec<Entered>) -> Option<T>) -> Option<T> {
    crate::sys::keeping_last_error(|| ENTERED.try_with(|entered| work(&mut *entered.try_borrow_mut().ok()?)).ok()?)
}

#[inline]
pub fn enter(id: &Id, callsite: &'static Callsite, is_wait: bool) {
    let site = if is_wait { &callsite.wait } else { &callsite.work };
    with_entered(|entered| {
        entered.push(Entered { id: id.into_u64(), callsite, span: OpenSpan::begin(|| site.id()) });
        Some(())
    });
}

/// Ends the slice. `attach_fields` is called if the span has any and they may be written.
#[inline]
pub fn exit(id: &Id, attach_fields: impl FnOnce(&mut OpenSpan)) {
    with_entered(|entered| {
        // It is used where it lies: moving it out first would stall on the narrow stores that have just written it.
        let index = entered.iter().rposition(|span| span.id == id.into_u64())?;
        match &entered[index] {
            Entered { span, .. } if !span.is_recording() => {}
            Entered { span, callsite, .. } if callsite.metadata.fields().is_empty() => _ = span.end(),
            Entered { span, .. } => span.end_with(attach_fields),
        }
        if index + 1 == entered.len() {
            entered.truncate(index);
        } else {
            entered.remove(index);
        }
        Some(())
    });
}

pub fn innermost() -> Option<(Id, &'static Callsite)> {
    with_entered(|entered| entered.last().map(|span| (Id::from_u64(span.id), span.callsite)))
}
