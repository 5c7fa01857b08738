//! One wave as the instruction set manual describes it, for the instructions that the test programs use.

use rdna_recompiler::decode::{Extra, Instruction, Operand, Type, decode_at};

const VCC: usize = 106;
const M0: usize = 124;
const EXEC: usize = 126;

pub struct Wave<'a> {
    lanes: usize,
    scalars: [u32; 128],
    vectors: Vec<[u32; 64]>,
    scc: bool,
    lds: [u32; 1024],
    buffer: &'a mut [u32],
}

fn scalar_index(operand: Operand) -> usize {
    match operand {
        Operand::Sgpr(number) => number.into(),
        Operand::VccLo => VCC,
        Operand::VccHi => VCC + 1,
        Operand::M0 => M0,
        Operand::ExecLo => EXEC,
        Operand::ExecHi => EXEC + 1,
        _ => panic!("{operand:?} is not a scalar register"),
    }
}

/// What a workgroup of `threads` leaves in `buffer`. Its waves do not share data.
pub fn run(code: &[u32], lanes: usize, threads: usize, buffer: &mut [u32]) {
    for first in (0..threads).step_by(lanes) {
        let mut wave =
            Wave { lanes, scalars: [0; 128], vectors: vec![[0; 64]; 256], scc: false, lds: [0; 1024], buffer };
        wave.vectors[0] = std::array::from_fn(|lane| (first + lane) as u32);
        wave.set_scalar(Operand::ExecLo, lanes, u64::MAX >> (64 - lanes.min(threads - first)));
        let mut offset = Some(0);
        while let Some(at) = offset {
            offset = wave.step(&decode_at(code, at, lanes as u32).unwrap());
        }
    }
}

