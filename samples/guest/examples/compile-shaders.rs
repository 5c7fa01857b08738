//! Compiles `shaders/` to RDNA2 machine code with RADV, and writes `shaders/compiled.json`:
//!
//!     cargo run -p sample-guest --example compile-shaders
//!
//! It needs what `shader-oracle` needs: see `docs/shader-oracle.md`.

use std::path::Path;

use anyhow::{Context as _, Result};
use rdna_recompiler::request::WaveSize;
use serde_json::{Map, json};
use shader_oracle::radv::{self, Backend, Radv};

/// RADV links the stages of a pipeline, so they are compiled together. A program takes the name of its last.
const PROGRAMS: [&[&str]; 14] = [
    &["rock.vert", "stone.frag"],
    &["rock.vert", "ice.frag"],
    &["rock.vert", "ember.frag"],
    &["sphere.vert", "planet.frag"],
    &["backdrop.vert", "space.frag"],
    &["hoop.vert", "neon.frag"],
    &["sphere.vert", "core.frag"],
    &["backdrop.vert", "stage.frag"],
    &["bright.comp"],
    &["blur.comp"],
    &["grade.comp"],
    &["bake.comp"],
    &["terrain.vert", "terrain.frag"],
    &["backdrop.vert", "sky.frag"],
];

fn main() -> Result<()> {
    if std::env::args().nth(1).is_some_and(|first| first == radv::SERVE) {
        return radv::serve();
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders");
    let radv = Radv::find(&std::env::current_exe()?)?;
    let mut programs = Map::new();
    for names in PROGRAMS {
        let sources: Vec<_> = names.iter().map(|name| folder.join(name)).collect();
        let case = radv.compile(&sources, WaveSize::Wave64, Backend::Aco).with_context(|| names.join(" and "))?;
        let stages = names.iter().zip(case.stages);
        let stages = stages.map(|(name, it)| json!({ "name": name, "arguments": it.arguments, "shader": it.shader }));
        programs.insert(names[names.len() - 1].to_owned(), stages.collect());
    }
    // One line for each program, so that a change shows which ones it touched.
    let lines: Vec<_> = programs.iter().map(|(name, stages)| format!("{}: {stages}", json!(name))).collect();
    Ok(std::fs::write(folder.join("compiled.json"), format!("{{\n{}\n}}\n", lines.join(",\n")))?)
}
