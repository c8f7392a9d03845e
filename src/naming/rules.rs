//! The operator's rules, which name runtimes, label them and leave them out.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, ensure};
use parking_lot::RwLock;
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::MAX_NAME_LEN;
use crate::event::{Identity, Name, Unruled};

/// Labels that Prometheus or tenured gives a meaning. The list never grows, so that a configuration
/// stays valid: a later metric with a label of the same name as a rule's keeps its own.
const RESERVED_LABELS: &str = "age application at bound cause collector container_id generation \
    incident instance item job kind le name percentile phase pid pod_uid reason runtime space state \
    statistic step thread threads unit version within";

/// The `[[rules]]` of the configuration, in order. Clones share them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Rule>", into = "Vec<Rule>")]
pub struct Rules(Arc<RwLock<Vec<Rule>>>);

/// Applies to a runtime that matches all of its patterns.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Rule {
    /// The name that the runtime would have without rules.
    name: Option<Pattern>,
    main_class: Option<Pattern>,
    jar: Option<Pattern>,
    /// A name or a uid.
    user: Option<Pattern>,
    unit: Option<Pattern>,
    cgroup: Option<Pattern>,
    pod_namespace: Option<Pattern>,

    application: Option<Name>,
    labels: BTreeMap<Name, Name>,
    exclude: bool,
}

/// A regular expression that must match the whole text, as in Prometheus.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Pattern {
    written: String,
    anchored: Regex,
}

impl Rules {
    /// An error names the rule, the key and what was expected.
    pub fn check(&self) -> anyhow::Result<()> {
        let rules = self.0.read();
        rules
            .iter()
            .enumerate()
            .try_for_each(|(index, rule)| rule.check().with_context(|| format!("`rules[{index}]`")))
    }

    /// Takes on another set's rules, in every clone.
    pub fn replace(&self, new: &Self) {
        let new = new.0.read().clone();
        *self.0.write() = new;
    }

    /// Names and labels a runtime, whatever rules have done so before. Every rule that matches
    /// applies, and the first to set something wins. `None` means left out.
    pub fn apply(&self, mut identity: Identity) -> Option<Identity> {
        let Some(unruled) = identity.unruled.clone() else { return Some(identity) };
        let (mut application, mut labels) = (None, BTreeMap::new());
        for rule in self.0.read().iter().rev().filter(|rule| rule.matches(&identity, &unruled)) {
            if rule.exclude {
                return None;
            }
            application = rule.application.clone().or(application);
            labels.extend(rule.labels.clone());
        }
        identity.generic_program = unruled.generic_program.filter(|_| application.is_none());
        identity.application = application.unwrap_or_else(|| unruled.application.clone());
        identity.labels = labels.into_iter().collect();
        Some(identity)
    }
}

impl Rule {
    fn matches(&self, identity: &Identity, unruled: &Unruled) -> bool {
        let allows = |pattern: &Option<Pattern>, text: Option<&str>| {
            pattern
                .as_ref()
                .is_none_or(|pattern| text.is_some_and(|text| pattern.anchored.is_match(text)))
        };
        let (user, unit) = (identity.user.as_deref(), identity.unit.as_deref());
        let service = unit.and_then(|unit| unit.strip_suffix(".service"));
        allows(&self.name, Some(&unruled.application))
            && allows(&self.main_class, unruled.main_class.as_deref())
            && allows(&self.jar, unruled.jar.as_deref())
            && (allows(&self.user, user) || allows(&self.user, Some(&unruled.uid.to_string())))
            && (allows(&self.unit, unit) || allows(&self.unit, service))
            && allows(&self.cgroup, Some(&unruled.cgroup))
            && allows(&self.pod_namespace, identity.pod_namespace.as_deref())
    }

