//! A publisher in another process: this test binary again, taking orders on its standard input.

use std::io::{self, BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{ChildStderr, Command, Stdio};
use std::time::Duration;
use std::{env, process};

use tenured_publish::{Kind, Publisher, Timestamp, Unit};
use tenured_testkit::Child;

use crate::lapping;

const MARKER: &str = "AREA_TEST_PUPPET";

pub struct Puppet {
    pub process: Child,
    answers: Lines<BufReader<ChildStderr>>,
}

impl Puppet {
    pub fn start(area: &Path, application: &str) -> Self {
        Self::start_under(&[], area, application)
    }

    /// `wrapper` is a command that ends by running its further arguments.
    pub fn start_under(wrapper: &[&str], area: &Path, application: &str) -> Self {
        let mut command = Command::new("env");
        command.args(wrapper).arg(env::current_exe().unwrap());
        command.args(["--exact", "puppet::obey", "--ignored", "--nocapture"]).env(MARKER, "1");
        command.env("TENURED_AREA_DIR", area).env("TENURED_APPLICATION", application);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut process = Child::spawn(&mut command);
        let answers = BufReader::new(process.stderr.take().unwrap()).lines();
        let mut puppet = Self { process, answers };
        puppet.order("error");
        puppet
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// Returns the answer, once the order has been carried out.
    pub fn order(&mut self, order: &str) -> String {
        writeln!(self.process.stdin.as_ref().unwrap(), "{order}").unwrap();
        let answer = self.answers.next().expect("the puppet has died").unwrap();
        answer.strip_prefix("done ").unwrap_or_else(|| panic!("the puppet said {answer:?}")).into()
    }
}

#[test]
#[ignore = "the other tests run this as their publisher"]
fn obey() {
    if env::var_os(MARKER).is_none() {
        return;
    }
    // The smallest ring, which holds 128 bare pauses.
    let publisher = Publisher::builder("puppet").ring_bytes(0).open();
    let (mut writer, mut orders) = (publisher.writer(), publisher.counter("orders", Unit::Count));
    for order in io::stdin().lines().map(Result::unwrap) {
        let mut answer = String::new();
        match order.split_once(' ').unwrap_or((&order, "")) {
            ("error", _) => answer.extend(publisher.error().map(|error| error.to_string())),
            ("young", count) => (0..count.parse().unwrap()).for_each(|_: u32| {
                writer.past(Kind::Young, Timestamp::now(), Duration::from_millis(1)).commit();
            }),
            ("begin", _) => writer.begin(Kind::Full).park(),
            ("commit", _) => writer.resume().unwrap().commit(),
            ("second-writer", _) => drop(publisher.writer()),
            ("flood", _) => lapping::flood(&publisher, &mut writer, || eprintln!("done ")),
            _ => panic!("no such order: {order}"),
        }
        orders.add(1);
        eprintln!("done {answer}");
    }
    process::exit(0);
}
