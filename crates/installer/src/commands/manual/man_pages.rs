//! Writes one man page for each command, with the headings and examples of `--help`.

use crate::cli::{
    Cli, examples,
    help::{EXIT_STATUSES, HEADINGS, summary},
};
use clap::{Command, CommandFactory};
use clap_mangen::{
    Man,
    roff::{Roff, bold, roman},
};
use std::{fs, io, path::Path};

pub(super) fn write_all(dir: &Path) -> io::Result<()> {
    fs::create_dir_all(dir)?;
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    write(&root, "", dir)
}

/// Writes the pages of `command` and its subcommands. `path` is the command's words after the
/// program's name.
fn write(command: &Command, path: &str, dir: &Path) -> io::Result<()> {
    let man = Man::new(command.clone());
    let mut page = Vec::new();
    title(command).to_writer(&mut page)?;
    man.render_name_section(&mut page)?;
    synopsis_section(command).to_writer(&mut page)?;
    man.render_description_section(&mut page)?;
    if path.is_empty() {
        commands_section(command).to_writer(&mut page)?;
    } else if command.get_subcommands().any(|child| !child.is_hide_set()) {
        man.render_subcommands_section(&mut page)?;
    }
    man.render_options_section(&mut page)?;
    if command.get_after_help().is_some() {
        man.render_extra_section(&mut page)?;
    }
    examples_section(path).to_writer(&mut page)?;
    if path.is_empty() {
        exit_status_section().to_writer(&mut page)?;
        man.render_version_section(&mut page)?;
    }
    let file = man.get_filename();
    fs::write(dir.join(&file), page)?;
    for alias in command.get_visible_aliases() {
        let alias_file = file.replace(command.get_name(), alias);
        fs::write(dir.join(alias_file), format!(".so man1/{file}\n"))?;
    }
    for child in command
        .get_subcommands()
        .filter(|child| !child.is_hide_set())
    {
        write(
            child,
            format!("{path} {}", child.get_name()).trim_start(),
            dir,
        )?;
    }
    Ok(())
}

/// Returns the page's header. Its middle is empty, since a long name would overlap any text there.
fn title(command: &Command) -> Roff {
    const EMPTY: &str = r#""""#;
    let name = command.get_display_name().unwrap_or(command.get_name());
    let source = concat!("installer ", env!("CARGO_PKG_VERSION"));
    let mut roff = Roff::new();
    roff.control("TH", [name, "1", EMPTY, source, EMPTY]);
    roff
}

/// Returns the usage lines of `--help`.
fn synopsis_section(command: &Command) -> Roff {
    let usage = command.clone().render_usage().to_string();
    let mut roff = Roff::new();
    roff.control("SH", ["SYNOPSIS"]);
    for line in usage.trim_start_matches("Usage:").lines() {
        roff.text([bold(line.trim())]).control("br", []);
    }
    roff
}

fn commands_section(root: &Command) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["COMMANDS"]);
    for (heading, names) in HEADINGS {
        roff.control("SS", [heading]);
        for name in names {
            roff.control("TP", [])
                .text([bold(format!("installer-{name}")), roman("(1)")])
                .text([roman(summary(root, name))]);
        }
    }
    roff
}

fn examples_section(path: &str) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["EXAMPLES"]);
    for example in examples::of(path) {
        roff.control("TP", [])
            .text([roman(format!("{}:", example.purpose))])
            .text([bold(example.line)]);
    }
    roff
}

fn exit_status_section() -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["EXIT STATUS"]);
    for (status, meaning) in EXIT_STATUSES {
        roff.control("TP", [])
            .text([bold(status.to_string())])
            .text([roman(meaning)]);
    }
    roff
}
