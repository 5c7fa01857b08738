//! Runs both sides of a case on the same scenes, and gives a verdict.

mod arbiter;
mod compare;

use std::time::Duration;

use anyhow::{Result, bail};
use fastrand::Rng;
use rdna_recompiler::request::{Request, Target};
use serde::{Deserialize, Serialize};

use self::arbiter::Witness;
use self::compare::Expected;
use crate::case::{Case, Original};
use crate::kernel;
use crate::model::{self, Freedom, Stop};
use crate::reflect::{Kind, Module};
use crate::runner::{Runner, StrayWrite};
use crate::scene::{Content, Outcome, Round, Scale, Scene, Seeds};

/// What the oracle found, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// The recompiled shader did what the original does.
    Agrees(String),
    /// It did not.
    Differs(String),
    /// There is no telling.
    Unknown(String),
}

enum Finding {
    Agrees {
        written: usize,
        notes: String,
    },
    Differs(String),
    /// The sides differ in `written` results, but both may be right.
    Unsure {
        written: usize,
        cause: String,
    },
    /// The round shows nothing.
    Dropped(String),
}

impl Case {
    /// Recompiles the machine code, and compares what it does with the original.
    pub fn check(&self, runner: &Runner, seed: u64) -> Verdict {
        let rounds = if matches!(self.original, Original::Results(_)) { &Round::ALL[..1] } else { &Round::ALL };
        let (mut agreed, mut doubted, mut lines) = (0, 0, String::new());
        for round in rounds {
            let line = match self.scene(round, seed, Scale::Check).and_then(|scene| self.check_scene(runner, &scene)) {
                Err(error) if error.is::<StrayWrite>() => return Verdict::Differs(format!("with {round}, {error}")),
                Err(error) => return Verdict::Unknown(format!("{error:#}")),
                Ok(Finding::Differs(how)) => return Verdict::Differs(format!("with {round}, {how}")),
                Ok(Finding::Dropped(cause)) => cause,
                Ok(Finding::Agrees { written: 0, .. }) => "the original writes nothing".to_owned(),
                Ok(Finding::Agrees { written, notes }) => {
                    agreed = written.max(agreed);
                    format!("{written} results agree{notes}")
                }
                Ok(Finding::Unsure { written, cause }) => {
                    doubted = written.max(doubted);
                    cause
                }
            };
            lines += &format!("\n  with {round}, {line}");
        }
        // A round in which the shader does little must not speak for one in which it does much.
        if agreed > 0 && 2 * agreed >= doubted { Verdict::Agrees(lines) } else { Verdict::Unknown(lines) }
    }

    /// The request of each stage, specialized for the resources that a check binds.
    pub fn requests(&self, target: &Target) -> Result<Vec<Request>> {
        self.scene(&Round::ALL[0], 0, Scale::Check)?.requests(target, &self.stages)
    }

    /// The GPU's time for a million invocations of the original and of the recompiled shader, if it is a compute shader
    /// with an original that the device can run.
    pub fn time(&self, runner: &Runner) -> Result<Option<[Duration; 2]>> {
        let Original::Modules(modules) = &self.original else { return Ok(None) };
        let lanes = self.stages[0].shader.entry.wave.lanes();
        if modules.len() > 1 || modules[0].uses_subgroups() && lanes != runner.target.subgroup_size {
            return Ok(None);
        }
        let scene = self.scene(&Round::ALL[0], 0, Scale::Time)?;
        Ok(Some([scene.run_original(runner, modules)?.1, scene.run_recompiled(runner, &self.stages)?.1.gpu_time]))
    }

    fn scene(&self, round: &Round, seed: u64, scale: Scale) -> Result<Scene> {
        match &self.original {
            Original::Modules(modules) => Scene::new(modules, self.group_axes(), scale, &mut Seeds::new(round, seed)),
            Original::Results(_) => Ok(kernel::scene()),
        }
    }

    fn check_scene(&self, runner: &Runner, scene: &Scene) -> Result<Finding> {
        let judge = |expected: &Outcome, witness: &Witness| {
            let (actual, _) = scene.run_recompiled(runner, &self.stages)?;
            arbiter::judge(&Expected::new(scene, expected), &actual, witness)
        };
        let modules = match &self.original {
            Original::Modules(modules) => modules,
            Original::Results(results) => {
                let expected = kernel::outcome(scene, results)?;
                return judge(&expected, &Witness { baseline: &expected, vary: &|_, _| Ok(None), race: None });
            }
        };
        let lanes = self.stages[0].shader.entry.wave.lanes();
        let uses_subgroups = modules.iter().any(Module::uses_subgroups);
        if self.vetted && !uses_subgroups {
            let (expected, actual) =
                (scene.run_original(runner, modules)?.0, scene.run_recompiled(runner, &self.stages)?.0);
            let expected = Expected::new(scene, &expected);
            if expected.mismatches(&actual).is_empty() {
                return Ok(Finding::Agrees { written: expected.written, notes: String::new() });
            }
        }
        match model::run(&modules[0], scene, lanes, None) {
            Ok(model::Trial { outcome, race }) => {
                let vary = |freedom, attempt| {
                    Ok(model::run(&modules[0], scene, lanes, Some((freedom, attempt))).ok().map(|it| it.outcome))
                };
                let witness = Witness { baseline: &outcome, vary: &vary, race };
                // The device's subgroups are not the guest's waves, so there the model alone is right.
                if uses_subgroups {
                    judge(&outcome, &witness)
                } else {
                    judge(&scene.run_original(runner, modules)?.0, &witness)
                }
            }
            Err(Stop::Misbehaves(how)) => Ok(Finding::Dropped(format!("the original {how}"))),
            Err(Stop::Lacks(what)) if uses_subgroups => {
                bail!(
                    "the results depend on the size of a subgroup, and the model that has the guest's size lacks {what}"
                )
            }
            Err(Stop::Lacks(what)) => {
                let (expected, _) = scene.run_original(runner, modules)?;
                let vary = |freedom, attempt| match freedom {
                    Freedom::Undefined => Ok(None),
                    Freedom::Order => Ok(Some(scene.run_original(runner, modules)?.0)),
                    Freedom::Rounding => Ok(Some(nudged(scene, attempt).run_original(runner, modules)?.0)),
                };
                let atomic = modules.iter().any(Module::reads_atomics);
                let race =
                    atomic.then(|| format!("they may depend on the order of atomics, and the model lacks {what}"));
                judge(&expected, &Witness { baseline: &expected, vary: &vary, race })
            }
        }
    }
}

/// A scene whose floats are off by a few of their last bits, which shows the results that rounding decides.
fn nudged(scene: &Scene, seed: u64) -> Scene {
    let (mut scene, mut rng) = (scene.clone(), Rng::with_seed(seed));
    for item in scene.items.iter_mut().filter(|item| !matches!(item.content, Content::Color(_) | Content::Depth(_))) {
        for field in item.fields.matching(|field| field.scalar.kind == Kind::Float && field.scalar.bits >= 32) {
            let value = field.read(&item.bytes);
            field.write(&mut item.bytes, value ^ rng.u64(..32));
        }
    }
    scene
}
