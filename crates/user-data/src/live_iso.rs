//! Works out whether an Ignition config fits in CoreOS's live ISO.

use crate::{Error, failed};
use liblzma::{
    stream::{Check, Filters, LzmaOptions, Stream},
    write::XzEncoder,
};
use std::io::Write;

/// The number of bytes that the live ISO reserves for a compressed Ignition config.
pub const CAPACITY: usize = 256 * 1024;
/// The bytes to allow for the cpio archive in which coreos-installer puts the config.
const ARCHIVE_BYTES: usize = 512;
/// The size of xz's dictionary. coreos-installer's is 256 times as large, which would take most of a
/// run's memory. Similar hosts stand next to each other, so it would gain almost nothing.
const DICTIONARY_BYTES: u32 = 256 * 1024;

/// Returns the number of bytes that `config` takes in the live ISO, where `coreos-installer iso
/// ignition embed` stores it with `xz -9`.
pub fn embedded_size(config: &[u8]) -> Result<usize, Error> {
    let mut options = LzmaOptions::new_preset(9).map_err(failed)?;
    options.dict_size(DICTIONARY_BYTES);
    let stream = Stream::new_stream_encoder(Filters::new().lzma2(&options), Check::Crc32);
    let mut encoder = XzEncoder::new_stream(Vec::new(), stream.map_err(failed)?);
    encoder.write_all(config).map_err(failed)?;
    Ok(encoder.finish().map_err(failed)?.len() + ARCHIVE_BYTES)
}
