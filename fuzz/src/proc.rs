//! The files of `/proc` in which a process chooses some of the text.

use tenured::host::cgroup::Cgroup;
use tenured::host::maps;

use super::Target;

pub const MAPS: Target = Target { name: "maps", max_len: 256, seeds: maps_seeds, run: read_maps };
pub const CGROUP: Target =
    Target { name: "cgroup", max_len: 256, seeds: cgroup_seeds, run: read_cgroup };

fn read_maps(input: &[u8]) -> usize {
    let mut mappings = 0;
    let visit = |mapping: maps::Mapping| {
        assert!(mapping.path.is_absolute(), "{:?}", mapping.path);
        mappings += 1;
    };
    maps::for_each(input, visit).unwrap();
    mappings
}

fn maps_seeds() -> Vec<Vec<u8>> {
    let texts = [
        "7f10a000-7f10c000 r-xp 00000000 fe:00 311   /opt/my jdk/libjvm.so (deleted)\n",
        "7ffc1000-7ffc2000 rw-p 00000000 00:00 0     [stack]\n\
         7f20a000-7f212000 rw-s 00000000 00:2a 17    /tmp/hsperfdata_root/7\n",
    ];
    texts.map(Vec::from).into()
}

/// An id and a uid become parts of paths that the daemon opens, so they must be harmless there.
fn read_cgroup(input: &[u8]) -> usize {
    let text = String::from_utf8_lossy(input);
    let Cgroup { container_id, pod_uid, unit, .. } = Cgroup::parse(&text);
    let ids = [container_id, pod_uid.as_deref()].into_iter().flatten();
    for id in ids.clone() {
        assert!(id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-'), "{id}");
    }
    ids.chain(unit).count()
}

fn cgroup_seeds() -> Vec<Vec<u8>> {
    let (id, uid) = ("0123456789abcdef".repeat(4), "2c48913c-b29f-11e7-9350-020968147796");
    let texts = [
        "1:name=systemd:/user.slice/user@1000.service/a@1.service\n0::/\n".to_owned(),
        format!("0::/system.slice/a.service/libpod-payload-{id}\n"),
        format!("4:memory:/kubepods/burstable/pod{uid}/{id}\n0::/\n"),
        format!("0::/../kubepods-pod{}.slice:cri-containerd:{id}\n", uid.replace('-', "_")),
    ];
    texts.map(String::into_bytes).into()
}
