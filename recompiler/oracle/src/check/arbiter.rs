//! Decides whether a mismatch is the recompiler's fault, by running the original in other ways that are just as right.

use anyhow::Result;

use super::Finding;
use super::compare::{Expected, Place};
use crate::model::Freedom;
use crate::scene::Outcome;

/// How many other runs are made of each freedom, at most.
const ATTEMPTS: u64 = 10;
/// A recompiled float may be this many times farther off than rounding was seen to move the original.
const SPREAD_FACTOR: f64 = 4.0;
/// A float that rounding moves by more than this part of its magnitude says nothing.
const SETTLED_SPREAD: f64 = 0.01;
/// A round still counts if at most one in this many results says nothing.
const UNSETTLED_SHARE: usize = 50;
const SHOWN: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Excuse {
    /// The value is one that the original may give, or as near as its own rounding allows.
    Allowed,
    /// The original has no one value there.
    Unsettled(Freedom),
}

/// Other runs of the original.
pub struct Witness<'a> {
    /// The run that the others vary.
    pub baseline: &'a Outcome,
    /// A run that uses one freedom, if that can be had.
    pub vary: &'a dyn Fn(Freedom, u64) -> Result<Option<Outcome>>,
    /// Why the results may depend on timing in ways that those runs miss.
    pub race: Option<String>,
}

pub fn judge(expected: &Expected, actual: &Outcome, witness: &Witness) -> Result<Finding> {
    let mut cases: Vec<(Place, Option<Excuse>)> =
        expected.mismatches(actual).into_iter().map(|it| (it, None)).collect();
    for (place, excuse) in cases.iter_mut().filter(|(place, _)| place.field.scalar.is_real()) {
        let values = [witness.baseline, expected.outcome, actual].map(|outcome| place.read(outcome));
        *excuse = rounded(expected, *place, values).filter(|&it| it == Excuse::Allowed);
    }
    let mut shuffled = vec![false; actual.len()];
    for attempt in 0..ATTEMPTS {
        for freedom in [Freedom::Undefined, Freedom::Order, Freedom::Rounding] {
            let open = |excuse: Option<Excuse>| {
                excuse.is_none() || excuse == Some(Excuse::Unsettled(freedom)) && freedom == Freedom::Rounding
            };
            if !cases.iter().any(|&(_, excuse)| open(excuse)) {
                continue;
            }
            let Some(other) = (witness.vary)(freedom, attempt)? else { continue };
            for (place, excuse) in cases.iter_mut().filter(|(_, excuse)| open(*excuse)) {
                let values = [witness.baseline, &other, actual].map(|outcome| place.read(outcome));
                let moved = !expected.close(*place, values[0], values[1]);
                shuffled[place.item] |= moved && freedom == Freedom::Order;
                *excuse = match freedom {
                    Freedom::Rounding => rounded(expected, *place, values).or(*excuse),
                    _ => moved.then_some(Excuse::Unsettled(freedom)),
                };
            }
        }
    }
    let in_record = |place: Place| expected.scene.items[place.item].fields.record_index(place.field).is_some();
    for (place, excuse) in &mut cases {
        // Where records change places, some hold the same value in every order that was tried.
        if shuffled[place.item] && in_record(*place) {
            *excuse = Some(Excuse::Unsettled(Freedom::Order));
        } else if *excuse != Some(Excuse::Unsettled(Freedom::Order))
            && expected.close(*place, place.read(witness.baseline), place.read(actual))
        {
            // The device's run of the original is the odd one out.
            *excuse = Some(Excuse::Allowed);
        }
    }
    Ok(conclude(expected, actual, witness, &cases))
}

/// The excuse for `actual`, given that other rounding turned `baseline` into `other`.
fn rounded(expected: &Expected, place: Place, [baseline, other, actual]: [u64; 3]) -> Option<Excuse> {
    if baseline == other {
        return None;
    }
    let scalar = place.field.scalar;
    let [x, spread, error] =
        [0.0, scalar.float(other), scalar.float(actual)].map(|it| (scalar.float(baseline) - it).abs());
    let explained = error <= SPREAD_FACTOR * spread;
    // An integer that moves by so little holds a float's bits.
    let small = if scalar.is_real() { SETTLED_SPREAD * expected.magnitude(place, x) } else { x / 1e6 };
    if expected.close(place, other, actual) && (!scalar.is_real() || spread <= small) || explained && spread <= small {
        Some(Excuse::Allowed)
    } else {
        (explained || spread > small || spread.is_nan()).then_some(Excuse::Unsettled(Freedom::Rounding))
    }
}

fn conclude(expected: &Expected, actual: &Outcome, witness: &Witness, cases: &[(Place, Option<Excuse>)]) -> Finding {
    let with = |wanted| cases.iter().filter(move |it| it.1 == wanted).map(|it| it.0);
    let [undefined, order, rounding] =
        [Freedom::Undefined, Freedom::Order, Freedom::Rounding].map(|it| with(Some(Excuse::Unsettled(it))).count());
    let (wrong, written) = (with(None).count(), expected.written);
    let unsure = |cause| Finding::Unsure { written, cause };
    if let Some(race) = witness.race.as_ref().filter(|_| wrong > 0) {
        return unsure(format!("{wrong} values differ, but {race}"));
    }
    // Among many values that rounding unsettles, a few escape every attempt to move them.
    if wrong > rounding / 8 {
        let lines: Vec<_> =
            with(None).take(SHOWN).map(|place| format!("\n  {}", expected.describe(place, actual))).collect();
        return Finding::Differs(format!("{wrong} values differ; the original writes {written}{}", lines.concat()));
    }
    if wrong > 0 || rounding * UNSETTLED_SHARE > written {
        return unsure(format!("{} of {written} results depend on how floats are rounded", wrong + rounding));
    }
    let mut reordered: Vec<_> = with(Some(Excuse::Unsettled(Freedom::Order))).collect();
    reordered.dedup_by_key(|place| {
        (place.item, expected.scene.items[place.item].fields.record_index(place.field).is_some())
    });
    for place in reordered {
        let item = &expected.scene.items[place.item];
        if item.fields.record_index(place.field).is_none() || !expected.same_records(place.item, actual) {
            return unsure(format!("what {} holds depends on the order in which invocations run", item.name));
        }
    }
    if undefined * 2 > written {
        return unsure(format!("{undefined} of {written} results are undefined in the original"));
    }
    let notes = [
        (with(Some(Excuse::Allowed)).count(), "as the model or other rounding gives them"),
        (order, "in records that are equal but in another order"),
        (rounding, "left out as rounding decides them"),
        (undefined, "left out as undefined"),
    ];
    let notes = notes.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}")).collect();
    Finding::Agrees { written, notes }
}
