//! The ways in which numbers that are not sources are written.

use super::constants::{self, integer};
use crate::decode::{Flags, Opcode, Operand, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Decimal,
    Hex,
    /// Decimal up to 64, then hexadecimal.
    Small,
    /// As a 32-bit source would be.
    Constant,
    /// `[a,b,...]`, lowest bits first.
    List {
        count: u8,
        width: u8,
    },
    /// Named fields that are left out at their greatest value.
    Counters(&'static [(&'static str, u16)]),
    HardwareRegister,
    Message,
    Version,
    Swizzle,
    Format,
}

const WAITS: [(&str, u16); 3] = [("vmcnt", 0xc00f), ("expcnt", 0x70), ("lgkmcnt", 0x3f00)];
const DEPENDENCIES: [(&str, u16); 7] = [
    ("depctr_hold_cnt", 0x80),
    ("depctr_sa_sdst", 1),
    ("depctr_va_vdst", 0xf000),
    ("depctr_va_sdst", 0xe00),
    ("depctr_va_ssrc", 0x100),
    ("depctr_va_vcc", 2),
    ("depctr_vm_vsrc", 0x1c),
];

/// Names by number, with `-` for a number that has none.
const REGISTERS: &str = "- MODE STATUS TRAPSTS - GPR_ALLOC LDS_ALLOC IB_STS - - - - - - - SH_MEM_BASES TBA_LO TBA_HI \
    TMA_LO TMA_HI FLAT_SCR_LO FLAT_SCR_HI - HW_ID1 HW_ID2 POPS_PACKER - - - SHADER_CYCLES";
const MESSAGES: &str = "- INTERRUPT GS GS_DONE SAVEWAVE STALL_WAVE_GEN HALT_WAVES ORDERED_PS_DONE EARLY_PRIM_DEALLOC \
    GS_ALLOC_REQ GET_DOORBELL GET_DDID - - - SYSMSG";

/// Buffer formats in order: a layout, and its range of `NUMBER_KINDS`.
const LAYOUTS: [(&str, usize, usize); 14] = [
    ("8", 0, 6),
    ("16", 0, 7),
    ("8_8", 0, 6),
    ("32", 4, 7),
    ("16_16", 0, 7),
    ("10_11_11", 0, 7),
    ("11_11_10", 0, 7),
    ("10_10_10_2", 0, 6),
    ("2_10_10_10", 0, 6),
    ("8_8_8_8", 0, 6),
    ("32_32", 4, 7),
    ("16_16_16_16", 0, 7),
    ("32_32_32", 4, 7),
    ("32_32_32_32", 4, 7),
];
const NUMBER_KINDS: [&str; 7] = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "FLOAT"];

impl Style {
    /// The style of an opcode's 16-bit immediate.
    pub fn of(opcode: Opcode) -> Self {
        match opcode {
            Opcode::SWaitcnt => Self::Counters(&WAITS),
            Opcode::SWaitcntDepctr => Self::Counters(&DEPENDENCIES),
            Opcode::SGetregB32 | Opcode::SSetregB32 | Opcode::SSetregImm32B32 => Self::HardwareRegister,
            Opcode::SSendmsg | Opcode::SSendmsghalt => Self::Message,
            Opcode::SVersion => Self::Version,
            Opcode::SInstPrefetch | Opcode::SClause | Opcode::SRoundMode | Opcode::STtracedataImm => Self::Hex,
            _ if opcode == Opcode::SEndpgm || opcode.has(Flags::BRANCH) => Self::Decimal,
            _ if opcode.info().src[0] != Type::None => Self::Hex,
            _ => Self::Small,
        }
    }

    pub fn print(self, value: i64) -> String {
        let bits = value as u32;
        match self {
            Self::Hex if value < 0 => format!("-{:#x}", -value),
            Self::Decimal => value.to_string(),
            Self::Small if value <= 64 => value.to_string(),
            Self::Hex | Self::Small => format!("{value:#x}"),
            Self::Constant => constants::print(Operand::Literal(bits), Type::B32),
            Self::List { count, width } => format!("[{}]", list(bits, count, width)),
            Self::Counters(counters) => print_counters(counters, bits as u16),
            Self::HardwareRegister => {
                let register =
                    nth(REGISTERS, bits & 63).map_or((bits & 63).to_string(), |name| format!("HW_REG_{name}"));
                match (bits >> 6 & 31, (bits >> 11) + 1) {
                    (0, 32) => format!("hwreg({register})"),
                    (first, width) => format!("hwreg({register}, {first}, {width})"),
                }
            }
            Self::Message => print_message(bits),
            Self::Version => print_version(bits),
            Self::Swizzle => print_swizzle(bits),
            Self::Format => {
                let names = LAYOUTS.iter().flat_map(|&(layout, from, to)| {
                    NUMBER_KINDS[from..to].iter().map(move |kind| format!("{layout}_{kind}"))
                });
                let name = std::iter::once("INVALID".to_owned()).chain(names).nth(bits as usize);
                name.map_or(value.to_string(), |name| format!("[BUF_FMT_{name}]"))
            }
        }
    }

