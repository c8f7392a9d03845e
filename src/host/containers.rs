//! What a node's log directories say about a container, with no word to an engine or API server.
//!
//! ```text
//! /var/log/pods/NAMESPACE_POD_UID/CONTAINER/RESTARTS.log
//! /var/log/containers/POD_NAMESPACE_CONTAINER-ID.log     a link to that
//! /var/lib/docker/containers/ID/ID-json.log
//! ```
//!
//! The operator names these directories, and root fills them. A process chooses only which id and
//! uid its control group shows, and those are hexadecimal.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::cgroup::Cgroup;
use super::open_files::Envelope;
use super::output::ContainerLog;

const MAX_ENTRIES: usize = 10_000;

/// The `[containers]` section of the configuration.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Containers {
    pub pod_log_dir: PathBuf,
    pub pod_link_dir: PathBuf,
    pub docker_dir: PathBuf,
    /// Whether the logs beneath these may be read, and not only their names.
    pub read_output: bool,
}

impl Default for Containers {
    fn default() -> Self {
        Self {
            pod_log_dir: "/var/log/pods".into(),
            pod_link_dir: "/var/log/containers".into(),
            docker_dir: "/var/lib/docker/containers".into(),
            read_output: false,
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Pod {
    pub namespace: String,
    pub name: String,
    pub container: Option<String>,
    /// The container's log, beneath `pod_log_dir`.
    pub log: Option<PathBuf>,
}

impl Containers {
    pub fn pod(&self, cgroup: &Cgroup) -> Option<Pod> {
        let suffix = format!("_{}", cgroup.pod_uid.as_ref()?);
        let directory = names(&self.pod_log_dir).find(|name| name.ends_with(&suffix))?;
        let (namespace, name) = directory.strip_suffix(&suffix)?.split_once('_')?;
        let log = cgroup.container_id.and_then(|id| self.linked_log(id));
        let log = log.or_else(|| only_log(&self.pod_log_dir.join(&directory)));
        let (container, file) = log.unzip();
        Some(Pod {
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            log: container
                .as_ref()
                .zip(file)
                .map(|(folder, file)| [&directory, folder, &file].iter().collect()),
            container,
        })
    }

    /// The file in which the engine keeps a container's standard output and standard error.
    pub fn log(&self, cgroup: &Cgroup) -> Option<ContainerLog> {
        let id = cgroup.container_id?;
        let of_docker = Path::new(id).join(format!("{id}-json.log"));
        if self.docker_dir.join(&of_docker).exists() {
            return Some(ContainerLog::new(&self.docker_dir, of_docker, Envelope::Docker));
        }
        Some(ContainerLog::new(&self.pod_log_dir, self.pod(cgroup)?.log?, Envelope::Cri))
    }

    /// The names of a container and of its log.
    fn linked_log(&self, id: &str) -> Option<(String, String)> {
        let suffix = format!("-{id}.log");
        let link = names(&self.pod_link_dir).find(|name| name.ends_with(&suffix))?;
        // The target is a path on the node, where the daemon may have these directories elsewhere.
        let target = fs::read_link(self.pod_link_dir.join(link)).ok()?;
        let mut names = target.to_str()?.rsplit('/').map(str::to_owned);
        let file = names.next()?;
        Some((names.next()?, file))
    }
}

/// The same without a link, for a pod that has one container.
fn only_log(pod: &Path) -> Option<(String, String)> {
    let [container] = Vec::from_iter(names(pod)).try_into().ok()?;
    let logs = names(&pod.join(&container));
    let restarts = logs.filter_map(|name| name.split_once(".log")?.0.parse::<u32>().ok()).max();
    Some((container, format!("{}.log", restarts.unwrap_or(0))))
}

fn names(directory: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten().take(MAX_ENTRIES).flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_container_is_named_by_its_link_or_by_being_alone() {
        let (id, uid) = ("c0ffee00".repeat(8), "2c48913c-b29f-11e7-9350-020968147796");
        let node = tempfile::tempdir().unwrap();
        let (pod_log_dir, pod_link_dir) = (node.path().join("pods"), node.path().join("links"));
        let directory = format!("staging_shop-0_{uid}");
        let log = |container: &str, file: &str| {
            fs::create_dir_all(pod_log_dir.join(&directory).join(container)).unwrap();
            fs::write(pod_log_dir.join(&directory).join(container).join(file), "").unwrap();
        };
        let containers = Containers {
            pod_log_dir: pod_log_dir.clone(),
            pod_link_dir: pod_link_dir.clone(),
            ..Containers::default()
        };
        let cgroup = format!("0::/kubepods/pod{uid}/{id}");
        let found = || {
            let pod = containers.pod(&Cgroup::parse(&cgroup))?;
            assert_eq!([pod.namespace, pod.name], ["staging", "shop-0"]);
            Some(pod.container.zip(pod.log))
        };
        let expected = |name: &str, file| {
            Some(Some((name.to_owned(), [&directory, name, file].iter().collect())))
        };

        assert_eq!(found(), None);
        log("till", "9.log");
        log("till", "10.log");
        assert_eq!(found(), expected("till", "10.log"));
        log("proxy", "0.log");
        assert_eq!(found(), Some(None));
        fs::create_dir(&pod_link_dir).unwrap();
        let link = pod_link_dir.join(format!("shop-0_staging_till-{id}.log"));
        symlink(format!("/var/log/pods/{directory}/till/9.log"), link).unwrap();
        assert_eq!(found(), expected("till", "9.log"));
    }
}
