//! Launches that are pieced together from made-up command lines, files and records.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::event::Event;
use crate::source::hotspot::Gc;

/// Arguments, variables and files are each parted by `|`, and a file is `PATH=TEXT`.
#[derive(Default)]
struct Case<'a> {
    command_line: &'a str,
    environment: &'a str,
    files: &'a str,
    /// HotSpot's record of its options, before it is cut, and of its command.
    record: Option<(&'a str, &'a str)>,
}

impl Case<'_> {
    fn launch(&self) -> Launch {
        let words: Vec<_> = self.command_line.split('|').map(str::to_owned).collect();
        let facts = self.record.map(|(options, command)| Facts {
            options: options[..options.floor_char_boundary(1024)].to_owned(),
            command: command.to_owned(),
            ..Facts::default()
        });
        let files: Environment = self.files.split('|').collect();
        let mut read_file = |path: &str| files.get(path).map(str::to_owned);
        let environment = self.environment.split('|').collect();
        Launch::new(&words[0], &words, environment, facts.as_ref(), &mut read_file)
    }

    fn goal_ms(&self) -> Option<u128> {
        Some(self.launch().flags().tuning(Some(Gc::G1)).pause_goal?.as_millis())
    }
}

fn typed(command_line: &str) -> Launch {
    Case { command_line, ..Case::default() }.launch()
}

#[test]
fn no_argument_is_taken_for_the_program() {
    for (command_line, command, expected) in [
        ("java|-cp|secret|--add-opens|a/b=c|shop.Till|secret", None, "shop.Till"),
        ("java|-jar|-Xmx1g|/opt/my shop/till|secret", None, "till"),
        ("java|-p|mods|-m|shop/shop.Till|secret", None, "shop.Till"),
        ("java|--module=shop|secret", None, "shop"),
        ("java|--source|17|src/Till.java|secret", None, "Till"),
        ("java|@main|secret", None, "shop.Till"),
        ("java|@path|secret|shop.Till", None, "shop.Till"),
        ("java|@gone|secret", None, "java"),
        ("java|@gone|secret", Some("shop.Till secret"), "shop.Till"),
        ("java|-cp", None, "java"),
        ("jsvc|secret", None, "jsvc"),
        ("jsvc|secret", Some(""), "jsvc"),
        ("till|secret", Some("/opt/till-2.jar secret.jar"), "till"),
    ] {
        let (files, record) =
            ("main=-Xmx1g shop.Till secret|path=-cp", command.map(|command| ("", command)));
        let launch = Case { command_line, files, record, ..Case::default() }.launch();
        assert_eq!(launch.program.name(), expected, "{command_line}");
    }
}

#[test]
fn a_property_is_taken_whole_and_never_out_of_another_s_value() {
    let environment = r#"JAVA_TOOL_OPTIONS=-Da="My Shop" -Dchild.opts="-Xmx1g -Db=worker""#;
    let options = "-Da=My Shop -Dchild.opts=-Xmx1g -Db=worker";
    for (command_line, record) in [
        ("java|Till|-Db=1", None),
        ("java|Till|-Db=1", Some((options, "Till"))),
        ("jsvc", Some((options, ""))),
    ] {
        let launch = Case { command_line, environment, record, ..Case::default() }.launch();
        assert_eq!(["a", "b"].map(|name| launch.property(name)), [Some("My Shop"), None]);
    }
    let embedded =
        Case { command_line: "till", record: Some(("-Da=My Shop abort", "")), ..Case::default() };
    assert_eq!(embedded.launch().property("a"), Some("My Shop"));
}

#[test]
fn wherever_the_record_is_cut_the_goal_is_right_or_unknown() {
    for padding in 985..1030 {
        let options = format!("-Dpad={} -XX:MaxGCPauseMillis=250", "x".repeat(padding));
        let (files, record) = (&*format!("options={options}"), Some((&*options, "Till")));
        let filed = Case { command_line: "java|@options|Till", files, record, ..Case::default() };
        assert_eq!(filed.goal_ms(), Some(250), "{padding}");
        let deleted = Case { files: "", ..filed }.goal_ms();
        assert_eq!(deleted, (options.len() < 1023).then_some(250), "{padding}");
    }
}

