//! `install` and `uninstall`, which add and remove one value in the user's real registry.

use std::fs;
use std::path::{Path, PathBuf};

use windows_registry::CURRENT_USER;
use windows_sys::Win32::Foundation::FreeLibrary;

use crate::sandbox::{Sandbox, ends_with, load};

/// The manifests in the sandbox that the loader would take.
fn registered(sandbox: &Sandbox) -> Vec<PathBuf> {
    let Ok(layers) = CURRENT_USER.open(r"SOFTWARE\Khronos\Vulkan\ImplicitLayers") else { return Vec::new() };
    let data = sandbox.path("data").canonicalize().unwrap();
    let is_ours = |name: &str| Path::new(name).ancestors().any(|it| it.canonicalize().is_ok_and(|it| it == data));
    let names = layers.values().unwrap().map(|(name, _)| name).filter(|name| is_ours(name));
    names.inspect(|name| assert!(name.is_ascii() && layers.get_u32(name) == Ok(0))).map(PathBuf::from).collect()
}

/// One test, as listing the key while another changes it could skip a value.
#[test]
fn the_layer_is_installed_replaced_and_removed_even_while_it_is_in_use() {
    let sandbox = Sandbox::new();
    let act = |action| ends_with(0, &mut sandbox.trace_record(&[action]));
    act("install");
    let [manifest] = &registered(&sandbox)[..] else { panic!("{:?}", registered(&sandbox)) };
    let manifest: serde_json::Value = serde_json::from_slice(&fs::read(manifest).unwrap()).unwrap();
    let library = Path::new(manifest["layer"]["library_path"].as_str().unwrap());

    let module = load(library);
    assert!(act("install").contains("a program still uses"));
    assert!(library.exists() && registered(&sandbox).len() == 1);
    assert!(act("uninstall").contains("removed the layer"));
    assert!(!library.exists() && registered(&sandbox).is_empty());

    unsafe { FreeLibrary(module) };
    assert!(act("uninstall").contains("not installed"));
    assert_eq!(sandbox.entries("data").len(), 0);
}
