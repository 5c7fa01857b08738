//! The order and spelling of an instruction's operands and modifiers, for printing and parsing alike.

use super::immediates::Style;
use crate::decode::{
    Dim, DppControl, Encoding, ExportTarget, Extra, Flags, Form, Image, Instruction, Memory, Modifiers, Opcode,
    Operand, OutputScale, Select, Special, Type, Unused,
};

/// One place in the comma-separated list of operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Dst,
    Sdst,
    Src(usize),
    /// A source that is a number in the instruction, even where an inline constant has its value.
    Number(usize, Style),
    Immediate(Style),
    /// A scalar load's offset register, or its constant offset if it has none.
    ScalarOffset,
    Addresses,
    Attribute,
    Parameter,
    /// One of an export's four.
    Component(usize),
}

pub fn slots(instruction: &Instruction) -> Vec<Slot> {
    use Slot::{Dst, Src};
    let opcode = instruction.opcode;
    let info = opcode.info();
    let has_dst = info.dst != Type::None;
    let data = if info.src[1] == Type::None { Dst } else { Src(1) };
    let immediate = Slot::Immediate(Style::of(opcode));
    let mut slots = match info.encoding {
        Encoding::Sopk if opcode.has(Flags::CONSTANT0) => vec![immediate, Slot::Number(0, Style::Constant)],
        Encoding::Sopk if opcode == Opcode::SSetregB32 => vec![immediate, Src(0)],
        Encoding::Sopk | Encoding::Sopp => {
            let number = Slot::Number(usize::from(info.src[1] != Type::None), Style::Hex);
            vec![if has_dst { Dst } else { Src(0) }, if opcode.has(Flags::IMMEDIATE) { immediate } else { number }]
        }
        Encoding::Smem if info.src[2] != Type::None => {
            vec![Dst, Slot::Number(1, Style::Small), Src(2), Slot::ScalarOffset]
        }
        Encoding::Mubuf | Encoding::Mtbuf => vec![data, Src(0), Src(2), Src(3)],
        Encoding::Mimg => vec![data, Slot::Addresses, Src(2), Src(3)],
        Encoding::Exp => (0..4).map(Slot::Component).collect(),
        _ if opcode == Opcode::VInterpMovF32 => vec![Dst, Slot::Parameter, Slot::Attribute],
        _ if opcode.has(Flags::INTERPOLATES) => vec![Dst, Src(0), Slot::Attribute, Src(1)],
        _ if opcode.has(Flags::CONSTANT1) => vec![Dst, Src(0), Slot::Number(1, Style::Hex), Src(2)],
        _ if opcode.has(Flags::CONSTANT2) => vec![Dst, Src(0), Src(1), Slot::Number(2, Style::Hex)],
        _ if opcode.has(Flags::ACCUMULATES) => vec![Dst, Src(0), Src(1)],
        _ => vec![Dst, Slot::Sdst, Src(0), Src(1), Src(2)],
    };
    let memory = instruction.memory();
    let is_silent = info.atomic.is_some() && info.encoding != Encoding::Ds && !memory.glc;
    slots.retain(|&slot| match slot {
        Dst => has_dst && !opcode.has(Flags::WRITES_EXEC) && !memory.lds && !is_silent,
        Slot::Sdst => opcode.has(Flags::CARRY_OUT),
        Src(index) | Slot::Number(index, _) => info.src[index] != Type::None,
        _ => true,
    });
    slots
}

/// How many registers the text of `slot` names.
pub fn registers(instruction: &Instruction, slot: Slot, lanes: u32) -> u32 {
    match slot {
        Slot::Dst => instruction.dst_registers(lanes),
        Slot::Sdst => lanes / 32,
        Slot::Src(index) => instruction.src_registers(index, lanes) + u32::from(index == 1 && instruction.has_status()),
        // There is no name for thirteen registers.
        Slot::Addresses => match instruction.src_registers(0, lanes) {
            13 => 16,
            count => count,
        },
        _ => 1,
    }
}

/// The type in which a source's constants are written.
pub fn constant_type(opcode: Opcode, index: usize) -> Type {
    if opcode.has(Flags::MIXES) || opcode == Opcode::VLdexpF16 { Type::F16 } else { opcode.info().src[index] }
}

pub fn suffix(instruction: &Instruction) -> &'static str {
    let opcode = instruction.opcode;
    match (instruction.extra, opcode.encoding()) {
        (Extra::Dpp(_), _) => "_dpp",
        (Extra::Sdwa(_), _) => "_sdwa",
        _ if opcode.has(Flags::SHORT_ONLY | Flags::NO_VOP3) || opcode.info().dst == Type::None => "",
        _ if instruction.form == Form::E64 => "_e64",
        (_, Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc | Encoding::Vintrp) => "_e32",
        _ => "",
    }
}

