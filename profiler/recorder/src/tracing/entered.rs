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
    ENTERED.try_with(|entered| work(&mut *entered.try_borrow_mut().ok()?)).ok()?
}

#[inline]
pub fn enter(id: &Id, callsite: &'static Callsite, is_wait: bool) {
    let site = if is_wait { &callsite.wait } else { &callsite.work };
    with_entered(|entered| {
        entered.push(Entered { id: id.into_u64(), callsite, span: OpenSpan::begin(|| site.id()) });
        Some(())
    });
}

/// Ends the slice. `attach_fields` is called if it is being recorded and the span has any.
#[inline]
pub fn exit(id: &Id, attach_fields: impl FnOnce(&mut OpenSpan)) {
    let id = id.into_u64();
    let left = with_entered(|entered| {
        let out_of_order =
            |entered: &mut Vec<Entered>| Some(entered.remove(entered.iter().rposition(|span| span.id == id)?));
        entered.pop_if(|span| span.id == id).or_else(|| out_of_order(entered))
    });
    if let Some(Entered { callsite, mut span, .. }) = left
        && span.is_recording()
    {
        if !callsite.metadata.fields().is_empty() {
            attach_fields(&mut span);
        }
        span.end();
    }
}

pub fn innermost() -> Option<(Id, &'static Callsite)> {
    with_entered(|entered| entered.last().map(|span| (Id::from_u64(span.id), span.callsite)))
}
