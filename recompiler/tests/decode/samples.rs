//! Seeded words near every opcode of every encoding, made without the decoder's table.

use rdna_recompiler::decode::decode_at;

pub type Words = [u32; 5];

/// An encoding's fixed bits, where its opcode lies, and variations of which some opcodes need one.
type Family = (u64, u32, u64, &'static [u64]);

const V0: u64 = 256;
const SHORT: &[u64] = &[0, V0, 233, 234, 250, 249 | 0x0006 << 48, 249 | 0x0606 << 48];
const WIDE: &[u64] = &[0, V0 << 32, V0 << 41, (V0 << 41) | (V0 << 50), V0 << 50, 126];
const IMAGE: &[u64] = &[0x108, 0x308, 0x10a, 0x10c, 0x10e, 0x109, 0x10b, 0x10d, 0x9f01, 0x9f07];

const FAMILIES: [Family; 21] = [
    (0x8000_0000, 23, 96, &[0]),
    (0xb000_0000, 23, 29, &[0]),
    (0xbe80_0000, 8, 256, &[0]),
    (0xbf00_0000, 16, 128, &[0]),
    (0xbf80_0000, 16, 128, &[0]),
    (0xf400_0000, 18, 256, &[0, 125 << 57]),
    (0, 25, 62, SHORT),
    (0x7e00_0000, 9, 256, SHORT),
    (0x7c00_0000, 17, 256, SHORT),
    (0xd400_0000, 16, 1024, WIDE),
    (0xcc00_0000, 16, 128, &[0, 3 << 59 | 1 << 14]),
    (0xc800_0000, 16, 4, &[0]),
    (0xd800_0000, 18, 256, &[0, 1 << 17]),
    (0xdc00_0000, 18, 128, &[125 << 48]),
    (0xdc00_4000, 18, 128, &[0, 125 << 48, 127 << 48]),
    (0xdc00_8000, 18, 128, &[0, 125 << 48]),
    (0xe000_0000, 18, 256, &[0]),
    (0xe800_0000, 16, 8, &[0, 1 << 53]),
    (0xf000_0000, 18, 128, IMAGE),
    (0xf800_0000, 4, 64, &[15]),
    (0xb000_0000 | 1 << 23, 0, 16, &[0, 1 << 13, 7 << 13]),
];

/// Every opcode number in every variation, known or not.
pub fn seeds() -> impl Iterator<Item = Words> {
    FAMILIES.into_iter().flat_map(|(fixed, at, count, variations)| {
        (0..count).flat_map(move |number| variations.iter().map(move |bits| words(fixed | number << at | bits)))
    })
}

fn words(bits: u64) -> Words {
    [bits as u32, (bits >> 32) as u32, 0, 0, 0]
}

/// From each seed that decodes, a walk of `steps` changes that keeps those that leave the opcode valid.
/// The changes that it drops are among the results too.
pub fn walks(seed: u64, steps: usize, lanes: u32) -> Vec<Words> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut samples = Vec::new();
    for mut current in seeds() {
        samples.push(current);
        let Ok(start) = decode_at(&current, 0, lanes) else {
            continue;
        };
        for _ in 0..steps {
            let next = change(current, start.size > 4, &mut rng);
            samples.push(next);
            if decode_at(&next, 0, lanes).is_ok_and(|instruction| instruction.opcode == start.opcode) {
                current = next;
            }
        }
    }
    samples
}

fn change(mut sample: Words, is_long: bool, rng: &mut fastrand::Rng) -> Words {
    const LITERALS: [u32; 10] = [1, 64, 65, !15, 0x3c00, 0x3118, 0xffff, 0x3f80_0000, 0x3ff0_0000, 0x3e22_f983];
    let literal = if rng.bool() { LITERALS[rng.usize(..10)] } else { rng.u32(..) };
    sample[if is_long { 2 } else { 1 }] = literal;
    (sample[3], sample[4]) = (rng.u32(..), rng.u32(..));
    let (word, at) = if is_long && rng.bool() { (1, rng.u32(..32)) } else { (0, rng.u32(..26)) };
    let field = [0, 8, 9, 16, 18][rng.usize(..5)];
    sample[word] = match rng.u8(..8) {
        0..3 => sample[word] ^ 1 << at,
        3..6 => sample[word] ^ rng.u32(..256) << at.min(if word == 0 { 18 } else { 24 }),
        6 => sample[word] & !(0x1ff << field) | 255 << field,
        _ => sample[word] & !(0x1ff << field) | rng.u32(100..256) << field,
    };
    sample
}