/// The operands that have names of their own, with the number of registers that a name implies.
pub const NAMED_OPERANDS: [(&str, Operand, Option<u32>); 18] = [
    ("vcc", Operand::VccLo, Some(2)),
    ("vcc_lo", Operand::VccLo, Some(1)),
    ("vcc_hi", Operand::VccHi, Some(1)),
    ("exec", Operand::ExecLo, Some(2)),
    ("exec_lo", Operand::ExecLo, Some(1)),
    ("exec_hi", Operand::ExecHi, Some(1)),
    ("m0", Operand::M0, Some(1)),
    ("off", Operand::None, None),
    ("null", Operand::Null, None),
    ("src_scc", Operand::Scc, None),
    ("src_vccz", Operand::Vccz, None),
    ("src_execz", Operand::Execz, None),
    ("src_shared_base", Operand::Special(Special::SharedBase), None),
    ("src_shared_limit", Operand::Special(Special::SharedLimit), None),
    ("src_private_base", Operand::Special(Special::PrivateBase), None),
    ("src_private_limit", Operand::Special(Special::PrivateLimit), None),
    ("src_pops_exiting_wave_id", Operand::Special(Special::PopsExitingWaveId), None),
    ("src_lds_direct", Operand::Special(Special::LdsDirect), None),
];

pub const PARAMETERS: [&str; 3] = ["p10", "p20", "p0"];
pub const CHANNELS: [&str; 4] = ["x", "y", "z", "w"];

pub fn target_name(target: ExportTarget) -> String {
    match target {
        ExportTarget::Color(index) => format!("mrt{index}"),
        ExportTarget::Depth => "mrtz".to_owned(),
        ExportTarget::Null => "null".to_owned(),
        ExportTarget::Position(index) => format!("pos{index}"),
        ExportTarget::Primitive => "prim".to_owned(),
        ExportTarget::Parameter(index) => format!("param{index}"),
    }
}

/// Prints or parses the modifiers that follow the operands.
pub trait Words {
    /// `name`, present if `value` is true.
    fn flag(&mut self, name: &str, value: &mut bool);

    /// `name:value`. It is left out of the text if `is_optional` and equal to `default`.
    fn number(&mut self, name: &str, style: Style, value: i32, default: i32, is_optional: bool) -> i32;

    /// `name:` and the spelling of one of `choices`, always printed.
    fn choice<T: Copy + PartialEq>(&mut self, name: &str, value: &mut T, default: T, choices: &[T], spellings: &[&str]);

    fn optional(&mut self, name: &str, style: Style, value: &mut u8, default: u8) {
        *value = self.number(name, style, (*value).into(), default.into(), true).try_into().unwrap_or(u8::MAX);
    }

    /// `name:1`.
    fn switch(&mut self, name: &str, value: &mut bool) {
        *value = self.number(name, Style::Decimal, (*value).into(), 0, true) != 0;
    }

    fn dpp_control(&mut self, control: &mut DppControl);
}

/// The name of a DPP pattern, and the style and value of its argument if it has one.
pub fn dpp_spelling(control: DppControl) -> (&'static str, Option<(Style, i32)>) {
    let count = |count: u8| Some((Style::Decimal, count.into()));
    match control {
        DppControl::QuadPerm(picks) => ("quad_perm", Some((Style::List { count: 4, width: 2 }, picks.into()))),
        DppControl::Dpp8(picks) => ("dpp8", Some((Style::List { count: 8, width: 3 }, picks as i32))),
        DppControl::RowShl(n) => ("row_shl", count(n)),
        DppControl::RowShr(n) => ("row_shr", count(n)),
        DppControl::RowRor(n) => ("row_ror", count(n)),
        DppControl::RowShare(n) => ("row_share", count(n)),
        DppControl::RowXmask(n) => ("row_xmask", count(n)),
        DppControl::RowMirror => ("row_mirror", None),
        DppControl::RowHalfMirror => ("row_half_mirror", None),
    }
}

pub fn modifiers(instruction: &mut Instruction, words: &mut impl Words) {
    const SELECTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
    let opcode = instruction.opcode;
    if let Extra::Attribute(attribute) = &mut instruction.extra {
        words.flag("high", &mut attribute.high);
    }
    alu(opcode, &mut instruction.modifiers, words);
    match &mut instruction.extra {
        Extra::Dpp(dpp) => {
            words.dpp_control(&mut dpp.control);
            if matches!(dpp.control, DppControl::Dpp8(_)) {
                dpp.bound_ctrl = true;
            } else {
                for (name, mask) in [("row_mask", &mut dpp.row_mask), ("bank_mask", &mut dpp.bank_mask)] {
                    *mask = words.number(name, Style::Hex, (*mask).into(), 15, false).try_into().unwrap_or(u8::MAX);
                }
                // Older assemblers spell the same bit `bound_ctrl:0`.
                dpp.bound_ctrl =
                    words.number("bound_ctrl", Style::Decimal, if dpp.bound_ctrl { 1 } else { -1 }, -1, true) >= 0;
            }
            words.switch("fi", &mut dpp.fetch_inactive);
        }
        Extra::Sdwa(sdwa) => {
            if opcode.encoding() != Encoding::Vopc {
                words.choice("dst_sel", &mut sdwa.dst, Select::Dword, &Select::ALL, &SELECTS);
                let spellings = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
                words.choice("dst_unused", &mut sdwa.unused, Unused::Preserve, &Unused::ALL, &spellings);
            }
            words.choice("src0_sel", &mut sdwa.src[0], Select::Dword, &Select::ALL, &SELECTS);
            if opcode.encoding() != Encoding::Vop1 {
                words.choice("src1_sel", &mut sdwa.src[1], Select::Dword, &Select::ALL, &SELECTS);
            }
        }
        Extra::Memory(fields) => memory(opcode, instruction.src[3] == Operand::Null, fields, words),
        Extra::Image(fields) => image(opcode, fields, words),
        Extra::Export(export) => {
            words.flag("done", &mut export.done);
            words.flag("compr", &mut export.compressed);
            words.flag("vm", &mut export.valid_mask);
        }
        Extra::None | Extra::Immediate(_) | Extra::Attribute(_) => {}
    }
}