impl Wave<'_> {
    fn scalar(&self, operand: Operand, bits: usize) -> u64 {
        let word = |index: usize| u64::from(self.scalars[scalar_index(operand) + index]);
        let value = operand.constant(Type::B64).unwrap_or_else(|| word(0) | if bits == 64 { word(1) << 32 } else { 0 });
        value & u64::MAX >> (64 - bits)
    }

    fn set_scalar(&mut self, operand: Operand, bits: usize, value: u64) {
        for index in 0..bits / 32 {
            self.scalars[scalar_index(operand) + index] = (value >> (32 * index)) as u32;
        }
    }

    fn is_set(&self, mask: Operand, lane: usize) -> bool {
        self.scalar(mask, self.lanes) >> lane & 1 != 0
    }

    fn is_active(&self, lane: usize) -> bool {
        self.is_set(Operand::ExecLo, lane)
    }

    fn vector(&self, operand: Operand) -> [u32; 64] {
        match operand {
            Operand::Vgpr(number) => self.vectors[usize::from(number)],
            Operand::None => [0; 64],
            _ => [self.scalar(operand, 32) as u32; 64],
        }
    }

    /// Runs an instruction, and gives the offset of the next.
    fn step(&mut self, instruction: &Instruction) -> Option<u32> {
        let name = instruction.opcode.name();
        let is_empty = |mask| self.scalar(mask, self.lanes) == 0;
        let is_taken = match name {
            "s_endpgm" => return None,
            "s_branch" => true,
            "s_cbranch_scc0" | "s_cbranch_scc1" => self.scc == name.ends_with('1'),
            "s_cbranch_execz" | "s_cbranch_execnz" => is_empty(Operand::ExecLo) != name.ends_with("nz"),
            "s_cbranch_vccz" | "s_cbranch_vccnz" => is_empty(Operand::VccLo) != name.ends_with("nz"),
            _ => {
                if name.starts_with("s_") {
                    self.scalar_step(instruction);
                } else {
                    self.vector_step(instruction);
                }
                false
            }
        };
        Some(if is_taken { instruction.branch_target()? as u32 } else { instruction.end() })
    }

    fn scalar_step(&mut self, &Instruction { opcode, dst, src, .. }: &Instruction) {
        let stem = opcode.name().split('_').nth(1).unwrap();
        let (bits, saves) = (opcode.info().src[0].bits() as usize, opcode.name().contains("saveexec"));
        let a = self.scalar(src[0], bits);
        let b = self.scalar(if src[1] == Operand::None { Operand::ExecLo } else { src[1] }, bits);
        let quads = (0..16).filter(|quad| a >> (4 * quad) & 15 != 0);
        let (result, sets_scc) = match stem {
            "cmp" => {
                return self.scc =
                    if opcode.name().contains("_lt_") { a < b } else { (a == b) == opcode.name().contains("_eq_") };
            }
            "add" => {
                self.scc = (a + b) >> 32 != 0;
                (a + b, false)
            }
            "mov" => (a, false),
            "cselect" => (if self.scc { a } else { b }, false),
            "ff1" => (if a == 0 { u64::MAX } else { a.trailing_zeros().into() }, false),
            "bcnt1" => (a.count_ones().into(), true),
            "wqm" => (quads.map(|quad| 15 << (4 * quad)).sum(), true),
            "quadmask" => (quads.map(|quad| 1 << quad).sum(), true),
            "not" => (!a, true),
            "and" => (a & b, true),
            "or" => (a | b, true),
            "xor" => (a ^ b, true),
            "andn1" => (!a & b, true),
            "andn2" => (a & !b, true),
            "orn1" => (!a | b, true),
            "orn2" => (a | !b, true),
            "nand" => (!(a & b), true),
            "nor" => (!(a | b), true),
            "xnor" => (!(a ^ b), true),
            _ => panic!("the model has no {opcode}"),
        };
        let bits = opcode.info().dst.bits() as usize;
        self.scc = if sets_scc { result << (64 - bits) != 0 } else { self.scc };
        self.set_scalar(dst, bits, if saves { b } else { result });
        if saves {
            self.set_scalar(Operand::ExecLo, bits, result);
        }
    }

    /// The first source after DPP, in the lanes that write.
    fn first_source(&self, instruction: &Instruction, lane: usize) -> Option<u32> {
        let source = self.vector(instruction.src[0]);
        let Extra::Dpp(dpp) = instruction.extra else { return Some(source[lane]) };
        let is_enabled = dpp.row_mask >> (lane / 16) & 1 != 0 && dpp.bank_mask >> (lane / 4 % 4) & 1 != 0;
        let from = dpp.control.source_lane(lane as u32).map(|from| from as usize);
        let value = from.filter(|&from| dpp.fetch_inactive || self.is_active(from)).map(|from| source[from]);
        value.or(dpp.bound_ctrl.then_some(0)).filter(|_| is_enabled)
    }

    fn vector_step(&mut self, instruction: &Instruction) {
        let &Instruction { opcode, mut dst, mut src, .. } = instruction;
        let active: Vec<usize> = (0..self.lanes).filter(|&lane| self.is_active(lane)).collect();
        match opcode.name() {
            "v_movrels_b32" => src[0] = src[0].after(self.scalars[M0]).unwrap(),
            "v_movreld_b32" => dst = dst.after(self.scalars[M0]).unwrap(),
            _ => {}
        }
        let (a, b) = (self.vector(src[0]), self.vector(src[1]));
        let word = |lane: usize| (a[lane] as usize + instruction.memory().offset as usize) / 4;
        let selected = b[0] as usize % self.lanes;
        match (opcode.name(), dst) {
            ("buffer_store_dword", _) => active.iter().for_each(|&lane| self.buffer[word(lane)] = b[lane]),
            ("ds_write_b32", _) => active.iter().for_each(|&lane| self.lds[word(lane)] = b[lane]),
            ("v_readlane_b32", _) => self.set_scalar(dst, 32, a[selected].into()),
            ("v_readfirstlane_b32", _) => self.set_scalar(dst, 32, a[active.first().copied().unwrap_or(0)].into()),
            ("v_writelane_b32", Operand::Vgpr(number)) => self.vectors[usize::from(number)][selected] = a[0],
            (_, Operand::Vgpr(number)) => {
                let instruction = Instruction { src, ..*instruction };
                let results: Vec<_> =
                    active.iter().filter_map(|&lane| Some((lane, self.result(&instruction, lane)?))).collect();
                results.into_iter().for_each(|(lane, value)| self.vectors[usize::from(number)][lane] = value);
            }
            (name, _) => {
                let holds = |&&lane: &&usize| {
                    if name.contains("_lt_") {
                        a[lane] < b[lane]
                    } else {
                        (a[lane] == b[lane]) == name.contains("_eq_")
                    }
                };
                self.set_scalar(dst, self.lanes, active.iter().filter(holds).map(|lane| 1 << lane).sum());
            }
        }
    }

    fn result(&self, instruction: &Instruction, lane: usize) -> Option<u32> {
        let (name, src, offset) = (instruction.opcode.name(), instruction.src, instruction.memory().offset as usize);
        let (a, b) = (self.first_source(instruction, lane)?, self.vector(src[1])[lane]);
        let offered = |operand, from: usize| if self.is_active(from) { self.vector(operand)[from] } else { 0 };
        let addressed = |of: usize| of & 32 | (self.vector(src[0])[of] as usize + offset) >> 2 & 31;
        let below = (1_u64 << lane) - 1;
        Some(match name {
            "v_mov_b32" | "v_movrels_b32" | "v_movreld_b32" => a,
            "v_add_nc_u32" => a.wrapping_add(b),
            "v_xor_b32" => a ^ b,
            "v_and_b32" => a & b,
            "v_lshlrev_b32" => b << a,
            "v_lshrrev_b32" => b >> a,
            "v_mul_lo_u32" => a.wrapping_mul(b),
            "v_cndmask_b32" => [a, b][usize::from(self.is_set(src[2], lane))],
            "v_mbcnt_lo_u32_b32" => b.wrapping_add((a & below as u32).count_ones()),
            "v_mbcnt_hi_u32_b32" => b.wrapping_add((a & (below >> 32) as u32).count_ones()),
            "ds_read_b32" => self.lds[(a as usize + offset) / 4],
            "ds_bpermute_b32" => offered(src[1], addressed(lane)),
            "ds_permute_b32" => {
                let sender = (0..self.lanes).rfind(|&from| self.is_active(from) && addressed(from) == lane);
                sender.map_or(0, |from| offered(src[1], from))
            }
            "ds_swizzle_b32" => offered(src[0], lane & 32 | swizzled(lane, offset) & 31),
            "v_permlane16_b32" | "v_permlanex16_b32" => {
                let table = u64::from(b) | u64::from(self.vector(src[2])[0]) << 32;
                let from =
                    (lane & 48 | (table >> (lane % 16 * 4)) as usize & 15) ^ if name.contains('x') { 16 } else { 0 };
                let [fetches_inactive, reads_zero] = [1, 2].map(|bit| instruction.modifiers.op_sel & bit != 0);
                (fetches_inactive || self.is_active(from))
                    .then(|| self.vector(src[0])[from])
                    .or(reads_zero.then_some(0))?
            }
            _ => panic!("the model has no {name}"),
        })
    }
}

fn swizzled(lane: usize, pattern: usize) -> usize {
    let [low, middle, high] = [0, 5, 10].map(|first| pattern >> first & 31);
    match pattern {
        0xe000.. => ((lane as u8 & 31).reverse_bits() as usize >> 3 >> low.count_ones()) | lane & low,
        0xc000.. => lane & low | (lane + if high & 1 == 0 { middle } else { 32 - middle }) & !low,
        0x8000.. => lane & !3 | pattern >> (lane % 4 * 2) & 3,
        _ => (lane & low | middle) ^ high,
    }
}
