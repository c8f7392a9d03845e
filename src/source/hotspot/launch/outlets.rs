//! Where a JVM's options send its GC log. `jcmd` can add other places while it runs.

const STDOUT: i32 = 1;
const STDERR: i32 = 2;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outlets {
    /// `-Xloggc` names a file, which on JDK 8 stays empty until the first pause.
    pub has_loggc_file: bool,
    /// The descriptor of standard output or standard error, if the log goes there.
    pub console: Option<i32>,
}

impl Outlets {
    pub fn among<'a>(options: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut outlets, mut prints) = (Self::default(), false);
        for option in options {
            match option {
                "-verbose:gc" | "-verbosegc" | "-XX:+PrintGC" | "-XX:+PrintGCDetails" => {
                    prints = true
                }
                "-Xlog" => outlets.console = Some(STDOUT),
                "-Xlog:disable" => outlets.console = None,
                _ if option.starts_with("-Xloggc:") => outlets.has_loggc_file = true,
                _ => {
                    let console = option.strip_prefix("-Xlog:").and_then(console_of);
                    outlets.console = console.or(outlets.console);
                }
            }
        }
        let by_default = (prints && !outlets.has_loggc_file).then_some(STDOUT);
        Self { console: outlets.console.or(by_default), ..outlets }
    }
}

/// Takes `SELECTORS:OUTPUT:DECORATORS`, of which each part can be left out.
fn console_of(configuration: &str) -> Option<i32> {
    let mut parts = configuration.split(':');
    let has_gc = parts.next()?.split(',').any(|selector| {
        let (tags, level) = selector.split_once('=').unwrap_or((selector, "info"));
        let is_gc =
            |tag: &str| ["gc", "all", ""].iter().any(|known| tag.eq_ignore_ascii_case(known));
        tags.trim_end_matches('*').split('+').any(is_gc)
            && ["info", "debug", "trace"].iter().any(|known| level.eq_ignore_ascii_case(known))
    });
    match parts.next().unwrap_or_default() {
        "" | "stdout" | "#0" if has_gc => Some(STDOUT),
        "stderr" | "#1" if has_gc => Some(STDERR),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_goes_to_the_console_unless_it_is_given_a_file() {
        for (options, console) in [
            ("-Xlog:gc", Some(1)),
            ("-Xlog:async -Xlog:safepoint,gc*::time", Some(1)),
            ("-Xlog:disable -Xlog:gc+phases=debug:stderr", Some(2)),
            ("-verbose:gc", Some(1)),
            ("-XX:+PrintGCDetails -Xloggc:gc.log", None),
            ("-Xlog:gc*:file=gc.log -Xlog:all=warning:stdout", None),
            ("-Xlog:gc -Xlog:disable -Xlog:class+load -Xlog:async", None),
        ] {
            assert_eq!(Outlets::among(options.split(' ')).console, console, "{options}");
        }
    }
}
