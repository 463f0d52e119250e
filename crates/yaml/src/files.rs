//! Reads files of any kind, within the program's limit on their size.

use std::{fs::File, io, io::Read, path::Path};

/// The most that is read from one file, or unpacked from one archive.
pub const MAX_FILE_BYTES: u64 = 64 << 20;

/// A whole file, unless it is past [`MAX_FILE_BYTES`].
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > MAX_FILE_BYTES {
        return Err(too_large());
    }
    // `read_to_end` alone would take it in small pieces.
    let mut bytes = vec![0; size as usize];
    let length = file.read(&mut bytes)?;
    bytes.truncate(length);
    read_into(bytes, file)
}

/// Whether an error says that nothing is at a path. Any other error leaves that open.
pub fn is_absence(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// False only if the system says that nothing is at a path. After any other error the caller goes
/// on to read the file, and so reports that error instead of passing the file over.
pub fn may_exist(path: &Path) -> bool {
    !path.metadata().is_err_and(|error| is_absence(&error))
}

/// All that a reader gives, unless that is past [`MAX_FILE_BYTES`].
pub fn read_limited(reader: impl Read) -> io::Result<Vec<u8>> {
    read_into(Vec::new(), reader)
}

fn read_into(mut bytes: Vec<u8>, reader: impl Read) -> io::Result<Vec<u8>> {
    reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(too_large());
    }
    Ok(bytes)
}

fn too_large() -> io::Error {
    let message = format!("larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}
