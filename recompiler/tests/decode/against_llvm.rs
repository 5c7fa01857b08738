//! Every opcode in every form, with seeded operands, compared with `llvm-mc-19` in both directions.

use crate::llvm::Llvm;
use crate::samples::{self, Words};
use rdna_recompiler::decode::{Extra, Flags, Form, Instruction, Opcode, assemble, decode_at};
use std::collections::{BTreeMap, BTreeSet};

const GFX1013_ONLY: [Opcode; 4] = [Opcode::VMacF32, Opcode::VMadF32, Opcode::VMadmkF32, Opcode::VMadakF32];

#[test]
fn wave64_agrees_with_llvm() {
    compare(64);
}

#[test]
fn wave32_agrees_with_llvm() {
    compare(32);
}

fn compare(lanes: u32) {
    if !Llvm::is_installed() {
        return;
    }
    let steps = std::env::var("DECODE_STEPS").map_or(12, |steps| steps.parse().expect("a number of steps"));
    let (older, newer): (Vec<Words>, Vec<Words>) = samples::walks(lanes.into(), steps, lanes)
        .into_iter()
        .filter(|words| !crashes_llvm(words))
        .partition(|words| opcode_of(words, lanes).is_some_and(|opcode| GFX1013_ONLY.contains(&opcode)));
    let mut report = Report::default();
    report.compare(&Llvm { cpu: "gfx1030", lanes }, &newer);
    report.compare(&Llvm { cpu: "gfx1013", lanes }, &older);

    let differences: Vec<_> = report.differences.into_values().take(60).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert_eq!(report.agreed, Opcode::ALL.iter().copied().collect(), "some opcodes were never compared");
    // Opcodes without operands have nothing for DPP or SDWA to act on.
    let unknown = report.their_mnemonics.difference(&report.our_mnemonics);
    let unknown: Vec<_> = unknown
        .filter(|name| !["v_nop", "v_pipeflush", "v_clrexcp"].iter().any(|idle| name.starts_with(idle)))
        .collect();
    assert!(unknown.is_empty(), "LLVM also knows {unknown:?}");
    eprintln!("{} instructions in {} mnemonics agree", report.count, report.our_mnemonics.len());
}

fn opcode_of(words: &[u32], lanes: u32) -> Option<Opcode> {
    decode_at(words, 0, lanes).map_or_else(|error| error.opcode, |instruction| Some(instruction.opcode))
}

/// LLVM 19 crashes while printing an SDWA selector of 7.
fn crashes_llvm(words: &Words) -> bool {
    words.windows(2).any(|pair| pair[0] & 0x8000_01ff == 249 && [8, 16, 24].iter().any(|at| pair[1] >> at & 7 == 7))
}

#[derive(Default)]
struct Report {
    /// One example for each kind of difference and opcode.
    differences: BTreeMap<(String, String), String>,
    agreed: BTreeSet<Opcode>,
    count: usize,
    our_mnemonics: BTreeSet<String>,
    their_mnemonics: BTreeSet<String>,
}

impl Report {
    fn differ(&mut self, kind: &str, text: &str, detail: &str) {
        self.differences.insert(
            (kind.to_owned(), mnemonic(text)[..mnemonic(text).len().min(7)].to_owned()),
            format!("{kind}: {text}\n    {detail}"),
        );
    }

