//! Integer instructions, computed without overflow and cut to size afterwards.

use super::{Outcome, Step, element_bits, extend, is_signed};
use rdna_recompiler::decode::{Encoding, Opcode::*, Type};

pub fn evaluate(step: &Step) -> Option<Outcome> {
    let info = step.instruction.opcode.info();
    if info.dst.is_float() || info.src[0].is_float() {
        return None;
    }
    let sources = [0, 1, 2].map(|i| if matches!(info.src[i], Type::None | Type::Mask) { 0 } else { step.int(i) });
    if matches!(info.encoding, Encoding::Sop1 | Encoding::Sop2 | Encoding::Sopk | Encoding::Sopc) {
        return scalar(step, sources);
    }
    let with_carry = carrying(step, sources);
    let exact =
        with_carry.map(|(exact, _)| exact).or_else(|| vector(step, sources)).or_else(|| bytes(step, sources))?;
    let value =
        if step.instruction.modifiers.clamp && info.dst != Type::B128 { saturate(exact, info.dst) } else { exact };
    Some(Outcome::new(value, with_carry.map(|(_, carry)| carry)))
}

pub fn saturate(exact: i128, ty: Type) -> i128 {
    let size = 1 << element_bits(ty);
    if is_signed(ty) { exact.clamp(-size / 2, size / 2 - 1) } else { exact.clamp(0, size - 1) }
}

fn bit(x: i128, index: i128) -> bool {
    x >> index & 1 == 1
}

/// How many bits lie before the first that equals `wanted`, or -1.
fn find(x: i128, mut order: impl Iterator<Item = i128>, wanted: bool) -> i128 {
    order.position(|index| bit(x, index) == wanted).map_or(-1, |count| count as i128)
}

fn reverse(x: i128, width: i128) -> i128 {
    (0..width).map(|index| (x >> index & 1) << (width - 1 - index)).sum()
}

fn scalar(step: &Step, [a, b, _]: [i128; 3]) -> Option<Outcome> {
    let info = step.instruction.opcode.info();
    let width = i128::from(info.src[0].bits().max(info.dst.bits()));
    let (count, scc, old) = (b & (width - 1), i128::from(step.flag()), step.old() as i128);
    let overflows = |exact| Outcome::new(exact, Some(saturate(exact, info.dst) != exact));
    let nonzero = |value| Outcome::new(value, Some(extend(value as u128, info.dst.bits(), false) != 0));
    let plain = |value| Outcome::new(value, None);
    Some(match step.instruction.opcode {
        SAddU32 | SAddI32 | SAddkI32 => overflows(a + b),
        SSubU32 | SSubI32 => overflows(a - b),
        SAddcU32 => overflows(a + b + scc),
        SSubbU32 => overflows(a - b - scc),
        SLshl1AddU32 => overflows(a * 2 + b),
        SLshl2AddU32 => overflows(a * 4 + b),
        SLshl3AddU32 => overflows(a * 8 + b),
        SLshl4AddU32 => overflows(a * 16 + b),
        SMinI32 | SMinU32 => Outcome::new(a.min(b), Some(a < b)),
        SMaxI32 | SMaxU32 => Outcome::new(a.max(b), Some(a > b)),
        SMovB32 | SMovB64 | SMovkI32 => plain(a),
        SCmovB32 | SCmovB64 | SCmovkI32 => plain(if step.flag() { a } else { old }),
        SCselectB32 | SCselectB64 => plain(if step.flag() { a } else { b }),
        SNotB32 | SNotB64 => nonzero(!a),
        SAndB32 | SAndB64 => nonzero(a & b),
        SOrB32 | SOrB64 => nonzero(a | b),
        SXorB32 | SXorB64 => nonzero(a ^ b),
        SAndn2B32 | SAndn2B64 => nonzero(a & !b),
        SOrn2B32 | SOrn2B64 => nonzero(a | !b),
        SNandB32 | SNandB64 => nonzero(!(a & b)),
        SNorB32 | SNorB64 => nonzero(!(a | b)),
        SXnorB32 | SXnorB64 => nonzero(!(a ^ b)),
        SMulI32 | SMulkI32 => plain(a * b),
        SMulHiU32 | SMulHiI32 => plain((a * b) >> 32),
        SAbsI32 => nonzero(a.abs()),
        SAbsdiffI32 => nonzero(extend((a - b) as u128, 32, true).abs()),
        SLshlB32 | SLshlB64 => nonzero(a << count),
        SLshrB32 | SLshrB64 | SAshrI32 | SAshrI64 => nonzero(a >> count),
        SBfeU32 | SBfeI32 | SBfeU64 | SBfeI64 => {
            nonzero(extend((a >> count) as u128, (b >> 16 & 127) as u32, is_signed(info.dst)))
        }
        SBfmB32 | SBfmB64 => plain(((1 << (a & (width - 1))) - 1) << count),
        SPackLlB32B16 => plain(a & 0xffff | b << 16),
        SPackLhB32B16 => plain(a & 0xffff | b & 0xffff_0000),
        SPackHhB32B16 => plain(a >> 16 | b & 0xffff_0000),
        SBrevB32 | SBrevB64 => plain(reverse(a, width)),
        SBcnt0I32B32 | SBcnt0I32B64 => nonzero(width - i128::from(a.count_ones())),
        SBcnt1I32B32 | SBcnt1I32B64 => nonzero(a.count_ones().into()),
        SFf0I32B32 | SFf0I32B64 => plain(find(a, 0..width, false)),
        SFf1I32B32 | SFf1I32B64 => plain(find(a, 0..width, true)),
        SFlbitI32B32 | SFlbitI32B64 | SFlbitI32 | SFlbitI32I64 => plain(find(a, (0..width).rev(), a >= 0)),
        SBitreplicateB64B32 => plain((0..64).map(|index| (a >> (index / 2) & 1) << index).sum()),
        SSextI32I8 => plain((a as i8).into()),
        SSextI32I16 => plain((a as i16).into()),
        SBitset0B32 | SBitset0B64 => plain(old & !(1 << (a % width))),
        SBitset1B32 | SBitset1B64 => plain(old | 1 << (a % width)),
        SBitcmp0B32 | SBitcmp0B64 => Outcome::new(0, Some(!bit(a, count))),
        SBitcmp1B32 | SBitcmp1B64 => Outcome::new(0, Some(bit(a, count))),
        _ => return None,
    })
}

