//! Runs `llvm-mc-19` over many instructions at once.

use std::io::Write as _;
use std::process::{Command, Stdio};

const PROGRAM: &str = "llvm-mc-19";
const SEPARATOR: &str = "s_sethalt 0x3039";

pub struct Llvm {
    pub cpu: &'static str,
    pub lanes: u32,
}

impl Llvm {
    pub fn is_installed() -> bool {
        let is_installed = Command::new(PROGRAM).arg("--version").output().is_ok();
        if !is_installed {
            eprintln!("skipped: {PROGRAM} is not installed");
        }
        is_installed
    }

    /// The text of the first instruction in each group of words.
    pub fn disassemble(&self, groups: &[&[u32]]) -> Vec<Option<String>> {
        let input = groups.iter().map(|words| {
            let bytes = words.iter().flat_map(|word| word.to_le_bytes()).map(|byte| format!("{byte} "));
            format!("[{}]\n[0x39 0x30 0x8d 0xbf]\n", bytes.collect::<String>())
        });
        self.run("-disassemble", input.collect(), groups.len())
    }

    /// The words of each line.
    pub fn assemble(&self, lines: &[&str]) -> Vec<Option<Vec<u32>>> {
        let input = lines.iter().map(|line| format!("{line}\n{SEPARATOR}\n")).collect();
        let words = |line: String| {
            let bytes = line.split_once("encoding: [0x")?.1.strip_suffix(']')?.split(",0x");
            let bytes: Vec<u8> = bytes.map(|byte| u8::from_str_radix(byte, 16).ok()).collect::<Option<_>>()?;
            Some(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
        };
        self.run("-show-encoding", input, lines.len()).into_iter().map(|line| words(line?)).collect()
    }

    fn run(&self, mode: &str, input: String, count: usize) -> Vec<Option<String>> {
        let mut child = Command::new(PROGRAM)
            .args([
                mode,
                "-triple=amdgcn",
                &format!("-mcpu={}", self.cpu),
                &format!("-mattr=+wavefrontsize{}", self.lanes),
            ])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("llvm-mc starts");
        let mut stdin = child.stdin.take().expect("the input is piped");
        std::thread::spawn(move || stdin.write_all(input.as_bytes()));
        let output = child.wait_with_output().expect("llvm-mc ends").stdout;
        let mut results = vec![None];
        for line in String::from_utf8_lossy(&output).lines().map(str::trim) {
            if line.starts_with(SEPARATOR) {
                results.push(None);
            } else if let Some(first @ None) = results.last_mut().filter(|_| !line.is_empty() && !line.starts_with('.'))
            {
                *first = Some(line.replace("  ", " "));
            }
        }
        results.pop();
        assert_eq!(results.len(), count, "llvm-mc stopped early");
        results
    }
}
