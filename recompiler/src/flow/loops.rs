//! Finds the loops of a graph as nested strongly connected components, and gives each a single header.

use smallvec::{SmallVec, smallvec};

use super::Graph;
use crate::decode::Opcode;
use crate::{Error, Result};

/// How deep loops may nest. Each level is one more pass over its blocks, and SPIR-V allows 1,023 levels in all.
const MAX_LOOP_DEPTH: usize = 128;

/// The node where the shader starts, which also stands for "in no loop".
pub const START: usize = 0;
/// The node where it ends.
pub const END: usize = 1;

/// What a node does before it goes on.
#[derive(Clone, Copy, Debug)]
pub enum Work {
    Nothing,
    Block(usize),
    /// Notes which entry of a loop with several is meant.
    Choose(u32),
    /// Takes its second edge if this entry is meant.
    Dispatch(u32),
}

#[derive(Debug)]
pub struct Node {
    pub work: Work,
    pub successors: SmallVec<[usize; 2]>,
    predecessors: SmallVec<[usize; 2]>,
    /// The header of the innermost loop around it. For a header, that is the loop around its own.
    pub within: usize,
    pub is_header: bool,
    /// Edges that lead here, other than from its own loop.
    pub entries: usize,
}

/// The graph, with nodes added so that each loop is entered in one place.
pub struct Loops {
    pub nodes: Vec<Node>,
    visits: Vec<Visit>,
}

#[derive(Clone, Copy, Default)]
struct Visit {
    order: usize,
    lowest: usize,
    is_done: bool,
}

impl Loops {
    pub fn find(graph: &Graph) -> Result<Self> {
        let mut loops = Self { nodes: Vec::with_capacity(graph.blocks.len() + 2), visits: Vec::new() };
        let landing = landings(graph);
        loops.add(Work::Nothing, smallvec![landing[0] + 2], START);
        loops.add(Work::Nothing, smallvec![], START);
        for block in 0..graph.blocks.len() {
            let mut successors: SmallVec<_> = graph.successors(block).map(|to| landing[to] + 2).collect();
            successors.dedup();
            if successors.is_empty() {
                successors.push(END);
            }
            loops.add(Work::Block(block), if landing[block] == block { successors } else { smallvec![] }, START);
        }
        (0..loops.nodes.len()).for_each(|node| loops.link(node));
        loops.nodes.iter_mut().for_each(|node| node.entries = node.predecessors.len());
        let mut waiting = vec![(START, (2..loops.nodes.len()).collect::<Vec<_>>(), 0)];
        while let Some((around, members, depth)) = waiting.pop() {
            for mut cycle in loops.cycles(around, &members) {
                if let (MAX_LOOP_DEPTH.., Work::Block(block)) = (depth, loops.nodes[cycle[0]].work) {
                    let message = format!("loops nest more than {MAX_LOOP_DEPTH} deep");
                    return Err(Error::over_limit(message).of(&graph.code(block)[0]));
                }
                let header = loops.make_loop(around, &mut cycle);
                waiting.push((header, cycle, depth + 1));
            }
        }
        Ok(loops)
    }

    fn add(&mut self, work: Work, successors: SmallVec<[usize; 2]>, within: usize) -> usize {
        self.nodes.push(Node { work, successors, predecessors: smallvec![], within, is_header: false, entries: 1 });
        self.visits.push(Visit { is_done: true, ..Visit::default() });
        self.nodes.len() - 1
    }

    fn link(&mut self, from: usize) {
        for to in self.nodes[from].successors.clone() {
            self.nodes[to].predecessors.push(from);
        }
    }