fn carrying(step: &Step, [a, b, c]: [i128; 3]) -> Option<(i128, bool)> {
    let carry = i128::from(step.flag());
    let exact = match step.instruction.opcode {
        VAddCoU32 => a + b,
        VSubCoU32 => a - b,
        VSubrevCoU32 => b - a,
        VAddCoCiU32 => a + b + carry,
        VSubCoCiU32 => a - b - carry,
        VSubrevCoCiU32 => b - a - carry,
        VMadU64U32 | VMadI64I32 => a * b + c,
        _ => return None,
    };
    Some((exact, bit(exact, step.instruction.opcode.info().dst.bits().into())))
}

fn vector(step: &Step, [a, b, c]: [i128; 3]) -> Option<i128> {
    let dst = step.instruction.opcode.info().dst;
    let product24 = || extend(a as u128, 24, is_signed(dst)) * extend(b as u128, 24, is_signed(dst));
    let count = a & (i128::from(element_bits(dst)) - 1);
    Some(match step.instruction.opcode {
        VNop | VPipeflush | VClrexcp => 0,
        VMovB32 | VSwapB32 => a,
        VCndmaskB32 => crate::number::Format::Single.bits(step.float_as(step.flag().into(), Type::F32)).into(),
        VNotB32 => !a,
        VBfrevB32 => reverse(a, 32),
        VFfblB32 => find(a, 0..32, true),
        VFfbhU32 | VFfbhI32 => find(a, (0..32).rev(), a >= 0),
        VBcntU32B32 => i128::from(a.count_ones()) + b,
        VAndB32 => a & b,
        VOrB32 | VOr3B32 => a | b | c,
        VXorB32 | VXor3B32 => a ^ b ^ c,
        VXnorB32 => !(a ^ b),
        VAndOrB32 => a & b | c,
        VBfiB32 => a & b | !a & c,
        VXadU32 => (a ^ b) + c,
        VLshlAddU32 => (a << (b % 32)) + c,
        VLshlOrB32 => a << (b % 32) | c,
        VAddLshlU32 => (a + b) << (c % 32),
        VAddNcU32 | VAddNcI32 | VAddNcU16 | VAddNcI16 | VPkAddI16 | VPkAddU16 | VAdd3U32 => a + b + c,
        VSubNcU32 | VSubNcI32 | VSubNcU16 | VSubNcI16 | VPkSubI16 | VPkSubU16 => a - b,
        VSubrevNcU32 => b - a,
        VMulLoU32 | VMulLoU16 | VPkMulLoU16 | VMadU16 | VMadI16 | VPkMadI16 | VPkMadU16 | VMadU32U16 | VMadI32I16 => {
            a * b + c
        }
        VMulHiU32 | VMulHiI32 => (a * b) >> 32,
        VMulI32I24 | VMulU32U24 | VMadI32I24 | VMadU32U24 => product24() + c,
        VMulHiI32I24 | VMulHiU32U24 => product24() >> 32,
        VMinI32 | VMinU32 | VMinI16 | VMinU16 | VPkMinI16 | VPkMinU16 => a.min(b),
        VMaxI32 | VMaxU32 | VMaxI16 | VMaxU16 | VPkMaxI16 | VPkMaxU16 => a.max(b),
        VMin3I32 | VMin3U32 | VMin3I16 | VMin3U16 => a.min(b).min(c),
        VMax3I32 | VMax3U32 | VMax3I16 | VMax3U16 => a.max(b).max(c),
        VMed3I32 | VMed3U32 | VMed3I16 | VMed3U16 => a + b + c - a.min(b).min(c) - a.max(b).max(c),
        VLshlrevB16 | VLshlrevB32 | VLshlrevB64 | VPkLshlrevB16 => b << count,
        VLshrrevB16 | VLshrrevB32 | VLshrrevB64 | VPkLshrrevB16 => b >> count,
        VAshrrevI16 | VAshrrevI32 | VAshrrevI64 | VPkAshrrevI16 => b >> count,
        VBfeU32 | VBfeI32 => extend((a >> (b & 31)) as u128, (c & 31) as u32, is_signed(dst)),
        VBfmB32 => ((1 << (a % 32)) - 1) << (b % 32),
        VAlignbitB32 => (a << 32 | b) >> (c % 32),
        VAlignbyteB32 => (a << 32 | b) >> (c % 4 * 8),
        VCvtPkU16U32 => saturate(a, Type::U16) | saturate(b, Type::U16) << 16,
        VCvtPkI16I32 => saturate(a, Type::I16) & 0xffff | saturate(b, Type::I16) << 16,
        VSatPkU8I16 => i128::from((a as i16).clamp(0, 255)) | i128::from(((a >> 16) as i16).clamp(0, 255)) << 8,
        _ => return None,
    })
}

