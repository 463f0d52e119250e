//! Writes a CD image (ISO 9660, also known as ECMA-119) with a few files in its root directory.
//!
//! File names are stored as both Rock Ridge and Joliet names. Every timestamp is fixed, so the same
//! files give the same bytes.

use crate::{Error, failed};

const SECTOR_BYTES: usize = 2048;

// The layout of the image, as the first sector of each part. Sectors 0 to 15 are the system area.
/// The sector of the ISO image at which the volume descriptors start. There is one for each
/// [`Tree`].
const DESCRIPTORS: u32 = 16;
/// The sector of the ISO image that marks the end of the volume descriptors.
const TERMINATOR: u32 = DESCRIPTORS + 2;
/// The sector of the ISO image at which the path tables start. Each [`Tree`] has a little-endian
/// and a big-endian one.
const PATH_TABLES: u32 = TERMINATOR + 1;
/// The sector of the ISO image at which the root directories start. There is one for each [`Tree`].
const ROOTS: u32 = PATH_TABLES + 4;
/// The sector of the ISO image at which the files' contents start.
const FILES: u32 = ROOTS + 2;

/// The size in bytes of an ISO 9660 path table whose only entry is the root directory.
const PATH_TABLE_BYTES: u32 = 10;
/// The standard identifier and the version, which follow the type byte of every volume descriptor.
const DESCRIPTOR_MAGIC: &[u8] = b"CD001\x01";
const TERMINATOR_TYPE: u8 = 0xff;
/// The name that ISO 9660 uses for a directory's `.` entry.
const CURRENT_DIRECTORY: &[u8] = &[0];
/// The name that ISO 9660 uses for a directory's `..` entry.
const PARENT_DIRECTORY: &[u8] = &[1];

/// The byte offsets of the fields in a volume descriptor.
mod offset {
    pub(super) const TYPE: usize = 0;
    pub(super) const MAGIC: usize = 1;
    pub(super) const SYSTEM_ID: usize = 8;
    pub(super) const VOLUME_ID: usize = 40;
    pub(super) const VOLUME_SECTORS: usize = 80;
    pub(super) const ESCAPE_SEQUENCES: usize = 88;
    pub(super) const VOLUME_SET_SIZE: usize = 120;
    pub(super) const VOLUME_SEQUENCE_NUMBER: usize = 124;
    pub(super) const BLOCK_SIZE: usize = 128;
    pub(super) const PATH_TABLE_SIZE: usize = 132;
    pub(super) const LITTLE_ENDIAN_PATH_TABLE: usize = 140;
    pub(super) const BIG_ENDIAN_PATH_TABLE: usize = 148;
    pub(super) const ROOT_RECORD: usize = 156;
    /// The offset of a volume descriptor's seven text fields, such as the publisher, which are all
    /// left blank.
    pub(super) const OTHER_IDS: usize = 190;
    /// The offset of a volume descriptor's creation, modification, expiration and effective dates.
    pub(super) const DATES: usize = 813;
    pub(super) const FILE_STRUCTURE_VERSION: usize = 881;
}

/// One of the ISO image's two directory trees, which list the same files under differently encoded
/// names. The discriminant is the order in which the trees' descriptors, path tables and root
/// directories are stored.
#[derive(Clone, Copy, PartialEq)]
enum Tree {
    /// The standard ISO 9660 directory tree, with short upper-case names. Rock Ridge entries add
    /// the full names.
    Primary = 0,
    /// The Joliet directory tree, which has the full file names in UTF-16.
    Joliet = 1,
}

/// Where a file's or a directory's content is in the ISO image: its first sector and its length.
struct Extent {
    sector: u32,
    bytes: u32,
}

/// Returns an ISO 9660 CD image with the volume label `label` that holds `files`, each a name and
/// its content. The names must be sorted, ASCII, and differ in their first eight characters.
pub fn image(label: &str, files: &[(&str, &[u8])]) -> Result<Vec<u8>, Error> {
    let (mut extents, mut end) = (Vec::new(), FILES);
    for (name, content) in files {
        let bytes = u32::try_from(content.len()).map_err(failed)?;
        extents.push((*name, Extent { sector: end, bytes }));
        end += bytes.div_ceil(SECTOR_BYTES as u32);
    }
    let mut image = vec![0; end as usize * SECTOR_BYTES];
    let mut put = |sector: u32, bytes: &[u8]| {
        image[sector as usize * SECTOR_BYTES..][..bytes.len()].copy_from_slice(bytes)
    };
    for tree in [Tree::Primary, Tree::Joliet] {
        let root = ROOTS + tree as u32;
        put(DESCRIPTORS + tree as u32, &descriptor(tree, label, end));
        // A path table entry: the name's length, no extended attributes, the sector, and the
        // parent's number.
        let tables = PATH_TABLES + 2 * tree as u32;
        put(
            tables,
            &[&[1, 0][..], &root.to_le_bytes(), &1u16.to_le_bytes()].concat(),
        );
        put(
            tables + 1,
            &[&[1, 0][..], &root.to_be_bytes(), &1u16.to_be_bytes()].concat(),
        );
        let directory = root_directory(tree, &extents);
        if directory.len() > SECTOR_BYTES {
            return Err(failed("too many files for one image"));
        }
        put(root, &directory);
    }
    put(TERMINATOR, &[&[TERMINATOR_TYPE], DESCRIPTOR_MAGIC].concat());
    for ((_, extent), (_, content)) in extents.iter().zip(files) {
        put(extent.sector, content);
    }
    Ok(image)
}

