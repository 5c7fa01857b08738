//! Instructions to test, written over the registers that hold a case.

use opcode_model::{FIRST_REGISTER, Mode, Step};
use rdna_recompiler::decode::{self, Encoding, Flags, Instruction, Opcode, Type};

#[derive(Clone)]
pub struct Form {
    pub text: String,
    pub instruction: Instruction,
}

impl Form {
    pub fn new(text: &str) -> Self {
        Self::try_new(text).unwrap_or_else(|error| panic!("{text}: {error}"))
    }

    fn try_new(text: &str) -> anyhow::Result<Self> {
        Ok(Self { text: text.to_owned(), instruction: decode::decode_at(&decode::assemble(text, 32)?, 0, 32)? })
    }

    pub fn is_scalar(&self) -> bool {
        self.text.starts_with("s_")
    }

    pub fn has_floats(&self) -> bool {
        let info = self.instruction.opcode.info();
        info.dst.is_float() || info.src[0].is_float()
    }
}

/// The instruction without modifiers, with `decorate` applied to each float source.
fn text(opcode: Opcode, decorate: fn(usize, String) -> String) -> String {
    let (info, file) = (opcode.info(), &opcode.name()[..1]);
    let registers = |first: u32, ty: Type| match (ty, ty.registers(32)) {
        (Type::Mask, _) => "vcc_lo".to_owned(),
        (_, 1) => format!("{file}{first}"),
        (_, count) => format!("{file}[{first}:{}]", first + count - 1),
    };
    let mut operands = Vec::new();
    if info.dst != Type::None && !opcode.has(Flags::WRITES_EXEC) {
        operands.push(registers(u32::from(FIRST_REGISTER) + 8, info.dst));
    }
    if opcode.has(Flags::CARRY_OUT) {
        operands.push("vcc_lo".to_owned());
    }
    let count = if opcode.has(Flags::ACCUMULATES) { 2 } else { 3 };
    for (index, ty) in info.src.into_iter().enumerate().take(count).filter(|&(_, ty)| ty != Type::None) {
        let register = registers(u32::from(FIRST_REGISTER) + 2 * index as u32, ty);
        operands.push(match ty {
            _ if !opcode.has([Flags::CONSTANT0, Flags::CONSTANT1, Flags::CONSTANT2][index]) => {
                if ty.is_float() {
                    decorate(index, register)
                } else {
                    register
                }
            }
            Type::F16 => "0xc123".to_owned(),
            _ => "0xc0123456".to_owned(),
        });
    }
    if info.encoding == Encoding::Sopk {
        operands.truncate(1);
        operands.push("0x8000".to_owned());
    }
    format!("{opcode} {}", operands.join(", "))
}

/// One form of every opcode that the model knows.
pub fn plain() -> Vec<Form> {
    let all = Opcode::ALL.iter().filter(|opcode| matches!(&opcode.name()[..2], "s_" | "v_"));
    let modelled = |form: &Form| Step::new(&form.instruction, Mode::GRAPHICS, &[0; 8]).outcome().is_some();
    all.filter_map(|&opcode| Form::try_new(&text(opcode, |_, register| register)).ok()).filter(modelled).collect()
}

/// Each vector opcode with `clamp`, and with its other modifiers, where it has them.
pub fn modified() -> Vec<Form> {
    let signs = |index, register| match index {
        0 => format!("-|{register}|"),
        1 => format!("-{register}"),
        _ => format!("|{register}|"),
    };
    let mut forms = Vec::new();
    for form in plain().into_iter().filter(|form| !form.is_scalar() && !form.text.starts_with("v_cmpx")) {
        let (opcode, info) = (form.instruction.opcode, form.instruction.opcode.info());
        let count = info.src.iter().filter(|&&ty| ty != Type::None).count();
        let list = |bits: [u8; 4], count: usize| format!("{:?}", &bits[..count]).replace(' ', "");
        let picks = format!("op_sel:{} op_sel_hi:{}", list([1, 0, 1, 0], count), list([0, 0, 1, 0], count));
        let signed = text(opcode, signs);
        let others = match info.encoding {
            Encoding::Vop3p if opcode.has(Flags::MIXES) => format!("{signed} op_sel:[1,0,0] op_sel_hi:[1,0,1]"),
            Encoding::Vop3p if info.src[0].is_float() => {
                format!(
                    "{} {picks} neg_lo:{} neg_hi:{}",
                    form.text,
                    list([1, 0, 1, 0], count),
                    list([0, 1, 0, 0], count)
                )
            }
            Encoding::Vop3p if info.src[0] != Type::B32 => format!("{} {picks}", form.text),
            _ if opcode.has(Flags::HALVES) => format!("{signed} op_sel:{}", list([1, 0, 1, 1], count + 1)),
            _ if info.dst.is_float() => format!("{signed} {}", ["mul:2", "mul:4", "div:2"][opcode as usize % 3]),
            _ => signed,
        };
        // A shift has nothing to saturate, and on a comparison the bit only asks for exceptions.
        let clamps = info.predicate.is_none() && !opcode.name().contains("sh");
        let texts = [clamps.then(|| format!("{} clamp", form.text)), (others != form.text).then_some(others)];
        forms.extend(texts.iter().flatten().filter_map(|text| Form::try_new(text).ok()));
    }
    forms
}

/// SDWA, and the constants for which the translator has shorter code.
pub fn special() -> Vec<Form> {
    let mut texts: Vec<String> = include_str!("special-forms.s").lines().map(str::to_owned).collect();
    for predicate in ["lt", "eq", "le", "gt", "lg", "ge", "nge", "nlg", "ngt", "nle", "neq", "nlt"] {
        for operands in ["v16, 0", "0, v18", "v16, 0x80000005", "0x00800000, v18", "v16, v16"] {
            texts.push(format!("v_cmp_{predicate}_f32_e64 vcc_lo, {operands}"));
        }
    }
    for count in [0, 1, 31, 32, 33, 63] {
        texts.extend(
            ["lshlrev_b64", "lshrrev_b64", "ashrrev_i64"].map(|name| format!("v_{name} v[24:25], {count}, v[18:19]")),
        );
    }
    texts.iter().filter(|text| !text.is_empty() && !text.starts_with("//")).map(|text| Form::new(text)).collect()
}
