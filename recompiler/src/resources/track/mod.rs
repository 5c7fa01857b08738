//! Resource tracking: what each scalar register holds, in terms of user data and guest memory.
//!
//! It runs on decoded code, before translation, so that a plan costs no compile and each access is translated once,
//! with its descriptor's shape known. Blocks are visited in reverse postorder. A register that turns out to change
//! around a loop is forgotten at the loop's head, and the walk is repeated.

mod blocks;
mod facts;
mod habits;
mod paths;
mod scalar;
mod state;
mod uses;

use foldhash::HashMap;

use self::blocks::Block;
use self::facts::{Fact, Facts};
pub(crate) use self::habits::{Habits, LdsElement};
use self::paths::{Path, Paths};
use self::state::Registers;
use self::uses::{TableLoad, Use};
use super::ResourcePlan;
use super::plan::Node;
use crate::decode::{Instruction, Opcode, Operand};
use crate::flow::Graph;
use crate::request::{ScalarInput, Shader};
use crate::{Error, Result};

/// After this many walks, everything is forgotten at the head of each loop, which bounds the time.
const CAREFUL_WALKS: usize = 8;
/// A state is kept for each loop.
const MAX_LOOPS: usize = 1 << 15;
/// The states that may wait at one block before they are merged, which bounds the memory.
const WAITING_STATES: usize = 8;

/// Which of the plan's resources an instruction uses.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Access {
    /// The buffer or image.
    pub resource: u16,
    pub sampler: u16,
    /// For an image from a table, the offset of the scalar load that picks it.
    pub picked_at: Option<u32>,
}

/// How a scalar load's offset register follows from an index into an image table: `first + index * stride`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pick {
    pub first: u32,
    pub stride: u32,
}

/// A plan, and what translation must know of it. The maps go by an instruction's offset.
#[derive(Debug)]
pub(crate) struct Tracking {
    pub plan: ResourcePlan,
    /// A buffer access is missing if its descriptor is only known while running.
    pub accesses: HashMap<u32, Access>,
    pub picks: HashMap<u32, Pick>,
    pub habits: Habits,
}

/// What is known on one path to a block.
#[derive(Clone)]
struct State {
    registers: Registers,
    path: Path,
}

/// What a loop's head was taken to know in this walk, and what earlier walks showed that it cannot.
#[derive(Default)]
struct Head {
    assumed: Option<State>,
    forgotten: Vec<usize>,
    entered_sideways: bool,
}

struct Tracker {
    lanes: u32,
    facts: Facts,
    paths: Paths,
    uses: Vec<Use>,
    table_loads: Vec<TableLoad>,
    writes_through_pointers: bool,
}

/// Traces the descriptors of `shader`, whose code is `graph`.
pub(crate) fn track(graph: &Graph, shader: &Shader) -> Result<Tracking> {
    let blocks = blocks::in_reverse_postorder(graph);
    let mut tracker = Tracker {
        lanes: shader.entry.wave.lanes(),
        facts: Facts::new(),
        paths: Paths::new(),
        uses: Vec::new(),
        table_loads: Vec::new(),
        writes_through_pointers: false,
    };
    let entry = tracker.entry_state(shader, &graph.instructions);
    let mut heads: HashMap<usize, Head> = HashMap::default();
    for (index, block) in blocks.iter().enumerate() {
        heads.extend(block.successors().filter(|&next| next <= index).map(|next| (next, Head::default())));
    }
    if heads.len() > MAX_LOOPS {
        return Err(Error::over_limit(format_args!("{} loops, where the limit is {MAX_LOOPS}", heads.len())));
    }
    for walks in 1.. {
        if tracker.walk(&blocks, &entry, &mut heads)? {
            break;
        }
        if walks == CAREFUL_WALKS {
            for head in heads.values_mut() {
                (head.forgotten, head.entered_sideways) = ((0..entry.registers.slots.len()).collect(), true);
            }
        }
    }
    tracker.finish(shader.entry.user_sgprs, Habits::of(&graph.instructions))
}

impl Tracker {
    fn entry_state(&mut self, shader: &Shader, instructions: &[Instruction]) -> State {
        let mut registers = Registers::new(instructions);
        let entry = &shader.entry;
        for register in 0..entry.user_sgprs {
            registers.set(Operand::Sgpr(register), 0, Fact::Word(self.facts.node(Node::UserData(register))));
        }
        for (register, input) in (u32::from(entry.user_sgprs)..).zip(&entry.system_sgprs) {
            if *input == ScalarInput::ScratchOffset {
                registers.set(Operand::Sgpr(0), register, Fact::Word(Facts::ZERO));
            }
        }
        State { registers, path: Path::ROOT }
    }

