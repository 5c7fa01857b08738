//! The disassembler.

use super::constants;
use super::immediates::Style;
use super::syntax::{self, Slot, Words};
use crate::decode::{DppControl, Encoding, Extra, Flags, Form, Instruction, Opcode, Operand, Type};
use std::fmt;

impl Instruction {
    /// The instruction as LLVM's disassembler writes it.
    pub fn text(&self, lanes: u32) -> impl fmt::Display + use<> {
        let mut text = format!("{}{}", self.opcode, syntax::suffix(self));
        if let Extra::Export(export) = self.extra {
            text += &format!(" {}", syntax::target_name(export.target));
        }
        if self.opcode != Opcode::SEndpgm || self.immediate() != 0 {
            for (index, slot) in syntax::slots(self).into_iter().enumerate() {
                text += if index == 0 { " " } else { ", " };
                text += &self.slot_text(slot, lanes);
            }
        }
        let mut printer = Printer(text);
        syntax::modifiers(&mut { *self }, &mut printer);
        printer.0
    }

    fn slot_text(&self, slot: Slot, lanes: u32) -> String {
        let name = |operand| register(operand, syntax::registers(self, slot, lanes));
        match (slot, self.extra) {
            (Slot::Dst, _) => name(self.dst),
            (Slot::Sdst, _) => name(self.sdst),
            (Slot::Src(index), _) if self.src[index].is_constant() => {
                self.with_modifiers(index, constants::print(self.src[index], syntax::constant_type(self.opcode, index)))
            }
            (Slot::Src(index), _) => self.with_modifiers(index, name(self.src[index])),
            (Slot::Number(index, style), _) => {
                let is_short = self.opcode.encoding() == Encoding::Sopk && !self.opcode.has(Flags::CONSTANT0);
                let value = self.src[index].constant(Type::B32).unwrap_or(0) as i64;
                style.print(if is_short { value & 0xffff } else { value })
            }
            (Slot::Immediate(style), _) => style.print(self.immediate().into()),
            (Slot::ScalarOffset, Extra::Memory(memory)) if self.src[3] == Operand::Null && memory.offset != 0 => {
                Style::Hex.print(memory.offset.into())
            }
            (Slot::ScalarOffset, _) => name(self.src[3]),
            (Slot::Addresses, Extra::Image(image)) if self.form == Form::Nsa => {
                let addresses = &image.addresses[..image.address_count.into()];
                format!("[{}]", addresses.iter().map(|index| format!("v{index}")).collect::<Vec<_>>().join(", "))
            }
            (Slot::Addresses, _) => name(self.src[0]),
            (Slot::Attribute, Extra::Attribute(attribute)) => {
                format!("attr{}.{}", attribute.index, syntax::CHANNELS[usize::from(attribute.channel)])
            }
            (Slot::Parameter, Extra::Attribute(attribute)) => {
                syntax::PARAMETERS[usize::from(attribute.parameter)].to_owned()
            }
            (Slot::Component(index), Extra::Export(export)) if export.enabled >> index & 1 != 0 => {
                name(self.src[index >> u32::from(export.compressed)])
            }
            _ => name(Operand::None),
        }
    }

    fn with_modifiers(&self, index: usize, mut text: String) -> String {
        let has = |mask: u8| mask >> index & 1 != 0;
        if matches!(self.extra, Extra::Sdwa(sdwa) if sdwa.sign_extend.get(index) == Some(&true)) {
            return format!("sext({text})");
        }
        if has(self.modifiers.abs) {
            text = format!("|{text}|");
        }
        if !has(self.modifiers.neg) || self.opcode.encoding() == Encoding::Vop3p && !self.opcode.has(Flags::MIXES) {
            text
        } else if self.src[index].is_constant() && !has(self.modifiers.abs) {
            // `-1` would be another constant.
            format!("neg({text})")
        } else {
            format!("-{text}")
        }
    }
}

fn register(operand: Operand, count: u32) -> String {
    let (file, first) = match operand {
        Operand::Sgpr(first) => ("s", first),
        Operand::Vgpr(first) => ("v", first),
        Operand::Ttmp(first) => ("ttmp", first),
        _ => {
            let mut named = syntax::NAMED_OPERANDS.iter();
            let name = named.find(|&&(_, named, implied)| named == operand && implied.unwrap_or(count) == count);
            return name.map_or("?", |name| name.0).to_owned();
        }
    };
    match count {
        1 => format!("{file}{first}"),
        _ => format!("{file}[{first}:{}]", u32::from(first) + count - 1),
    }
}

struct Printer(String);

impl Words for Printer {
    fn flag(&mut self, name: &str, value: &mut bool) {
        if *value {
            self.0.extend([" ", name]);
        }
    }

    fn number(&mut self, name: &str, style: Style, value: i32, default: i32, is_optional: bool) -> i32 {
        if !is_optional || value != default {
            self.0.extend([" ", name, ":", &style.print(value.into())]);
        }
        value
    }

    fn choice<T: Copy + PartialEq>(&mut self, name: &str, value: &mut T, _: T, choices: &[T], spellings: &[&str]) {
        let index = choices.iter().position(|choice| choice == value).unwrap_or(0);
        self.0.extend([" ", name, ":", spellings[index]]);
    }

    fn dpp_control(&mut self, control: &mut DppControl) {
        match syntax::dpp_spelling(*control) {
            (name, Some((style, value))) => _ = self.number(name, style, value, 0, false),
            (name, None) => self.flag(name, &mut true),
        }
    }
}
