//! Turns `src/decode/opcodes.txt`, whose head describes its format, into an `opcodes!` call.

/// Parts of a memory instruction's name, and the flags that they stand for.
const MEMORY_FLAGS: &str = "load:LOAD read:LOAD store:STORE write:STORE format:FORMATTED d16:D16 hi:HIGH_HALF \
    addtid:ADDS_LANE c:DEPTH_COMPARE o:TEXEL_OFFSET b:BIAS l:LOD mip:LOD lz:LOD_ZERO d:GRADIENTS cd:GRADIENTS \
    cl:LOD_CLAMP g16:G16 pck:PACKED gather4:GATHER gather4h:GATHER";

/// Parts of a name that give an operand's type without being one.
const TYPE_WORDS: &str = "byte:u8 ubyte:u8 sbyte:i8 short:u16 ushort:u16 sshort:i16 b8:u8 dword:b32 dwordx2:b64 \
    dwordx3:b96 dwordx4:b128 dwordx8:b256 dwordx16:b512";

const TYPES: &str = "u8 i8 b16 u16 i16 f16 b32 u32 i32 f32 b64 u64 i64 f64 b96 b128";

const ATOMICS: &str = "swap:Swap wrxchg:Swap wrxchg2:Swap wrxchg2st64:Swap cmpswap:CompareSwap cmpst:CompareSwap \
    fcmpswap:FloatCompareSwap fcmpst:FloatCompareSwap add:Add fadd:FloatAdd sub:Sub rsub:ReverseSub csub:ClampedSub \
    smin:SignedMin umin:UnsignedMin fmin:FloatMin smax:SignedMax umax:UnsignedMax fmax:FloatMax and:And or:Or xor:Xor \
    inc:Increment dec:Decrement mskor:MaskOr wrap:Wrap condxchg32:ConditionalSwap";

const PREDICATES: &str = "f:False lt:Lt eq:Eq le:Le gt:Gt lg:Lg ne:Lg ge:Ge o:Ordered u:Unordered nge:Nge nlg:Nlg \
    ngt:Ngt nle:Nle neq:Neq nlt:Nlt tru:True t:True class:Class";

/// The prefix of an encoding's names, and the types of its scalar address operands.
const ADDRESSING: &str =
    "Flat:flat, Global:global,b64 Scratch:scratch,u32 Mubuf:buffer,b128,u32 Mtbuf:tbuffer,b128,u32";

pub fn expand(table: &str) -> String {
    let mut rows = String::new();
    let mut encodings = "";
    for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let Some((signature, names)) = line.split_once(':') else {
            encodings = line.trim_matches(['[', ']']);
            continue;
        };
        for encoding in encodings.split(' ') {
            let addressing = lookup(ADDRESSING, encoding).and_then(|text| text.split_once(','));
            let (prefix, address) = addressing.unwrap_or_default();
            let signature = signature.replace(" A ", &format!(" {} ", address.replace(',', " ")));
            let mut number = 0;
            for word in names.split_whitespace() {
                if let Ok(next) = word.parse() {
                    number = next;
                    continue;
                }
                for name in expand_braces(&word.replace('*', prefix)) {
                    rows += &row(encoding, number, &name, &signature);
                    number += 1;
                }
            }
        }
    }
    format!("opcodes! {{\n{rows}}}\n")
}

fn row(encoding: &str, number: u16, name: &str, signature: &str) -> String {
    let parts: Vec<&str> = name.split('_').collect();
    let is_memory = !matches!(&encoding[..2], "So" | "Vo" | "Vi");
    let components = parts.last().filter(|_| parts.contains(&"format")).map_or(0, |last| last.len());
    let mut named: Vec<&str> =
        parts.iter().filter_map(|&part| TYPES.split(' ').find(|&ty| ty == part).or(lookup(TYPE_WORDS, part))).collect();
    if components > 0 {
        let registers = if parts.contains(&"d16") { components.div_ceil(2) } else { components };
        named.push(["b32", "b64", "b96", "b128"][registers - 1]);
    }

    let is_flag = |word: &&str| word.len() > 1 && word.starts_with(char::is_uppercase);
    let (mut flags, types): (Vec<&str>, Vec<&str>) =
        signature.split_whitespace().filter(|&word| word != "=").partition(is_flag);
    let resolve = |ty: &str| match ty {
        "-" => "None".to_owned(),
        "R" => capitalize(named[0]),
        "T" => capitalize(named[named.len() - 1]),
        "pkT" => format!("Pk{}", capitalize(named[named.len() - 1])),
        _ => ty.strip_prefix("pk").map_or_else(|| capitalize(ty), |half| format!("Pk{}", capitalize(half))),
    };
    let mut types: Vec<String> = types.into_iter().map(resolve).collect();
    types.resize(5, "None".to_owned());

    if is_memory {
        flags.extend(parts.iter().filter_map(|part| lookup(MEMORY_FLAGS, part)));
    }
    let kind = parts.get(1).copied().unwrap_or_default();
    if kind == "cmpx" {
        flags.push("WRITES_EXEC");
    }
    let predicate = kind.starts_with("cmp").then(|| lookup(PREDICATES, parts[2])).flatten();
    let atomic = match encoding {
        // LDS names put the signedness in the type: `ds_min_i32` is a buffer's `smin`.
        "Ds" => named
            .last()
            .and_then(|ty| lookup(ATOMICS, &format!("{}{kind}", ty[..1].replace('i', "s"))).or(lookup(ATOMICS, kind))),
        _ => (kind == "atomic").then(|| lookup(ATOMICS, parts[2])).flatten(),
    };
    let variant: String = parts.iter().copied().map(capitalize).collect();
    format!(
        "{variant} {name:?} {encoding} {number} [{}] [{}] {components} ({}) ({});\n",
        types.join(" "),
        flags.join(" "),
        option("Predicate", predicate),
        option("Atomic", atomic),
    )
}

fn option(ty: &str, variant: Option<&str>) -> String {
    variant.map_or("None".to_owned(), |variant| format!("Some({ty}::{variant})"))
}

fn lookup(pairs: &'static str, key: &str) -> Option<&'static str> {
    pairs.split(' ').find_map(|pair| pair.strip_prefix(key)?.strip_prefix(':'))
}

fn capitalize(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

fn expand_braces(pattern: &str) -> Vec<String> {
    let Some((before, rest)) = pattern.split_once('{') else {
        return vec![pattern.to_owned()];
    };
    let (choices, after) = rest.split_once('}').expect("braces are closed");
    choices.split(',').flat_map(|choice| expand_braces(&format!("{before}{choice}{after}"))).collect()
}
