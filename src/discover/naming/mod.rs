//! Gives a runtime an `application` that survives restarts and new versions.
//!
//! Of a command line and an environment, all that leaves here is one name, printable and of
//! bounded length.

mod launch;
mod program;
mod rules;

use super::cgroup::Cgroup;
use super::process::{Process, user_name};
use super::reasons::NAME_TOO_LONG;
use crate::event::Name;
use crate::problem::Problem;
use crate::source::Identity;
use crate::source::hsperf::Facts;
use launch::Launch;
use program::Program;
pub use rules::Rules;
use rules::Subject;

const MAX_NAME_LEN: usize = 128;

const NAME_VARIABLES: [&str; 2] = ["TENURED_APPLICATION", "OTEL_SERVICE_NAME"];
const NAME_PROPERTIES: [&str; 11] = [
    "tenured.application",
    "otel.service.name",
    "spring.application.name",
    "quarkus.application.name",
    "micronaut.application.name",
    "dd.service",
    "elastic.apm.service_name",
    "newrelic.config.app_name",
    "service.name",
    "application.name",
    "app.name",
];

pub struct Naming {
    /// With the application, pid, start time, user, placement and labels filled in.
    pub identity: Identity,
    pub problem: Option<Problem>,
}

impl Rules {
    /// Names a JVM, or returns `None` for one of the JDK's tools or one that a rule leaves out.
    pub fn name_jvm(&self, process: &Process, facts: Option<&Facts>) -> Option<Naming> {
        let launch = Launch::read(process, facts);
        if launch.program.is_jdk_tool() {
            return None;
        }
        let cgroup = process.text("cgroup").unwrap_or_default();
        let cgroup = Cgroup::parse(&cgroup);
        let name = own_name(&launch, cgroup.unit);
        let mut identity = Identity {
            application: printable(name, MAX_NAME_LEN),
            pid: process.pid().to_string().into(),
            started: process.started(),
            ..Identity::default()
        };
        let own = identity.application.clone();
        self.apply(&mut identity, process.uid(), &cgroup, Some(&launch.program))?;
        let problem = (name.len() > MAX_NAME_LEN && identity.application == own)
            .then(|| NAME_TOO_LONG.because(format!("its name is over {MAX_NAME_LEN} bytes long")));
        Some(Naming { identity, problem })
    }

    /// Adds the user, the placement and what the rules say to a publisher's identity, or returns
    /// `None` for one that a rule leaves out. `owner` owns its segment. `pid` is its own claim, so
    /// it is believed only if that process is the same user's.
    pub fn name_publisher(
        &self,
        mut identity: Identity,
        owner: u32,
        pid: Option<u32>,
    ) -> Option<Identity> {
        let process = pid.and_then(|pid| Process::open(pid).ok()).filter(|it| it.uid() == owner);
        let cgroup = process.and_then(|it| it.text("cgroup").ok()).unwrap_or_default();
        self.apply(&mut identity, owner, &Cgroup::parse(&cgroup), None)?;
        Some(identity)
    }

    fn apply(
        &self,
        identity: &mut Identity,
        uid: u32,
        cgroup: &Cgroup,
        program: Option<&Program>,
    ) -> Option<()> {
        let user = user_name(uid).unwrap_or_else(|| uid.to_string());
        let name = &identity.application;
        let ruling = self.judge(&Subject { name, program, user: &user, uid, cgroup })?;
        if let Some(application) = ruling.application {
            identity.application = application;
        }
        identity.labels = ruling.labels.into_iter().collect();
        identity.user = Some(user.into());
        identity.container_id = cgroup.container_id.map(Name::from);
        identity.pod_uid = cgroup.pod_uid.as_deref().map(Name::from);
        identity.unit = cgroup.unit.map(|unit| printable(unit, MAX_NAME_LEN));
        Some(())
    }
}

/// What a JVM is called when no rule names it.
fn own_name<'a>(launch: &'a Launch, unit: Option<&'a str>) -> &'a str {
    let variables = NAME_VARIABLES.iter().filter_map(|name| launch.variable(name));
    let properties = NAME_PROPERTIES.iter().filter_map(|name| launch.property(name));
    // `systemd-run` makes up a new name for each run.
    let service =
        unit.and_then(|it| it.strip_suffix(".service")).filter(|it| !it.starts_with("run-"));
    let service = service.filter(|_| launch.program.is_generic());
    let names = variables.chain(properties).chain(service).chain([launch.program.name()]);
    names.map(str::trim).find(|name| !name.is_empty()).unwrap_or("java")
}

/// A user's text, cut to `max_len` bytes, with nothing left in it that a terminal would act on.
pub fn printable(text: &str, max_len: usize) -> Name {
    let harmless = |it| if is_unprintable(it) { '?' } else { it };
    text[..text.floor_char_boundary(max_len)].chars().map(harmless).collect()
}

/// Control codes, and the marks that break or reorder a line.
pub fn is_unprintable(code: char) -> bool {
    code.is_control()
        || matches!(code, '\u{61c}' | '\u{200e}' | '\u{200f}')
        || matches!(code, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(environment: &str, command_line: &str, unit: Option<&str>) -> String {
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect();
        let launch = Launch::new("java", words(command_line), words(environment), None);
        own_name(&launch, unit).to_owned()
    }

    #[test]
    fn the_most_deliberate_name_wins() {
        let both = "OTEL_SERVICE_NAME=otel TENURED_APPLICATION=ours";
        let named = "java -Dapp.name=app -Dspring.application.name=spring -jar shop-1.0.jar";
        let unit = Some("till.service");
        assert_eq!(name(both, named, unit), "ours");
        assert_eq!(name("OTEL_SERVICE_NAME=otel TENURED_APPLICATION=", named, unit), "otel");
        assert_eq!(name("", named, unit), "spring");
        assert_eq!(name("", "java -jar shop-1.0.jar", unit), "shop");
        assert_eq!(name("", "java -jar app.jar", unit), "till");
        assert_eq!(name("", "java org.apache.catalina.startup.Bootstrap start", unit), "till");
        assert_eq!(name("", "java -jar app.jar", Some("run-u17.service")), "app");
        assert_eq!(name("", "java -jar .jar", None), "java");
    }

    #[test]
    fn a_name_is_cut_between_characters_and_cannot_drive_a_terminal() {
        assert_eq!(printable("a\x1b[2J\n\u{9b}\u{202e}\"é", 64), "a?[2J???\"é");
        assert_eq!(printable("ééé", 5), "éé");
    }
}
