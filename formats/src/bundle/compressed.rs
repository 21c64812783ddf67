//! A compressed bundle: a header, then a plain bundle as one zlib or Zstandard stream.

use std::io::Read;

use md5::{Digest, Md5};
use nom::Parser;
use nom::bytes::complete::{tag, take};
use nom::number::complete::le_u16;

use super::Error;
use crate::elf::{self, MAX_FILE_SIZE};

pub(super) const MAGIC: &[u8] = b"CCOB";
const HASH_SIZE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compression {
    /// Of the header, 1 to 3.
    pub version: u16,
    pub method: Method,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Zlib = 0,
    Zstd = 1,
}

/// How many bytes a header has for the size with itself, and for the size when decompressed.
fn size_widths(version: u16) -> Result<(usize, usize), Error> {
    match version {
        1 => Ok((0, 4)),
        2 => Ok((4, 4)),
        3 => Ok((8, 8)),
        _ => Err(Error::Damaged(format!("unknown version {version} of the compressed format"))),
    }
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

/// How many bytes the bundles of a file may give in all.
pub(super) fn allowance(file_size: usize) -> u64 {
    (256 << 20) + 1000 * file_size as u64
}

/// A bundle of which only the header has been read.
pub(super) struct Compressed<'a> {
    pub compression: Compression,
    /// With the header. Version 1 does not state it.
    pub stored_size: Option<usize>,
    header_size: usize,
    plain_size: u64,
    hash: &'a [u8],
    stream: &'a [u8],
}

impl<'a> Compressed<'a> {
    pub fn read(bytes: &'a [u8], allowance: &mut u64) -> Result<Self, Error> {
        let cut_off = |_: nom::Err<()>| Error::Damaged("its header is cut off".into());
        let (rest, (_, version, method)) = (tag(MAGIC), le_u16, le_u16).parse(bytes).map_err(cut_off)?;
        let (stored_width, plain_width) = size_widths(version)?;
        let mut sizes = (take(stored_width).map(number), take(plain_width).map(number), take(HASH_SIZE));
        let (rest, (stored_size, plain_size, hash)) = sizes.parse(rest).map_err(cut_off)?;
        let unknown = || Error::Damaged(format!("unknown compression method {method}"));
        let method =
            [Method::Zlib, Method::Zstd].into_iter().find(|&known| known as u16 == method).ok_or_else(unknown)?;
        if plain_size > MAX_FILE_SIZE.min(*allowance) {
            return Err(Error::ExpandsTooFar(plain_size));
        }
        *allowance -= plain_size;
        let header_size = bytes.len() - rest.len();
        let stored_size = Some(stored_size as usize).filter(|size| (header_size..=bytes.len()).contains(size));
        let stream = &bytes[header_size..stored_size.unwrap_or(bytes.len())];
        Ok(Self { compression: Compression { version, method }, stored_size, header_size, plain_size, hash, stream })
    }

    /// Returns the plain bundle, and the size that the compressed one takes.
    pub fn decompress(&self) -> Result<(Vec<u8>, usize), Error> {
        let mut rest = self.stream;
        let plain = decompress(self.compression.method, &mut rest, self.plain_size);
        let plain = plain.map_err(|error| Error::Damaged(error.to_string()))?;
        if plain.len() as u64 != self.plain_size || Md5::digest(&plain)[..HASH_SIZE] != *self.hash {
            return Err(Error::Damaged("its contents do not match its header".into()));
        }
        Ok((plain, self.header_size + self.stream.len() - rest.len()))
    }
}

/// Leaves `stream` at the end of the compressed data.
fn decompress(method: Method, stream: &mut &[u8], size: u64) -> std::io::Result<Vec<u8>> {
    let decoder: Box<dyn Read> = match method {
        Method::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(stream)),
        Method::Zstd => Box::new(ruzstd::decoding::StreamingDecoder::new(stream).map_err(std::io::Error::other)?),
    };
    let mut plain = Vec::new();
    // The size may be wrong, and then the vector grows as far as needed.
    let _ = plain.try_reserve_exact(size as usize);
    decoder.take(size + 1).read_to_end(&mut plain)?;
    Ok(plain)
}

pub(super) fn write(plain: &[u8], Compression { version, method }: Compression) -> Result<Vec<u8>, Error> {
    let mut stream = Vec::new();
    match method {
        Method::Zlib => {
            let mut encoder = flate2::bufread::ZlibEncoder::new(plain, flate2::Compression::best());
            encoder.read_to_end(&mut stream).map_err(|error| Error::Damaged(error.to_string()))?;
        }
        Method::Zstd => ruzstd::encoding::compress(plain, &mut stream, ruzstd::encoding::CompressionLevel::Fastest),
    }
    let (stored_width, plain_width) = size_widths(version)?;
    let start = [MAGIC, &version.to_le_bytes(), &(method as u16).to_le_bytes()].concat();
    let stored_size = (start.len() + stored_width + plain_width + HASH_SIZE + stream.len()) as u64;
    if stored_size.max(plain.len() as u64) >= MAX_FILE_SIZE {
        return Err(elf::Error::TooLarge.into());
    }
    let stored_size = stored_size.to_le_bytes();
    let plain_size = (plain.len() as u64).to_le_bytes();
    let hash = Md5::digest(plain);
    Ok([&start, &stored_size[..stored_width], &plain_size[..plain_width], &hash[..HASH_SIZE], &stream].concat())
}
