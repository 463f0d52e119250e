//! Reads the entries of one bucket from a bbolt database, the file in which etcd stores its data.
//!
//! The file is a B+ tree of pages. It is read page by page and never written, since it may be a
//! user's only backup, and several gigabytes long.

use std::{fs::File, io, os::unix::fs::FileExt};

const MAGIC: u64 = 0xED0C_DAED;
/// The length of a page's header, of each element in a page, and of a bucket's header.
const HEADER: usize = 16;
const BRANCH_PAGE: u64 = 1;
const LEAF_PAGE: u64 = 2;

/// A bbolt database that is open for reading.
pub(super) struct Database<'a> {
    file: &'a File,
    length: u64,
    page_size: u64,
    /// The number of the root page of the tree of buckets.
    root: u64,
}

impl<'a> Database<'a> {
    /// Opens the database in the first `length` bytes of `file`.
    pub(super) fn open(file: &'a File, length: u64) -> io::Result<Self> {
        let first = Meta::read(file, 0)?;
        let second = Meta::read(file, first.page_size)?;
        let newest = std::cmp::max_by_key(first, second, |meta| meta.transaction);
        Ok(Self {
            file,
            length,
            page_size: newest.page_size,
            root: newest.root,
        })
    }

    /// Calls `visit` with the key and the value of each entry of the bucket `name`, in key order.
    pub(super) fn for_each(
        &self,
        name: &[u8],
        visit: &mut dyn FnMut(&[u8], &[u8]),
    ) -> io::Result<()> {
        let mut bucket = None;
        self.walk(self.page(self.root)?, &mut |key, value| {
            if key == name {
                bucket = Some(value.to_vec());
            }
        })?;
        let bucket = bucket.ok_or_else(malformed)?;
        // A small bucket has no root page, and holds its only page after its header.
        let page = match number(&bucket, 0, 8)? {
            0 => bucket.get(HEADER..).ok_or_else(malformed)?.to_vec(),
            root => self.page(root)?,
        };
        self.walk(page, visit)
    }

    fn walk(&self, mut page: Vec<u8>, visit: &mut dyn FnMut(&[u8], &[u8])) -> io::Result<()> {
        let mut pending = Vec::new();
        // No page occurs twice in a tree. Counting them ends a cycle in a damaged file.
        let mut unread = self.length;
        loop {
            let count = number(&page, 10, 2)? as usize;
            let elements = (1..=count).map(|index| index * HEADER);
            match number(&page, 8, 2)? {
                BRANCH_PAGE => {
                    for element in elements.rev() {
                        unread = unread.checked_sub(self.page_size).ok_or_else(malformed)?;
                        pending.push(number(&page, element + 8, 8)?);
                    }
                }
                LEAF_PAGE => {
                    for element in elements {
                        let field = |offset| number(&page, element + offset, 4).map(|n| n as usize);
                        let (key, key_length) = (element.saturating_add(field(4)?), field(8)?);
                        let value = slice(&page, key.saturating_add(key_length), field(12)?)?;
                        visit(slice(&page, key, key_length)?, value);
                    }
                }
                _ => return Err(malformed()),
            }
            match pending.pop() {
                Some(id) => page = self.page(id)?,
                None => return Ok(()),
            }
        }
    }

    /// Reads the page `id`, with the pages into which it overflows.
    fn page(&self, id: u64) -> io::Result<Vec<u8>> {
        let start = id.saturating_mul(self.page_size);
        let left = self.length.checked_sub(start).ok_or_else(malformed)?;
        let header = read_at(self.file, start, HEADER)?;
        let length = (number(&header, 12, 4)? + 1).saturating_mul(self.page_size);
        if length > left {
            return Err(malformed());
        }
        read_at(self.file, start, length as usize)
    }
}

/// One of the first two pages. Transactions write them in turn.
struct Meta {
    page_size: u64,
    root: u64,
    transaction: u64,
}

impl Meta {
    fn read(file: &File, start: u64) -> io::Result<Self> {
        let page = read_at(file, start, 72)?;
        let meta = Self {
            page_size: number(&page, 24, 4)?,
            root: number(&page, 32, 8)?,
            transaction: number(&page, 64, 8)?,
        };
        if number(&page, 16, 4)? != MAGIC || meta.page_size < 512 {
            return Err(malformed());
        }
        Ok(meta)
    }
}

fn read_at(file: &File, start: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    file.read_exact_at(&mut bytes, start)?;
    Ok(bytes)
}

fn slice(bytes: &[u8], start: usize, length: usize) -> io::Result<&[u8]> {
    let rest = bytes.get(start..).ok_or_else(malformed)?;
    rest.get(..length).ok_or_else(malformed)
}

/// Reads a little-endian number of `length` bytes.
fn number(bytes: &[u8], start: usize, length: usize) -> io::Result<u64> {
    let bytes = slice(bytes, start, length)?.iter().rev();
    Ok(bytes.fold(0, |number, &byte| number << 8 | u64::from(byte)))
}

fn malformed() -> io::Error {
    io::Error::new(
        io::ErrorKind::InvalidData,
        "it does not contain an etcd database",
    )
}
