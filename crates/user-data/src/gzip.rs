//! Compresses and decompresses gzip data in memory.

use crate::{Error, failed};
use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use std::io::Write;

/// A file in user-data is gzipped only if it has more bytes than this. For a smaller file, staying
/// readable is worth more than the bytes saved.
pub(crate) const MIN_BYTES_TO_COMPRESS: usize = 1500;

/// Returns whether `bytes` start with gzip's magic number.
pub(crate) fn is_compressed(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// Compresses `bytes` at the best level. The header has no timestamp, so equal input gives equal
/// output.
pub(crate) fn compress(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder
        .write_all(bytes)
        .and_then(|()| encoder.finish())
        .map_err(failed)
}

/// Decompresses gzip data. Fails if it is corrupt, or expands to more than [`yaml::read_limited`]
/// allows.
pub(crate) fn decompress(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    yaml::read_limited(MultiGzDecoder::new(bytes))
        .map_err(|error| Error::Input(format!("cannot unpack the gzip data: {error}")))
}

/// Applies `change` to `bytes`. Gzipped input is decompressed first, and the result gzipped again.
/// If `change` alters nothing, the input is returned byte for byte.
pub(crate) fn edit_content(
    bytes: &[u8],
    change: impl FnOnce(&[u8]) -> Result<Vec<u8>, Error>,
) -> Result<Vec<u8>, Error> {
    if !is_compressed(bytes) {
        return change(bytes);
    }
    let decompressed = decompress(bytes)?;
    let changed = change(&decompressed)?;
    if changed == decompressed {
        Ok(bytes.into())
    } else {
        compress(&changed)
    }
}
