//! Between words and instructions: finds the opcode and form, and leaves the fields to `layout`.

use super::layout::{self, DPP8, DPP8_FETCH_INACTIVE, DPP16, SDWA, Wire};
use super::{DecodeError, Dpp, DppControl, Encoding, Extra, Form, Instruction, Opcode, Problem, Sdwa, check};

/// Decodes the instruction that starts `offset` bytes into `code`.
///
/// Every register of a decoded operand exists, and scalar ranges are aligned.
pub fn decode_at(code: &[u32], offset: u32, lanes: u32) -> Result<Instruction, DecodeError> {
    let words = code.get(offset as usize / 4..).unwrap_or_default();
    let word = words.first().copied().unwrap_or(0);
    let fail = |opcode, problem| DecodeError { offset, word, opcode, problem };
    if words.is_empty() || !offset.is_multiple_of(4) || offset > u32::MAX - 4 * layout::MAX_WORDS as u32 {
        return Err(fail(None, Problem::Outside));
    }
    let encoding = encoding_of(word).ok_or(fail(None, Problem::UnknownEncoding))?;
    let mut wire = Wire::<false>::new(encoding, words);
    let number = wire.opcode(encoding, 0);
    let opcode = BY_NUMBER[encoding as usize][usize::from(number)]
        .ok_or(fail(None, Problem::UnknownOpcode(encoding, number)))?;

    let mut instruction = Instruction::blank(opcode);
    instruction.offset = offset;
    match encoding {
        Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc => match word & 0x1ff {
            SDWA => instruction.extra = Extra::Sdwa(Sdwa::default()),
            DPP16 => instruction.extra = Extra::Dpp(Dpp::of(DppControl::QuadPerm(0))),
            DPP8 | DPP8_FETCH_INACTIVE => instruction.extra = Extra::Dpp(Dpp::of(DppControl::Dpp8(0))),
            _ => {}
        },
        _ if encoding != opcode.encoding() => instruction.form = Form::E64,
        _ => {}
    }
    wire.fields(encoding, &mut instruction);
    let problem = if wire.len > words.len() {
        Err(Problem::CutOff)
    } else {
        check::form(&instruction).and(wire.finish()).and(check::operands(&instruction, lanes))
    };
    problem.map(|()| instruction).map_err(|problem| fail(Some(opcode), problem))
}

/// Decodes `code` from its start, going on at the next word after an error.
pub fn instructions(code: &[u32], lanes: u32) -> impl Iterator<Item = Result<Instruction, DecodeError>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let offset = u32::try_from(next * 4).ok().filter(|_| next < code.len())?;
        let result = decode_at(code, offset, lanes);
        next += result.as_ref().map_or(1, |instruction| usize::from(instruction.size / 4));
        Some(result)
    })
}

/// The words of an instruction, if they decode to that very instruction.
pub(super) fn encode(instruction: &Instruction, lanes: u32) -> Result<Vec<u32>, Problem> {
    check::form(instruction)?;
    let opcode = instruction.opcode;
    let (encoding, number) = match instruction.form {
        Form::E64 => (Encoding::Vop3, vop3_number(opcode).ok_or(Problem::Form)?),
        _ => (opcode.encoding(), opcode.info().number),
    };
    let mut wire = Wire::<true>::new(encoding, &[PREFIXES[encoding as usize].0]);
    wire.opcode(encoding, number);
    wire.fields(encoding, &mut { *instruction });
    let words = wire.words[..wire.len].to_vec();

    // A value that its field cannot hold comes back as another.
    let decoded = decode_at(&words, 0, lanes).map_err(|error| error.problem)?;
    let operands = |i: &Instruction| (i.opcode, i.form, i.dst, i.sdst, i.src);
    if operands(&decoded) != operands(instruction) {
        Err(Problem::Operand)
    } else if (decoded.modifiers, decoded.extra) != (instruction.modifiers, instruction.extra) {
        Err(Problem::Modifier)
    } else {
        Ok(words)
    }
}

/// Each encoding's fixed bits and how many of them lead the word, in the order of [`Encoding`].
const PREFIXES: [(u32, u32, Encoding); 20] = [
    (0xbe80_0000, 9, Encoding::Sop1),
    (0x8000_0000, 2, Encoding::Sop2),
    (0xb000_0000, 4, Encoding::Sopk),
    (0xbf00_0000, 9, Encoding::Sopc),
    (0xbf80_0000, 9, Encoding::Sopp),
    (0xf400_0000, 6, Encoding::Smem),
    (0x7e00_0000, 7, Encoding::Vop1),
    (0x0000_0000, 1, Encoding::Vop2),
    (0x7c00_0000, 7, Encoding::Vopc),
    (0xd400_0000, 6, Encoding::Vop3),
    (0xcc00_0000, 9, Encoding::Vop3p),
    (0xc800_0000, 6, Encoding::Vintrp),
    (0xd800_0000, 6, Encoding::Ds),
    (0xdc00_0000, 6, Encoding::Flat),
    (0xdc00_4000, 0, Encoding::Scratch),
    (0xdc00_8000, 0, Encoding::Global),
    (0xe000_0000, 6, Encoding::Mubuf),
    (0xe800_0000, 6, Encoding::Mtbuf),
    (0xf000_0000, 6, Encoding::Mimg),
    (0xf800_0000, 6, Encoding::Exp),
];

/// The encoding of each value of a word's top nine bits: the longest prefix wins.
static BY_PREFIX: [Option<Encoding>; 512] = {
    let mut table = [None; 512];
    let mut top = 0;
    while top < 512 {
        let (mut index, mut longest) = (0, 0);
        while index < PREFIXES.len() {
            let (bits, length, encoding) = PREFIXES[index];
            if length > longest && ((top as u32) << 23 ^ bits).leading_zeros() >= length {
                (table[top], longest) = (Some(encoding), length);
            }
            index += 1;
        }
        top += 1;
    }
    table
};

fn encoding_of(word: u32) -> Option<Encoding> {
    match BY_PREFIX[word as usize >> 23]? {
        Encoding::Flat => [Encoding::Flat, Encoding::Scratch, Encoding::Global].get(word as usize >> 14 & 3).copied(),
        encoding => Some(encoding),
    }
}

static BY_NUMBER: [[Option<Opcode>; 1024]; PREFIXES.len()] = {
    let mut table = [[None; 1024]; PREFIXES.len()];
    let mut index = 0;
    while index < Opcode::ALL.len() {
        let opcode = Opcode::ALL[index];
        let slot = &mut table[opcode.encoding() as usize][opcode.info().number as usize];
        assert!(slot.replace(opcode).is_none(), "two opcodes share a number");
        if let Some(number) = vop3_number(opcode) {
            table[Encoding::Vop3 as usize][number as usize] = Some(opcode);
        }
        index += 1;
    }
    table
};

const fn vop3_number(opcode: Opcode) -> Option<u16> {
    let first = match opcode.encoding() {
        Encoding::Vopc => 0,
        Encoding::Vop2 => 256,
        Encoding::Vop1 => 384,
        Encoding::Vintrp => 512,
        _ => return None,
    };
    Some(first + opcode.info().number)
}
