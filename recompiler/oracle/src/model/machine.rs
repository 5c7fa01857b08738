//! Steps lanes through the code.
//!
//! The lanes of a wave that are earliest in the code run together. glslang puts a construct's merge block after its
//! body, so lanes meet again as soon as they can, just as they do on the guest.

use spirv::{BuiltIn, GlslStd450Op, Op, Scope};

use super::arithmetic::{self, binary};
use super::memory::{Accessor, Memory, Pointer, SHARED, check_uniform};
use super::program::Program;
use super::subgroup::{self, Wave, mask_words};
use super::{Chance, Result, Stop, Trial, image, lacks};
use crate::reflect::{Id, Instruction, is_atomic, is_subgroup_op};
use crate::scene::Scene;

/// lavapipe 22 silently ends all loops after 65,535 turns, and a recompiled shader may take a few for each of these.
const MAX_TURNS: usize = 12_000;
/// A few seconds of work.
const MAX_STEPS: usize = 60_000_000;

struct Lane {
    registers: Vec<u64>,
    private: Vec<u8>,
    /// Where each call in progress stands, innermost last. Empty once the lane has ended.
    path: Vec<usize>,
    /// The block that it came from, and the one that it is in.
    blocks: [Id; 2],
    invocation: u32,
    turns: usize,
}

