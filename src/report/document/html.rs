//! Packs a [`Document`] and the code that draws it into one file that needs no network.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::Document;

macro_rules! asset {
    ($path:expr) => {
        include_str!(concat!("../../http/status_page/", $path))
    };
}

macro_rules! modules {
    ($($path:literal),* $(,)?) => {
        &[$(($path, asset!($path))),*]
    };
}

const TEMPLATE: &str = asset!("report.html");
const ICON: &str = asset!("icon.svg");
const UPLOT: &str =
    concat!("/*\n", asset!("vendor/uPlot.LICENSE"), "*/\n", asset!("vendor/uPlot.iife.min.js"));
const STYLE: &str = concat!(
    asset!("vendor/uPlot.min.css"),
    asset!("css/base.css"),
    asset!("css/chart.css"),
    asset!("css/report.css")
);
const MODULES: &[(&str, &str)] = modules![
    "js/chart.js",
    "js/dom.js",
    "js/format.js",
    "js/prose.js",
    "js/report/axis.js",
    "js/report/bins.js",
    "js/report/charts.js",
    "js/report/main.js",
    "js/report/model.js",
    "js/report/tables.js",
    "js/report/verdict.js",
    "js/report/view.js",
];

/// The browser itself then refuses every request, whatever the file came to hold.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline' data:; \
                      style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

impl Document {
    pub fn to_html(&self) -> String {
        let head = format!(
            "<meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\" />\n\
             <link rel=\"icon\" href=\"{}\" />\n<style>{STYLE}</style>",
            data_url("image/svg+xml", ICON)
        );
        let findings = self.subject.findings.iter().map(|finding| {
            let [text, advice] = [&finding.text, &finding.advice].map(|words| escaped(words));
            format!("<p><b>{}: {text}</b> {advice}</p>\n", finding.severity.label())
        });
        let findings = findings.reduce(|all, one| all + &one).unwrap_or("<p>None.</p>".into());
        let imports: BTreeMap<_, _> = MODULES
            .iter()
            .map(|(path, source)| (path, data_url("text/javascript", &by_full_paths(path, source))))
            .collect();
        let scripts = format!(
            "<script id=\"data\" type=\"application/json\">{}</script>\n<script>{UPLOT}</script>\n\
             <script type=\"importmap\">{}</script>\n\
             <script type=\"module\">import \"js/report/main.js\";</script>",
            script_json(self),
            script_json(&BTreeMap::from([("imports", imports)])),
        );
        // Escaping keeps a later marker out of what is put in for an earlier one.
        TEMPLATE
            .replacen("<!-- icon -->", ICON, 1)
            .replacen("<!-- head -->", &head, 1)
            .replacen("<!-- findings -->", &findings, 1)
            .replacen("<!-- scripts -->", &scripts, 1)
    }
}

/// A module at a `data:` address has no folder, so it imports by the names in the import map.
fn by_full_paths(path: &str, source: &str) -> String {
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    source.replace("from \"../", "from \"js/").replace("from \"./", &format!("from \"{folder}/"))
}

fn data_url(media_type: &str, content: &str) -> String {
    format!("data:{media_type};charset=utf-8;base64,{}", BASE64_STANDARD.encode(content))
}

/// JSON in which no string can end the element that holds it.
fn script_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("its keys are strings").replace('<', "\\u003c")
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_module_that_is_imported_is_packed() {
        for (path, source) in MODULES {
            let source = by_full_paths(path, source);
            let statements = source.lines().filter(|line| line.ends_with(".js\";"));
            for imported in statements.filter_map(|line| line.rsplit('"').nth(1)) {
                assert!(
                    MODULES.iter().any(|(packed, _)| *packed == imported),
                    "{path} imports {imported}"
                );
            }
        }
    }
}