#[test]
fn a_later_origin_overrides_an_earlier_one() {
    let origins = [
        ("flags=", "MaxGCPauseMillis=1"),
        ("JAVA_TOOL_OPTIONS=", "-XX:MaxGCPauseMillis=2"),
        ("JDK_JAVA_OPTIONS=", "-XX:MaxGCPauseMillis=3"),
        ("arguments=", "-XX:MaxGCPauseMillis=4"),
        ("options=", "-XX:MaxGCPauseMillis=5"),
        ("_JAVA_OPTIONS=", "-XX:MaxGCPauseMillis=6"),
    ];
    let command_line = "java|@arguments|-XX:VMOptionsFile=options|-XX:Flags=flags|Till";
    for count in 0..=origins.len() {
        let given = origins.iter().enumerate().map(|(index, (origin, option))| {
            format!("{origin}{}", if index < count { option } else { "" })
        });
        let given = &given.collect::<Vec<_>>().join("|");
        let case = Case { command_line, environment: given, files: given, record: None };
        assert_eq!(case.goal_ms(), Some(if count == 0 { 200 } else { count as u128 }));
    }
}

#[test]
fn a_server_is_known_by_its_base() {
    for (option, expected) in [
        ("-Dcatalina.home=/opt/tomcat|-Dcatalina.base=/srv/shop-2.1/", Some("shop")),
        ("-Dcatalina.base=/srv/shop/apache-tomcat-10.1.5/bin/..", Some("shop")),
        ("-Dcatalina.base=/usr/local/tomcat", None),
        ("-Dcatalina.base=/var/lib/tomcat10", Some("tomcat10")),
        ("-Dcatalina.base=.", None),
        ("-Djetty.home=/opt/solr/server", Some("solr")),
        ("-jar|start.jar|jetty.base=/srv/till", Some("till")),
    ] {
        assert_eq!(
            typed(&format!("java|{option}|Main")).clues(None).launched_as,
            expected,
            "{option}"
        );
    }
}

#[test]
fn a_spark_job_is_known_by_its_name_class_or_file() {
    for (arguments, expected) in [
        ("--conf|spark.app.name=b|--verbose|--name|etl-2026-01-31|--class|c.D|e.jar", Some("etl")),
        ("--conf=spark.app.name=my etl|--class|c.D|e.jar", Some("my etl")),
        ("--master|local[1]|--class|c.D|e.jar|--name|secret", Some("c.D")),
        ("--master|yarn|/jobs/report.py|--name|secret", Some("report")),
        ("--new-switch|--password|secret", None),
    ] {
        let launch = typed(&format!("java|org.apache.spark.deploy.SparkSubmit|{arguments}"));
        assert_eq!(launch.spark_job().as_deref(), expected, "{arguments}");
    }
}

#[test]
fn a_name_is_chosen_by_a_property_or_declared_to_a_framework() {
    let chosen = typed("java|-Dapp.name=app|-Dspring.application.name=spring|-Ddd.service=|Till");
    assert_eq!(chosen.clues(None).chosen, Some("spring"));
    for command_line in [
        "java|-Dotel.resource.attributes=a=b,service.name=shop|-jar|app.jar",
        "java|-jar|app.jar|--spring.application.name=shop",
    ] {
        assert_eq!(typed(command_line).clues(None).declared.as_deref(), Some("shop"));
    }
    assert_eq!(typed("java|-jar|.jar").clues(None).program, "java");
}

const HOSTILE: &str =
    r#"(-D|-XX:|-Xmx|-XX:Flags=f|-XX:VMOptionsFile=f|@f|-jar|-cp|é|[ \n\\"'#@=|+-]|a{340}){0,12}"#;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn no_text_makes_a_setting_of_nothing_or_a_panic(typed in HOSTILE, filed in HOSTILE, recorded in HOSTILE) {
        let launch = Case {
            command_line: &format!("java|{typed}"),
            environment: &format!("JAVA_TOOL_OPTIONS={filed}"),
            files: &format!("f={filed}"),
            record: Some((&recorded, &typed)),
        }
        .launch();
        prop_assert_eq!(&launch.flags().declarations(None)[1], &Event::Settings(Vec::new()));
        prop_assert!(!launch.clues(None).program.is_empty());
    }
}