/// Returns the name and content of each file in an image that [`image`] has written, or `None` if
/// `bytes` are not such an image.
pub(crate) fn files(bytes: &[u8]) -> Option<Vec<(String, &[u8])>> {
    // The byte offsets of the fields in a directory record.
    const SECTOR: usize = 2;
    const LENGTH: usize = 10;
    const NAME_LENGTH: usize = 32;
    let from_sector = |sector: u32| bytes.get((sector as usize).checked_mul(SECTOR_BYTES)?..);
    let magic = from_sector(DESCRIPTORS)?.get(offset::MAGIC..)?;
    magic.strip_prefix(DESCRIPTOR_MAGIC)?;
    let mut records = from_sector(ROOTS + Tree::Joliet as u32)?.get(..SECTOR_BYTES)?;
    let mut files = Vec::new();
    while let Some(&length) = records.first().filter(|length| **length > 0) {
        let (record, rest) = records.split_at_checked(length.into())?;
        records = rest;
        let number = |at: usize| Some(u32::from_le_bytes(*record.get(at..)?.first_chunk()?));
        let (&name_length, name) = record.get(NAME_LENGTH..)?.split_first()?;
        let name = name.get(..name_length.into())?;
        if ![CURRENT_DIRECTORY, PARENT_DIRECTORY].contains(&name) {
            let units = name.as_chunks().0.iter().copied().map(u16::from_be_bytes);
            let content = from_sector(number(SECTOR)?)?.get(..number(LENGTH)? as usize)?;
            files.push((String::from_utf16(&Vec::from_iter(units)).ok()?, content));
        }
    }
    (!files.is_empty()).then_some(files)
}

/// Encodes a number twice, little-endian and then big-endian, as ISO 9660 stores most numbers.
fn both_endian_u32(number: u32) -> Vec<u8> {
    [number.to_le_bytes(), number.to_be_bytes()].concat()
}

fn both_endian_u16(number: u16) -> Vec<u8> {
    [number.to_le_bytes(), number.to_be_bytes()].concat()
}

