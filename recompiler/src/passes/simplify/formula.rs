//! Boolean formulas as reduced, ordered decision diagrams, so that equal formulas have equal handles.
//!
//! Diagrams can grow exponentially, so work is rationed. What takes too much is [`Formula::UNKNOWN`], of which nothing
//! can be proved.

use foldhash::HashMap;

use crate::ir::Value;

/// The most variables on one path, which also bounds the recursion.
const MAX_HEIGHT: u16 = 384;
/// The most steps of one operation.
const MAX_STEPS: usize = 4096;
/// The steps that a function is granted for each of its nodes, and at least.
const STEPS_PER_NODE: usize = 32;
const LEAST_STEPS: usize = 1 << 17;

/// A handle to a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Formula(u32);

impl Formula {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);
    pub const UNKNOWN: Self = Self(2);
}

/// What a variable stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Atom {
    /// A fact about this lane.
    Lane = 1,
    /// A fact on which the wave agrees.
    Uniform = 2,
    /// Whether the other lanes overrule this one in a vote.
    Others = 4,
}

/// Which variables to remove from a formula, and how.
#[derive(Clone, Copy)]
pub enum Without {
    /// They are false.
    Assuming(Atom),
    /// The result holds if the formula does for some value of them.
    Any(Atom),
    /// Likewise, for the variables of the nodes after this one.
    After(Value),
}

#[derive(Clone, Copy)]
struct Decision {
    /// Later nodes' variables are nearer the root, so a formula that extends another shares all of it.
    variable: u32,
    atom: Atom,
    /// The kinds of atom in the whole formula.
    atoms: u8,
    height: u16,
    /// If the variable is false, and if it is true.
    arms: [Formula; 2],
}

/// The store of formulas.
pub struct Formulas {
    decisions: Vec<Decision>,
    unique: HashMap<(u32, [Formula; 2]), Formula>,
    /// Recent results. A collision only costs the work again.
    recent: Vec<([u32; 3], Formula)>,
    steps: usize,
    steps_left: usize,
}

impl Formulas {
    pub fn new(nodes: usize) -> Self {
        let leaf = Decision { variable: 0, atom: Atom::Lane, atoms: 0, height: 0, arms: [Formula::UNKNOWN; 2] };
        Self {
            decisions: vec![leaf; 3],
            unique: HashMap::default(),
            recent: vec![([0; 3], Formula::FALSE); nodes.next_power_of_two().clamp(256, 1 << 14)],
            steps: 0,
            steps_left: LEAST_STEPS + STEPS_PER_NODE * nodes,
        }
    }

    fn decision(&self, formula: Formula) -> Decision {
        self.decisions[formula.0 as usize]
    }

    /// The variable that belongs to `value`.
    pub fn atom(&mut self, value: Value, atom: Atom) -> Formula {
        self.decide(value.0, atom, [Formula::FALSE, Formula::TRUE])
    }

    pub fn mentions(&self, formula: Formula, atom: Atom) -> bool {
        formula == Formula::UNKNOWN || self.decision(formula).atoms & atom as u8 != 0
    }

    fn decide(&mut self, variable: u32, atom: Atom, arms: [Formula; 2]) -> Formula {
        let [low, high] = arms.map(|arm| self.decision(arm));
        let height = low.height.max(high.height) + 1;
        if arms[0] == arms[1] {
            return arms[0];
        }
        if arms.contains(&Formula::UNKNOWN) || height > MAX_HEIGHT {
            return Formula::UNKNOWN;
        }
        *self.unique.entry((variable, arms)).or_insert_with(|| {
            self.decisions.push(Decision { variable, atom, atoms: low.atoms | high.atoms | atom as u8, height, arms });
            Formula(self.decisions.len() as u32 - 1)
        })
    }

    fn remembering(&mut self, key: [u32; 3], compute: impl FnOnce(&mut Self) -> Formula) -> Formula {
        let hash = key.iter().fold(0_u32, |hash, &word| (hash.rotate_left(13) ^ word).wrapping_mul(0x9e37_79b1));
        let slot = (hash >> 16) as usize & (self.recent.len() - 1);
        if self.recent[slot].0 == key {
            return self.recent[slot].1;
        }
        if self.steps == MAX_STEPS || self.steps_left == 0 {
            return Formula::UNKNOWN;
        }
        (self.steps, self.steps_left) = (self.steps + 1, self.steps_left - 1);
        let result = compute(self);
        self.recent[slot] = (key, result);
        result
    }

