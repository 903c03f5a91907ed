//! A file of `ppgraph compile` is refused, or makes a shader that links and can be written again.

#![no_main]

mod linked;

/// The file with its checksum put right, or nothing behind that check would be reached.
fn mended(file: &[u8]) -> Vec<u8> {
    let body = &file[..file.len().saturating_sub(8)];
    let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    [body, &body.iter().fold(0xcbf2_9ce4_8422_2325, mix).to_le_bytes()].concat()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Anything else would be taken for GLSL.
    if !bytes.starts_with(b"\x89PPSHAD\n") {
        return;
    }
    if let Some(shader) = linked::load(bytes, None).or_else(|| linked::load(&mended(bytes), None)) {
        assert_eq!(linked::load(&shader.to_bytes(), None).as_ref(), Some(&shader));
        linked::check(&[shader], &[]);
    }
});