    fn compare(&mut self, llvm: &Llvm, samples: &[Words]) {
        let lanes = llvm.lanes;
        let ours: Vec<_> = samples.iter().map(|words| decode_at(words, 0, lanes).ok()).collect();
        let groups =
            samples.iter().zip(&ours).map(|(words, ours)| &words[..ours.map_or(5, |ours| usize::from(ours.size / 4))]);
        let groups: Vec<_> = groups.collect();
        let theirs = llvm.disassemble(&groups);
        for ((ours, theirs), words) in ours.iter().zip(&theirs).zip(&groups) {
            self.their_mnemonics.extend(theirs.as_deref().map(|text| mnemonic(text).to_owned()));
            let Some(ours) = ours.filter(|ours| !is_beyond_llvm(ours)) else {
                continue;
            };
            let text = ours.text(lanes).to_string();
            // LLVM remarks on EXEC as a mask, which other compilers use.
            if theirs.as_deref().map(without_remark_on_exec).as_ref() == Some(&text) {
                self.agreed.insert(ours.opcode);
                self.our_mnemonics.insert(mnemonic(&text).to_owned());
                self.count += 1;
            } else {
                self.differ("text", &text, &format!("LLVM reads {words:08x?} as {theirs:?}"));
            }
        }

        let lines: BTreeSet<&str> =
            theirs.iter().flatten().map(String::as_str).filter(|text| !text.contains("/*")).collect();
        let lines: Vec<_> = lines.into_iter().collect();
        for (line, theirs) in lines.iter().zip(llvm.assemble(&lines)) {
            let Some(theirs) = theirs else { continue };
            match assemble(line, lanes) {
                Ok(ours) if ours == theirs => {}
                Ok(_) if llvm_misassembles(line) => {}
                Err(_) if is_meaningless(line) => {}
                Err(error) => self.differ("refused", line, &format!("{}; LLVM gives {theirs:08x?}", error.problem)),
                Ok(ours) => self.differ("words", line, &format!("we give {ours:08x?}, LLVM {theirs:08x?}")),
            }
        }
    }
}

fn mnemonic(text: &str) -> &str {
    text.split(' ').next().unwrap_or(text)
}

fn without_remark_on_exec(text: &str) -> String {
    text.replace("/*Invalid register, operand has 'SReg_1_XEXEC' register class*/", "")
}

/// What the hardware runs, though LLVM 19 cannot show it.
fn is_beyond_llvm(instruction: &Instruction) -> bool {
    use Opcode::{VAshrrevI16, VLshlrevB16, VLshrrevB16, VMaxI16, VMaxU16, VMinI16, VMinU16, VMulLoU16};
    match instruction.extra {
        // LLVM lacks some sizes of data with a fault status.
        Extra::Image(image)
            if image.tfe
                && (image.d16 && instruction.opcode.has(Flags::GATHER)
                    || instruction.opcode.info().atomic.is_some() && image.dmask > 1) =>
        {
            true
        }
        // It looks for four registers of a gather's data before it sees `d16`.
        Extra::Image(_) if instruction.opcode.has(Flags::GATHER) && instruction.dst.after(3).is_none() => true,
        // Spare address words.
        Extra::Image(image) => instruction.form == Form::Nsa && instruction.size - 8 >= image.address_count + 3,
        // LLVM drops these opcodes' `op_sel`, which Mesa's compiler uses.
        _ => {
            instruction.modifiers.op_sel != 0
                && matches!(
                    instruction.opcode,
                    VMulLoU16 | VLshlrevB16 | VLshrrevB16 | VAshrrevI16 | VMaxU16 | VMaxI16 | VMinU16 | VMinI16
                )
        }
    }
}

/// LLVM 19 turns a float into 0 in `s_setreg_imm32_b32`, and enables a compressed export's halves only in pairs.
fn llvm_misassembles(line: &str) -> bool {
    let sources: Vec<bool> = line.split(',').map(|source| source.contains("off")).collect();
    line.starts_with("s_setreg_imm32_b32") && line.contains('.')
        || line.contains("compr") && (sources[0] != sources[1] || sources[2] != sources[3])
}

/// What LLVM assembles, though the instruction set manual gives it no meaning.
fn is_meaningless(line: &str) -> bool {
    let name = mnemonic(line);
    let named = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let writes_state = line[name.len()..].starts_with(" src_");
    let scales_integer =
        named(&["_i32_f", "_u32_f", "_i16_f", "_u16_f"]) && (line.contains("mul:") || line.contains("div:"));
    let extends_whole_register = line.contains("sext(") && !named(&["_sdwa"]);
    let swaps_half_a_pair = named(&["cmpswap"]) && line.contains("dmask:0x1");
    let filters_multisampled = line.contains("_MSAA") && named(&["_mip", "_sample", "_gather", "_lod"]);
    writes_state
        || filters_multisampled
        || scales_integer
        || extends_whole_register
        || swaps_half_a_pair
        || named(&["v_nop", "v_pipeflush", "v_clrexcp"])
}
