//! Identifies the running build of the program, so that it does not reuse outputs that another
//! build has cached.

use jiff::Timestamp;
use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    sync::LazyLock,
    thread,
};

/// The type and the owner of the ELF note in which the linker stores its hash of the whole program.
const LINKER_NOTE: &[u8] = b"\x03\0\0\0GNU\0";
/// How many bytes of the executable to checksum if it has a GNU build ID. This prefix holds that ID
/// and also the embedded scripts, in case somebody patches them in place. Reading the whole file
/// would slow a rerun.
const HEAD_BYTES: u64 = 3 << 20;

/// An ID of the running executable: its version, size and checksum. Cached outputs are reused only
/// under the same ID.
///
/// The file's date would not do, because Nix and container images give every file the same date. If
/// the executable cannot be read, the ID is the current time, so nothing cached is reused.
pub(super) static BUILD_ID: LazyLock<String> =
    LazyLock::new(|| checksum_of_program().unwrap_or_else(|_| Timestamp::now().to_string()));

/// Starts computing [`BUILD_ID`] on another thread, while the caller reads the config.
pub(super) fn start_reading() {
    drop(thread::Builder::new().spawn(|| LazyLock::force(&BUILD_ID)));
}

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
