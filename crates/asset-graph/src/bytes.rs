//! The content of a file, hashed once and shared by everything that holds it.

pub(crate) mod line_ends;

use crate::{bytes::line_ends::unix, fingerprint::Fingerprint};
use std::{borrow::Cow, fmt, ops::Deref, sync::Arc};

/// A file's content with its precomputed SHA-256 hashes. Clones share one allocation.
#[derive(Clone)]
pub(crate) struct Bytes(Arc<Content>);

/// The allocation that the clones of a [`Bytes`] share.
struct Content {
    bytes: Box<[u8]>,
    fingerprint: Fingerprint,
    checksum: Fingerprint,
}

impl Bytes {
    /// Converts `bytes`, but returns a clone of an entry of `known` if one has the same content. A
    /// file's old, new and on-disk versions are usually equal, so this saves memory and hashing.
    pub(crate) fn sharing(bytes: Vec<u8>, known: &[Option<&Self>]) -> Self {
        match known.iter().flatten().find(|known| known[..] == bytes) {
            Some(&equal) => equal.clone(),
            None => bytes.into(),
        }
    }

    /// Returns the SHA-256 of the exact content.
    pub(crate) fn fingerprint(&self) -> Fingerprint {
        self.0.fingerprint.clone()
    }

    /// Returns the SHA-256 of the content with Unix line ends. It stays the same when git converts
    /// the line ends.
    pub(crate) fn checksum(&self) -> Fingerprint {
        self.0.checksum.clone()
    }

    /// Returns whether the two contents are equal apart from their line ends.
    pub(crate) fn equals_ignoring_line_ends(&self, other: &Self) -> bool {
        self.0.checksum == other.0.checksum
    }

    /// Returns whether the content is empty or all zero bytes, which is how a power cut can leave a
    /// file that was not yet synced to disk.
    pub(crate) fn is_blank(&self) -> bool {
        self.iter().all(|byte| *byte == 0)
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0.bytes
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        let fingerprint = Fingerprint::of_bytes(&bytes);
        let checksum = match unix(&bytes) {
            Cow::Owned(unix) => Fingerprint::of_bytes(&unix),
            Cow::Borrowed(_) => fingerprint.clone(),
        };
        Self(Arc::new(Content {
            bytes: bytes.into(),
            fingerprint,
            checksum,
        }))
    }
}

impl From<&[u8]> for Bytes {
    fn from(bytes: &[u8]) -> Self {
        bytes.to_vec().into()
    }
}

impl Default for Bytes {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl PartialEq for Bytes {
    fn eq(&self, other: &Self) -> bool {
        self.0.fingerprint == other.0.fingerprint
    }
}

impl Eq for Bytes {}

impl fmt::Debug for Bytes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} bytes", self.len())
    }
}

#[test]
fn equal_contents_share_one_allocation() {
    let known = Bytes::from(b"a\n".to_vec());
    let [equal, converted] =
        ["a\n", "a\r\n"].map(|text| Bytes::sharing(text.into(), &[None, Some(&known)]));
    assert!(Arc::ptr_eq(&equal.0, &known.0));
    assert!(converted != known && converted.equals_ignoring_line_ends(&known));
}
