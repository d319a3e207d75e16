//! Little-endian records: checked reading, and writing.

use std::fmt::Display;
use std::io::{Read, Write};

use flate2::bufread::ZlibDecoder;
use flate2::write::ZlibEncoder;
use glam::Vec3;

use crate::ReadError;

/// What Perfect World's file layer puts in front of some binary files.
pub(crate) const CLIENT_MARK: &[u8] = b"MOXB";

pub(crate) fn words(values: impl IntoIterator<Item = u32>) -> Vec<u8> {
    values.into_iter().flat_map(u32::to_le_bytes).collect()
}

pub(crate) fn floats(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    words(values.into_iter().map(f32::to_bits))
}

/// `bytes`, after their 32-bit length.
pub(crate) fn sized(bytes: &[u8]) -> Vec<u8> {
    [&words([bytes.len() as u32]), bytes].concat()
}

/// What [`Cursor::inflate`] reads.
pub(crate) fn deflated(bytes: &[u8]) -> Vec<u8> {
    let mut stream = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    let packed = stream.write_all(bytes).and_then(|()| stream.finish()).expect("memory can be written to");
    [words([packed.len() as u32, bytes.len() as u32]), packed].concat()
}

/// A position in a file's bytes. Each read says what it is for, so that a cut file names what it lacks.
#[derive(Clone, Debug)]
pub(crate) struct Cursor<'a> {
    file: &'a str,
    rest: &'a [u8],
    offset: usize,
}

macro_rules! numbers {
    ($($kind:ident),*) => {$(
        pub(crate) fn $kind(&mut self, what: &str) -> Result<$kind, ReadError> {
            self.array(what).map($kind::from_le_bytes)
        }
    )*};
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(file: &'a str, bytes: &'a [u8]) -> Self {
        Self { file, rest: bytes, offset: 0 }
    }

    pub(crate) fn error(&self, cause: impl Display) -> ReadError {
        ReadError::new(self.file, cause)
    }

    /// The bytes not yet read.
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Steps over `tag` if it comes next.
    pub(crate) fn eat(&mut self, tag: &[u8]) -> bool {
        self.rest.starts_with(tag) && self.take(tag.len(), "a tag").is_ok()
    }

    pub(crate) fn take(&mut self, size: usize, what: &str) -> Result<&'a [u8], ReadError> {
        let Some((taken, rest)) = self.rest.split_at_checked(size) else {
            let offset = self.offset;
            let left = self.rest.len();
            return Err(self.error(format_args!(
                "cut short or damaged: {size} bytes are needed for {what} at offset {offset}, and {left} are left"
            )));
        };
        self.rest = rest;
        self.offset += size;
        Ok(taken)
    }

    pub(crate) fn array<const N: usize>(&mut self, what: &str) -> Result<[u8; N], ReadError> {
        let mut array = [0; N];
        array.copy_from_slice(self.take(N, what)?);
        Ok(array)
    }

    /// `count` records of `N` bytes each.
    pub(crate) fn records<const N: usize>(&mut self, count: usize, what: &str) -> Result<&'a [[u8; N]], ReadError> {
        Ok(self.take(count.saturating_mul(N), what)?.as_chunks().0)
    }

    /// A 32-bit count of items of at least `item_size` bytes, checked against the bytes left so that it is safe to
    /// allocate for.
    pub(crate) fn count(&mut self, item_size: usize, what: &str) -> Result<usize, ReadError> {
        let count = self.u32(what)? as usize;
        if count.saturating_mul(item_size) > self.rest.len() {
            let left = self.rest.len();
            return Err(self.error(format_args!("cut short or damaged: {what} is {count}, but {left} bytes are left")));
        }
        Ok(count)
    }

    /// A compressed length, an inflated length of at most `limit_mib`, and a zlib stream.
    pub(crate) fn inflate(&mut self, limit_mib: u64) -> Result<Vec<u8>, ReadError> {
        let packed = self.u32("the compressed length")?;
        let size = u64::from(self.u32("the inflated length")?);
        if size > limit_mib << 20 {
            return Err(
                self.error(format_args!("it claims to inflate to {size} bytes, over the limit of {limit_mib} MiB"))
            );
        }
        let mut inflated = Vec::new();
        let mut stream = ZlibDecoder::new(self.take(packed as usize, "the compressed data")?).take(size + 1);
        stream.read_to_end(&mut inflated).map_err(|error| self.error(format_args!("damaged: {error}")))?;
        if inflated.len() as u64 != size {
            return Err(self.error(format_args!("damaged: it does not inflate to the {size} bytes that it claims")));
        }
        Ok(inflated)
    }

    /// `count` floats, which may not be finite.
    pub(crate) fn floats(&mut self, count: usize, what: &str) -> Result<Vec<f32>, ReadError> {
        Ok(self.records(count, what)?.iter().copied().map(f32::from_le_bytes).collect())
    }

    /// Refuses anything that is left.
    pub(crate) fn end(&self) -> Result<(), ReadError> {
        match self.rest.len() {
            0 => Ok(()),
            left => Err(self.error(format_args!("damaged: {left} bytes follow its end"))),
        }
    }

    /// Three floats, which may not be finite.
    pub(crate) fn vec3(&mut self, what: &str) -> Result<Vec3, ReadError> {
        Ok(Vec3::new(self.f32(what)?, self.f32(what)?, self.f32(what)?))
    }

    numbers!(u8, u16, i16, u32, i32, f32);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_file_names_what_it_lacks() {
        let mut cursor = Cursor::new("a.bin", &[1, 0, 0, 0, 9]);
        assert_eq!(cursor.u32("the version"), Ok(1));
        let error = cursor.u32("the width").unwrap_err().to_string();
        assert_eq!(error, "a.bin: cut short or damaged: 4 bytes are needed for the width at offset 4, and 1 are left");
    }

    #[test]
    fn a_count_must_fit_the_bytes_left() {
        let bytes = [2, 0, 0, 0, 7, 7, 7, 7];
        assert_eq!(Cursor::new("a.bin", &bytes).count(2, "the count"), Ok(2));
        assert!(Cursor::new("a.bin", &bytes).count(3, "the count").is_err());
    }
}