    pub fn parse(self, text: &str) -> Option<i64> {
        let text = text.replace(char::is_whitespace, "");
        let search = |mut values: std::ops::Range<i64>, spread: fn(i64) -> i64| {
            values.find(|&value| self.print(spread(value)).replace(' ', "") == text).map(spread)
        };
        match self {
            Self::List { count, width } => parse_list(text.strip_prefix('[')?.strip_suffix(']')?, count, width),
            _ if let Some(value) = integer(&text) => Some(value),
            Self::Decimal | Self::Hex | Self::Small | Self::Constant => None,
            Self::Counters(counters) => parse_counters(counters, &text),
            Self::HardwareRegister => parse_register(&arguments(&text, "hwreg")?),
            Self::Swizzle => parse_swizzle(&arguments(&text, "swizzle")?),
            Self::Message => search(0..0x400, |value| value),
            Self::Version => search(0..0x800, |value| value & 0xff | value >> 8 << 13),
            Self::Format => search(0..0x80, |value| value),
        }
    }
}

fn nth(names: &str, index: u32) -> Option<&str> {
    names.split(' ').nth(index as usize).filter(|&name| name != "-")
}

fn arguments<'a>(text: &'a str, function: &str) -> Option<Vec<&'a str>> {
    Some(text.strip_prefix(function)?.strip_prefix('(')?.strip_suffix(')')?.split(',').collect())
}

fn below(text: &str, end: i64) -> Option<i64> {
    integer(text).filter(|value| (0..end).contains(value))
}

fn list(bits: u32, count: u8, width: u8) -> String {
    let items: Vec<_> = (0..count).map(|index| (bits >> (index * width) & ((1 << width) - 1)).to_string()).collect();
    items.join(",")
}

fn parse_list(text: &str, count: u8, width: u8) -> Option<i64> {
    let items = text.rsplit(',');
    (items.clone().count() <= usize::from(count)).then_some(())?;
    items.into_iter().try_fold(0, |bits, item| Some(bits << width | below(item, 1 << width)?))
}

/// The positions of a field's bits, lowest first.
fn positions(mask: u16) -> impl Iterator<Item = (usize, u16)> {
    (0..16).filter(move |at| mask >> at & 1 != 0).enumerate()
}

fn all_fields(counters: &[(&str, u16)]) -> u16 {
    counters.iter().map(|(_, mask)| mask).sum()
}

fn print_counters(counters: &[(&str, u16)], bits: u16) -> String {
    let all = all_fields(counters);
    if bits & !all != 0 && counters == DEPENDENCIES {
        return format!("{bits:#x}");
    }
    let shown = counters.iter().filter(|&&(_, mask)| bits & mask != mask || bits & all == all);
    let value = |mask| positions(mask).map(|(index, at)| (bits >> at & 1) << index).sum::<u16>();
    shown.map(|&(name, mask)| format!("{name}({})", value(mask))).collect::<Vec<_>>().join(" ")
}

fn parse_counters(counters: &[(&str, u16)], text: &str) -> Option<i64> {
    let mut bits = i64::from(all_fields(counters));
    for item in text.strip_suffix(')')?.split(')') {
        let (name, value) = item.trim_start_matches(['&', ',']).split_once('(')?;
        let mask = counters.iter().find(|counter| counter.0 == name)?.1;
        let value = below(value, 1 << mask.count_ones())?;
        bits = bits & !i64::from(mask) | positions(mask).map(|(index, at)| (value >> index & 1) << at).sum::<i64>();
    }
    Some(bits)
}

fn parse_register(arguments: &[&str]) -> Option<i64> {
    let register = match arguments[0].strip_prefix("HW_REG_") {
        Some(name) => (0..64).find(|&index| nth(REGISTERS, index) == Some(name))?.into(),
        None => below(arguments[0], 64)?,
    };
    let (first, width) = match arguments[1..] {
        [] => (0, 32),
        [first, width] => (below(first, 32)?, below(width, 33).filter(|&width| width > 0)?),
        _ => return None,
    };
    Some(register | first << 6 | (width - 1) << 11)
}