pub struct Machine<'a> {
    program: &'a Program<'a>,
    memory: Memory<'a>,
    chance: Chance,
    wave_size: usize,
    /// Whether the shader means its lanes to work together, and so orders their accesses by subgroup barriers.
    in_lockstep: bool,
    steps: usize,
    result: Vec<u64>,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, scene: &'a Scene, wave_size: usize, chance: Chance) -> Self {
        let in_lockstep = program.module.uses_subgroups();
        Self { program, memory: Memory::new(scene), chance, wave_size, in_lockstep, steps: 0, result: Vec::new() }
    }

    pub fn dispatch(mut self, groups: [u32; 3]) -> Result<Trial> {
        let invocations: u32 = self.program.module.workgroup_size.iter().product();
        let mut order: Vec<_> = (0..groups.iter().product::<u32>()).collect();
        self.chance.reorder(&mut order);
        for group in order {
            self.memory.start_group(self.chance.uninitialized(self.program.shared_bytes));
            let mut lanes =
                (0..invocations).map(|index| self.lane(groups, group, index)).collect::<Result<Vec<_>>>()?;
            while lanes.iter().any(|lane| !lane.path.is_empty()) {
                let mut waves: Vec<_> = lanes.chunks_mut(self.wave_size).collect();
                self.chance.reorder(&mut waves);
                for wave in waves {
                    while self.run_stretch(wave)? {}
                }
                self.memory.pass_barrier();
            }
        }
        let addresses = self.program.module.code.iter().any(|it| it.op == Op::ConvertPtrToU);
        let race = self.memory.race.or(addresses.then(|| "the shader turns addresses into numbers".to_owned()));
        Ok(Trial { outcome: self.memory.items, race })
    }

    fn lane(&mut self, groups: [u32; 3], group: u32, index: u32) -> Result<Lane> {
        let (program, size, width) = (self.program, self.program.module.workgroup_size, self.wave_size as u32);
        let invocations: u32 = size.iter().product();
        let mut lane = Lane {
            registers: program.registers.clone(),
            private: self.chance.uninitialized(program.private_bytes),
            path: vec![program.starts[program.module.entry as usize]],
            blocks: [0; 2],
            invocation: 1 + group * invocations + if self.in_lockstep { index / width } else { index },
            turns: 0,
        };
        let split = |flat: u32, [x, y, _]: [u32; 3]| [flat % x, flat / x % y, flat / x / y];
        let (group, local, own) = (split(group, groups), split(index, size), 1u64 << (index % width));
        let mask = |mask: u64| mask_words(mask & u64::MAX >> (64 - width)).map(|word| word as u32).to_vec();
        for &(variable, built_in) in &program.built_ins {
            let value = match built_in {
                BuiltIn::NumWorkgroups => groups.to_vec(),
                BuiltIn::WorkgroupId => group.to_vec(),
                BuiltIn::LocalInvocationId => local.to_vec(),
                BuiltIn::GlobalInvocationId => (0..3).map(|axis| group[axis] * size[axis] + local[axis]).collect(),
                BuiltIn::LocalInvocationIndex => vec![index],
                BuiltIn::SubgroupSize => vec![width],
                BuiltIn::NumSubgroups => vec![invocations.div_ceil(width)],
                BuiltIn::SubgroupId => vec![index / width],
                BuiltIn::SubgroupLocalInvocationId => vec![index % width],
                BuiltIn::SubgroupEqMask => mask(own),
                BuiltIn::SubgroupLtMask => mask(own - 1),
                BuiltIn::SubgroupLeMask => mask(own | (own - 1)),
                BuiltIn::SubgroupGeMask => mask(!(own - 1)),
                BuiltIn::SubgroupGtMask => mask(!(own | (own - 1))),
                other => return lacks(other),
            };
            self.result = value.into_iter().map(u64::from).collect();
            self.transfer(&mut lane, variable, true, false)?;
        }
        for variable in &program.module.variables {
            self.execute(variable, &mut lane)?;
        }
        Ok(lane)
    }

    /// Runs the earliest lanes of a wave to their next jump. Returns whether the wave can go on before a barrier opens.
    fn run_stretch(&mut self, wave: &mut [Lane]) -> Result<bool> {
        let (program, module) = (self.program, self.program.module);
        let live = || wave.iter().map(|lane| &lane.path).filter(|path| !path.is_empty());
        let (Some(path), live) = (live().min(), live().count()) else { return Ok(false) };
        let active: Vec<_> = (0..wave.len()).filter(|&lane| wave[lane].path == *path).collect();
        let mut order = active.clone();
        self.chance.reorder(&mut order);
        let turns = wave.iter().map(|lane| lane.turns).max().unwrap_or(0);
        for (at, it) in module.code.iter().enumerate().skip(path[path.len() - 1]) {
            self.steps += active.len();
            if turns > MAX_TURNS || self.steps > MAX_STEPS {
                return Err(Stop::Misbehaves("loops for too long".to_owned()));
            }
            match it.op {
                Op::SelectionMerge | Op::Function | Op::FunctionParameter | Op::MemoryBarrier => {}
                Op::LoopMerge => wave[0].turns += 1,
                Op::ControlBarrier if program.value(&program.registers, it.args[0]) == [Scope::Subgroup as u64] => {}
                Op::ControlBarrier if active.len() < live => {
                    return Err(Stop::Misbehaves("reaches a barrier with only some invocations".to_owned()));
                }
                Op::ControlBarrier
                | Op::Branch
                | Op::BranchConditional
                | Op::Switch
                | Op::FunctionCall
                | Op::Return
                | Op::ReturnValue
                | Op::Unreachable => {
                    active.iter().for_each(|&lane| self.jump(at, it, &mut wave[lane]));
                    return Ok(it.op != Op::ControlBarrier);
                }
                op if is_subgroup_op(op) => {
                    let view = Wave {
                        size: self.wave_size,
                        active: &active,
                        value: &|lane, id| program.value(&wave[lane].registers, id),
                    };
                    let results =
                        active.iter().map(|&lane| subgroup::evaluate(module, it, &view, lane, &mut self.chance));
                    for (&lane, result) in active.iter().zip(results.collect::<Result<Vec<_>>>()?) {
                        wave[lane].registers[program.places[it.id as usize].clone()].copy_from_slice(&result);
                    }
                }
                _ => order.iter().try_for_each(|&lane| self.execute(it, &mut wave[lane]))?,
            }
            if it.op == Op::AccessChain {
                let pointers =
                    active.iter().map(|&lane| Pointer::from_bits(program.value(&wave[lane].registers, it.id)[0]));
                check_uniform(module, it, pointers)?;
            }
        }
        lacks("a function's end")
    }

    fn jump(&self, at: usize, it: &Instruction, lane: &mut Lane) {
        let (program, args) = (self.program, &it.args[..]);
        let mut copy = |from: Id, to: Id| {
            lane.registers.copy_within(program.places[from as usize].clone(), program.places[to as usize].start);
        };
        lane.path.pop();
        let label = match it.op {
            Op::ControlBarrier => return lane.path.push(at + 1),
            Op::FunctionCall => {
                let start = program.starts[args[0] as usize];
                args[1..]
                    .iter()
                    .zip(&program.module.code[start + 1..])
                    .for_each(|(&value, parameter)| copy(value, parameter.id));
                return lane.path.extend([at, start]);
            }
            Op::Return | Op::ReturnValue | Op::Unreachable => {
                let Some(call) = lane.path.pop() else { return };
                args.iter().for_each(|&value| copy(value, program.module.code[call].id));
                lane.blocks[1] =
                    program.module.code[..call].iter().rfind(|it| it.op == Op::Label).map_or(0, |label| label.id);
                return lane.path.push(call + 1);
            }
            Op::BranchConditional => args[if program.value(&lane.registers, args[0])[0] != 0 { 1 } else { 2 }],
            Op::Switch => {
                let scalar = program.module.scalar(program.module.type_of(args[0]));
                let literal = |case: &[u32]| {
                    case[..case.len() - 1].iter().rfold(0, |high, &low| high << 32 | u64::from(low)) & scalar.mask()
                };
                let mut cases = args[2..].chunks(scalar.bits.div_ceil(32) as usize + 1);
                cases
                    .find(|case| [literal(case)] == program.value(&lane.registers, args[0]))
                    .map_or(args[1], |case| case[case.len() - 1])
            }
            _ => args[0],
        };
        lane.path.push(program.starts[label as usize]);
    }

    fn execute(&mut self, it: &Instruction, lane: &mut Lane) -> Result<()> {
        let (program, module, args) = (self.program, self.program.module, &it.args[..]);
        let value = |id| program.value(&lane.registers, id);
        self.result.clear();
        match it.op {
            Op::Label => lane.blocks = [lane.blocks[1], it.id],
            // glslang's phis join the two sides of a short circuit, so none reads another.
            Op::Phi => self
                .result
                .extend(args.chunks(2).filter(|pair| pair[1] == lane.blocks[0]).flat_map(|pair| value(pair[0]))),
            Op::Variable if args.len() == 1 => return Ok(()),
            Op::Variable | Op::Store | Op::AtomicStore => {
                self.result.extend(value(args[if it.op == Op::AtomicStore { 3 } else { 1 }]));
                return self.transfer(
                    lane,
                    if it.op == Op::Variable { it.id } else { args[0] },
                    true,
                    it.op == Op::AtomicStore,
                );
            }
            Op::Load if module.is_handle(it.ty) && Pointer::from_bits(value(args[0])[0]).space < SHARED => {
                self.result.extend(value(args[0]));
            }
            Op::Load | Op::AtomicLoad => self.transfer(lane, args[0], false, it.op == Op::AtomicLoad)?,
            Op::AccessChain | Op::InBoundsAccessChain => {
                let indices = args[1..].iter().map(|&index| value(index)[0]);
                self.result.push(
                    Pointer::from_bits(value(args[0])[0]).follow(module, self.memory.scene, args[0], indices)?.bits(),
                );
            }
            Op::ArrayLength => {
                let array = module.members(module.pointee(args[0]))[args[1] as usize];
                let stride = module.elements(array.ty, array.matrices).map_or(1, |(.., stride)| stride);
                let size = self.memory.items[Pointer::from_bits(value(args[0])[0]).space].len();
                self.result.push((size.saturating_sub(array.offset) / stride) as u64);
            }
            Op::ExtInst if args[0] == module.glsl && args[1] == GlslStd450Op::Modf as u32 => {
                let scalar = module.scalar(it.ty);
                let numbers: Vec<_> = value(args[2]).iter().map(|&bits| scalar.float(bits)).collect();
                self.result.extend(numbers.iter().map(|number| scalar.nearest(number.trunc())));
                self.transfer(lane, args[3], true, false)?;
                self.result = numbers.iter().map(|number| scalar.nearest(number.fract())).collect();
            }
            op if is_atomic(op) => self.atomic(it, lane)?,
            op if op == Op::ImageTexelPointer
                || (Op::SampledImage as u32..=Op::ImageQuerySamples as u32).contains(&(op as u32)) =>
            {
                let by = Accessor { private: &mut lane.private, invocation: lane.invocation, atomic: false };
                image::evaluate((module, it, &value), &mut self.memory, by, &mut self.chance, &mut self.result)?;
            }
            _ if it.ty == 0 => return lacks(it.op),
            _ => arithmetic::evaluate(module, it, &value, &mut self.chance, &mut self.result)?,
        }
        let place = &mut lane.registers[program.places[it.id as usize].clone()];
        if place.len() != self.result.len() {
            return lacks(it.op);
        }
        place.copy_from_slice(&self.result);
        Ok(())
    }

    /// Stores the result through a pointer, or loads it.
    fn transfer(&mut self, lane: &mut Lane, pointer: Id, store: bool, atomic: bool) -> Result<()> {
        let module = self.program.module;
        let Pointer { space, offset, matrices } = Pointer::from_bits(self.program.value(&lane.registers, pointer)[0]);
        let mut by = Accessor { private: &mut lane.private, invocation: lane.invocation, atomic };
        let (mut index, mut status) = (0, Ok(()));
        module.visit_scalars(
            module.pointee(pointer),
            matrices,
            offset,
            &mut |offset, scalar| match self.memory.access(
                &mut by,
                (space, 8 * offset),
                scalar,
                store.then(|| self.result[index]),
                &mut self.chance,
            ) {
                Ok(_) if store => index += 1,
                Ok(value) => self.result.push(value),
                Err(stop) => status = Err(stop),
            },
        );
        status
    }

    fn atomic(&mut self, it: &Instruction, lane: &mut Lane) -> Result<()> {
        let operand = |back: usize| self.program.value(&lane.registers, it.args[it.args.len() - back])[0];
        let (last, scalar) = (operand(1), self.program.module.scalar(it.ty));
        let replacement = operand(2);
        self.transfer(lane, it.args[0], false, true)?;
        let old = self.result[0];
        self.result[0] = match it.op {
            Op::AtomicCompareExchange => {
                if old == last {
                    replacement
                } else {
                    old
                }
            }
            Op::AtomicExchange => last,
            op => binary(op, scalar, old, last, &mut self.chance)? & scalar.mask(),
        };
        self.transfer(lane, it.args[0], true, true)?;
        self.result[0] = old;
        Ok(())
    }
}
