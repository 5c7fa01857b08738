//! What is shared, and what is let go.

use std::sync::Barrier;
use std::thread;

use rdna_recompiler::cache::Cache;

use crate::lookups::{Lookup, counts, store};

#[test]
fn identical_requests_compile_once() {
    let cache = Cache::in_memory();
    let [first, second] = [1, 1].map(|value| Lookup::storing(value).checked(&cache));
    assert!(std::ptr::eq(first.words(), second.words()));
    assert_eq!(counts(&cache), [1, 0, 1]);
}

#[test]
fn racing_threads_compile_once() {
    let lookup = Lookup::of(&("v_mul_u32_u24 v0, v0, v0\n".repeat(3000) + &store(1)));
    let (cache, start) = (Cache::in_memory(), Barrier::new(8));
    let race = || (start.wait(), lookup.module(&cache).unwrap()).1;
    let modules = thread::scope(|scope| [(); 8].map(|()| scope.spawn(race)).map(|racer| racer.join().unwrap()));
    assert!(modules.iter().all(|module| std::ptr::eq(module.words(), modules[0].words())));
    assert_eq!(counts(&cache), [7, 0, 1]);
}

#[test]
fn racing_releases_leave_nothing_behind() {
    let (cache, lookup) = (Cache::in_memory(), Lookup::storing(1));
    let id = lookup.module(&cache).unwrap().id();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..300).for_each(|_| assert_eq!(lookup.module(&cache).unwrap().id(), id)));
        }
    });
    let statistics = cache.statistics();
    assert_eq!((statistics.live_bytes, statistics.live_entries, statistics.hits + statistics.misses), (0, 0, 1201));
}

#[test]
fn a_refused_request_is_tried_once() {
    let (cache, lookup) = (Cache::in_memory(), Lookup::of(".long 0xffffffff"));
    assert_eq!(lookup.module(&cache).unwrap_err(), lookup.module(&cache).unwrap_err());
    assert_eq!(cache.plan(&lookup.shader).unwrap_err(), cache.plan(&lookup.shader).unwrap_err());
    assert_eq!((counts(&cache), cache.statistics().plans_made, cache.known_id(lookup.key())), ([1, 0, 1], 1, None));
}

#[test]
fn identical_modules_are_stored_once() {
    let cache = Cache::in_memory();
    let [plain, padded, other] =
        [store(1), format!("s_nop 0\n{}", store(1)), store(2)].map(|text| Lookup::of(&text).checked(&cache));
    assert!(std::ptr::eq(plain.words(), padded.words()));
    assert!(plain.id() == padded.id() && plain.id() != other.id());
    assert_eq!(cache.statistics().live_bytes, (size_of_val(plain.words()) + size_of_val(other.words())) as u64);
}

#[test]
fn a_released_module_is_remembered_but_not_kept() {
    let (cache, lookup) = (Cache::in_memory(), Lookup::storing(1));
    assert_eq!(cache.known_id(lookup.key()), None);
    let module = lookup.checked(&cache);
    let (id, bindings, copy) = (module.id(), module.bindings().clone(), module.clone());
    drop(module);
    assert_eq!(cache.statistics().live_bytes, size_of_val(copy.words()) as u64);
    drop(copy);
    assert_eq!((cache.statistics().live_bytes, cache.statistics().live_entries), (0, 0));

    assert_eq!((cache.known_id(lookup.key()), cache.known_bindings(lookup.key())), (Some(id), Some(bindings)));
    assert_eq!(counts(&cache), [1, 0, 1]);
    assert_eq!(lookup.checked(&cache).id(), id);
    assert_eq!(counts(&cache), [1, 0, 2]);
}

#[test]
fn equal_plans_are_shared_while_in_use() {
    let cache = Cache::in_memory();
    let plans = [1, 1, 2].map(|value| cache.plan(&Lookup::storing(value).shader).unwrap());
    assert!(plans.iter().all(|plan| std::ptr::eq(&**plan, &*plans[0])));
    assert_eq!(cache.statistics().plans_made, 2);
    drop(plans);
    assert_eq!(cache.statistics().live_entries, 0);
}
