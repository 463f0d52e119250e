use crate::{Error, failed};
use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use std::io::Write;

/// Below this, packing saves less than it costs in legibility.
pub(crate) const MIN_BYTES_TO_COMPRESS: usize = 1500;

pub(crate) fn is_compressed(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// With time stamp 0, so that equal input gives equal bytes.
pub(crate) fn compress(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder
        .write_all(bytes)
        .and_then(|()| encoder.finish())
        .map_err(failed)
}

pub(crate) fn decompress(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    yaml::read_limited(MultiGzDecoder::new(bytes))
        .map_err(|error| Error::Input(format!("cannot unpack the gzip data: {error}")))
}

/// Changes what is inside, and keeps it packed if it was.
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
