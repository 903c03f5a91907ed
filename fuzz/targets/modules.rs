//! Several SPIR-V modules in one input.

const MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();

/// Each module, from its magic number up to the next.
pub fn split(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let next = bytes.chunks(4).skip(1).position(|word| word == MAGIC);
        bytes
            .split_off(..next.map_or(bytes.len(), |words| 4 * (words + 1)))
            .filter(|module| module.starts_with(&MAGIC))
    })
}
