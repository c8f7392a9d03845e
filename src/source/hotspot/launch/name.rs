//! What a JVM's launch says of its name.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Component, Path};

use super::Launch;
use super::program::{Program, without_version};
use crate::host::{Process, len_as};
use crate::naming::{Clues, Namer, Naming, is_generic, service_name_among};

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
/// The directory of one instance of a server, or failing that of its installation.
const BASE_PROPERTIES: [&str; 4] = ["catalina.base", "jetty.base", "catalina.home", "jetty.home"];
/// Directories that hold any server, and so name none.
const SYSTEM_DIRECTORIES: &str = "apps data etc home lib local mnt opt share srv tmp usr var";

const SPARK_SUBMIT: &str = "org.apache.spark.deploy.SparkSubmit";
/// The options of `spark-submit` that take no value.
const SPARK_SWITCHES: [&str; 4] = ["--verbose", "-v", "--supervise", "--load-spark-defaults"];

impl Launch {
    /// Names the JVM, or returns `None` for one of the JDK's tools or one that a rule leaves out.
    pub fn name(&self, namer: &Namer, process: &Process) -> Option<Naming> {
        if self.program.is_jdk_tool() {
            return None;
        }
        let job = self.spark_job();
        let clues = Clues { likeness: self.likeness(process), ..self.clues(job.as_deref()) };
        namer.name_process(process, &self.environment, &clues)
    }

    pub fn clues<'a>(&'a self, spark_job: Option<&'a str>) -> Clues<'a> {
        let mut chosen = NAME_PROPERTIES.iter().filter_map(|name| self.property(name));
        let attribute = self.property("otel.resource.attributes").and_then(service_name_among);
        Clues {
            program: Some(self.program.name())
                .filter(|name| !name.trim().is_empty())
                .unwrap_or("java"),
            is_launcher: self.program.is_launcher(),
            is_job: self.program.class() == Some(SPARK_SUBMIT),
            chosen: chosen.find(|name| !name.trim().is_empty()),
            declared: attribute.or(self.argument("--spring.application.name").map(Cow::from)),
            launched_as: spark_job.or_else(|| name_of_directory(self.base()?)),
            main_class: self.program.class(),
            jar: self.program.jar_file(),
            likeness: 0,
        }
    }

    /// The value of one of the program's arguments, of the form `name=value`.
    fn argument(&self, name: &str) -> Option<&str> {
        self.arguments.iter().find_map(|argument| argument.strip_prefix(name)?.strip_prefix('='))
    }

    /// Jetty's `start.jar` takes its properties as arguments too.
    fn base(&self) -> Option<&str> {
        BASE_PROPERTIES.iter().find_map(|name| self.property(name).or_else(|| self.argument(name)))
    }

    /// A job's name, else its main class, else its file. The job's own arguments follow the file.
    pub fn spark_job(&self) -> Option<String> {
        self.program.class().filter(|&class| class == SPARK_SUBMIT)?;
        let (mut name, mut configured, mut class, mut file) = (None, None, None, None);
        let mut arguments = self.arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            let (option, value) = match argument.split_once('=') {
                _ if !argument.starts_with('-') => {
                    file = Some(argument);
                    break;
                }
                _ if SPARK_SWITCHES.contains(&argument) => continue,
                Some(pair) => pair,
                None => (argument, arguments.next()?),
            };
            match option {
                "--name" => name = Some(value),
                "--class" => class = Some(value),
                "--conf" | "-c" => {
                    configured = value.strip_prefix("spark.app.name=").or(configured)
                }
                _ => {}
            }
        }
        // An option that is not known here may have put its value in the file's place.
        let is_job_file =
            |path: &&str| [".jar", ".py", ".R"].iter().any(|suffix| path.ends_with(suffix));
        let file = file.filter(is_job_file).and_then(|path| Path::new(path).file_stem()?.to_str());
        // Schedulers add a date or a run's number to a name, much as builds do to a jar's.
        name.or(configured).or(class).or(file).map(|name| without_version(name).to_owned())
    }

    /// Every service has its jar at the same path in its own container, but seldom of one length.
    fn likeness(&self, process: &Process) -> u64 {
        let mut hasher = DefaultHasher::new();
        let jar_len = self.jar_path.as_ref().and_then(|path| len_as(process, path.as_ref()));
        let class_path =
            self.class_path.as_ref().filter(|_| !matches!(self.program, Program::Jar(_)));
        (self.program.name(), jar_len, class_path, self.base()).hash(&mut hasher);
        hasher.finish()
    }
}

/// `shop` for `/srv/shop-2.1`, and for `/srv/shop/tomcat`.
fn name_of_directory(path: &str) -> Option<&str> {
    let mut names = Vec::new();
    for component in Path::new(path).components() {
        match component {
            Component::Normal(name) => names.push(without_version(name.to_str()?)),
            Component::ParentDir => _ = names.pop(),
            _ => {}
        }
    }
    let name = names.into_iter().rev().take(2).find(|name| !is_generic(name))?;
    SYSTEM_DIRECTORIES.split(' ').all(|system| system != name).then_some(name)
}
