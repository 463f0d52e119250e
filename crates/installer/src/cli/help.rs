//! The layout of `--help`: the headings of the commands, the examples and the exit statuses.

use super::{Cli, examples};
use clap::{Command, CommandFactory};

/// Each heading of the top-level help, with its commands in order.
pub(crate) const HEADINGS: [(&str, &[&str]); 6] = [
    ("Generate files", &["create", "reset", "import"]),
    (
        "Inspect files",
        &["validate", "status", "diff", "show", "graph"],
    ),
    ("Manage secrets", &["rotate", "encrypt"]),
    ("Work with an OpenShift release", &["pin", "coreos"]),
    (
        "Work with a running cluster",
        &["wait-for", "admit", "gather", "apply", "etcd"],
    ),
    (
        "Other commands",
        &["explain", "schema", "cloud-init", "completion", "version"],
    ),
];

/// Each exit status, with its meaning.
pub(crate) const EXIT_STATUSES: [(u8, &str); 10] = [
    (0, "Success"),
    (1, "Failure, such as an I/O or network error"),
    (2, "Invalid command line"),
    (3, "Invalid config or other input"),
    (4, "Your edits conflict with generated changes"),
    (5, "The bootstrap did not complete"),
    (6, "The installation did not complete"),
    (7, "The cluster operators did not become stable"),
    (8, "Interrupted"),
    (9, "Files are stale (only with --exit-code)"),
];

/// Returns the program's commands with their complete help.
pub(crate) fn command() -> Command {
    let root = with_examples(Cli::command(), "");
    let heading = *root.get_styles().get_header();
    let mut after = root
        .get_after_help()
        .map(|text| text.ansi().to_string())
        .unwrap_or_default();
    after += &format!("\n\n{heading}Exit status:{heading:#}\n");
    after.extend(EXIT_STATUSES.map(|(status, meaning)| format!("  {status}  {meaning}\n")));
    after += "\nRun `installer help COMMAND` for the options and examples of a command.";
    // clap has one heading for all commands, so the list takes the place of `before_help`.
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{{before-help}}\
         {heading}Global options:{heading:#}\n{{options}}{{after-help}}"
    );
    let commands = command_list(&root);
    root.before_help(commands)
        .after_help(after)
        .help_template(template)
}

/// Returns the commands of `root` and their summaries, under their headings.
fn command_list(root: &Command) -> String {
    let styles = root.get_styles();
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let names = HEADINGS.iter().flat_map(|(_, names)| *names);
    let width = names.map(|name| name.len()).max().unwrap_or(0);
    let sections = HEADINGS.map(|(title, names)| {
        let mut section = format!("{heading}{title}:{heading:#}");
        for name in names {
            let summary = summary(root, name);
            section += &format!("\n  {literal}{name:width$}{literal:#}  {summary}");
        }
        section
    });
    sections.join("\n\n")
}

/// Returns the one-line description of the subcommand `name`.
pub(crate) fn summary(parent: &Command, name: &str) -> String {
    let about = parent.find_subcommand(name).and_then(Command::get_about);
    about.map(ToString::to_string).unwrap_or_default()
}

/// Adds the examples to the help of `command` and of its subcommands. `path` is the command's
/// words after the program's name, such as `create manifests`.
fn with_examples(command: Command, path: &str) -> Command {
    let heading = *command.get_styles().get_header();
    let mut sections = Vec::from_iter(command.get_after_help().map(|text| text.ansi().to_string()));
    let examples =
        examples::of(path).map(|example| format!("  # {}\n  {}", example.purpose, example.line));
    let examples = Vec::from_iter(examples).join("\n\n");
    sections.push(format!("{heading}Examples:{heading:#}\n{examples}"));
    command
        .after_help(sections.join("\n\n"))
        .mut_subcommands(|child| {
            let path = format!("{path} {}", child.get_name());
            with_examples(child, path.trim_start())
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the path of `command` and of each visible command below it.
    fn visible_paths(command: &Command, path: &str) -> Vec<String> {
        let children = command
            .get_subcommands()
            .filter(|child| !child.is_hide_set());
        let below = children.flat_map(|child| {
            visible_paths(child, format!("{path} {}", child.get_name()).trim_start())
        });
        below.chain([path.into()]).collect()
    }

    #[test]
    fn every_visible_command_is_under_exactly_one_heading() {
        let mut visible = visible_paths(&Cli::command(), "");
        visible.retain(|path| !path.is_empty() && !path.contains(' '));
        let mut listed = HEADINGS.map(|(_, names)| names).concat();
        visible.sort();
        listed.sort();
        assert_eq!(visible, listed);
    }

    #[test]
    fn every_visible_command_has_an_example_that_runs_it() {
        let paths = visible_paths(&Cli::command(), "");
        for path in &paths {
            assert!(
                examples::of(path).next().is_some(),
                "`{path}` has no example"
            );
        }
        let mut rejected = Vec::new();
        for example in examples::ALL {
            assert!(
                paths.iter().any(|path| path == example.command),
                "{}",
                example.line
            );
            let words = shlex::split(example.line).unwrap().into_iter();
            let words = words.take_while(|word| !["|", ">"].contains(&word.as_str()));
            let Ok(matches) = command().try_get_matches_from(words) else {
                rejected.push(example.line);
                continue;
            };
            let levels =
                std::iter::successors(matches.subcommand(), |(_, level)| level.subcommand());
            let run = Vec::from_iter(levels.map(|(name, _)| name)).join(" ");
            assert!(run.starts_with(example.command), "{}", example.line);
        }
        assert!(rejected.is_empty(), "{rejected:#?}");
    }

    #[test]
    fn every_help_fits_in_80_columns_and_no_example_is_wrapped() {
        for path in visible_paths(&Cli::command(), "") {
            let words = format!("installer {path} --help");
            let parsed = command()
                .term_width(80)
                .try_get_matches_from(words.split_whitespace());
            let help = parsed.unwrap_err().render().to_string();
            assert!(
                help.lines().all(|line| line.chars().count() <= 80),
                "{help}"
            );
            for example in examples::of(&path) {
                let shown = format!("  # {}\n  {}\n", example.purpose, example.line);
                assert!(help.contains(&shown), "{help}");
            }
        }
    }
}
