//! What the caches hold once every module is released. It is a program of its own, so that it can count allocations.

use std::alloc::System;
use std::error::Error;
use std::fs;

use rdna_recompiler::cache::{Cache, HashedShader, Key};
use rdna_recompiler::decode::assemble;
use rdna_recompiler::request::{EntryState, Options, Request, Shader, Specialization, Target, WaveSize};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// One test, as two would count each other's allocations.
#[test]
fn released_shaders_take_256_bytes_each_at_most() -> Result<(), Box<dyn Error>> {
    ten_thousand_small_ones()?;
    the_samples()
}

/// Real shaders have more bindings to remember.
fn the_samples() -> Result<(), Box<dyn Error>> {
    let paths = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../samples/shaders"))?.flatten();
    let paths = paths.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|it| it == "json"));
    let requests = paths.map(Request::load).collect::<Result<Vec<_>, _>>()?;

    let cache = Cache::in_memory();
    for Request { shader, specialization, target, options } in &requests {
        let shader = &HashedShader::new(shader.clone());
        cache.module(Key { shader, specialization, target, options: *options })?;
    }
    let region = Region::new(ALLOCATOR);
    drop(cache);
    let each = region.change().bytes_deallocated / requests.len();
    println!("{each} bytes for each of {} samples", requests.len());
    assert!(each <= 256);
    Ok(())
}

fn ten_thousand_small_ones() -> Result<(), Box<dyn Error>> {
    const SHADERS: usize = 10_000;
    let stores: String = [0, 4, 8]
        .map(|first| format!("buffer_store_dword v1, off, s[{first}:{}], s{}\n", first + 3, 12 + first / 4))
        .concat();
    let mut code = assemble(&format!("v_mov_b32 v1, 1000\n{stores}s_endpgm"), 64)?;
    let (specialization, target) = (&Specialization::default(), &Target::lavapipe());

    let region = Region::new(ALLOCATOR);
    let cache = Cache::in_memory();
    // All are alive at once, so that the sharing tables have grown before they must shrink.
    let mut held = Vec::new();
    for value in 0..SHADERS {
        code[1] = value as u32;
        let shader = HashedShader::new(Shader::new(&code[..], EntryState::compute(WaveSize::Wave64, [64, 1, 1], 16)));
        held.push((
            cache.plan(&shader)?,
            cache.module(Key { shader: &shader, specialization, target, options: Options::default() })?,
        ));
    }
    let live_bytes = cache.statistics().live_bytes as usize;
    assert_eq!(
        live_bytes,
        held.iter().map(|(_, module)| size_of_val(module.words())).sum::<usize>(),
        "the modules are distinct"
    );
    drop(held);

    let change = region.change();
    let each = (change.bytes_allocated - change.bytes_deallocated) / SHADERS;
    println!("{each} bytes for each shader, whose SPIR-V took {}", live_bytes / SHADERS);
    assert!(each <= 256);
    Ok(())
}