/// Operations over the nibbles, bytes or halves of registers.
fn bytes(step: &Step, [a, b, c]: [i128; 3]) -> Option<i128> {
    let opcode = step.instruction.opcode;
    let signed = is_signed(opcode.info().dst);
    let pairs = move |x: i128, width: u32| {
        (0..32 / width).map(move |i| [x, b].map(|word| extend(word as u128 >> (i * width), width, signed)))
    };
    let dot = |width| pairs(a, width).map(|[x, y]| x * y).sum::<i128>() + c;
    let masked = matches!(opcode, VMsadU8 | VMqsadPkU16U8 | VMqsadU32U8);
    let sad = |x, width| pairs(x, width).filter(|&[_, y]| !masked || y != 0).map(|[x, y]| (x - y).abs()).sum::<i128>();
    let quad = |ty: Type| {
        (0..4).fold(0, |all, i| {
            let exact = sad(a >> (8 * i), 8) + extend(c as u128 >> (i * ty.bits()), ty.bits(), false);
            let sum = if step.instruction.modifiers.clamp { saturate(exact, ty) } else { exact % (1 << ty.bits()) };
            all | sum << (i * ty.bits())
        })
    };
    let pick = |selector: i128| match selector {
        0..8 => (a << 32 | b) >> (8 * selector) & 255,
        8..12 => 255 * i128::from(bit(a << 32 | b, 16 * (selector - 8) + 15)),
        12 => 0,
        _ => 255,
    };
    let upper = Step { upper: true, ..*step };
    Some(match opcode {
        VDot2I32I16 | VDot2U32U16 => a * b + upper.int(0) * upper.int(1) + c,
        VDot4I32I8 | VDot4U32U8 | VDot4cI32I8 => dot(8),
        VDot8I32I4 | VDot8U32U4 => dot(4),
        VSadU8 | VMsadU8 => sad(a, 8) + c,
        VSadHiU8 => (sad(a, 8) << 16) + c,
        VSadU16 => sad(a, 16) + c,
        VSadU32 => sad(a, 32) + c,
        VQsadPkU16U8 | VMqsadPkU16U8 => quad(Type::U16),
        VMqsadU32U8 => quad(Type::U32),
        VLerpU8 => pairs(a, 8).zip(0..).map(|([x, y], i)| ((x + y + (c >> (8 * i) & 1)) / 2) << (8 * i)).sum(),
        VPermB32 => (0..4).map(|i| pick(c >> (8 * i) & 255) << (8 * i)).sum(),
        _ => return None,
    })
}
