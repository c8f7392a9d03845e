//! How a JVM was started. `~` parts the input, and `|` parts its arguments and variables:
//!
//! ```text
//! command line ~ environment ~ the text of every file ~ HotSpot's record of options ~ and of command
//! ```

use tenured::event::Event;
use tenured::source::hotspot::launch::Launch;
use tenured::source::hotspot::perfdata::Facts;

use super::Target;

pub const TARGET: Target = Target { name: "launch", max_len: 256, seeds, run };

const SEEDS: [&str; 7] = [
    "java|-Xmx1g|-XX:+UseG1GC|-XX:MaxGCPauseMillis=0x32|-Xlog:gc*:stderr|-jar|/opt/till-2.1.jar|secret",
    "java|@main|secret~~# a comment\n-Xmn64M \"-Dapp.name=my \\\n  shop\\t\" '-cp' a:b\r\nshop.Till",
    "java|-XX:VMOptionsFile=f|-m|shop/shop.Till~JDK_JAVA_OPTIONS=-p 'a b'|_JAVA_OPTIONS=-Xms1k~-Xmx2g",
    "java|-XX:Flags=f|--source|17|src/Till.java~JAVA_TOOL_OPTIONS=-verbose:gc~+UseZGC # z\nNewRatio=3",
    "java|-Xmx8m|org.apache.spark.deploy.SparkSubmit|--conf|spark.app.name=etl-2026|--class=c.D|e.jar",
    "java|-Xmx8m|-Dotel.resource.attributes=service.name=a%20b|-Dcatalina.base=/srv/shop-2/../x|@@Main",
    "jsvc|-Dk=v w|secret~~~-XX:MaxRAMPercentage=7.5 -Dk=v w -Xloggc:gc.log~/opt/till.jar secret",
];

fn seeds() -> Vec<Vec<u8>> {
    SEEDS.map(Vec::from).into()
}

/// Returns how many known flags were found.
fn run(input: &[u8]) -> usize {
    let input = String::from_utf8_lossy(input);
    let mut parts = input.split('~');
    let [command_line, environment, file] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let facts = parts.next().map(|options| Facts {
        options: options.to_owned(),
        command: parts.collect(),
        ..Facts::default()
    });
    let words = Vec::from_iter(command_line.split('|').map(str::to_owned));
    let mut read_file = |path: &str| (!path.is_empty()).then(|| file.to_owned());
    let environment = environment.split('|').collect();
    let launch = Launch::new(&words[0], &words, environment, facts.as_ref(), &mut read_file);

    launch.outlets();
    assert!(!launch.clues(launch.spark_job().as_deref()).program.trim().is_empty());
    let [_, Event::Settings(settings)] = launch.flags().declarations(None) else {
        panic!("the settings come second");
    };
    // Settings are shown to anyone, so they must hold no free text.
    for setting in &settings {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-".contains(&byte);
        assert!(setting.value.bytes().all(is_plain), "{setting:?}");
    }
    settings.len()
}