    fn check(&self) -> anyhow::Result<()> {
        let describes = self.application.is_some() || !self.labels.is_empty();
        ensure!(describes || self.exclude, "expected `application`, `labels` or `exclude = true`");
        ensure!(
            !(describes && self.exclude),
            "expected no `application` or `labels` with `exclude`"
        );
        let fits = |text: &Name| (1..=MAX_NAME_LEN).contains(&text.len());
        ensure!(
            self.application.iter().all(fits),
            "`application`: expected 1 to {MAX_NAME_LEN} bytes"
        );
        for (label, value) in &self.labels {
            let is_word =
                label.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
            ensure!(
                is_word && label.starts_with(|first: char| !first.is_ascii_digit()),
                "`labels`: expected a name of letters, digits and `_`, found {label:?}"
            );
            let is_reserved = label.starts_with("__")
                || RESERVED_LABELS.split(' ').any(|reserved| reserved == label);
            ensure!(!is_reserved, "`labels`: tenured or Prometheus sets {label:?}");
            ensure!(fits(value), "`labels.{label}`: expected 1 to {MAX_NAME_LEN} bytes");
        }
        Ok(())
    }
}

impl From<Vec<Rule>> for Rules {
    fn from(rules: Vec<Rule>) -> Self {
        Self(Arc::new(rules.into()))
    }
}

impl From<Rules> for Vec<Rule> {
    fn from(rules: Rules) -> Self {
        rules.0.read().clone()
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        // Tried bare first, because the wrapping would balance `a)(b`.
        match Regex::new(&written).and_then(|_| Regex::new(&format!("^(?s:{written})$"))) {
            Ok(anchored) => Ok(Self { written, anchored }),
            Err(error) => {
                Err(format!("expected a regular expression, found {written:?} ({error})"))
            }
        }
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.written
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn parse(rules: Value) -> anyhow::Result<Rules> {
        let rules: Rules = serde_json::from_value(rules)?;
        rules.check().map(|()| rules)
    }

    fn judge(rules: Value) -> Option<Identity> {
        let (jar, cgroup) = (Some("shop-1.2.jar".into()), "/a/till.service".into());
        let unruled =
            Unruled { application: "shop".into(), jar, uid: 33, cgroup, ..Unruled::default() };
        parse(rules).unwrap().apply(Identity {
            user: Some("www".into()),
            unit: Some("till.service".into()),
            pod_namespace: Some("staging".into()),
            unruled: Some(Arc::new(unruled)),
            ..Identity::default()
        })
    }

    #[test]
    fn a_pattern_must_match_the_whole_of_something_that_the_runtime_has() {
        for (key, pattern, matches) in [
            ("name", "shop|till", true),
            ("name", "sho", false),
            ("jar", r"shop-.*\.jar", true),
            ("main_class", ".*", false),
            ("user", "www", true),
            ("user", "33", true),
            ("user", "3", false),
            ("unit", "till", true),
            ("unit", "till.service", true),
            ("cgroup", "/a/.*", true),
            ("pod_namespace", "stag.*", true),
        ] {
            let excluded = judge(json!([{key: pattern, "exclude": true}])).is_none();
            assert_eq!(excluded, matches, "{key} = {pattern}");
        }
    }

    #[test]
    fn the_first_rule_to_set_something_wins() {
        let ruling = judge(json!([
            {"name": "shop", "user": "root", "application": "no"},
            {"labels": {"team": "first"}},
            {"user": "www", "application": "first", "labels": {"team": "second", "tier": "web"}},
            {"application": "second"},
        ]));
        let labels = [("team", "first"), ("tier", "web")].map(|(k, v)| (k.into(), v.into()));
        assert_eq!(
            ruling.map(|identity| (identity.application, identity.labels)),
            Some(("first".into(), labels.into()))
        );
    }

    #[test]
    fn a_bad_rule_is_refused_with_its_cause() {
        for (rule, cause) in [
            (json!({"jar": "a"}), "`rules[0]`: expected `application`"),
            (json!({"jar": "*.jar", "exclude": true}), "expected a regular expression"),
            (json!({"jar": "a)(b", "exclude": true}), "expected a regular expression"),
            (json!({"application": "a", "exclude": true}), "with `exclude`"),
            (json!({"application": ""}), "expected 1 to 128 bytes"),
            (json!({"labels": {"a-b": "c"}}), "found \"a-b\""),
            (json!({"labels": {"": "c"}}), "found \"\""),
            (json!({"labels": {"kind": "c"}}), "sets \"kind\""),
        ] {
            let error = format!("{:#}", parse(json!([rule])).unwrap_err());
            assert!(error.contains(cause), "{error}");
        }
    }
}