    /// `if condition { a } else { b }`
    pub fn choose(&mut self, condition: Formula, a: Formula, b: Formula) -> Formula {
        self.steps = 0;
        self.choose_within_ration(condition, a, b)
    }

    fn choose_within_ration(&mut self, condition: Formula, a: Formula, b: Formula) -> Formula {
        let parts = [condition, a, b];
        match parts {
            [Formula::TRUE, ..] => a,
            [Formula::FALSE, ..] => b,
            _ if a == b => a,
            _ if parts.contains(&Formula::UNKNOWN) => Formula::UNKNOWN,
            [_, Formula::TRUE, Formula::FALSE] => condition,
            _ if condition == a => self.choose_within_ration(condition, Formula::TRUE, b),
            _ if condition == b => self.choose_within_ration(condition, a, Formula::FALSE),
            _ => self.remembering(parts.map(|part| part.0), |this| {
                let tops = parts.map(|part| this.decision(part));
                let top = tops.into_iter().fold(tops[0], |top, it| if it.variable > top.variable { it } else { top });
                let arms = [0, 1].map(|arm| {
                    let part =
                        |at: usize| if tops[at].variable == top.variable { tops[at].arms[arm] } else { parts[at] };
                    this.choose_within_ration(part(0), part(1), part(2))
                });
                this.decide(top.variable, top.atom, arms)
            }),
        }
    }

    pub fn and(&mut self, a: Formula, b: Formula) -> Formula {
        self.choose(a, b, Formula::FALSE)
    }

    pub fn and_not(&mut self, a: Formula, b: Formula) -> Formula {
        self.choose(b, Formula::FALSE, a)
    }

    pub fn or(&mut self, a: Formula, b: Formula) -> Formula {
        self.choose(a, Formula::TRUE, b)
    }

    pub fn not(&mut self, a: Formula) -> Formula {
        self.choose(a, Formula::FALSE, Formula::TRUE)
    }

    pub fn xor(&mut self, a: Formula, b: Formula) -> Formula {
        if a == b && a != Formula::UNKNOWN {
            return Formula::FALSE;
        }
        let opposite = self.not(b);
        self.choose(a, opposite, b)
    }

    pub fn implies(&mut self, a: Formula, b: Formula) -> bool {
        self.and_not(a, b) == Formula::FALSE
    }

    pub fn excludes(&mut self, a: Formula, b: Formula) -> bool {
        self.and(a, b) == Formula::FALSE
    }

    /// Whether `a` equals `b` wherever `given` holds.
    pub fn agree(&mut self, given: Formula, a: Formula, b: Formula) -> bool {
        let differ = self.xor(a, b);
        self.excludes(given, differ)
    }

    /// The value of `formula` wherever `given` holds, if it has only one.
    pub fn settled(&mut self, given: Formula, formula: Formula) -> Option<bool> {
        if self.implies(given, formula) { Some(true) } else { self.excludes(given, formula).then_some(false) }
    }

    pub fn without(&mut self, formula: Formula, without: Without) -> Formula {
        self.steps = 0;
        self.without_within_ration(formula, without)
    }

    fn without_within_ration(&mut self, formula: Formula, without: Without) -> Formula {
        let top = self.decision(formula);
        let (is_affected, is_removed, key) = match without {
            Without::Assuming(atom) => (top.atoms & atom as u8 != 0, top.atom == atom, [0, atom as u32]),
            Without::Any(atom) => (top.atoms & atom as u8 != 0, top.atom == atom, [1, atom as u32]),
            Without::After(value) => (top.variable > value.0, true, [2, value.0]),
        };
        if !is_affected {
            return formula;
        }
        // No choice is remembered under a constant condition, so these keys are free.
        self.remembering([key[0], key[1], formula.0], |this| {
            let low = this.without_within_ration(top.arms[0], without);
            if is_removed && (matches!(without, Without::Assuming(_)) || low == Formula::TRUE) {
                return low;
            }
            let high = this.without_within_ration(top.arms[1], without);
            if is_removed {
                this.choose_within_ration(low, Formula::TRUE, high)
            } else {
                this.decide(top.variable, top.atom, [low, high])
            }
        })
    }

    /// `formula` for a lane that no other overrules.
    pub fn alone(&mut self, formula: Formula) -> Formula {
        self.without(formula, Without::Assuming(Atom::Others))
    }

    /// When the other lanes can change `formula`.
    pub fn swayed(&mut self, formula: Formula) -> Formula {
        let alone = self.alone(formula);
        let differs = self.xor(formula, alone);
        self.without(differs, Without::Any(Atom::Others))
    }
}
