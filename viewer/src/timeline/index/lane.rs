//! A row of spans that do not overlap, with coarser copies for views in which they are too small to see.

use std::ops::Range;

use egui::Rangef;

use crate::timeline::axis::{gallop, length_ns};
use crate::timeline::camera::Projection;

/// The first level has at most this part as many marks as there are spans, and each further one a quarter of the one
/// before. At 24 bytes a mark, all of them take at most 4 bytes a span.
const FIRST_LEVEL_PART: usize = 8;
const NEXT_LEVEL_PART: usize = 4;
/// So few are quick to draw as they are.
const FEW: usize = 64;
/// How many of the marks in one cell are looked at.
const SAMPLES: usize = 6;

/// A span, or some short ones in a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::timeline) struct Mark {
    start_ns: i64,
    end_ns: i64,
    /// The span, or one of the longest.
    item: u32,
    /// How much of the time the spans fill, where `u16::MAX` is all.
    fill: u16,
    /// The shift from which it is one with the mark before.
    joins_at: u8,
    is_crowd: bool,
}

impl Mark {
    #[inline]
    pub fn of(item: u32, span_ns: Range<i64>) -> Self {
        Self { start_ns: span_ns.start, end_ns: span_ns.end, item, fill: u16::MAX, joins_at: 0, is_crowd: false }
    }

    #[inline]
    fn length_ns(&self) -> u64 {
        self.end_ns.abs_diff(self.start_ns)
    }

    #[inline]
    fn busy_ns(&self) -> f32 {
        self.length_ns() as f32 * (f32::from(self.fill) / f32::from(u16::MAX))
    }
}

/// Spans that are shorter than `1 << shift` are joined where they start in the same stretch of that length.
#[derive(Debug)]
pub(in crate::timeline) struct Level {
    shift: u8,
    marks: Box<[Mark]>,
}

impl Level {
    /// The finest first. `span` gives each of `count` in order.
    pub fn all(count: usize, span: impl Fn(usize) -> Mark) -> Box<[Self]> {
        if count <= FEW {
            return Box::default();
        }
        let bits = |value: u64| (u64::BITS - value.leading_zeros()) as u8;
        let spans = || {
            (0..count).map(&span).scan(None, |before: &mut Option<i64>, mark| {
                let apart = before.replace(mark.start_ns).map_or(u64::MAX, |ns| (ns ^ mark.start_ns).cast_unsigned());
                Some(Mark { joins_at: bits(apart | mark.length_ns()), ..mark })
            })
        };
        let mut joining = [0; 65];
        spans().for_each(|mark| joining[usize::from(mark.joins_at)] += 1);
        let (mut levels, mut left, mut most) = (Vec::<Self>::new(), count, count / FIRST_LEVEL_PART);
        for shift in 0..63 {
            left -= joining[usize::from(shift)];
            if left <= most {
                let marks = match levels.last() {
                    Some(finer) => joined(finer.marks.iter().copied(), shift, left),
                    None => joined(spans(), shift, left),
                };
                levels.push(Self { shift, marks });
                most = if left > FEW { left / NEXT_LEVEL_PART } else { 0 };
            }
        }
        levels.into()
    }
}

fn joined(finer: impl Iterator<Item = Mark>, shift: u8, count: usize) -> Box<[Mark]> {
    let (mut marks, mut busy_ns, mut longest_ns) = (Vec::<Mark>::with_capacity(count), 0.0, 0.0);
    for mark in finer {
        match marks.last_mut().filter(|_| mark.joins_at <= shift) {
            Some(crowd) => {
                if mark.busy_ns() > longest_ns {
                    (crowd.item, longest_ns) = (mark.item, mark.busy_ns());
                }
                busy_ns += f64::from(mark.busy_ns());
                (crowd.end_ns, crowd.is_crowd) = (mark.end_ns, true);
                crowd.fill = (busy_ns / crowd.length_ns().max(1) as f64 * f64::from(u16::MAX)).round() as u16;
            }
            None => {
                (busy_ns, longest_ns) = (f64::from(mark.busy_ns()), mark.busy_ns());
                marks.push(mark);
            }
        }
    }
    marks.into()
}

/// What is drawn of a span, or of some that share a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::timeline) struct Piece {
    pub across: Rangef,
    /// The span, or one of the longest.
    pub item: usize,
    /// How much of it the spans fill, from 0 to 1.
    pub fill: f32,
    pub is_crowd: bool,
}

/// Gives the pieces that are in view, from left to right: at most about two for each cell.
pub(in crate::timeline) fn pieces(
    count: usize,
    span: impl Fn(usize) -> Mark,
    levels: &[Level],
    projection: &Projection<'_>,
    visit: impl FnMut(Piece),
) {
    let cell_ns = projection.cell_ns();
    match levels.iter().rfind(|level| 1 << level.shift <= cell_ns) {
        Some(level) => sweep(level.marks.len(), |index| level.marks[index], projection, visit),
        None => sweep(count, span, projection, visit),
    }
}

/// Likewise for spans that have no levels.
pub(in crate::timeline) fn pieces_of(spans: &[Range<i64>], projection: &Projection<'_>, visit: impl FnMut(Piece)) {
    sweep(spans.len(), |index| Mark::of(index as u32, spans[index].clone()), projection, visit);
}