/// Encodes text for an ISO directory tree: unchanged for the primary tree, and as big-endian UTF-16
/// for Joliet.
fn encode_text(tree: Tree, text: &str) -> Vec<u8> {
    match tree {
        Tree::Primary => text.into(),
        Tree::Joliet => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

fn root_extent(tree: Tree) -> Extent {
    Extent {
        sector: ROOTS + tree as u32,
        bytes: SECTOR_BYTES as u32,
    }
}

/// Returns the ISO 9660 volume descriptor for `tree`. `label` is the volume label, and `sectors`
/// the size of the whole image.
fn descriptor(tree: Tree, label: &str, sectors: u32) -> Vec<u8> {
    const ID_BYTES: usize = 32;
    const UNSPECIFIED_DATE: &[u8] = b"0000000000000000\0";
    let padded = |text: &str, length: usize| {
        encode_text(tree, &format!("{text:length$}"))[..length].to_vec()
    };
    // Joliet is a supplementary descriptor, whose escape sequence announces UCS-2.
    let (descriptor_type, escape_sequences) = match tree {
        Tree::Primary => (1, ""),
        Tree::Joliet => (2, "%/E"),
    };
    let tables = PATH_TABLES + 2 * tree as u32;
    let fields = [
        (offset::TYPE, vec![descriptor_type]),
        (offset::MAGIC, DESCRIPTOR_MAGIC.into()),
        (offset::SYSTEM_ID, padded("", ID_BYTES)),
        (offset::VOLUME_ID, padded(label, ID_BYTES)),
        (offset::VOLUME_SECTORS, both_endian_u32(sectors)),
        (offset::ESCAPE_SEQUENCES, escape_sequences.into()),
        (offset::VOLUME_SET_SIZE, both_endian_u16(1)),
        (offset::VOLUME_SEQUENCE_NUMBER, both_endian_u16(1)),
        (offset::BLOCK_SIZE, both_endian_u16(SECTOR_BYTES as u16)),
        (offset::PATH_TABLE_SIZE, both_endian_u32(PATH_TABLE_BYTES)),
        (
            offset::LITTLE_ENDIAN_PATH_TABLE,
            tables.to_le_bytes().into(),
        ),
        (
            offset::BIG_ENDIAN_PATH_TABLE,
            (tables + 1).to_be_bytes().into(),
        ),
        (
            offset::ROOT_RECORD,
            directory_record(CURRENT_DIRECTORY, &root_extent(tree), &[]),
        ),
        (
            offset::OTHER_IDS,
            padded("", offset::DATES - offset::OTHER_IDS),
        ),
        (offset::DATES, UNSPECIFIED_DATE.repeat(4)),
        (offset::FILE_STRUCTURE_VERSION, vec![1]),
    ];
    let mut bytes = vec![0; SECTOR_BYTES];
    for (offset, field) in fields {
        bytes[offset..][..field.len()].copy_from_slice(&field);
    }
    bytes
}

/// Returns the bytes of the ISO root directory for `tree`: a record each for `.`, `..` and every
/// file.
fn root_directory(tree: Tree, files: &[(&str, Extent)]) -> Vec<u8> {
    const DIRECTORY_MODE: u32 = 0o40555;
    const FILE_MODE: u32 = 0o100444;
    let extensions = |entries: &[Vec<u8>]| match tree {
        Tree::Primary => entries.concat(),
        Tree::Joliet => Vec::new(),
    };
    // The SP and ER entries of the first record tell a reader that the tree uses Rock Ridge.
    let first_entries = [
        rock_ridge_entry(b"SP", &[0xbe, 0xef, 0]),
        posix_attributes(DIRECTORY_MODE),
        rock_ridge_entry(b"ER", b"\x0a\0\0\x01RRIP_1991A"),
    ];
    let root = root_extent(tree);
    let mut directory = directory_record(CURRENT_DIRECTORY, &root, &extensions(&first_entries));
    directory.extend(directory_record(
        PARENT_DIRECTORY,
        &root,
        &extensions(&[posix_attributes(DIRECTORY_MODE)]),
    ));
    for (name, extent) in files {
        let identifier = match tree {
            Tree::Primary => format!("{:.8}.;1", name.to_uppercase().replace('-', "_")).into(),
            Tree::Joliet => encode_text(tree, name),
        };
        let long_name = rock_ridge_entry(b"NM", &[&[0], name.as_bytes()].concat());
        directory.extend(directory_record(
            &identifier,
            extent,
            &extensions(&[posix_attributes(FILE_MODE), long_name]),
        ));
    }
    directory
}

/// Returns a Rock Ridge entry: its signature, its whole length, the version 1, and `data`.
fn rock_ridge_entry(signature: &[u8; 2], data: &[u8]) -> Vec<u8> {
    [signature, &[data.len() as u8 + 4, 1][..], data].concat()
}

/// Returns the Rock Ridge entry for a file that has this mode and one link, and is owned by root.
fn posix_attributes(mode: u32) -> Vec<u8> {
    let (links, user, group) = (1, 0, 0);
    rock_ridge_entry(
        b"PX",
        &[mode, links, user, group].map(both_endian_u32).concat(),
    )
}

/// Returns the ISO 9660 directory record for one file or directory. `identifier` is its encoded
/// name, `extent` the location of its content, and `extensions` its Rock Ridge entries.
fn directory_record(identifier: &[u8], extent: &Extent, extensions: &[u8]) -> Vec<u8> {
    const FIRST_DAY_OF_2000: [u8; 7] = [100, 1, 1, 0, 0, 0, 0];
    const DIRECTORY_FLAG: u8 = 2;
    let is_directory = [CURRENT_DIRECTORY, PARENT_DIRECTORY].contains(&identifier);
    let flags = if is_directory { DIRECTORY_FLAG } else { 0 };
    let mut record = [
        &[0, 0][..], // The record's length, which is set below, and no extended attributes.
        &both_endian_u32(extent.sector),
        &both_endian_u32(extent.bytes),
        &FIRST_DAY_OF_2000,
        &[flags, 0, 0],      // The zeros say that the file is not interleaved.
        &both_endian_u16(1), // The volume's sequence number.
        &[identifier.len() as u8],
        identifier,
    ]
    .concat();
    record.resize(record.len().next_multiple_of(2), 0);
    record.extend(extensions);
    record.resize(record.len().next_multiple_of(2), 0);
    record[0] = record.len() as u8;
    record
}
