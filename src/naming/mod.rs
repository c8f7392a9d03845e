//! Gives a runtime an `application` that survives restarts and new versions, and says where it runs.
//!
//! Of a command line and an environment, all that leaves here is one name, printable and of
//! bounded length.

mod choice;
mod namesakes;
mod rules;
mod workload;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use crate::event::{Identity, Name, Unruled};
use crate::host::cgroup::Cgroup;
use crate::host::files::Pin;
use crate::host::process::{Process, user_name};
use crate::host::{Containers, Environment, Pod};
use crate::problem::{Problem, Reason, Severity};
use crate::text::printable;
pub use choice::{Clues, is_generic, service_name_among};
pub use namesakes::Namesakes;
pub use rules::Rules;

const MAX_NAME_LEN: usize = 128;
/// Kubernetes' own limit.
const MAX_POD_NAME_LEN: usize = 253;

static NAME_TOO_LONG: Reason = Reason {
    label: "name_too_long",
    severity: Severity::Advice,
    meaning: "The application's name was cut short.",
    fix: "Give it a shorter one, with TENURED_APPLICATION or a rule.",
};

/// All that naming needs of the configuration.
#[derive(Clone, Default)]
pub struct Namer {
    pub rules: Rules,
    pub containers: Containers,
}

pub struct Naming {
    /// With the application, pid, start time, user, placement and labels filled in.
    pub identity: Identity,
    pub problem: Option<Problem>,
}

impl Namer {
    /// Names a process, or returns `None` for one that a rule leaves out. May block.
    pub fn name_process(
        &self,
        process: &Process,
        environment: &Environment,
        clues: &Clues,
    ) -> Option<Naming> {
        let cgroup = process.text("cgroup").unwrap_or_default();
        let cgroup = Cgroup::parse(&cgroup);
        let pod = self.containers.pod(&cgroup);
        let choice = choice::choose(clues, environment, &cgroup, pod.as_ref());
        let identity = Identity {
            application: printable(&choice.name, MAX_NAME_LEN),
            generic_program: choice.is_generic.then(|| likeness(process, clues)),
            pid: process.pid().to_string().into(),
            started: process.started(),
            ..Identity::default()
        };
        let own = identity.application.clone();
        let identity = self.place(identity, process.uid(), &cgroup, pod, clues)?;
        let problem = (choice.name.len() > MAX_NAME_LEN && identity.application == own)
            .then(|| NAME_TOO_LONG.because(format!("its name is over {MAX_NAME_LEN} bytes long")));
        Some(Naming { identity, problem })
    }

    /// Adds the user, the placement and what the rules say to a publisher's identity, or returns
    /// `None` for one that a rule leaves out. `owner` owns its segment. `pid` is its own claim, so
    /// it is believed only if that process is the same user's.
    pub fn name_publisher(
        &self,
        identity: Identity,
        owner: u32,
        pid: Option<u32>,
    ) -> Option<Identity> {
        let process =
            pid.and_then(|pid| Process::open(pid).ok()).filter(|process| process.uid() == owner);
        let cgroup = process.and_then(|process| process.text("cgroup").ok()).unwrap_or_default();
        let cgroup = Cgroup::parse(&cgroup);
        self.place(identity, owner, &cgroup, self.containers.pod(&cgroup), &Clues::default())
    }

    fn place(
        &self,
        mut identity: Identity,
        uid: u32,
        cgroup: &Cgroup,
        pod: Option<Pod>,
        &Clues { main_class, jar, .. }: &Clues,
    ) -> Option<Identity> {
        let user = user_name(uid).unwrap_or_else(|| uid.to_string());
        identity.unruled = Some(Arc::new(Unruled {
            application: identity.application.clone(),
            generic_program: identity.generic_program,
            main_class: main_class.map(str::to_owned),
            jar: jar.map(str::to_owned),
            uid,
            cgroup: cgroup.path.to_owned(),
        }));
        identity.user = Some(user.into());
        identity.container_id = cgroup.container_id.map(Name::from);
        identity.pod_uid = cgroup.pod_uid.as_deref().map(Name::from);
        identity.unit = cgroup.unit.map(|unit| printable(unit, MAX_NAME_LEN));
        if let Some(Pod { namespace, name, container, .. }) = pod {
            identity.pod_namespace = Some(printable(&namespace, MAX_NAME_LEN));
            identity.pod_name = Some(printable(&name, MAX_POD_NAME_LEN));
            identity.container_name = container.map(|name| printable(&name, MAX_NAME_LEN));
        }
        self.rules.apply(identity)
    }
}

/// Copies of one executable are alike wherever they lie, and others seldom have the same length.
fn likeness(process: &Process, clues: &Clues) -> u64 {
    let executable = Pin::through(process, "exe", "its program").and_then(|pin| pin.metadata());
    let mut hasher = DefaultHasher::new();
    (executable.map(|file| file.len()).ok(), clues.likeness).hash(&mut hasher);
    hasher.finish()
}