fn alu(opcode: Opcode, modifiers: &mut Modifiers, words: &mut impl Words) {
    let count = opcode.encoded_sources() as u8;
    let list = |count| Style::List { count, width: 1 };
    if opcode.encoding() == Encoding::Vop3p {
        let is_mix = opcode.has(Flags::MIXES);
        words.optional("op_sel", list(count), &mut modifiers.op_sel, 0);
        words.optional("op_sel_hi", list(count), &mut modifiers.op_sel_hi, if is_mix { 0 } else { (1 << count) - 1 });
        if !is_mix {
            words.optional("neg_lo", list(count), &mut modifiers.neg, 0);
            words.optional("neg_hi", list(count), &mut modifiers.neg_hi, 0);
        }
    } else if opcode.has(Flags::HALVES) {
        // The text has the destination's bit right after the sources'.
        let mut halves = modifiers.op_sel & 7 | modifiers.op_sel >> 3 << count;
        words.optional("op_sel", list(count + 1), &mut halves, 0);
        modifiers.op_sel = halves & !(1 << count) | halves >> count << 3;
    } else if opcode.has(Flags::SCALAR_SELECTORS) {
        words.optional("op_sel", list(2), &mut modifiers.op_sel, 0);
    }
    words.flag("clamp", &mut modifiers.clamp);
    for (name, scale) in [("mul:2", OutputScale::Times2), ("mul:4", OutputScale::Times4), ("div:2", OutputScale::Half)]
    {
        let mut is_chosen = modifiers.omod == scale;
        words.flag(name, &mut is_chosen);
        if is_chosen {
            modifiers.omod = scale;
        }
    }
}

fn memory(opcode: Opcode, has_null_offset: bool, memory: &mut Memory, words: &mut impl Words) {
    if opcode.encoding() == Encoding::Mtbuf {
        words.optional("format", Style::Format, &mut memory.format, 1);
    }
    words.flag("idxen", &mut memory.idxen);
    words.flag("offen", &mut memory.offen);
    let (name, style) = match opcode.encoding() {
        Encoding::Smem => ("offset", Style::Hex),
        _ if opcode == Opcode::DsSwizzleB32 => ("offset", Style::Swizzle),
        _ if opcode.has(Flags::TWO_OFFSETS) => ("offset0", Style::Decimal),
        _ => ("offset", Style::Decimal),
    };
    if !(opcode.encoding() == Encoding::Smem && has_null_offset) {
        memory.offset = words.number(name, style, memory.offset, 0, true);
    }
    words.optional("offset1", Style::Decimal, &mut memory.offset1, 0);
    words.flag("glc", &mut memory.glc);
    words.flag("slc", &mut memory.slc);
    words.flag("dlc", &mut memory.dlc);
    words.flag("lds", &mut memory.lds);
    words.flag("tfe", &mut memory.tfe);
    words.flag("gds", &mut memory.gds);
}

fn image(opcode: Opcode, image: &mut Image, words: &mut impl Words) {
    if opcode.traces_rays() {
        (image.dmask, image.unorm, image.r128) = (15, true, true);
        return words.flag("a16", &mut image.a16);
    }
    words.optional("dmask", Style::Hex, &mut image.dmask, 0);
    let spellings = [
        "SQ_RSRC_IMG_1D",
        "SQ_RSRC_IMG_2D",
        "SQ_RSRC_IMG_3D",
        "SQ_RSRC_IMG_CUBE",
        "SQ_RSRC_IMG_1D_ARRAY",
        "SQ_RSRC_IMG_2D_ARRAY",
        "SQ_RSRC_IMG_2D_MSAA",
        "SQ_RSRC_IMG_2D_MSAA_ARRAY",
    ];
    words.choice("dim", &mut image.dim, Dim::D1, &Dim::ALL, &spellings);
    words.flag("unorm", &mut image.unorm);
    words.flag("glc", &mut image.glc);
    words.flag("slc", &mut image.slc);
    words.flag("dlc", &mut image.dlc);
    words.flag("r128", &mut image.r128);
    words.flag("a16", &mut image.a16);
    words.flag("tfe", &mut image.tfe);
    words.flag("lwe", &mut image.lwe);
    words.flag("d16", &mut image.d16);
}
