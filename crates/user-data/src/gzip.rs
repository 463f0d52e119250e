use crate::{Error, failed};
use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use std::{
    collections::BTreeMap,
    io::Write,
    sync::{Mutex, PoisonError},
};

/// Below this, packing saves less than it costs in legibility.
pub(crate) const WORTHWHILE_BYTES: usize = 1500;

pub(crate) fn is_packed(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// With time stamp 0, so that equal input gives equal bytes.
pub(crate) fn pack(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder
        .write_all(bytes)
        .and_then(|()| encoder.finish())
        .map_err(failed)
}

/// The same, for what every pool and every host with a `node` has again: the first few small files are packed once.
pub(crate) fn pack_once(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    const MOST_FILES: usize = 16;
    const MOST_BYTES: usize = 16 << 10;
    static KNOWN: Mutex<BTreeMap<Vec<u8>, Vec<u8>>> = Mutex::new(BTreeMap::new());

    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(packed) = known.get(bytes) {
        return Ok(packed.clone());
    }
    if known.len() >= MOST_FILES || bytes.len() > MOST_BYTES {
        drop(known);
        return pack(bytes);
    }
    let packed = pack(bytes)?;
    known.insert(bytes.into(), packed.clone());
    Ok(packed)
}

pub(crate) fn unpack(bytes: &[u8]) -> Result<Vec<u8>, Error> {
    yaml::read_limited(MultiGzDecoder::new(bytes))
        .map_err(|error| Error::Input(format!("cannot unpack the gzip data: {error}")))
}

/// Changes what is inside, and keeps it packed if it was.
pub(crate) fn through(
    bytes: &[u8],
    change: impl FnOnce(&[u8]) -> Result<Vec<u8>, Error>,
) -> Result<Vec<u8>, Error> {
    if !is_packed(bytes) {
        return change(bytes);
    }
    let inside = unpack(bytes)?;
    let changed = change(&inside)?;
    if changed == inside {
        Ok(bytes.into())
    } else {
        pack(&changed)
    }
}

#[test]
fn packing_once_gives_the_same_bytes_for_any_number_of_files() {
    for number in (0..40).chain(0..40) {
        let content = number.to_string().repeat(number * 300);
        assert_eq!(
            pack_once(content.as_bytes()).unwrap(),
            pack(content.as_bytes()).unwrap()
        );
    }
}