    /// The components of `members` that hold a cycle, by Tarjan's algorithm. All other nodes count as done.
    fn cycles(&mut self, around: usize, members: &[usize]) -> Vec<Vec<usize>> {
        let (mut cycles, mut open, mut path, mut count) = (Vec::new(), Vec::new(), Vec::new(), 0);
        members.iter().filter(|&&node| node != around).for_each(|&node| self.visits[node] = Visit::default());
        for &root in members {
            path.push((root, 0));
            while let Some((node, edge)) = path.pop() {
                if self.visits[node].is_done {
                    continue;
                }
                if self.visits[node].order == 0 {
                    count += 1;
                    self.visits[node] = Visit { order: count, lowest: count, is_done: false };
                    open.push(node);
                }
                if let Some(&next) = self.nodes[node].successors.get(edge) {
                    match self.visits[next] {
                        Visit { is_done: true, .. } => path.push((node, edge + 1)),
                        Visit { order: 0, .. } => path.extend([(node, edge), (next, 0)]),
                        Visit { lowest, .. } => {
                            self.visits[node].lowest = self.visits[node].lowest.min(lowest);
                            path.push((node, edge + 1));
                        }
                    }
                } else if self.visits[node].lowest == self.visits[node].order {
                    let first = open.iter().rposition(|&other| other == node).unwrap_or(0);
                    open[first..].iter().for_each(|&member| self.visits[member].is_done = true);
                    if open.len() - first > 1 || self.nodes[node].successors.contains(&node) {
                        cycles.push(open[first..].to_vec());
                    }
                    open.truncate(first);
                }
            }
        }
        cycles
    }

    /// Makes a loop of `members`, to which it may add, and gives its header.
    fn make_loop(&mut self, around: usize, members: &mut Vec<usize>) -> usize {
        const INSIDE: usize = usize::MAX;
        members.iter().for_each(|&node| self.nodes[node].within = INSIDE);
        let last = members.iter().copied().max().unwrap_or(0);
        let is_entry =
            |&node: &usize| self.nodes[node].predecessors.iter().any(|&from| self.nodes[from].within != INSIDE);
        let entries: Vec<usize> = members.iter().copied().filter(is_entry).collect();
        let header = if let [only] = entries[..] { only } else { self.dispatch(&entries, around, members) };
        // What leads to a `break` and lies amid the loop's code belongs to it, so that all breaks meet at one exit.
        let mut index = 0;
        while let Some(&member) = members.get(index) {
            for next in self.nodes[member].successors.clone() {
                let node = &mut self.nodes[next];
                if (header..last).contains(&next) && node.within == around && node.predecessors.len() == 1 {
                    node.within = INSIDE;
                    members.push(next);
                }
            }
            index += 1;
        }
        let from_outside = self.nodes[header].predecessors.iter().filter(|&&from| self.nodes[from].within != INSIDE);
        self.nodes[header].entries = from_outside.count();
        members.iter().for_each(|&node| self.nodes[node].within = header);
        self.nodes[header].within = around;
        self.nodes[header].is_header = true;
        header
    }

    /// Leads every edge to one of `entries` through a new header, which then picks the entry that was meant.
    fn dispatch(&mut self, entries: &[usize], around: usize, members: &mut Vec<usize>) -> usize {
        let inside = self.nodes[entries[0]].within;
        let edges: Vec<_> = entries.iter().map(|&entry| std::mem::take(&mut self.nodes[entry].predecessors)).collect();
        let mut header = entries[0];
        for (number, &entry) in (0..).zip(entries).skip(1) {
            header = self.add(Work::Dispatch(number), smallvec![header, entry], inside);
            self.link(header);
            members.push(header);
        }
        for ((number, &entry), sources) in (0..).zip(entries).zip(edges) {
            self.nodes[entry].entries = 1;
            for source in sources {
                let within = if self.nodes[source].within == inside { inside } else { around };
                let choice = self.add(Work::Choose(number), smallvec![header], within);
                self.link(choice);
                self.nodes[choice].predecessors.push(source);
                self.nodes[source].successors.iter_mut().filter(|to| **to == entry).for_each(|to| *to = choice);
                if within == inside {
                    members.push(choice);
                }
            }
        }
        header
    }
}

/// For each block, where a jump to it really lands: further on, if it is nothing but a forward jump.
fn landings(graph: &Graph) -> Vec<usize> {
    let mut landing: Vec<usize> = (0..graph.blocks.len()).collect();
    for block in (0..graph.blocks.len()).rev() {
        if let ([only], Some(to)) = (graph.code(block), graph.successors(block).next())
            && only.opcode == Opcode::SBranch
            && to > block
        {
            landing[block] = landing[to];
        }
    }
    landing
}
