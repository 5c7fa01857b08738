//! One line of assembly to an instruction.

use super::constants::{self, integer};
use super::immediates::Style;
use super::syntax::{self, Slot, Words};
use crate::decode::{
    Dpp, DppControl, Encoding, ExportTarget, Extra, Flags, Form, Instruction, Opcode, Operand, Sdwa, Type, decoder,
};
use foldhash::HashMap;
use std::sync::LazyLock;

static BY_NAME: LazyLock<HashMap<&str, Opcode>> =
    LazyLock::new(|| Opcode::ALL.iter().map(|&opcode| (opcode.name(), opcode)).collect());

/// An instruction's words, and the label whose distance belongs in the low half of the first.
pub type Line<'a> = (Vec<u32>, Option<&'a str>);

/// Assembles one instruction, in the shortest form that holds it unless its suffix names one.
pub fn line(text: &str, lanes: u32) -> Result<Line<'_>, String> {
    let (mnemonic, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let (name, suffix) = mnemonic
        .rsplit_once('_')
        .filter(|(_, suffix)| matches!(*suffix, "e32" | "e64" | "dpp" | "sdwa"))
        .unwrap_or((mnemonic, ""));
    let opcode = *BY_NAME.get(name).ok_or_else(|| format!("RDNA2 has no instruction `{mnemonic}`"))?;
    let has_forms = matches!(opcode.encoding(), Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc | Encoding::Vintrp);
    let mut blank = Instruction::blank(opcode);
    let attempt = |mut instruction: Instruction, form| {
        instruction.form = form;
        let label = parse(&mut instruction, rest.trim(), lanes)?;
        let words = decoder::encode(&instruction, lanes).map_err(|problem| problem.to_string())?;
        Ok((words, label))
    };
    let implies = |words: &[&str]| has_forms && suffix.is_empty() && words.iter().any(|word| rest.contains(word));
    if suffix == "dpp" || implies(&["quad_perm:", "row_", "dpp8:"]) {
        blank.extra = Extra::Dpp(Dpp::of(DppControl::RowMirror));
    } else if suffix == "sdwa" || implies(&["dst_sel:", "src0_sel:", "src1_sel:", "sext("]) {
        blank.extra = Extra::Sdwa(Sdwa::default());
    } else if has_forms && suffix == "e64" {
        return attempt(blank, Form::E64);
    } else if has_forms && suffix.is_empty() && !opcode.has(Flags::SHORT_ONLY | Flags::NO_VOP3) {
        return attempt(blank, Form::Plain).or_else(|_: String| attempt(blank, Form::E64));
    }
    attempt(blank, Form::Plain)
}

/// Splits at spaces and commas that no bracket encloses.
fn split(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let separates = |c: char| {
        depth += i32::from("[(".contains(c)) - i32::from("])".contains(c));
        depth == 0 && (c == ',' || c.is_whitespace())
    };
    text.split(separates).filter(|word| !word.is_empty()).collect()
}

fn parse<'a>(instruction: &mut Instruction, text: &'a str, lanes: u32) -> Result<Option<&'a str>, String> {
    let opcode = instruction.opcode;
    let words = match opcode {
        Opcode::SEndpgm if text.is_empty() => vec!["0"],
        Opcode::SWaitcnt | Opcode::SWaitcntDepctr => vec![text],
        _ => split(text),
    };
    // Modifiers come first, as they decide which operands there are.
    let mut parser = Parser { words, unreadable: None };
    syntax::modifiers(instruction, &mut parser);
    if let Some(problem) = parser.unreadable {
        return Err(problem);
    }
    let mut words = parser.words;
    if let Extra::Export(export) = &mut instruction.extra {
        let name = if words.is_empty() { "" } else { words.remove(0) };
        let target = (0..64).filter_map(ExportTarget::from_code).find(|&target| syntax::target_name(target) == name);
        export.target = target.ok_or_else(|| format!("`{name}` is not an export target"))?;
    }
    let slots = syntax::slots(instruction);
    if let Some(extra) = words.get(slots.len()) {
        return Err(format!("{opcode} does not take `{extra}` here"));
    } else if words.len() < slots.len() {
        return Err(format!("{opcode} takes {} operands, not {}", slots.len(), words.len()));
    }

    let mut label = None;
    let mut counts = Vec::new();
    for (&slot, &word) in slots.iter().zip(&words) {
        if matches!(slot, Slot::Immediate(_)) && opcode.has(Flags::BRANCH) && integer(word).is_none() {
            label = Some(word);
        } else {
            let count =
                operand(instruction, slot, word).ok_or_else(|| format!("{opcode} cannot take `{word}` here"))?;
            counts.extend(count.map(|count| (slot, word, count)));
        }
    }
    add_implied(instruction);
    for (slot, word, count) in counts {
        let expected = syntax::registers(instruction, slot, lanes);
        if count != expected {
            return Err(format!("`{word}` names {count} registers, where {opcode} takes {expected}"));
        }
    }
    Ok(label)
}

