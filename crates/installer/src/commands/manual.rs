//! `manual`, a hidden command: generates the man pages and the pages in `docs/reference/`.

use super::explain::{describe, type_name};
use crate::{cli::Cli, failure::Result};
use asset_graph::Error;
use clap::{Command, CommandFactory};
use install_config::{Field, Lint};
use std::{fs, path::Path};

/// The comment that marks a page as generated.
const NOTE: &str = "<!-- Written by hack/reference. -->";

pub(super) fn run(folder: &Path) -> Result {
    let mut command = Cli::command().disable_help_subcommand(true);
    command.build();
    let commands = format!("# Commands\n\n{NOTE}\n{}", commands(&mut command, true));
    let fields = format!(
        "# Config fields\n\n{NOTE}\n\n[The config](config-file.md) says how the file is read. \
         `installer explain FIELD` prints the same as this page.\n\n\
         | Field | Type | Meaning |\n|---|---|---|\n{}",
        fields(Field::root())
    );
    let pages = [
        ("commands.md", commands),
        ("config-fields.md", fields),
        ("warnings.md", warnings()),
    ];
    Ok(write(folder, pages).map_err(|error| Error::cannot("write in", folder, error))?)
}

fn write(folder: &Path, pages: [(&str, String); 3]) -> std::io::Result<()> {
    fs::create_dir_all(folder.join("man1"))?;
    clap_mangen::generate_to(Cli::command(), folder.join("man1"))?;
    for (name, text) in pages {
        fs::write(folder.join(name), text)?;
    }
    Ok(())
}

/// Returns the Markdown reference page that lists every warning with its explanation.
fn warnings() -> String {
    let mut page = format!(
        "# Warnings\n\n{NOTE}\n\n[The config](config-file.md#warnings) says how to silence or deny \
         them. `installer explain NAME` prints the same as this page.\n\n\
         | Name | Why it exists |\n|---|---|\n"
    );
    for lint in Lint::ALL {
        page += &format!("| `{}` | {} |\n", lint.name(), lint.explanation());
    }
    page
}

/// Returns a Markdown section with a command's help, and one for each subcommand. The global
/// options are included only if `is_top`, which marks the root command.
fn commands(command: &mut Command, is_top: bool) -> String {
    let help = command.render_help().to_string();
    let help = if is_top {
        &help
    } else {
        help.split("\nGlobal options:").next().unwrap_or_default()
    };
    let lines: String = help
        .trim_end()
        .lines()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect();
    let section = format!(
        "\n## {}\n\n```text\n{lines}```\n",
        command.get_bin_name().unwrap_or(command.get_name())
    );
    section
        + &command
            .get_subcommands_mut()
            .filter(|child| !child.is_hide_set())
            .map(|child| commands(child, false))
            .collect::<String>()
}

/// Returns a Markdown table row for each config field below `parent`, at any depth.
fn fields(parent: &Field) -> String {
    let row = |field: &Field| {
        let children = if field.same_as().is_some() {
            String::new()
        } else {
            fields(field)
        };
        format!(
            "| `{}` | {} | {} |\n{children}",
            field.path,
            type_name(field),
            describe(field).replace('*', r"\*")
        )
    };
    parent.children().iter().map(row).collect()
}
