//! Callgrind's client requests. Each is a run of instructions that does nothing on a real processor.

#![allow(unsafe_code)]

const FIRST_REQUEST: u64 = (b'C' as u64) << 24 | (b'T' as u64) << 16;
const TOGGLE_COLLECT: u64 = FIRST_REQUEST + 2;
const START_INSTRUMENTATION: u64 = FIRST_REQUEST + 4;
const STOP_INSTRUMENTATION: u64 = FIRST_REQUEST + 5;

/// Counts what `work` does on this thread, under `--instr-atstart=no --collect-atstart=no`.
pub fn count<T>(work: impl FnOnce() -> T) -> T {
    request(START_INSTRUMENTATION);
    request(TOGGLE_COLLECT);
    let result = work();
    request(TOGGLE_COLLECT);
    request(STOP_INSTRUMENTATION);
    result
}

fn request(code: u64) {
    let arguments = [code, 0, 0, 0, 0, 0];
    std::hint::black_box(&arguments);
    // SAFETY: the rotations add up to whole turns, and Valgrind writes only the result's register.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!(
            "rol rdi, 3; rol rdi, 13; rol rdi, 61; rol rdi, 51; xchg rbx, rbx",
            in("rax") &arguments,
            out("rdx") _,
        );
    }
    // SAFETY: likewise.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!(
            "ror x12, x12, #3\nror x12, x12, #13\nror x12, x12, #51\nror x12, x12, #61\norr x10, x10, x10",
            in("x4") &arguments,
            out("x3") _,
        );
    }
}
