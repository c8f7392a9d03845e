//! A `/metrics` page, parsed independently of the code that wrote it.

use std::collections::BTreeMap;
use std::fmt::Display;

/// The samples of a page, or of a part of one.
#[derive(Clone, Debug, Default)]
pub struct Scrape {
    /// In the page's order.
    pub samples: Vec<Sample>,
}

/// One line of a page.
#[derive(Clone, Debug)]
pub struct Sample {
    /// Without the `tenured_` prefix.
    pub name: String,
    /// With their escapes undone.
    pub labels: BTreeMap<String, String>,
    /// Its value.
    pub value: f64,
}

impl Scrape {
    /// Panics on a line that is not in Prometheus's text format.
    pub fn parse(page: &str) -> Self {
        let lines = page.split('\n').filter(|line| !line.is_empty() && !line.starts_with('#'));
        let parse = |line| parse_sample(line).unwrap_or_else(|| panic!("bad sample: {line}"));
        Self { samples: lines.map(parse).collect() }
    }

    /// The samples that have this label value.
    pub fn with(&self, label: &str, value: impl Display) -> Self {
        let value = value.to_string();
        let matching =
            self.samples.iter().filter(|sample| sample.labels.get(label) == Some(&value));
        Self { samples: matching.cloned().collect() }
    }

    /// The samples of one metric.
    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Sample> {
        self.samples.iter().filter(move |sample| sample.name == name)
    }

    /// The sum of a metric's series, or `None` if it has none.
    pub fn value(&self, name: &str) -> Option<f64> {
        self.named(name).map(|sample| sample.value).reduce(|sum, value| sum + value)
    }

    /// The same, for a metric that must have a series. Two that are missing would pass for equal.
    #[track_caller]
    pub fn number(&self, name: &str) -> f64 {
        let Some(sum) = self.value(name) else { panic!("there is no {name} among:\n{self}") };
        sum
    }

    /// One label of `runtime_info`.
    pub fn info(&self, label: &str) -> String {
        self.label_values("runtime_info", label).concat()
    }

    /// The values that a label takes on a metric.
    pub fn label_values(&self, name: &str, label: &str) -> Vec<String> {
        self.named(name).filter_map(|sample| sample.labels.get(label).cloned()).collect()
    }
}

impl Display for Scrape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut shown = self.samples.iter().filter(|sample| !sample.name.ends_with("_bucket"));
        shown.try_for_each(|sample| {
            writeln!(f, "{} {:?} {}", sample.name, sample.labels, sample.value)
        })
    }
}

fn parse_sample(line: &str) -> Option<Sample> {
    let (series, value) = line.rsplit_once(' ')?;
    let (name, mut rest) = series.split_once('{').unwrap_or((series, "}"));
    let mut labels = BTreeMap::new();
    while rest != "}" {
        let (label, quoted) = rest.trim_start_matches(',').split_once("=\"")?;
        let (mut characters, mut text) = (quoted.chars(), String::new());
        loop {
            match characters.next()? {
                '"' => break,
                '\\' => text.push(characters.next().map(|c| if c == 'n' { '\n' } else { c })?),
                character => text.push(character),
            }
        }
        labels.insert(label.to_owned(), text);
        rest = characters.as_str();
    }
    let name = name.strip_prefix("tenured_").unwrap_or(name).to_owned();
    Some(Sample { name, labels, value: value.parse().ok()? })
}