    /// Visits each block once, and says whether all that was assumed of the loops held.
    fn walk(&mut self, blocks: &[Block<'_>], entry: &State, heads: &mut HashMap<usize, Head>) -> Result<bool> {
        self.uses.clear();
        self.table_loads.clear();
        let mut waiting: Vec<Vec<State>> = vec![Vec::new(); blocks.len()];
        waiting[0].push(entry.clone());
        let mut settled = true;
        for (index, block) in blocks.iter().enumerate() {
            let Some(mut state) = self.merge_all(std::mem::take(&mut waiting[index])) else { continue };
            if let Some(head) = heads.get_mut(&index) {
                head.forgotten.iter().for_each(|&slot| state.registers.slots[slot] = Fact::Unknown);
                if head.entered_sideways {
                    state.path = Path::ROOT;
                }
                head.assumed = Some(state.clone());
            }
            for instruction in block.instructions {
                self.note_use(&state, instruction).map_err(|error| error.of(instruction))?;
                self.step(&mut state.registers, instruction);
            }
            let [taken, fallen] = self.exits(&state, block);
            for (next, path) in [(block.target, taken), (block.next, fallen)] {
                let Some(next) = next else { continue };
                let state = State { registers: state.registers.clone(), path };
                if next > index {
                    if waiting[next].len() == WAITING_STATES {
                        waiting[next] = Vec::from_iter(self.merge_all(std::mem::take(&mut waiting[next])));
                    }
                    waiting[next].push(state);
                } else if let Some(head) = heads.get_mut(&next) {
                    settled &= self.check_assumptions(head, &state);
                }
            }
        }
        Ok(settled)
    }

    /// The paths on which the block's branch is taken, and is not.
    fn exits(&mut self, state: &State, block: &Block<'_>) -> [Path; 2] {
        let registers = &state.registers;
        let opcode = block.target.and(block.instructions.last()).map(|last| last.opcode);
        let condition = match opcode {
            Some(Opcode::SCbranchScc0 | Opcode::SCbranchScc1) => registers.get(Operand::Scc, 0),
            Some(Opcode::SCbranchVccz | Opcode::SCbranchVccnz) => self.any_lane(registers, Operand::VccLo),
            Some(Opcode::SCbranchExecz | Opcode::SCbranchExecnz) => self.any_lane(registers, Operand::ExecLo),
            _ => Fact::Unknown,
        };
        let [clear, set] = self.paths.fork(&mut self.facts, state.path, condition);
        match opcode {
            Some(Opcode::SCbranchScc0 | Opcode::SCbranchVccz | Opcode::SCbranchExecz) => [clear, set],
            _ => [set, clear],
        }
    }

    fn check_assumptions(&self, head: &mut Head, again: &State) -> bool {
        let Some(assumed) = &mut head.assumed else { return true };
        let before = (head.forgotten.len(), head.entered_sideways);
        for (slot, (assumed, found)) in assumed.registers.slots.iter_mut().zip(&again.registers.slots).enumerate() {
            if assumed != found && *assumed != Fact::Unknown {
                *assumed = Fact::Unknown;
                head.forgotten.push(slot);
            }
        }
        head.entered_sideways |= self.paths.meet(assumed.path, again.path).0 != assumed.path;
        before == (head.forgotten.len(), head.entered_sideways)
    }

    /// Joins the innermost branches first, so that a chain of `else if` becomes a chain of selections.
    fn merge_all(&mut self, mut states: Vec<State>) -> Option<State> {
        while states.len() > 1 {
            let pairs = (1..states.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
            let depth = |&(a, b): &(usize, usize)| self.paths.depth(self.paths.meet(states[a].path, states[b].path).0);
            let (first, second) = pairs.max_by_key(depth)?;
            let other = states.swap_remove(second);
            let state = &mut states[first];
            let (path, choice) = self.paths.meet(state.path, other.path);
            state.path = path;
            for (mine, &theirs) in state.registers.slots.iter_mut().zip(&other.registers.slots) {
                *mine = match choice {
                    _ if *mine == theirs => theirs,
                    Some((condition, true)) => self.facts.select(Fact::Word(condition), *mine, theirs),
                    Some((condition, false)) => self.facts.select(Fact::Word(condition), theirs, *mine),
                    None => Fact::Unknown,
                };
            }
        }
        states.pop()
    }
}
