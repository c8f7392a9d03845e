//! What a process's control group says about where it runs.

#[derive(Debug, Default, PartialEq)]
pub struct Cgroup<'a> {
    pub path: &'a str,
    pub container_id: Option<&'a str>,
    pub pod_uid: Option<String>,
    /// A systemd service, such as `shop.service`.
    pub unit: Option<&'a str>,
    /// The service is the container's, and not one inside it.
    pub is_quadlet: bool,
}

impl<'a> Cgroup<'a> {
    /// Takes the text of `/proc/PID/cgroup`, which has a line `id:controllers:path` a hierarchy.
    pub fn parse(text: &'a str) -> Self {
        let path_of = |hierarchy| {
            let mut lines = text.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
            lines.find(|&(name, path)| name == hierarchy && path != "/").map(|(_, path)| path)
        };
        // The unified hierarchy has no name. The others are version 1's.
        let path = ["", "name=systemd", "memory"].into_iter().find_map(path_of).unwrap_or("/");
        let groups = || path.rsplit('/');
        // A service above a container is the engine's, and says nothing about what runs in it.
        let mut inside = groups().take_while(|group| container_id(group).is_none());
        let is_service = |group: &&str| group.ends_with(".service");
        let unit = inside.find(is_service).filter(|unit| !unit.starts_with("user@"));
        // The exception is Podman's Quadlet, which gives each container a service of its own.
        let quadlet = groups().skip_while(|group| !group.starts_with("libpod-payload-")).nth(1);
        let quadlet = quadlet.filter(|group| is_service(group) && unit.is_none());
        Self {
            path,
            container_id: groups().find_map(container_id),
            pod_uid: groups().find_map(pod_uid),
            unit: unit.or(quadlet),
            is_quadlet: quadlet.is_some(),
        }
    }
}

/// Engines name a group `ID`, `docker-ID.scope`, `SLICE:cri-containerd:ID` and so on.
fn container_id(group: &str) -> Option<&str> {
    let is_id = |word: &&str| word.len() == 64 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    group.split(['-', '.', ':']).find(is_id)
}

/// The kubelet names a group `podUID`, or `kubepods-podUID.slice` with underscores in the uid.
fn pod_uid(group: &str) -> Option<String> {
    let rest = group.rsplit_once("pod")?.1;
    let uid = rest.split('.').next()?.replace('_', "-");
    // A static pod's uid is a hash, with no dashes.
    let is_uid = matches!(uid.len(), 32 | 36)
        && uid.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    is_uid.then_some(uid)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_engine_s_layout_is_understood() {
        let (id, uid) = ("0123456789abcdef".repeat(4), "2c48913c-b29f-11e7-9350-020968147796");
        let slice = format!("kubepods-burstable-pod{}.slice", uid.replace('-', "_"));
        let (container, pod) = (Some(id.as_str()), Some(uid));
        for (text, expected) in [
            ("0::/".to_owned(), (None, None, None)),
            ("0::/system.slice/shop.service".to_owned(), (None, None, Some("shop.service"))),
            (
                "1:name=systemd:/system.slice/a@1.service\n0::/".to_owned(),
                (None, None, Some("a@1.service")),
            ),
            (
                "0::/user.slice/user@1000.service/app.slice/term.scope".to_owned(),
                (None, None, None),
            ),
            (
                "0::/user.slice/user@1000.service/app.slice/a.service".to_owned(),
                (None, None, Some("a.service")),
            ),
            (format!("0::/system.slice/docker-{id}.scope"), (container, None, None)),
            (
                format!("0::/../docker-{id}.scope/system.slice/a.service"),
                (container, None, Some("a.service")),
            ),
            (format!("0::/machine.slice/libpod-{id}.scope/container"), (container, None, None)),
            (
                format!("0::/system.slice/a.service/libpod-payload-{id}"),
                (container, None, Some("a.service")),
            ),
            (format!("4:memory:/kubepods/burstable/pod{uid}/{id}\n0::/"), (container, pod, None)),
            (format!("0::/kubepods.slice/{slice}/crio-{id}.scope"), (container, pod, None)),
            (
                format!("0::/system.slice/containerd.service/{slice}:cri-containerd:{id}"),
                (container, pod, None),
            ),
        ] {
            let found = Cgroup::parse(&text);
            assert_eq!(
                (found.container_id, found.pod_uid.as_deref(), found.unit),
                expected,
                "{text}"
            );
        }
    }
}
