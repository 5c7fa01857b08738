//! Random compute shaders with divergent control flow, whose results are all defined and free of races.

use fastrand::Rng;

const VARIABLES: [&str; 4] = ["a", "b", "c", "d"];
const MAX_DEPTH: u32 = 4;
const MAX_LOOPS: usize = 3;

/// The GLSL of the program with this seed.
pub fn program(seed: u64) -> String {
    let mut writer =
        Writer { rng: Rng::with_seed(seed), text: String::new(), counters: Vec::new(), budget: 0, in_main: false };
    let size = [64, 64, 32, 48, 128, 72][writer.rng.usize(..6)];
    writer.text = format!(
        "#version 460
layout(local_size_x = {size}) in;
layout(push_constant) uniform Push {{ uvec4 p; }};
layout(binding = 0) readonly buffer Inputs {{ uint inputs[]; }};
layout(binding = 1) buffer Slots {{ uint slots[]; }};
layout(binding = 2) writeonly buffer Results {{ uvec4 results[]; }};
layout(binding = 3) buffer Tallies {{ uint tallies[8]; }};
shared uint exchange[{size}];
uint i = gl_GlobalInvocationID.x, l = gl_LocalInvocationID.x, a, b, c, d, s;

uint helper(uint x) {{
"
    );
    writer.budget = writer.rng.i32(1..6);
    writer.block(1, false);
    writer.text += "    return x + a;\n}\n\nvoid main() {\n    a = inputs[i]; b = i; c = l * 7u; d = p.w; s = p.x;\n";
    writer.in_main = true;
    let phases = writer.rng.u32(1..4);
    for phase in 1..=phases {
        // Only the last phase may return, as the others are followed by barriers.
        writer.budget = writer.rng.i32(4..16);
        while writer.budget > 0 {
            writer.statement(1, false, phase == phases);
        }
        if phase < phases {
            let shift = writer.rng.u32(1..size);
            writer.line(
                1,
                &format!("exchange[l] = a ^ c; barrier(); b += exchange[(l + {shift}u) % {size}u]; barrier();"),
            );
        }
    }
    writer.text + "    results[i] = uvec4(a, b, c, d + s);\n}\n"
}

struct Writer {
    rng: Rng,
    text: String,
    /// Of the loops around this point.
    counters: Vec<String>,
    budget: i32,
    in_main: bool,
}

impl Writer {
    fn line(&mut self, depth: u32, text: &str) {
        self.text += &format!("{}{text}\n", "    ".repeat(depth as usize));
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    /// A value of which `uniform` ones are the same in every lane, unless control flow has made `s` or a counter differ.
    fn value(&mut self, depth: u32, uniform: bool) -> String {
        if depth == 0 || self.rng.u32(..4) == 0 {
            return match self.rng.u32(..8) {
                0 => format!("{}u", self.rng.u32(..) >> self.rng.u32(..32)),
                1 | 2 if !self.counters.is_empty() => self.counters[self.rng.usize(..self.counters.len())].clone(),
                choice if uniform || choice == 3 => {
                    self.pick(&["p.x", "p.y", "p.z", "s", "gl_WorkGroupID.x"]).to_owned()
                }
                _ => self.pick(&["a", "b", "c", "d", "i", "l"]).to_owned(),
            };
        }
        let (x, y) = (self.value(depth - 1, uniform), self.value(depth - 1, uniform));
        match self.rng.u32(..14) {
            0 => format!("({x} {} ({y} & 31u))", self.pick(&["<<", ">>"])),
            1 => format!("{}({x}, {y})", self.pick(&["min", "max"])),
            2 => format!("inputs[({x} + {y}) & 1023u]"),
            3 => format!("({} ? {x} : {y})", self.condition(0, uniform)),
            4 => format!("({x} {} ({y} % 13u + 1u))", self.pick(&["/", "%"])),
            5 => format!("uint(float({x} & 255u) * 0.5 + float({y} & 63u))"),
            6 if !uniform => format!("slots[4u * i + ({x} & 3u)]"),
            _ => format!("({x} {} {y})", self.pick(&["+", "+", "-", "*", "^", "^", "&", "|"])),
        }
    }

    fn condition(&mut self, depth: u32, uniform: bool) -> String {
        let x = self.value(depth, uniform);
        match self.rng.u32(..8) {
            0 | 1 if depth > 0 => {
                let second_uniform = uniform || self.rng.bool();
                format!(
                    "({} {} {})",
                    self.condition(depth - 1, uniform),
                    self.pick(&["&&", "||"]),
                    self.condition(1, second_uniform)
                )
            }
            2 => format!("({x} {} {})", self.pick(&["<", ">=", "!="]), self.value(depth, uniform)),
            3 => format!("({x} % {}u == 0u)", self.rng.u32(2..7)),
            4 if !uniform => format!("(l {} {}u)", self.pick(&["<", ">=", "=="]), self.rng.u32(..64)),
            _ => format!("(({x} & {}u) {} 0u)", self.rng.u32(1..8), self.pick(&["==", "!="])),
        }
    }

    fn test(&mut self) -> String {
        let uniform = self.rng.u32(..3) == 0;
        self.condition(1, uniform)
    }

    fn block(&mut self, depth: u32, may_break: bool) {
        self.block_in(depth, may_break, true);
    }

    fn block_in(&mut self, depth: u32, may_break: bool, may_return: bool) {
        for _ in 0..self.rng.u32(1..4) {
            self.statement(depth, may_break, may_return);
        }
    }

    fn statement(&mut self, depth: u32, may_break: bool, may_return: bool) {
        self.budget -= 1;
        let nests = self.budget > 0 && depth <= MAX_DEPTH;
        match self.rng.u32(..16) {
            0..4 if nests => {
                let test = self.test();
                self.line(depth, &format!("if ({test}) {{"));
                self.block_in(depth + 1, may_break, may_return);
                if self.rng.bool() {
                    self.line(depth, "} else {");
                    self.block_in(depth + 1, may_break, may_return);
                }
                self.line(depth, "}");
            }
            4..7 if nests && self.counters.len() < if self.in_main { MAX_LOOPS } else { 1 } => {
                self.repeat(depth, may_return);
            }
            7 if nests => self.switch(depth, may_return),
            8..11 if depth > 1 => self.leave(depth, may_break, may_return),
            _ => self.assign(depth),
        }
    }

    fn repeat(&mut self, depth: u32, may_return: bool) {
        let (k, uniform) = (format!("k{depth}"), self.rng.bool());
        let bound = format!("({} & {}u)", self.value(1, uniform), if self.counters.is_empty() { 7 } else { 3 });
        let (open, close) = match self.rng.u32(..4) {
            0 => (format!("{{ uint {k} = 0u; do {{"), format!("}} while (++{k} < {bound}); d += {k}; }}")),
            1 => {
                (format!("{{ uint {k} = 0u; while (true) {{ if ({k}++ >= {bound}) break;"), format!("}} c ^= {k}; }}"))
            }
            _ => (format!("for (uint {k} = 0u; {k} < {bound}; {k}++) {{"), "}".to_owned()),
        };
        self.line(depth, &open);
        self.counters.push(k);
        self.block_in(depth + 1, true, may_return);
        self.counters.pop();
        self.line(depth, &close);
    }

    fn switch(&mut self, depth: u32, may_return: bool) {
        let uniform = self.rng.u32(..3) == 0;
        let selector = self.value(1, uniform);
        self.line(depth, &format!("switch ({selector} & 3u) {{"));
        for label in ["case 0u:", "case 2u:", "default:"] {
            self.line(depth, label);
            self.block_in(depth + 1, true, may_return);
            if self.rng.u32(..4) > 0 {
                self.line(depth + 1, "break;");
            }
        }
        self.line(depth, "}");
    }

    fn leave(&mut self, depth: u32, may_break: bool, may_return: bool) {
        let exit = match self.rng.u32(..5) {
            0 | 1 if may_break => "break;",
            2 | 3 if !self.counters.is_empty() => "continue;",
            _ if !self.in_main => "return x ^ b;",
            4 if may_return => "results[i] = uvec4(d, c, b, a); return;",
            _ => return self.assign(depth),
        };
        let (test, variable) = (self.test(), self.pick(&VARIABLES));
        self.line(depth, &format!("if ({test}) {{ {variable} += {depth}u; {exit} }}"));
    }

    fn assign(&mut self, depth: u32) {
        let (variable, value) = (self.pick(&VARIABLES), self.value(2, false));
        let text = match self.rng.u32(..12) {
            0 | 1 => format!("s = s * 3u + {};", self.value(1, true)),
            2 | 3 => format!("slots[4u * i + ({} & 3u)] += {value};", self.value(0, false)),
            4 => format!("atomicAdd(tallies[{} & 7u], {value});", self.value(0, false)),
            5 if self.in_main => format!("{{ uint x = helper({value}); {variable} += x; }}"),
            _ => format!("{variable} {} {value};", self.pick(&["=", "+=", "+=", "^="])),
        };
        self.line(depth, &text);
    }
}
