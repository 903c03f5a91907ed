//! The binary form: a header, then instructions of an opcode and operand words.

use rspirv::spirv::{MAGIC_NUMBER, Op};

use crate::error::{Error, Result, ensure, error};

pub(crate) const HEADER_WORDS: usize = 5;
/// The largest module that is read, debug information included.
pub(crate) const MAX_SPIRV_BYTES: usize = 4 << 20;

#[cold]
pub(crate) fn damaged(what: impl std::fmt::Display) -> Error {
    error!(Shader, "damaged SPIR-V: {what}")
}

#[cold]
pub(crate) fn unsupported(what: impl std::fmt::Display) -> Error {
    error!(Shader, "an effect cannot use {what}")
}

/// Returns [`damaged`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::shader::spirv::damaged(format_args!($($message)+)));
        }
    };
}
pub(crate) use require;

/// The words of `bytes`, or `None` if they do not start as SPIR-V of either byte order does.
pub(crate) fn words_of(bytes: &[u8]) -> Result<Option<Vec<u32>>> {
    let (words, rest) = bytes.as_chunks::<4>();
    let read = match words.first() {
        Some(&first) if u32::from_le_bytes(first) == MAGIC_NUMBER => u32::from_le_bytes,
        Some(&first) if u32::from_be_bytes(first) == MAGIC_NUMBER => u32::from_be_bytes,
        _ => return Ok(None),
    };
    let len = bytes.len();
    ensure!(len <= MAX_SPIRV_BYTES, Limit, "{len} bytes of SPIR-V pass the limit of {MAX_SPIRV_BYTES}");
    require!(rest.is_empty(), "{len} bytes are not a whole number of words");
    Ok(Some(words.iter().copied().map(read).collect()))
}

/// An instruction's opcode and operands.
#[derive(Clone, Copy)]
pub(crate) struct Raw<'a> {
    pub op: Op,
    pub operands: &'a [u32],
}

impl<'a> Raw<'a> {
    pub fn get(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| damaged(format_args!("Op{:?} is too short", self.op)))
    }

    pub fn from(&self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The string that starts at operand `index`, and the operands after it.
    pub fn string(&self, index: usize) -> (String, &'a [u32]) {
        let bytes = self.from(index).iter().flat_map(|word| word.to_le_bytes());
        let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        (String::from_utf8_lossy(&bytes).into_owned(), self.from(index + bytes.len() / 4 + 1))
    }
}

/// Splits a module into its instructions.
pub(crate) fn instructions(words: &[u32]) -> Result<Vec<Raw<'_>>> {
    require!(words.len() >= HEADER_WORDS && words[0] == MAGIC_NUMBER, "the header is incomplete");
    let mut rest = &words[HEADER_WORDS..];
    let mut found = Vec::new();
    while let Some(&first) = rest.first() {
        let (len, opcode) = ((first >> 16) as usize, first & 0xffff);
        let at = words.len() - rest.len();
        require!((1..=rest.len()).contains(&len), "the instruction at word {at} has a wrong length");
        let op = Op::from_u32(opcode).ok_or_else(|| damaged(format_args!("unknown opcode at word {at}")))?;
        found.push(Raw { op, operands: &rest[1..len] });
        rest = &rest[len..];
    }
    Ok(found)
}

/// Appends an instruction whose operands are `parts`, one after another.
pub(crate) fn push_instruction(out: &mut Vec<u32>, op: Op, parts: &[&[u32]]) {
    let len = 1 + parts.iter().map(|part| part.len() as u32).sum::<u32>();
    out.push(len << 16 | op as u32);
    parts.iter().for_each(|part| out.extend_from_slice(part));
}

/// A string as operands.
pub(crate) fn string_words(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(text.len() / 4 * 4 + 4, 0);
    bytes.as_chunks::<4>().0.iter().copied().map(u32::from_le_bytes).collect()
}
