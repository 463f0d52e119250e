//! Unpacks what a host has sent, in memory. The host is not trusted.

use flate2::read::MultiGzDecoder;
use std::{
    collections::BTreeMap,
    io::{self, Read},
};

/// How much one host's files may hold together.
const MAX_BYTES: u64 = 256 << 20;
const MAX_PATH_BYTES: usize = 512;

/// The text of each file of one host, by its relative path.
pub(super) type Files = BTreeMap<String, String>;

/// Returns the whole files in a series of .tar.gz archives, and the error that ended the reading,
/// if any. Links, devices and files with an unsafe path are dropped.
pub(super) fn unpack(archives: &[u8]) -> (Files, Option<io::Error>) {
    let mut files = Files::new();
    if archives.is_empty() {
        return (files, None);
    }
    let mut unpacked = MultiGzDecoder::new(archives).take(MAX_BYTES);
    let mut error = read_files(&mut unpacked, &mut files).err();
    if unpacked.limit() == 0 {
        let problem = format!("it is larger than {} MiB", MAX_BYTES >> 20);
        error = Some(io::Error::other(problem));
    }
    (files, error)
}

fn read_files(unpacked: impl Read, files: &mut Files) -> io::Result<()> {
    let mut archive = tar::Archive::new(unpacked);
    archive.set_ignore_zeros(true);
    for entry in archive.entries()? {
        let mut entry = entry?;
        let path = safe_path(&entry.path_bytes());
        let Some(path) = path.filter(|_| entry.header().entry_type().is_file()) else {
            continue;
        };
        let mut bytes = Vec::new();
        // A file that is cut off may end in half a secret, which would not be recognised.
        if entry.read_to_end(&mut bytes)? as u64 != entry.size() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        files.insert(path, String::from_utf8_lossy(&bytes).into_owned());
    }
    Ok(())
}

/// Returns a path with `_` for each unusual character, or `None` if it could lead out of its folder.
fn safe_path(path: &[u8]) -> Option<String> {
    let is_usual = |letter: char| letter.is_ascii_alphanumeric() || "/._-@:+=".contains(letter);
    let path = String::from_utf8_lossy(path.strip_prefix(b"./").unwrap_or(path));
    let path = path.replace(|letter| !is_usual(letter), "_");
    let is_plain = path.split('/').all(|part| !["", ".", ".."].contains(&part));
    (is_plain && path.len() <= MAX_PATH_BYTES).then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use flate2::{Compression, write::GzEncoder};
    use tar::EntryType;

    fn archive(path: &str, kind: EntryType, content: &[u8]) -> Vec<u8> {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_entry_type(kind);
        header.set_size(content.len() as u64);
        header.set_cksum();
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
        archive.append(&header, content).unwrap();
        archive.into_inner().unwrap().finish().unwrap()
    }

    #[test]
    fn keeps_only_regular_files_that_stay_in_their_folder() {
        let paths = [
            "./a/b.log",
            "../up",
            "a/../../up",
            "/root",
            r"..\c",
            "d\x1b[2J",
        ];
        let mut archives = paths
            .map(|path| archive(path, EntryType::Regular, b"text"))
            .concat();
        archives.extend(archive("link", EntryType::Symlink, b""));
        let (files, error) = unpack(&archives);
        assert_eq!(Vec::from_iter(files.keys()), [".._c", "a/b.log", "d__2J"]);
        assert!(error.is_none());
    }

    #[test]
    fn keeps_the_files_before_a_cut() {
        let mut archives = archive("whole", EntryType::Regular, b"text");
        archives.extend(&archive("cut", EntryType::Regular, &[b'a'; 4000])[..2000]);
        let (files, error) = unpack(&archives);
        assert_eq!(Vec::from_iter(files.keys()), ["whole"]);
        assert!(error.is_some());
    }
}
