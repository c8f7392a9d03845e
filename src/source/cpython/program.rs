//! The name of the script or package that an interpreter runs, as the publisher would give it.

use std::path::Path;

const UNNAMED: &str = "python";
/// Options that take the rest of their word, or else the next word.
const WITH_VALUE: [char; 4] = ['c', 'm', 'W', 'X'];

/// Takes the words after the interpreter's own. Nothing after the program's name is looked at.
pub fn name(arguments: &[String]) -> &str {
    let mut words = arguments.iter().map(String::as_str);
    while let Some(word) = words.next() {
        match word.strip_prefix('-') {
            None => return of_script(Path::new(word)),
            Some("") => break,
            Some("-check-hash-based-pycs") => _ = words.next(),
            Some(long) if long.starts_with('-') => {}
            Some(letters) => {
                let Some(at) = letters.find(WITH_VALUE) else { continue };
                let (option, attached) = letters[at..].split_at(1);
                let value = if attached.is_empty() { words.next() } else { Some(attached) };
                match option {
                    "c" => break,
                    "m" => {
                        return value
                            .and_then(|module| module.split('.').next())
                            .unwrap_or(UNNAMED);
                    }
                    _ => {}
                }
            }
        }
    }
    UNNAMED
}

fn of_script(path: &Path) -> &str {
    let is_python =
        path.extension().is_some_and(|ending| ending.as_encoded_bytes().starts_with(b"py"));
    match if is_python { path.file_stem() } else { path.file_name() }.and_then(|name| name.to_str())
    {
        Some("__main__") => path.parent().map_or(UNNAMED, of_script),
        name => name.unwrap_or(UNNAMED),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_program_is_named_and_none_of_its_arguments() {
        for (command, expected) in [
            ("bin/billing.py --token secret", "billing"),
            ("-u -X importtime -Wignore billing.pyz", "billing"),
            ("-W error /srv/billing/__main__.py", "billing"),
            ("/usr/bin/gunicorn shop.wsgi", "gunicorn"),
            ("-m shop.worker secret", "shop"),
            ("-umshop", "shop"),
            ("--check-hash-based-pycs never -- shop.py", "shop"),
            ("-Bc secret", "python"),
            ("- secret", "python"),
            ("__main__.py", "python"),
            ("", "python"),
        ] {
            let words = Vec::from_iter(command.split_whitespace().map(str::to_owned));
            assert_eq!(name(&words), expected, "{command}");
        }
    }
}