fn sweep(count: usize, mark: impl Fn(usize) -> Mark, projection: &Projection<'_>, mut visit: impl FnMut(Piece)) {
    let (visible_ns, cell_ns) = (projection.visible_ns(), projection.cell_ns());
    let mut next = gallop(0..count, |index| mark(index).end_ns < visible_ns.start);
    while let Some(first) = (next < count).then(|| mark(next)).filter(|first| first.start_ns < visible_ns.end) {
        let (mut span_ns, mut end) = (first.start_ns..first.end_ns, next + 1);
        let (left, mut longest) = (projection.scale.x(projection.alignment.start(first.start_ns)), first);
        let mut busy_ns = first.busy_ns();
        if first.length_ns() < cell_ns {
            let limit_ns = projection.cell_end_ns(left);
            end = gallop(end..count, |index| mark(index).start_ns < limit_ns);
            end -= usize::from(end > next + 1 && mark(end - 1).length_ns() >= cell_ns);
            let (mut index, mut seen) = (next, 1.0);
            let step = (end - next).div_ceil(SAMPLES);
            while index + step < end {
                index += step;
                let other = mark(index);
                (busy_ns, seen) = (busy_ns + other.busy_ns(), seen + 1.0);
                longest = if other.busy_ns() > longest.busy_ns() { other } else { longest };
            }
            busy_ns *= (end - next) as f32 / seen;
            span_ns.end = mark(end - 1).end_ns;
        }
        let right = projection.scale.x(projection.alignment.end(span_ns.end)).max(left);
        let is_crowd = first.is_crowd || end > next + 1;
        // Spans without length may share a time in any number.
        next = gallop(end..count, |index| mark(index).end_ns <= span_ns.end);
        // Cells get one or two marks of a level in turn, so a share of the cell would stripe even work.
        let until_next_ns = if next < count { mark(next).start_ns.abs_diff(span_ns.start) } else { cell_ns };
        let room_ns = length_ns(&span_ns).max(until_next_ns.min(cell_ns)).max(1);
        let fill = if is_crowd { (busy_ns / room_ns as f32).min(1.0) } else { 1.0 };
        visit(Piece { across: Rangef::new(left, right), item: longest.item as usize, fill, is_crowd });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::timeline::axis::{Alignment, Axis, Clock};
    use crate::timeline::camera::{Camera, Scale};

    const COUNT: usize = 200_000;
    const LONG: usize = 123_456;

    /// Spans of 25 ns, one in each 100 ns, and among them one of a millisecond.
    fn span(index: usize) -> Mark {
        let start = 100 * index as i64 + if index > LONG { 1_000_000 } else { 0 };
        Mark::of(index as u32, start..start + if index == LONG { 1_000_000 } else { 25 })
    }

    #[test]
    fn levels_take_at_most_four_bytes_a_span() {
        let bytes: usize = Level::all(COUNT, span).iter().map(|level| size_of_val(&*level.marks)).sum();
        assert!((1..=4 * COUNT).contains(&bytes), "{bytes}");
    }

    #[test]
    fn at_any_zoom_pieces_are_few_and_a_long_span_stands_alone() {
        let (levels, clock) = (Level::all(COUNT, span), Clock { boundaries_ns: vec![0], extent_ns: 0..21_000_000 });
        let (axis, edge_ns) = (Axis::of(&[&clock]), span(LONG).start_ns);
        for view_ns in (2..=16).map(|power| 3f64.powi(power)) {
            let scale = Scale::new(Camera::around(&(edge_ns..edge_ns), view_ns), Rangef::new(0.0, 1000.0));
            let mut found = Vec::new();
            let projection = Projection::new(scale, Alignment::new(&axis, &clock), 2.0);
            pieces(COUNT, span, &levels, &projection, |piece| found.push(piece));
            assert!(found.len() <= 1000, "{} at {view_ns}", found.len());
            let long = found.iter().find(|piece| piece.item == LONG).expect("the long span");
            assert!(!long.is_crowd && (long.across.min - 500.0).abs() < 0.01, "{long:?} at {view_ns}");
            assert!(found.iter().filter(|piece| piece.is_crowd).all(|crowd| crowd.fill < 0.45), "at {view_ns}");
        }
    }

    #[test]
    fn even_work_is_shaded_evenly() {
        let levels = Level::all(LONG, span);
        let clock = Clock { boundaries_ns: vec![0], extent_ns: 0..span(LONG).start_ns };
        let axis = Axis::of(&[&clock]);
        for view_ns in [3e6, 4e6, 5e6, 7e6] {
            let scale = Scale::new(Camera::around(&(5_000_000..5_000_000), view_ns), Rangef::new(0.0, 1000.0));
            let projection = Projection::new(scale, Alignment::new(&axis, &clock), 2.0);
            let mut fills = Vec::new();
            pieces(LONG, span, &levels, &projection, |piece| fills.push(piece.fill));
            assert!(fills.len() > 100 && fills.iter().all(|fill| (fill - 0.25).abs() < 0.02), "{fills:?}");
        }
    }
}
