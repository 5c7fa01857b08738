//! Where a flame graph's boxes lie: row by row, so that drawing touches only those in view.

use std::ops::Range;
use std::sync::Arc;

use trace_digest::breakdown::{CallKind, CallTree};

/// The strongest colour stands for no less than this share of the busiest thread's work, so that noise stays pale.
const LEAST_SCALE: f64 = 0.1;

/// A node's place, in milliseconds from the left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Slot {
    pub node: usize,
    pub left: f64,
    pub right: f64,
}

pub(super) struct FlameLayout {
    pub tree: Arc<CallTree>,
    /// By depth, and then from the left.
    slots: Vec<Slot>,
    /// Where each row begins in `slots`, and where the last ends.
    rows: Vec<u32>,
    /// The difference that gets the strongest colour.
    pub scale_ms: f64,
}

impl FlameLayout {
    /// A box is as wide as both builds' times together, so that what is new and what is gone both show.
    pub fn of(tree: Arc<CallTree>, root: usize, has_waits: bool) -> Self {
        let nodes = &tree.nodes;
        let width =
            |node: usize| if has_waits { nodes[node].total_ms } else { nodes[node].work_ms }.iter().sum::<f64>();
        let parent = |node: u32| nodes[node as usize].parent as usize;
        let is_drawn = |&node: &u32| parent(node) != node as usize && width(node as usize) > 0.0;
        let mut children = Vec::from_iter((0..nodes.len() as u32).filter(is_drawn));
        children.sort_by(|&a, &b| parent(a).cmp(&parent(b)).then(width(b as usize).total_cmp(&width(a as usize))));

        let (mut slots, mut rows) = (vec![Slot { node: root, left: 0.0, right: width(root) }], vec![0]);
        let mut row = 0..1;
        while !row.is_empty() {
            rows.push(row.end as u32);
            for index in row.clone() {
                let Slot { node: caller, mut left, right: end } = slots[index];
                let first = children.partition_point(|&child| parent(child) < caller);
                for &child in children[first..].iter().take_while(|&&child| parent(child) == caller) {
                    let right = (left + width(child as usize)).min(end);
                    slots.push(Slot { node: child as usize, left, right });
                    left = right;
                }
            }
            row = row.end..slots.len();
        }
        slots.shrink_to_fit();

        let size_ms = |slot: &Slot| {
            let node = &nodes[slot.node];
            match node.kind {
                CallKind::Thread => Some(LEAST_SCALE * node.work_ms[0].max(node.work_ms[1])),
                CallKind::Span | CallKind::FoldedSpan if !node.is_wait => {
                    tree.work_difference_ms(slot.node).map(f64::abs)
                }
                _ => None,
            }
        };
        let scale_ms = slots.iter().filter_map(size_ms).fold(0.0, f64::max);
        Self { tree, slots, rows, scale_ms }
    }

    pub fn depth(&self) -> usize {
        self.rows.len() - 1
    }

    pub fn root(&self) -> Slot {
        self.slots[0]
    }

    pub fn row(&self, depth: usize) -> &[Slot] {
        self.rows.get(depth..depth + 2).map_or(&[], |ends| &self.slots[ends[0] as usize..ends[1] as usize])
    }

    pub fn at(&self, depth: usize, x: f64) -> Option<Slot> {
        let row = self.row(depth);
        row.get(row.partition_point(|slot| slot.right <= x)).copied().filter(|slot| slot.left <= x)
    }

    /// The stretches of a row that lie in a view. Boxes narrower than `grain` are joined, and have no node.
    pub fn visit(&self, depth: usize, view: &Range<f64>, grain: f64, mut visit: impl FnMut(Option<usize>, Range<f64>)) {
        let (mut row, mut from, mut crowd) = (self.row(depth), view.start, None::<Range<f64>>);
        while let [slot, rest @ ..] = skip_to(row, from)
            && slot.left < view.end
        {
            let own = slot.left.max(view.start)..slot.right.min(view.end);
            let is_wide = own.end - own.start >= grain;
            if let Some(crowd) = crowd.take_if(|crowd| is_wide || own.start > crowd.end + 2.0 * grain) {
                visit(None, crowd);
            }
            (row, from) = (rest, if is_wide { own.end } else { own.start + grain });
            match &mut crowd {
                _ if is_wide => visit(Some(slot.node), own),
                Some(crowd) => crowd.end = own.end,
                None => crowd = Some(own),
            }
        }
        crowd.into_iter().for_each(|crowd| visit(None, crowd));
    }
}

/// From the first slot that ends after `x`, which is most often the very first.
fn skip_to(row: &[Slot], x: f64) -> &[Slot] {
    let mut reach = 1;
    while reach < row.len() && row[reach - 1].right <= x {
        reach *= 4;
    }
    &row[row[..reach.min(row.len())].partition_point(|slot| slot.right <= x)..]
}
