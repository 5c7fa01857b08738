//! Times the caches, and the decoder, on saved requests:
//! `cargo run --release -p rdna-recompiler --example caches -- samples/shaders/*.json`

use std::error::Error;
use std::hash::Hash as _;
use std::hint::black_box;
use std::time::{Duration, Instant};

use rdna_recompiler::cache::{Cache, DiskSettings, HashedShader, Key};
use rdna_recompiler::decode;
use rdna_recompiler::request::{Device, Request};
use xxhash_rust::xxh3::Xxh3Default;

fn main() -> Result<(), Box<dyn Error>> {
    let mut requests = std::env::args().skip(1).map(Request::load).collect::<Result<Vec<_>, _>>()?;
    requests.retain(|request| {
        rdna_recompiler::compile(request).inspect_err(|error| eprintln!("left out: {error}")).is_ok()
    });
    if requests.is_empty() {
        return Err("name some saved requests".into());
    }
    let shaders = Vec::from_iter(requests.iter().map(|request| HashedShader::new(request.shader.clone())));
    let keys = Vec::from_iter(requests.iter().zip(&shaders).map(|(request, shader)| Key {
        shader,
        specialization: &request.specialization,
        target: &request.target,
        options: request.options,
    }));
    let folder = tempfile::tempdir()?;
    let cache = Cache::with_disk(DiskSettings { folder: folder.path().to_owned(), max_bytes: 1 << 30 });
    let held = keys.iter().map(|&key| cache.module(key)).collect::<Result<Vec<_>, _>>()?;

    let hit = times(&keys, |&key| cache.module(key));
    let bytes = Vec::from_iter(held.iter().map(|module| size_of_val(module.words()) as f64));
    drop(held);
    let hash_device = times(&requests, |request| {
        let mut hasher = Xxh3Default::new();
        Device::hash(&request.target, &mut hasher);
        hasher.digest128()
    });
    let plans = shaders.iter().map(|shader| cache.plan(shader)).collect::<Result<Vec<_>, _>>()?;
    let shared_plan = times(&shaders, |shader| cache.plan(shader));
    drop(plans);
    let disk_plan = times(&shaders, |shader| cache.plan(shader));
    let known = times(&keys, |&key| cache.known_id(key));
    let disk = times(&keys, |&key| cache.module(key));
    let compile = times(&requests, rdna_recompiler::compile);
    assert!(cache.statistics().misses <= keys.len() as u64, "each request was compiled once");
    let decoded = |request: &Request| {
        decode::instructions(&request.shader.code, request.shader.entry.wave.lanes()).map(black_box).count()
    };
    let rates = requests.iter().zip(times(&requests, decoded)).map(|(request, ns)| decoded(request) as f64 * 1e3 / ns);

    println!("| {} requests | Least | Median | Most | Target |\n|---|---:|---:|---:|---|", keys.len());
    row("Hit, ns", hit, "200 or less");
    row("Id of a released module, ns", known, "");
    row("Disk hit, µs", disk.iter().map(|ns| ns / 1e3), "");
    row("Compile, µs", compile.iter().map(|ns| ns / 1e3), "");
    row("Compile / disk hit", compile.iter().zip(&disk).map(|(compile, disk)| compile / disk), "5 or more");
    row("Hashing the device, which its digest spares each lookup, ns", hash_device, "");
    row("SPIR-V that a release frees, bytes", bytes, "");
    row("Plan in use, ns", shared_plan, "");
    row("Plan from disk, µs", disk_plan.iter().map(|ns| ns / 1e3), "");
    row("Decoder, million instructions a second", rates, "");
    Ok(())
}

/// Each item's nanoseconds a call: the fastest of fifteen short rounds, which other programs disturb least.
fn times<T, R>(items: &[T], call: impl Fn(&T) -> R) -> Vec<f64> {
    let round = |item, calls: u32| {
        let start = Instant::now();
        (0..calls).for_each(|_| drop(black_box(call(black_box(item)))));
        start.elapsed()
    };
    let time = |item| {
        let is_long_enough = |&calls: &u32| round(item, calls).min(round(item, calls)) > Duration::from_micros(300);
        let calls = (0..24).map(|shift| 1 << shift).find(is_long_enough).unwrap_or(1);
        (0..15).map(|_| round(item, calls).as_nanos() as f64 / f64::from(calls)).fold(f64::INFINITY, f64::min)
    };
    items.iter().map(time).collect()
}

fn row(name: &str, values: impl IntoIterator<Item = f64>, target: &str) {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    let [least, median, most] = [0, values.len() / 2, values.len() - 1].map(|index| values[index]);
    println!("| {name} | {least:.1} | {median:.1} | {most:.1} | {target} |");
}
