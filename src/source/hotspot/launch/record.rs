//! HotSpot's own record of its options, in the counter `java.rt.vmArgs`.
//!
//! The record is the truth, whatever launcher started the JVM and whatever has become of its
//! files. But it is joined by spaces, which a value can hold too, and it is cut short. The options
//! that were read from their origins mend both faults.

/// Where HotSpot cuts a string counter. One that is a byte shorter may have been cut as well.
const COUNTER_LEN: usize = 1024;

/// A program that embeds a JVM passes its callbacks as options of these names.
const HOOKS: [&str; 3] = ["abort", "exit", "vfprintf"];

pub fn is_whole(record: &str) -> bool {
    record.len() < COUNTER_LEN - 1
}

/// The options in `record`, followed by those of `read` that it has no room for. `typed` is the
/// command line, which for any launcher may show where an option with spaces in it ends.
pub fn complete(record: &str, mut read: Vec<String>, typed: &[String]) -> Vec<String> {
    let is_whole = is_whole(record);
    let spaced =
        read.iter().chain(typed).filter(|option| option.starts_with('-') && option.contains(' '));
    let spaced: Vec<&str> = spaced.map(String::as_str).collect();

    let mut options = Vec::new();
    let mut rest = &record[..record.floor_char_boundary(COUNTER_LEN)];
    while !rest.is_empty() {
        let len = first_option_len(rest, &spaced);
        // An option that may have been cut would turn a goal of 200 ms into 2 ms.
        if !is_whole && (len == rest.len() || spaced.iter().any(|option| option.starts_with(rest)))
        {
            break;
        }
        options.push(rest[..len].to_owned());
        rest = rest[len..].trim_start_matches(' ');
    }
    if !is_whole {
        for option in &options {
            if let Some(index) = read.iter().position(|known| known == option) {
                read.remove(index);
            }
        }
        options.append(&mut read);
    }
    options
}

/// An option that nothing else is known of runs up to the next word that starts with a dash.
fn first_option_len(record: &str, spaced: &[&str]) -> usize {
    let leads = |option: &&&str| {
        record.strip_prefix(**option).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    };
    let known = spaced.iter().filter(leads).map(|option| option.len()).max();
    let starts_option = |word: &str| word.starts_with('-') || HOOKS.contains(&word);
    let mut spaces = record.match_indices(' ').map(|(space, _)| space);
    let is_end = |&space: &usize| record[space + 1..].split(' ').next().is_some_and(starts_option);
    known.or_else(|| spaces.find(is_end)).unwrap_or(record.len())
}
