//! Reads files of any kind, within the program's limit on their size.

use std::{fs::File, io, io::Read, path::Path};

/// The largest number of bytes that this crate reads from one file or stream, such as standard
/// input or decompressed user-data.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// Reads a whole file. Fails with `FileTooLarge` if it is larger than [`MAX_FILE_BYTES`].
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > MAX_FILE_BYTES {
        return Err(too_large());
    }
    // Read the known size in one call, since `read_to_end` would take it in small pieces.
    let mut bytes = vec![0; size as usize];
    let length = file.read(&mut bytes)?;
    bytes.truncate(length);
    read_into(bytes, file)
}

/// Returns whether an I/O error means that the path does not exist. After any other error, such as
/// a lack of permission, the file may exist.
pub fn is_absence(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// Returns `false` only if the OS reports that nothing is at `path`. Any other error, such as a
/// lack of permission, gives `true`, so that the caller tries to read the file and reports that
/// error instead of skipping the file.
pub fn may_exist(path: &Path) -> bool {
    !path.metadata().is_err_and(|error| is_absence(&error))
}

/// Reads to the end of `reader`. Fails with `FileTooLarge` if it gives more than
/// [`MAX_FILE_BYTES`].
pub fn read_limited(reader: impl Read) -> io::Result<Vec<u8>> {
    read_into(Vec::new(), reader)
}

/// Appends the rest of `reader` to `bytes`, and fails if the total exceeds [`MAX_FILE_BYTES`].
fn read_into(mut bytes: Vec<u8>, reader: impl Read) -> io::Result<Vec<u8>> {
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    Ok(bytes)
}

/// Returns the `FileTooLarge` error for input over [`MAX_FILE_BYTES`].
fn too_large() -> io::Error {
    let message = format!("larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}
