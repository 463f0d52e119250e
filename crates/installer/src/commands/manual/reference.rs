//! Generates the Markdown reference pages for the commands, the config's fields and the warnings.

use crate::{
    cli::help::{self, HEADINGS},
    commands::explain::{describe, errors, type_name},
};
use clap::Command;
use install_config::{Field, Lint};

/// The comment that marks a page as generated.
const NOTE: &str = "<!-- Written by hack/reference. -->";

/// The most nested fields in one table. A larger section is split by its own sections.
const MOST_ROWS: usize = 70;

/// Returns the page with the help of every command, under the headings of `--help`.
pub(super) fn commands() -> String {
    // The width is fixed, so that the page does not depend on the terminal.
    let mut root = help::command()
        .disable_help_subcommand(true)
        .term_width(100);
    root.build();
    let mut page = format!(
        "# Commands\n\n{NOTE}\n\nThis page has the `--help` text of every command. The global options \
         work with every command, and are listed only once.\n\n{}",
        code_block(&root.render_help().to_string())
    );
    for (heading, names) in HEADINGS {
        page += &format!("\n## {heading}\n");
        for name in names {
            page.extend(root.find_subcommand(name).map(command_sections));
        }
    }
    page
}

/// Returns a section with a command's help, without the global options, and one for each subcommand.
fn command_sections(command: &Command) -> String {
    let mut local = command.clone().mut_args(|argument| {
        let is_hidden = argument.is_global_set() || argument.is_hide_set();
        argument.hide(is_hidden)
    });
    let title = command.get_bin_name().unwrap_or(command.get_name());
    let mut text = format!(
        "\n### {title}\n\n{}",
        code_block(&local.render_help().to_string())
    );
    let children = command
        .get_subcommands()
        .filter(|child| !child.is_hide_set());
    text.extend(children.map(command_sections));
    text
}

fn code_block(text: &str) -> String {
    let lines = Vec::from_iter(text.trim_end().lines().map(str::trim_end));
    format!("```text\n{}\n```\n", lines.join("\n"))
}

/// Returns the page that explains every warning and error.
pub(super) fn warnings() -> String {
    let mut page = format!(
        "# Warnings and errors\n\n{NOTE}\n\n\
         Every warning and error has a name. A warning shows its name in brackets, as in \
         `warning[unknown-key]`, and `installer validate --output json` gives the name of each \
         problem. To read an entry of this page in the terminal, run `installer explain NAME`.\n\n\
         ## Problems that you can allow\n\n\
         A warning does not stop the command, unless you pass `--deny-warnings`. Some entries in this \
         table are errors, which do stop it. To ignore either kind, add its name to `allow` in \
         [the config](config-file.md), or pass `--allow NAME`.\n\n\
         | Name | Meaning |\n|---|---|\n"
    );
    for lint in Lint::ALL {
        page += &format!("| `{}` | {} |\n", lint.name(), lint.explanation());
    }
    page += "\n## Errors that you must fix\n\n`allow` does not apply to these errors.\n\n\
             | Name | Meaning |\n|---|---|\n";
    for (name, meaning) in errors::ALL {
        page += &format!("| `{name}` | {meaning} |\n");
    }
    page
}

/// Returns the page that describes every field of the config, with one table for each section.
pub(super) fn fields() -> String {
    format!(
        "# Config fields\n\n{NOTE}\n\n\
         This page lists every field of `install-config.yaml`. In a path, `[]` marks a list: \
         `compute[].name` is the `name` of each item of `compute`. To read about a field in the \
         terminal, run `installer explain FIELD`. [The config file](config-file.md) describes the \
         file's syntax, and how to keep secrets out of it.\n\n## Top-level fields\n{}",
        field_tables(Field::root())
    )
}

/// Returns the table of the fields below `section`. If there are too many, the table has only the
/// direct children, and each child with fields of its own follows under a heading.
fn field_tables(section: &Field) -> String {
    let nested = nested_fields(section);
    if nested.len() <= MOST_ROWS {
        return table(nested);
    }
    let mut text = table(section.children());
    for child in section.children() {
        if !nested_fields(child).is_empty() {
            let level = if child.path.contains('.') {
                "###"
            } else {
                "##"
            };
            text += &format!("\n{level} `{}`\n{}", child.path, field_tables(child));
        }
    }
    text
}

/// Returns the fields below `parent` at any depth. Fields that are listed at another path are left
/// out.
fn nested_fields(parent: &Field) -> Vec<&'static Field> {
    let children = parent
        .children()
        .iter()
        .filter(|_| parent.same_as().is_none());
    children
        .flat_map(|child| [vec![child], nested_fields(child)].concat())
        .collect()
}

fn table<'a>(fields: impl IntoIterator<Item = &'a Field>) -> String {
    let mut table = String::from("\n| Field | Type | Meaning |\n|---|---|---|\n");
    for field in fields {
        let meaning = describe(field).replace('*', r"\*");
        table += &format!("| `{}` | {} | {meaning} |\n", field.path, type_name(field));
    }
    table
}
