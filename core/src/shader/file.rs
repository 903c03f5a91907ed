//! A compiled shader as a file.
//!
//! All numbers are little-endian: the magic number, then `u32`s for the format version and the flags, then
//! the name, the fragment's SPIR-V and the vertex's, each after its length in bytes as a `u32`, and last a
//! `u64` checksum of all before it. Names and initialisers are in the SPIR-V.
//!
//! Version 2 adds the flags of the sites. A shader that has neither is written as version 1, which every release reads.

use super::spirv::words_of;
use super::{Conventions, Site};
use crate::error::{Result, ensure, error};

const MAGIC: &[u8; 8] = b"\x89PPSHAD\n";
const NEWEST_VERSION: u32 = 2;
/// The flags, each a field of [`Conventions`].
const OPENGL: u32 = 1;
const ORIGIN_UPPER_LEFT: u32 = 2;
const SITES: [(Site, u32); 2] = [(Site::Shadertoy, 4), (Site::GlTransitions, 8)];

/// All that a shader is made from.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Compiled {
    pub name: String,
    pub conventions: Conventions,
    pub fragment: Vec<u32>,
    pub vertex: Option<Vec<u32>>,
}

/// FNV-1a.
fn checksum(bytes: &[u8]) -> [u8; 8] {
    let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, mix).to_le_bytes()
}

fn take_u32(bytes: &mut &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?))
}

fn take_section<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = take_u32(bytes)?;
    bytes.split_off(..len as usize)
}

impl Compiled {
    pub fn to_bytes(&self) -> Vec<u8> {
        let bytes_of = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
        let Conventions { opengl, origin_upper_left, site } = self.conventions;
        let flags = (OPENGL * u32::from(opengl)) | (ORIGIN_UPPER_LEFT * u32::from(origin_upper_left));
        let header = match SITES.iter().find(|(known, _)| Some(*known) == site) {
            Some((_, flag)) => [NEWEST_VERSION, flags | flag],
            None => [1, flags],
        };
        let mut out = [&MAGIC[..], &bytes_of(&header)].concat();
        let vertex = self.vertex.as_deref().unwrap_or_default();
        for section in [self.name.as_bytes(), &bytes_of(&self.fragment), &bytes_of(vertex)] {
            out.extend((section.len() as u32).to_le_bytes());
            out.extend(section);
        }
        out.extend(checksum(&out));
        out
    }

    /// `None` if the bytes do not start with the magic number.
    pub fn from_bytes(bytes: &[u8]) -> Result<Option<Self>> {
        let Some(mut rest) = bytes.strip_prefix(MAGIC) else { return Ok(None) };
        let damaged = || error!(Shader, "the compiled shader is damaged or cut short");
        let version = take_u32(&mut rest).ok_or_else(damaged)?;
        ensure!(
            (1..=NEWEST_VERSION).contains(&version),
            Shader,
            "the compiled shader has format version {version}, and this library reads 1 to {NEWEST_VERSION}: \
             compile it again"
        );
        let flags = take_u32(&mut rest).ok_or_else(damaged)?;
        let mut section = || take_section(&mut rest).ok_or_else(damaged);
        let (name, fragment, vertex) = (section()?, section()?, section()?);
        let (fragment, vertex) = (words_of(fragment)?.ok_or_else(damaged)?, words_of(vertex)?);
        if rest != checksum(&bytes[..bytes.len() - rest.len()]) {
            return Err(damaged());
        }
        let name = String::from_utf8_lossy(name).into_owned();
        let conventions = Conventions {
            opengl: flags & OPENGL != 0,
            origin_upper_left: flags & ORIGIN_UPPER_LEFT != 0,
            site: SITES.iter().find(|(_, flag)| flags & flag != 0).map(|&(site, _)| site),
        };
        Ok(Some(Self { name, conventions, fragment, vertex }))
    }
}
