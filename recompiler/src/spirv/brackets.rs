//! Writes branches and loops.

use spirv::Op as S;

use super::body::Body;
use super::breaks::Break;
use crate::ir::{Op, Type, Value};

/// A bracket that is being written.
pub enum Open {
    /// `second` is the label of the second arm, which is `merge` if that is empty.
    Branch {
        merge: u32,
        second: u32,
        ends: [u32; 2],
    },
    /// A branch with one arm that leaves the loop at `target`.
    Break {
        how: Break,
        merge: u32,
        second: u32,
        target: u32,
    },
    Loop(Loop),
}

pub struct Loop {
    entry: u32,
    header: u32,
    latch: u32,
    merge: u32,
    /// The id of each phi in the header, its value from the previous turn, and where that is to be filled in.
    phis: Vec<(u32, Value, usize)>,
    /// Whether the header tests the previous turn's condition, and its phis hold the results.
    ///
    /// Mesa 22's software device goes on computing for invocations that have left a loop, and keeps only its phis
    /// intact for them. So a loop that they leave in different turns has the shape of a `while`.
    tests_first: bool,
    /// The branch that ends the loop, in place of a test of its own.
    breaks: Option<Break>,
}

impl Body<'_> {
    pub fn bracket(&mut self, marker: Value) {
        match self.function.op(marker) {
            Op::If => self.open_branch(marker),
            Op::Loop => self.open_loop(marker),
            op => match self.open.pop() {
                Some(Open::Branch { merge, second, ends }) if op == Op::Else => {
                    self.open.push(Open::Branch { merge, second, ends: [self.block, ends[1]] });
                    self.go_to(merge, second);
                }
                Some(Open::Branch { merge, second, ends }) if second == merge => self.arm_ends = ends,
                Some(Open::Branch { merge, ends, .. }) => {
                    self.arm_ends = [ends[0], self.block];
                    self.go_to(merge, merge);
                }
                Some(Open::Break { how, merge, second, target }) if op == Op::Else => {
                    self.go_to(
                        if how.arm == 0 { target } else { merge },
                        if second == target { merge } else { second },
                    );
                    self.open.push(Open::Break { how, merge, second, target });
                }
                Some(Open::Break { how, merge, second, target }) => {
                    if second != merge && second != target {
                        self.go_to(if how.arm == 0 { merge } else { target }, merge);
                    }
                    for phi in self.liveness.attached(self.function, marker) {
                        self.ids[phi.index()] = self.id(self.function.args(phi)[1 - how.arm]);
                    }
                }
                Some(Open::Loop(open)) => self.close_loop(marker, &open),
                None => {}
            },
        }
    }

    fn open_branch(&mut self, marker: Value) {
        let [condition, first, merge] =
            [self.id(self.function.args(marker)[0]), self.writer.new_id(), self.writer.new_id()];
        let mut second = if self.liveness.has_second_arm(marker) { self.writer.new_id() } else { merge };
        match self.open.last() {
            Some(&Open::Loop(Loop { breaks: Some(how), merge: target, .. })) if how.branch == marker => {
                if how.arm == 1 && second == merge {
                    second = target;
                }
                self.open.push(Open::Break { how, merge, second, target });
            }
            _ => self.open.push(Open::Branch { merge, second, ends: [self.block; 2] }),
        }
        let control = self.function.args(marker).get(1).map_or(0, |&literal| self.id(literal));
        self.put(S::SelectionMerge, &[merge, control]);
        self.put(S::BranchConditional, &[condition, first, second]);
        self.start_block(first);
    }

    fn header_phi(&mut self, open: &mut Loop, initial: u32, next: Value) -> u32 {
        let (ty, id) = (self.writer.type_id(self.function.ty(next)), self.writer.new_id());
        self.put(S::Phi, &[ty, id, initial, open.entry, 0, open.latch]);
        open.phis.push((id, next, self.writer.code.len() - 2));
        id
    }

    fn open_loop(&mut self, marker: Value) {
        let (function, liveness, end) = (self.function, self.liveness, self.liveness.closer(marker));
        let [header, body, latch, merge] = [(); 4].map(|()| self.writer.new_id());
        let is_divergent = self.uniformity.as_ref().is_some_and(|uniformity| !uniformity.is_uniform(end));
        let breaks = Break::of(function, liveness, marker, is_divergent);
        let tests_first = breaks.is_none() && is_divergent && liveness.attached(function, end).next().is_some();
        let mut open = Loop { entry: self.block, header, latch, merge, phis: Vec::new(), tests_first, breaks };
        self.go_to(header, header);
        for param in liveness.attached(function, marker) {
            let initial = self.id(function.args(param)[0]);
            self.ids[param.index()] = self.header_phi(&mut open, initial, function.args(param)[1]);
        }
        if tests_first {
            for exit in liveness.attached(function, end) {
                let (last, ty) = (function.args(exit)[0], self.writer.type_id(function.ty(exit)));
                let carrier = open.phis.iter().find(|&&(_, next, _)| next == last).map(|&(id, ..)| id);
                self.ids[exit.index()] = carrier.unwrap_or_else(|| {
                    let nothing = self.writer.declare(S::ConstantNull, 1, &[ty]);
                    self.header_phi(&mut open, nothing, last)
                });
            }
            let always = self.writer.constant(Type::BOOL, 1);
            let goes_on = self.header_phi(&mut open, always, function.args(end)[0]);
            self.put(S::LoopMerge, &[merge, latch, 0]);
            self.put(S::BranchConditional, &[goes_on, body, merge]);
            self.start_block(body);
        } else {
            self.put(S::LoopMerge, &[merge, latch, 0]);
            self.go_to(body, body);
        }
        self.open.push(Open::Loop(open));
    }

    fn close_loop(&mut self, marker: Value, open: &Loop) {
        for &(_, next, position) in &open.phis {
            self.writer.code[position] = self.id(next);
        }
        self.go_to(open.latch, open.latch);
        if open.tests_first {
            return self.go_to(open.header, open.merge);
        }
        if let Some(how) = open.breaks {
            self.go_to(open.header, open.merge);
            return self.finish_break(marker, how);
        }
        let again = self.id(self.function.args(marker)[0]);
        self.put(S::BranchConditional, &[again, open.header, open.merge]);
        self.start_block(open.merge);
        for exit in self.liveness.attached(self.function, marker) {
            self.ids[exit.index()] = self.id(self.function.args(exit)[0]);
        }
    }

    /// Names the results of a loop that `how` has left, and makes up for the barriers that it jumped over.
    fn finish_break(&mut self, end: Value, how: Break) {
        let (function, liveness) = (self.function, self.liveness);
        for exit in liveness.attached(function, end) {
            self.ids[exit.index()] = self.id(how.on_leaving(function, liveness, function.args(exit)[0]));
        }
        for value in how.skipped(liveness) {
            if let Op::Barrier(meeting) = function.op(value) {
                self.barrier(value, meeting);
            }
        }
    }
}
