//! The part of the axis that is in view, and where it lies on the screen.

use std::ops::Range;

use egui::Rangef;

use super::axis::{Alignment, length_ns};

const SHORTEST_NS: f64 = 10.0;
/// What is shown whole gets this share of its length as a margin on each side.
const MARGIN: f64 = 0.04;
/// Far enough outside the view to hide an edge, and near enough for `f32`.
const OFF_SCREEN: f32 = 10_000.0;

/// Whole nanoseconds are kept apart from their fraction, so that precision is the same at any offset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Camera {
    start_ns: i64,
    fraction_ns: f64,
    pub length_ns: f64,
}

impl Default for Camera {
    fn default() -> Self {
        Self { start_ns: 0, fraction_ns: 0.0, length_ns: SHORTEST_NS }
    }
}

impl Camera {
    /// With a span in its middle.
    pub fn around(span_ns: &Range<i64>, view_ns: f64) -> Self {
        let mut camera = Self { start_ns: span_ns.start, fraction_ns: 0.0, length_ns: view_ns.max(SHORTEST_NS) };
        camera.shift((length_ns(span_ns) as f64 - camera.length_ns) / 2.0);
        camera
    }

    pub fn showing(span_ns: &Range<i64>) -> Self {
        Self::around(span_ns, length_ns(span_ns) as f64 * (1.0 + 2.0 * MARGIN))
    }

    fn shift(&mut self, ns: f64) {
        let sum_ns = self.fraction_ns + ns;
        self.start_ns = self.start_ns.saturating_add(sum_ns.floor() as i64);
        self.fraction_ns = sum_ns - sum_ns.floor();
    }

    /// By a share of the view.
    pub fn pan(&mut self, share: f64) {
        self.shift(share * self.length_ns);
    }

    /// Multiplies the length. What lies at the share `anchor` of the view stays there.
    pub fn zoom(&mut self, factor: f64, anchor: f64, extent_ns: &Range<i64>) {
        let length_ns = (self.length_ns * factor).clamp(SHORTEST_NS, Self::showing(extent_ns).length_ns);
        self.shift(anchor * (self.length_ns - length_ns));
        self.length_ns = length_ns;
    }

    /// Keeps at least half of the view on the extent.
    pub fn confine(&mut self, extent_ns: &Range<i64>) {
        let whole = Self::showing(extent_ns);
        if self.length_ns >= whole.length_ns {
            *self = whole;
        }
        let middle_ns = self.at(0.5);
        if middle_ns < extent_ns.start || middle_ns > extent_ns.end {
            let edge_ns = middle_ns.clamp(extent_ns.start, extent_ns.end);
            *self = Self::around(&(edge_ns..edge_ns), self.length_ns);
        }
    }

    /// Perfetto's F: centres a span, and zooms if it is centred already or fills over half of the view.
    pub fn focus(&mut self, span_ns: &Range<i64>) {
        let (centred, span_length_ns) = (Self::around(span_ns, self.length_ns), length_ns(span_ns) as f64);
        let is_centred = self.share(centred.start_ns).abs() < 1e-3 || centred == *self;
        let zooms = is_centred || 2.0 * span_length_ns > self.length_ns;
        *self = if zooms { Self::around(span_ns, 5.0 * span_length_ns) } else { centred };
    }

    /// The nanosecond at a share of the view.
    pub fn at(&self, share: f64) -> i64 {
        self.start_ns.saturating_add((self.fraction_ns + share * self.length_ns).floor() as i64)
    }

    pub fn span_ns(&self) -> Range<i64> {
        self.start_ns..self.at(1.0).saturating_add(1)
    }

    fn share(&self, at_ns: i64) -> f64 {
        (at_ns.saturating_sub(self.start_ns) as f64 - self.fraction_ns) / self.length_ns
    }
}

/// A camera, laid over some of the screen's width.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    pub camera: Camera,
    pub across: Rangef,
    pub points_per_ns: f64,
}

impl Scale {
    pub fn new(camera: Camera, across: Rangef) -> Self {
        Self { camera, across, points_per_ns: f64::from(across.span()) / camera.length_ns }
    }

    #[inline]
    pub fn x(&self, axis_ns: i64) -> f32 {
        let ns = axis_ns.saturating_sub(self.camera.start_ns) as f64 - self.camera.fraction_ns;
        self.across.min + ((ns * self.points_per_ns) as f32).clamp(-OFF_SCREEN, self.across.span() + OFF_SCREEN)
    }

    #[inline]
    pub fn xs(&self, axis_ns: &Range<i64>) -> Rangef {
        Rangef::new(self.x(axis_ns.start), self.x(axis_ns.end))
    }

    pub fn share(&self, x: f32) -> f64 {
        f64::from(x - self.across.min) / f64::from(self.across.span())
    }

    pub fn axis_ns(&self, x: f32) -> i64 {
        self.camera.at(self.share(x))
    }
}

/// One side's clock on the screen, which is cut into cells. Whatever is narrower than a cell is drawn with its
/// neighbours, so the work depends on the number of cells alone.
pub(super) struct Projection<'a> {
    pub scale: Scale,
    pub alignment: Alignment<'a>,
    pub cell_width: f32,
    /// The side's time at each cell's left, then at the last one's right.
    pub edges_ns: Vec<i64>,
}

impl<'a> Projection<'a> {
    pub fn new(scale: Scale, alignment: Alignment<'a>, cell_width: f32) -> Self {
        let cells = (scale.across.span() / cell_width).ceil().max(1.0) as usize;
        let edge_ns = |cell: usize| alignment.time(scale.axis_ns(scale.across.min + cell as f32 * cell_width));
        Self { scale, edges_ns: (0..=cells).map(edge_ns).collect(), alignment, cell_width }
    }

    /// On the side's clock.
    pub fn visible_ns(&self) -> Range<i64> {
        self.edges_ns[0]..self.edges_ns[self.edges_ns.len() - 1].saturating_add(1)
    }

    pub fn cell_ns(&self) -> u64 {
        (f64::from(self.cell_width) / self.scale.points_per_ns) as u64
    }

    /// The time at the right of the cell that holds a point.
    #[inline]
    pub fn cell_end_ns(&self, x: f32) -> i64 {
        let cell = ((x - self.scale.across.min) / self.cell_width) as usize;
        self.edges_ns.get(cell + 1).copied().unwrap_or(i64::MAX)
    }

    #[inline]
    pub fn xs(&self, span_ns: &Range<i64>) -> Rangef {
        self.scale.xs(&self.alignment.span(span_ns))
    }

    pub fn time(&self, x: f32) -> i64 {
        self.alignment.time(self.scale.axis_ns(x))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_nanosecond_keeps_its_place_and_width_far_from_zero() {
        let (far, extent) = (4_000_000_000_000_000_001, 0..i64::MAX / 2);
        let mut camera = Camera::around(&(far..far), 1e12);
        for _ in 0..100 {
            camera.zoom(0.5, 0.5, &extent);
            camera.confine(&extent);
        }
        let scale = Scale::new(camera, Rangef::new(0.0, 1000.0));
        assert_eq!(scale.xs(&(far..far + 1)), Rangef::new(500.0, 600.0));
        assert_eq!(scale.axis_ns(650.0), far + 1);
    }
}
