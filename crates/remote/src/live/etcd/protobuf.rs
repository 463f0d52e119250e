//! Picks strings and nested messages out of a Protocol Buffers message, by their field numbers.
//! etcd stores its entries in that format, and Kubernetes its objects.

use std::collections::BTreeMap;

/// An encoded message. Reading stops at the first byte that is malformed.
#[derive(Clone, Copy, Default)]
pub(super) struct Message<'a>(pub(super) &'a [u8]);

impl<'a> Message<'a> {
    /// Returns the string or message in the field `number`. An absent one is empty.
    pub(super) fn field(self, number: u64) -> Self {
        self.repeated(number).next().unwrap_or_default()
    }

    /// Returns the map of strings in the field `number`.
    pub(super) fn map(self, number: u64) -> BTreeMap<String, String> {
        let entry = |entry: Self| (entry.field(1).text(), entry.field(2).text());
        self.repeated(number).map(entry).collect()
    }

    pub(super) fn text(self) -> String {
        String::from_utf8_lossy(self.0).into_owned()
    }

    fn repeated(mut self, number: u64) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            loop {
                let tag = self.take_number()?;
                let length = match tag & 7 {
                    0 => self.take_number().map(|_| 0)?,
                    1 => 8,
                    2 => usize::try_from(self.take_number()?).ok()?,
                    5 => 4,
                    _ => return None,
                };
                let value = self.0.split_off(..length)?;
                if tag == number << 3 | 2 {
                    return Some(Self(value));
                }
            }
        })
    }

    /// Removes a number from the start. Each byte holds seven bits, and says whether more follow.
    fn take_number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.0.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }
}
