//! `manual`, a hidden command: generates the man pages and the pages in `docs/reference/`.

mod man_pages;
mod reference;

use crate::failure::Result;
use asset_graph::Error;
use std::{fs, io, path::Path};

pub(super) fn run(dir: &Path) -> Result {
    Ok(write(dir).map_err(|error| Error::cannot("write in", dir, error))?)
}

fn write(dir: &Path) -> io::Result<()> {
    man_pages::write_all(&dir.join("man1"))?;
    fs::write(dir.join("commands.md"), reference::commands())?;
    fs::write(dir.join("config-fields.md"), reference::fields())?;
    fs::write(dir.join("warnings.md"), reference::warnings())
}