/// Fills in the operands that the text leaves out.
fn add_implied(instruction: &mut Instruction) {
    let opcode = instruction.opcode;
    let info = opcode.info();
    let returns_in_place = match instruction.extra {
        Extra::Image(image) => image.glc,
        Extra::Memory(memory) => memory.glc && info.encoding == Encoding::Mubuf,
        _ => false,
    };
    if opcode.has(Flags::WRITES_EXEC) {
        instruction.dst = Operand::ExecLo;
    } else if opcode.has(Flags::ACCUMULATES) {
        instruction.src[2] = instruction.dst;
    } else if info.src[3] == Type::Mask {
        instruction.src[3] = Operand::VccLo;
    } else if matches!(opcode, Opcode::SAddkI32 | Opcode::SMulkI32) {
        instruction.src[0] = instruction.dst;
    } else if info.atomic.is_some() && returns_in_place {
        instruction.dst = instruction.src[1];
    }
}

/// Stores `word` in its slot, and says how many registers it names if it says so itself.
fn operand(instruction: &mut Instruction, slot: Slot, word: &str) -> Option<Option<u32>> {
    let opcode = instruction.opcode;
    let store = |place: &mut Operand, word| register(word).map(|(first, count)| (*place = first, count).1);
    match (slot, &mut instruction.extra) {
        (Slot::Dst, _) => return store(&mut instruction.dst, word),
        (Slot::Sdst, _) => return store(&mut instruction.sdst, word),
        (Slot::Src(index), _) => {
            let word = strip_modifiers(instruction, index, word)?;
            match constants::parse(word, syntax::constant_type(opcode, index)) {
                Some(constant) => instruction.src[index] = constant,
                None => return store(&mut instruction.src[index], word),
            }
        }
        (Slot::Number(index, _), _) => {
            let ty = opcode.info().src[index];
            let bits = match opcode.encoding() {
                Encoding::Sopk if ty == Type::I32 => short(integer(word)?)? as i16 as u32,
                _ => constants::bits(word, if integer(word).is_some() { Type::B32 } else { ty })? as u32,
            };
            instruction.src[index] = Operand::Literal(bits);
        }
        (Slot::Immediate(style), Extra::Immediate(value)) => *value = short(style.parse(word)?)?,
        (Slot::ScalarOffset, Extra::Memory(memory)) => match integer(word) {
            Some(offset) if memory.offset == 0 => {
                (memory.offset, instruction.src[3]) = (offset.try_into().ok()?, Operand::Null);
            }
            _ => return store(&mut instruction.src[3], word),
        },
        (Slot::Addresses, Extra::Image(image)) => {
            image.address_count = image.address_words(opcode);
            let Some(list) = word.strip_prefix('[') else {
                let count = store(&mut instruction.src[0], word)?;
                image.address_from(vgpr_index(instruction.src[0])?);
                return Some(count);
            };
            let addresses = split(list.strip_suffix(']')?);
            (addresses.len() == usize::from(image.address_count)).then_some(())?;
            for (place, address) in image.addresses.iter_mut().zip(addresses) {
                *place = vgpr_index(register(address).filter(|named| named.1 == Some(1))?.0)?;
            }
            instruction.src[0] = Operand::Vgpr(image.addresses[0]);
            instruction.form = if image.address_count > 1 { Form::Nsa } else { Form::Plain };
        }
        (Slot::Attribute, Extra::Attribute(attribute)) => {
            let (index, channel) = word.strip_prefix("attr")?.split_once('.')?;
            attribute.index = index.parse().ok()?;
            attribute.channel = syntax::CHANNELS.iter().position(|&name| name == channel)? as u8;
        }
        (Slot::Parameter, Extra::Attribute(attribute)) => {
            attribute.parameter = syntax::PARAMETERS.iter().position(|&name| name == word)? as u8;
        }
        (Slot::Component(index), Extra::Export(export)) if word != "off" => {
            let place = &mut instruction.src[index >> u32::from(export.compressed)];
            let (source, count) = register(word).filter(|named| *place == Operand::None || *place == named.0)?;
            export.enabled |= 1 << index;
            *place = source;
            return Some(count);
        }
        (Slot::Component(_), _) => {}
        _ => return None,
    }
    Some(None)
}

fn short(value: i64) -> Option<u16> {
    (-0x8000..=0xffff).contains(&value).then_some(value as u16)
}

