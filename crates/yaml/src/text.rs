//! From files and bytes to text.

use crate::Error;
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

/// The fault of a text in which git has left a conflict.
pub fn conflict_marker(bytes: &[u8]) -> Option<Error> {
    let mut lines = bytes.split(|byte| *byte == b'\n');
    let index = lines.position(|line| line.starts_with(b"<<<<<<< "))?;
    lines.find(|line| line.starts_with(b">>>>>>> "))?;
    let fix = "settle it, and remove the lines with <<<<<<<, ======= and >>>>>>>";
    Some(Error::with_fix(
        index + 1,
        "git has left a conflict here",
        fix,
    ))
}

/// UTF-8, or UTF-16 with a byte order mark, as text with Unix line ends.
pub fn decode(bytes: &[u8]) -> Result<String, Error> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    match text
        .lines()
        .position(|line| line.contains('\0') || malformed && line.contains('\u{fffd}'))
    {
        Some(index) => Err(Error::with_fix(
            index + 1,
            "the text is not UTF-8",
            "save the file as UTF-8",
        )),
        None => Ok(text.replace("\r\n", "\n")),
    }
}

/// The text of each document, with the line at which it starts.
pub fn split(text: &str) -> Vec<(usize, &str)> {
    let is_marker = |line: &str, marker| {
        line.strip_prefix(marker)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))
    };
    let mut parts = Vec::new();
    let (mut first_line, mut start, mut offset, mut has_content) = (1, 0, 0, false);
    let mut previous = "";
    for (index, line) in text.split_inclusive('\n').enumerate() {
        // Comments and directives before a marker belong to the document after it.
        if has_content && (is_marker(line, "---") || is_marker(previous, "...")) {
            parts.push((first_line, &text[start..offset]));
            (first_line, start, has_content) = (index + 1, offset, false);
        }
        has_content |= !line.trim().is_empty() && !line.trim_start().starts_with(['#', '%']);
        offset += line.len();
        previous = line;
    }
    parts.push((first_line, &text[start..]));
    parts
}
