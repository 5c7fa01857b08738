//! Compares outcomes scalar by scalar, each by its type.

use std::cmp::Ordering;

use crate::reflect::{Kind, Scalar};
use crate::scene::{Content, Field, Item, Outcome, Scene};

const BYTE: Scalar = Scalar { kind: Kind::Unsigned, bits: 8 };

/// A scalar of a scene.
#[derive(Clone, Copy)]
pub struct Place {
    pub item: usize,
    pub field: Field,
}

impl Place {
    pub fn read(self, outcome: &Outcome) -> u64 {
        self.field.read(&outcome[self.item])
    }
}

/// What the original left in a scene, and how near to that another outcome must come.
pub struct Expected<'a> {
    pub scene: &'a Scene,
    pub outcome: &'a Outcome,
    /// How many scalars it changed.
    pub written: usize,
    /// For each item, the median magnitude of the floats written there, but 1 at most.
    typical: Vec<f64>,
}

fn values(item: &Item) -> impl Iterator<Item = Field> {
    item.fields.matching(|field| !matches!(field.scalar.kind, Kind::Pointer(_)))
}

impl<'a> Expected<'a> {
    pub fn new(scene: &'a Scene, outcome: &'a Outcome) -> Self {
        let mut written = 0;
        let typical = |(item, after): (&Item, &Vec<u8>)| {
            let touched = (item.bytes != *after).then(|| values(item)).into_iter().flatten();
            let changed =
                touched.filter(|field| field.read(after) != field.read(&item.bytes)).inspect(|_| written += 1);
            let floats =
                changed.filter(|field| field.scalar.is_real()).map(|field| field.scalar.float(field.read(after)).abs());
            let mut sizes: Vec<_> = floats.filter(|size| size.is_normal()).collect();
            sizes.sort_by(f64::total_cmp);
            sizes.get(sizes.len() / 2).map_or(0.0, |median| median.min(1.0))
        };
        let typical = scene.items.iter().zip(outcome).map(typical).collect();
        Self { scene, outcome, written, typical }
    }

    /// The size that a float's error is measured against. The typical value stands in where a sum cancels.
    pub fn magnitude(&self, place: Place, value: f64) -> f64 {
        value.abs() + self.typical[place.item]
    }

    /// Whether two values of a place count as the same.
    pub fn close(&self, place: Place, a: u64, b: u64) -> bool {
        let scalar = place.field.scalar;
        if a == b || !scalar.is_real() {
            return a == b;
        }
        let (x, y) = (scalar.float(a), scalar.float(b));
        let drawn = matches!(self.scene.items[place.item].content, Content::Color(_) | Content::Depth(_));
        // Either side may flush denormals.
        let (relative, smallest) = match (scalar.kind, scalar.bits) {
            (Kind::Unorm, _) => return a.abs_diff(b) <= 1,
            (Kind::Snorm, _) => return scalar.signed(a).abs_diff(scalar.signed(b)) <= 1,
            (_, ..16) => (4e-2, 6.2e-5),
            (_, 16) => (4e-3, 6.2e-5),
            (_, 32) => (if drawn { 1e-3 } else { 5e-5 }, f32::MIN_POSITIVE.into()),
            _ => (1e-10, f64::MIN_POSITIVE),
        };
        let finite = x.is_finite() && y.is_finite();
        (x.is_nan() && y.is_nan()) || (finite && (x - y).abs() <= relative * self.magnitude(place, x) + smallest)
    }

    /// Where another outcome differs, padding included.
    pub fn mismatches(&self, actual: &Outcome) -> Vec<Place> {
        let mut places = Vec::new();
        for (index, item) in self.scene.items.iter().enumerate().filter(|(at, _)| self.outcome[*at] != actual[*at]) {
            let (expected, mut padding) = (&self.outcome[index], actual[index].clone());
            let place = |field| Place { item: index, field };
            places
                .extend(values(item).map(place).filter(|&it| !self.close(it, it.read(self.outcome), it.read(actual))));
            for field in item.fields.matching(|_| true) {
                field.write(&mut padding, field.read(expected));
            }
            let bytes = (0..padding.len()).filter(|&at| padding[at] != expected[at]);
            places.extend(bytes.map(|at| place(Field { bit: 8 * at, scalar: BYTE })));
        }
        places
    }

    /// Whether an item holds the same records in another outcome, in whatever order.
    pub fn same_records(&self, item: usize, actual: &Outcome) -> bool {
        let fields = &self.scene.items[item].fields;
        let places = |record| fields.of_record(record).map(|field| Place { item, field });
        let same = |a, b| places(a).zip(places(b)).all(|(a, b)| self.close(a, a.read(self.outcome), b.read(actual)));
        let moved: Vec<_> = (0..fields.records).filter(|&record| !same(record, record)).collect();
        let sorted = |outcome: &Outcome| {
            let number = |place: Place| place.field.scalar.float(place.read(outcome));
            let mut records = moved.clone();
            records.sort_by(|&a, &b| {
                let mut orders = places(a).zip(places(b)).map(|(a, b)| number(a).total_cmp(&number(b)));
                orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
            });
            records
        };
        sorted(self.outcome).into_iter().zip(sorted(actual)).all(|(a, b)| same(a, b))
    }

    /// One line about a mismatch.
    pub fn describe(&self, place: Place, actual: &Outcome) -> String {
        let (item, scalar) = (&self.scene.items[place.item], place.field.scalar);
        let show = |value: u64| {
            let number = match (scalar.kind, scalar.bits) {
                (Kind::Signed, _) => scalar.signed(value).to_string(),
                (Kind::Unsigned, _) => value.to_string(),
                (_, 64) => format!("{:?}", scalar.float(value)),
                _ => format!("{:?}", scalar.float(value) as f32),
            };
            let untouched = if value == place.field.read(&item.bytes) { ", as seeded" } else { "" };
            format!("{number} ({value:#x}{untouched})")
        };
        let element =
            item.fields.record_index(place.field).map(|index| format!(", element {index}")).unwrap_or_default();
        let (expected, found) = (show(place.read(self.outcome)), show(place.read(actual)));
        format!("{}{element}, byte {}: original {expected}, recompiled {found}", item.name, place.field.bit / 8)
    }
}