fn vgpr_index(operand: Operand) -> Option<u8> {
    match operand {
        Operand::Vgpr(index) => Some(index),
        _ => None,
    }
}

fn strip_modifiers<'a>(instruction: &mut Instruction, index: usize, mut word: &'a str) -> Option<&'a str> {
    let inside = |word: &'a str, open, close| word.strip_prefix(open)?.strip_suffix(close);
    let negated = word.strip_prefix('-').filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
    if let Some(inner) = negated.or(inside(word, "neg(", ")")) {
        instruction.modifiers.neg |= 1 << index;
        word = inner;
    }
    if let Some(inner) = inside(word, "|", "|").or(inside(word, "abs(", ")")) {
        instruction.modifiers.abs |= 1 << index;
        word = inner;
    }
    if let (Some(inner), Extra::Sdwa(sdwa)) = (inside(word, "sext(", ")"), &mut instruction.extra) {
        *sdwa.sign_extend.get_mut(index)? = true;
        word = inner;
    }
    Some(word)
}

/// The first register that `word` names, and how many it names.
fn register(word: &str) -> Option<(Operand, Option<u32>)> {
    if let Some(named) =
        syntax::NAMED_OPERANDS.iter().find(|named| named.0 == word || named.0.strip_prefix("src_") == Some(word))
    {
        return Some((named.1, named.2));
    }
    let (file, range) = word.split_at(word.find(|c: char| !c.is_ascii_lowercase())?);
    let (first, last) = match range.strip_prefix('[').and_then(|range| range.strip_suffix(']')) {
        Some(range) => range.split_once(':').unwrap_or((range, range)),
        None => (range, range),
    };
    let (first, last): (u32, u32) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
    let zero = match file {
        "s" => Operand::Sgpr(0),
        "v" => Operand::Vgpr(0),
        "ttmp" => Operand::Ttmp(0),
        _ => return None,
    };
    Some((zero.after(first)?, Some(last.checked_sub(first)?.checked_add(1)?)))
}

/// Takes modifiers out of a line's words, and leaves the operands.
struct Parser<'a> {
    words: Vec<&'a str>,
    unreadable: Option<String>,
}

impl Parser<'_> {
    /// The value of `name:value`, if it is there.
    fn take<T>(&mut self, name: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let at =
            self.words.iter().position(|word| word.strip_prefix(name).is_some_and(|rest| rest.starts_with(':')))?;
        let word = self.words.remove(at);
        let value = parse(&word[name.len() + 1..]);
        if value.is_none() {
            self.unreadable = Some(format!("`{word}` has no valid value"));
        }
        value
    }
}

impl Words for Parser<'_> {
    fn flag(&mut self, name: &str, value: &mut bool) {
        if let Some(at) = self.words.iter().position(|&word| word == name) {
            self.words.remove(at);
            *value = true;
        }
    }

    fn number(&mut self, name: &str, style: Style, _: i32, default: i32, _: bool) -> i32 {
        self.take(name, |text| style.parse(text)?.try_into().ok()).unwrap_or(default)
    }

    fn choice<T: Copy + PartialEq>(
        &mut self,
        name: &str,
        value: &mut T,
        default: T,
        choices: &[T],
        spellings: &[&str],
    ) {
        let find = |text: &str| {
            spellings
                .iter()
                .position(|&spelling| spelling == text || spelling.strip_prefix("SQ_RSRC_IMG_") == Some(text))
        };
        *value = self.take(name, find).map_or(default, |index| choices[index]);
    }

    fn dpp_control(&mut self, control: &mut DppControl) {
        use DppControl::{Dpp8, QuadPerm, RowHalfMirror, RowMirror, RowRor, RowShare, RowShl, RowShr, RowXmask};
        let patterns: [fn(u32) -> DppControl; 9] = [
            Dpp8,
            |n| QuadPerm(n as u8),
            |n| RowShl(n as u8),
            |n| RowShr(n as u8),
            |n| RowRor(n as u8),
            |n| RowShare(n as u8),
            |n| RowXmask(n as u8),
            |_| RowMirror,
            |_| RowHalfMirror,
        ];
        let found = patterns.into_iter().find_map(|pattern| match syntax::dpp_spelling(pattern(0)) {
            (name, Some((style, _))) => self.take(name, |text| {
                let value = i32::try_from(style.parse(text)?).ok()?;
                Some(pattern(value as u32)).filter(|&control| syntax::dpp_spelling(control).1 == Some((style, value)))
            }),
            (name, None) => {
                let mut is_present = false;
                self.flag(name, &mut is_present);
                is_present.then(|| pattern(0))
            }
        });
        match found {
            Some(found) => *control = found,
            None => _ = self.unreadable.get_or_insert("DPP needs a lane pattern".to_owned()),
        }
    }
}
