//! The tightest limit on this process's memory.

use std::fs;
use std::path::Path;

/// Cgroup v1 spells "no limit" as nearly `i64::MAX`, and a resource limit as `u64::MAX`.
const UNLIMITED_FROM_BYTES: u64 = 1 << 62;

pub fn memory_cap_bytes() -> Option<u64> {
    let own = |name| text_of(&Path::new("/proc/thread-self").join(name));
    let resource_limits = [libc::RLIMIT_AS, libc::RLIMIT_DATA].map(|resource| {
        let mut limit = libc::rlimit64 { rlim_cur: u64::MAX, rlim_max: u64::MAX };
        // SAFETY: the pointer is valid.
        unsafe { libc::getrlimit64(resource, &raw mut limit) };
        limit.rlim_cur
    });
    let caps = cgroup_caps(&own("cgroup"), &own("mountinfo"), text_of).into_iter().chain(resource_limits);
    caps.filter(|&bytes| bytes < UNLIMITED_FROM_BYTES).min()
}

fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// The limits of the process's memory cgroup and of those above it, as far up as they are mounted.
fn cgroup_caps(memberships: &str, mounts: &str, read: impl Fn(&Path) -> String) -> Vec<u64> {
    let has_memory = |list: &str| list.split(',').any(|item| item == "memory");
    let mut caps = Vec::new();
    for (mount, system) in mounts.lines().filter_map(|line| line.split_once(" - ")) {
        let (mount, system) = (Vec::from_iter(mount.split(' ')), Vec::from_iter(system.split(' ')));
        let (is_v2, files): (_, &[_]) = match system[..] {
            ["cgroup2", ..] => (true, &["memory.max", "memory.high"]),
            ["cgroup", _, options, ..] if has_memory(options) => (false, &["memory.limit_in_bytes"]),
            _ => continue,
        };
        let [_, _, _, mounted_group, mount_point, ..] = mount[..] else { continue };
        let group = memberships.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            let is_this_hierarchy = if is_v2 { controllers.is_empty() } else { has_memory(controllers) };
            Path::new(group).strip_prefix(mounted_group).ok().filter(|_| is_this_hierarchy)
        });
        for folder in group.into_iter().flat_map(Path::ancestors).map(|group| Path::new(mount_point).join(group)) {
            caps.extend(files.iter().filter_map(|file| read(&folder.join(file)).trim().parse::<u64>().ok()));
        }
    }
    caps
}

#[cfg(test)]
mod tests {
    use super::*;

    fn caps(memberships: &str, mounts: &str, files: &[(&str, &str)]) -> Vec<u64> {
        let read =
            |path: &Path| files.iter().find(|(name, _)| Path::new(name) == path).map_or("", |file| file.1).into();
        cgroup_caps(memberships, mounts, read)
    }

    #[test]
    fn version_2_limits_count_all_the_way_up() {
        let files = [
            ("/cg/user/game/memory.max", "max\n"),
            ("/cg/user/game/memory.high", "9000\n"),
            ("/cg/user/memory.max", "7000\n"),
            ("/cg/other/memory.max", "1\n"),
        ];
        let mounts = "1 0 8:1 / / rw - ext4 /dev/a rw\n2 1 0:2 / /cg rw shared:9 - cgroup2 cgroup2 rw\n";
        assert_eq!(caps("0::/user/game\n", mounts, &files), [9000, 7000]);
    }

    #[test]
    fn a_container_that_mounts_only_its_own_version_1_group_finds_its_limit() {
        let mounts =
            "2 1 0:2 /box/7 /cg/cpu rw - cgroup cgroup rw,cpu\n3 1 0:3 /box/7 /cg/m rw - cgroup cgroup rw,memory";
        let files = [("/cg/m/memory.limit_in_bytes", "4096\n")];
        assert_eq!(caps("5:cpu:/\n4:memory:/box/7\n0::/\n", mounts, &files), [4096]);
    }
}