fn print_message(bits: u32) -> String {
    let (message, operation, stream) = (bits & 15, bits >> 4 & 7, bits >> 8 & 3);
    let system = nth("- ECC_ERR_INTERRUPT REG_RD - TTRACE_PC", operation);
    let geometry = nth("- CUT EMIT EMIT_CUT", operation);
    match (nth(MESSAGES, message), operation, stream) {
        (Some(name @ ("GS" | "GS_DONE")), ..) if let Some(operation) = geometry => {
            format!("sendmsg(MSG_{name}, GS_OP_{operation}, {stream})")
        }
        (Some("GS_DONE"), 0, 0) => "sendmsg(MSG_GS_DONE, GS_OP_NOP)".to_owned(),
        (Some("SYSMSG"), _, 0) if let Some(operation) = system => format!("sendmsg(MSG_SYSMSG, SYSMSG_OP_{operation})"),
        (Some(name), 0, 0) if !matches!(name, "GS" | "SYSMSG") => format!("sendmsg(MSG_{name})"),
        _ if bits & !0x37f == 0 => format!("sendmsg({message}, {operation}, {stream})"),
        _ => bits.to_string(),
    }
}

fn print_version(bits: u32) -> String {
    if bits & 0x1f00 != 0 {
        return format!("{bits:#x}");
    }
    let version = nth("7 - - - 10 - 11 - - 12", bits & 0xff);
    let mut text = version.map_or((bits & 0xff).to_string(), |name| format!("UC_VERSION_GFX{name}"));
    for (at, name) in [(13, "W64"), (14, "W32"), (15, "MDP")] {
        if bits >> at & 1 != 0 {
            let left = if text.contains('|') { format!("({text})") } else { text };
            text = format!("{left}|UC_VERSION_{name}_BIT");
        }
    }
    text
}

/// A lane reads lane `(own & and | or) ^ xor`, unless the top bit asks for another pattern.
fn print_swizzle(bits: u32) -> String {
    let (and, or, xor) = (bits & 31, bits >> 5 & 31, bits >> 10 & 31);
    let group = 32 - and;
    let pattern = match (bits >> 8, and, or) {
        (0x80, ..) => format!("QUAD_PERM,{}", list(bits, 4, 2)),
        (0x81.., ..) => return bits.to_string(),
        (_, 31, 0) if xor.is_power_of_two() => format!("SWAP,{xor}"),
        (_, 31, 0) if xor > 0 && (xor + 1).is_power_of_two() => format!("REVERSE,{}", xor + 1),
        _ if group > 1 && group.is_power_of_two() && or < group && xor == 0 => format!("BROADCAST,{group},{or}"),
        _ => {
            let (of_zero, of_one) = (or ^ xor, (and | or) ^ xor);
            let letter = |at: u32| ['0', 'p', 'i', '1'][((of_zero >> at & 1) << 1 | of_one >> at & 1) as usize];
            format!("BITMASK_PERM,\"{}\"", (0..5).rev().map(letter).collect::<String>())
        }
    };
    format!("swizzle({pattern})")
}

fn parse_swizzle(arguments: &[&str]) -> Option<i64> {
    let group = |text, sizes: std::ops::RangeInclusive<i64>| {
        integer(text).filter(|size| sizes.contains(size) && size.count_ones() == 1)
    };
    match *arguments {
        ["QUAD_PERM", _, _, _, _] => Some(0x8000 | parse_list(&arguments[1..].join(","), 4, 2)?),
        ["SWAP", size] => Some(31 | group(size, 1..=16)? << 10),
        ["REVERSE", size] => Some(31 | (group(size, 2..=32)? - 1) << 10),
        ["BROADCAST", size, lane] => group(size, 2..=32).and_then(|size| Some((32 - size) | below(lane, size)? << 5)),
        ["BITMASK_PERM", letters] if letters.len() == 7 => {
            let bit = |letter| "0p1i".find(letter).map(|index| [0, 1, 1 << 5, 1 | 1 << 10][index]);
            letters
                .strip_prefix('"')?
                .strip_suffix('"')?
                .chars()
                .try_fold(0, |bits, letter| Some(bits << 1 | bit(letter)?))
        }
        _ => None,
    }
}
