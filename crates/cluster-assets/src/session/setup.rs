//! Finds and reads what a session starts from.

use super::{options::Options, upstream::file::is_unimported};
use crate::foundation::{environment::Environment, overrides::Overrides};
use asset_graph::{Access, Diagnostic, Error, Result, Store, exists, real_path};
use install_config::{Context, FILE_NAME, Lint, Loaded};
use jiff::Timestamp;
use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
    sync::LazyLock,
    thread,
};

const MISNAMED: [&str; 4] = [
    "install-config.yml",
    "install-config.yaml.txt",
    "install-config.json",
    "install_config.yaml",
];

/// Whether a directory has a config. One under another name is an error, since a config that is
/// written beside it would hide it.
pub fn has_config(dir: &Path) -> Result<bool> {
    if exists(&dir.join(FILE_NAME))? {
        return Ok(true);
    }
    for path in MISNAMED.map(|name| dir.join(name)) {
        if exists(&path)? {
            let fault = Diagnostic::error("is not read", format!("rename it to {FILE_NAME}"));
            return Err(fault.in_file(path.display()).into());
        }
    }
    Ok(false)
}

/// The absolute path without links of a file that need not exist. A pipe such as `/dev/fd/63` keeps its own.
pub(super) fn resolve(path: &Path) -> Result<PathBuf> {
    match real_path(path) {
        Err(error) if yaml::is_absence(&error) => Ok(path.into()),
        result => result.map_err(|error| Error::unreadable(path, error)),
    }
}

pub(super) fn require_config(dir: &Path) -> Result<()> {
    if has_config(dir)? {
        return Ok(());
    }
    if is_unimported(dir) {
        let problem = format!(
            "there is no {FILE_NAME}, but openshift-install has run in {}",
            dir.display()
        );
        return Err(
            Diagnostic::error(problem, "take the directory over with `installer import`").into(),
        );
    }
    let fix = "name its folder with --dir, or write one with `installer create install-config` or \
               `--example openshift`";
    Err(Diagnostic::error(
        format!("there is no {}", dir.join(FILE_NAME).display()),
        fix,
    )
    .into())
}

pub(super) fn open_store(options: &Options, access: Access) -> Result<Store> {
    let programs = options.environment.programs();
    Store::open_with(&options.dir, options.secrets.as_deref(), access, programs)
}

pub(super) fn require_no_identity(store: &Store) -> Result<()> {
    if !store.has_identity() {
        return Ok(());
    }
    let fix = "there is nothing to import here; to import anew, copy openshift-install's files to an empty directory";
    Err(Diagnostic::error(
        "this directory already has an identity of this program's, which is never overwritten",
        fix,
    )
    .named("identity")
    .into())
}

pub(super) fn read_config(dir: &Path) -> Result<Vec<u8>> {
    let path = dir.join(FILE_NAME);
    yaml::read_file(&path).map_err(|error| {
        let fault = Diagnostic::error(format!("cannot be read: {error}"), "correct the file");
        fault.in_file(path.display()).caused_by(error).into()
    })
}

/// `adjust` adds to the context what the options and the overrides do not say.
pub(super) fn load_config(
    options: &Options,
    bytes: &[u8],
    overrides: &Overrides,
    adjust: impl FnOnce(&mut Context),
) -> Loaded {
    let variable = |name: &str| options.environment.get(name).map(String::from);
    let mut context = Context::new(&options.dir);
    context.environment = &variable;
    context.programs = options.environment.programs();
    context.strict = options.strict;
    overrides.inform(&mut context);
    adjust(&mut context);
    install_config::load(bytes, &context)
}

/// The time that `INSTALLER_NOW` sets, with its warning.
pub(super) fn overridden_clock(
    environment: &Environment,
) -> Result<Option<(Timestamp, Diagnostic)>> {
    let Some(text) = environment.get("INSTALLER_NOW") else {
        return Ok(None);
    };
    let now: Timestamp = text.parse().map_err(|error| {
        Diagnostic::error(
            "INSTALLER_NOW is not a time",
            "write one such as 2030-01-31T12:00:00Z",
        )
        .caused_by(error)
    })?;
    let problem = format!("INSTALLER_NOW is set: taking the time to be {now}");
    Ok(Some((
        now,
        Lint::ClockOverridden.warning(problem, "unset INSTALLER_NOW outside tests"),
    )))
}

/// Tells this build of the program from any other, by its content: Nix and container images give
/// every file one date. A program that cannot read itself uses no cache.
pub(super) static BUILD_ID: LazyLock<String> =
    LazyLock::new(|| checksum_of_program().unwrap_or_else(|_| Timestamp::now().to_string()));

/// Has the program read while the config is.
pub(super) fn prepare_build_id() {
    drop(thread::Builder::new().spawn(|| LazyLock::force(&BUILD_ID)));
}

/// What precedes a linker's checksum of the whole program: the type and the owner of its ELF note.
const LINKER_NOTE: &[u8] = b"\x03\0\0\0GNU\0";
/// With that note, this is enough to read. It also has the templates, should they be patched in place.
const HEAD_BYTES: u64 = 3 << 20;

fn checksum_of_program() -> io::Result<String> {
    let file = File::open(std::env::current_exe()?)?;
    let size = file.metadata()?.len();
    let mut reader = BufReader::with_capacity(1 << 16, file).take(size);
    let mut first_page = reader.fill_buf()?.windows(LINKER_NOTE.len()).take(4096);
    if first_page.any(|bytes| bytes == LINKER_NOTE) {
        reader.set_limit(HEAD_BYTES);
    }
    let mut checksum = crc32fast::Hasher::new();
    while let chunk @ [_, ..] = reader.fill_buf()? {
        checksum.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(format!(
        "{} {size} {:08x}",
        env!("CARGO_PKG_VERSION"),
        checksum.finalize()
    ))
}
