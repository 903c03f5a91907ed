//! Reads and writes what C points to. `what` is always the name that an error gives the argument or field.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;

use ppgraph::Result;

/// A larger `struct_size` was never set by a header.
const MAX_STRUCT_SIZE: usize = 4096;
/// No array of the API has a use for more items. A larger count is refused before anything is read.
const MAX_COUNT: u32 = 1 << 16;

/// Makes an error from the name of an `ErrorKind` and a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        ppgraph::Error::new(ppgraph::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an error unless the condition holds.
macro_rules! require {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            return Err($crate::raw::error!($($error)+));
        }
    };
}

/// Implements [`Tagged`] for `repr(C)` structs of numbers, raw pointers and optional function pointers.
macro_rules! tagged {
    ($($name:ty),+) => {$(
        const _: () = assert!(std::mem::offset_of!($name, struct_size) == 0);
        // SAFETY: the tag is first, and such fields may hold any bits.
        unsafe impl $crate::raw::Tagged for $name {
            const NAME: &str = stringify!($name);
        }
    )+};
}

/// The result of `body` if the library is built with a feature, and otherwise an error.
macro_rules! with_feature {
    ($feature:literal, $body:expr) => {{
        #[cfg(feature = $feature)]
        let result = $body;
        #[cfg(not(feature = $feature))]
        let result = Err($crate::raw::error!(Unsupported, "this build lacks the `{}` feature", $feature));
        result
    }};
}

pub(crate) use {error, require, tagged, with_feature};

/// A struct that may grow.
///
/// # Safety
///
/// It starts with a `u32` that holds its size, and any bits are a value of it.
pub(crate) unsafe trait Tagged: Copy {
    const NAME: &str;

    /// What `PP_INIT` gives.
    fn zeroed() -> Self {
        let mut value = MaybeUninit::<Self>::zeroed();
        // SAFETY: the trait's promise.
        unsafe {
            value.as_mut_ptr().cast::<u32>().write(size_of::<Self>() as u32);
            value.assume_init()
        }
    }
}

/// The size that the caller gave its struct.
unsafe fn size_tag<T: Tagged>(pointer: *const T) -> Result<usize> {
    let name = T::NAME;
    require!(!pointer.is_null(), InvalidArgument, "the {name} is null");
    // SAFETY: the caller's struct has its tag at least.
    let size = unsafe { pointer.cast::<u32>().read() } as usize;
    // No version has a size that would cut a field in two.
    let possible = (1..=MAX_STRUCT_SIZE).contains(&size) && size.is_multiple_of(align_of::<T>());
    require!(possible, InvalidArgument, "the {name}'s struct_size is {size}; make it with PP_INIT({name})");
    Ok(size)
}

/// Reads a struct of any version. Fields that the caller's lacks are zero.
///
/// # Safety
///
/// `pointer` is null, or good for as many bytes as its tag says.
#[inline(always)]
pub(crate) unsafe fn read<T: Tagged>(pointer: *const T) -> Result<T> {
    // SAFETY: the caller's promise, and any bits are a `T`.
    unsafe { if is_current(pointer) { Ok(pointer.read()) } else { read_other_version(pointer) } }
}

/// Whether the caller's struct is of this library's own header.
#[inline(always)]
unsafe fn is_current<T: Tagged>(pointer: *const T) -> bool {
    // SAFETY: the caller's struct has its tag at least.
    !pointer.is_null() && unsafe { pointer.cast::<u32>().read() } as usize == size_of::<T>()
}

/// The caller's struct where it lies, if it is of this library's own header.
///
/// # Safety
///
/// As for [`read`], for as long as the result is used.
#[inline(always)]
pub(crate) unsafe fn current<'a, T: Tagged>(pointer: *const T) -> Option<&'a T> {
    // SAFETY: the caller's promise, and any bits are a `T`.
    unsafe { is_current(pointer).then(|| &*pointer) }
}

#[inline(never)]
unsafe fn read_other_version<T: Tagged>(pointer: *const T) -> Result<T> {
    // SAFETY: no more bytes are read than the tag says, and any bits are a `T`.
    unsafe {
        let (size, known) = (size_tag(pointer)?, size_of::<T>());
        let bytes = pointer.cast::<u8>();
        // A newer header's fields must all be zero.
        if let Some(offset) = (known..size).find(|&offset| bytes.add(offset).read() != 0) {
            let name = T::NAME;
            return Err(error!(
                Unsupported,
                "the {name} sets a field, at byte {offset}, that needs a newer library"
            ));
        }
        let mut value = MaybeUninit::<T>::zeroed();
        bytes.copy_to_nonoverlapping(value.as_mut_ptr().cast(), size.min(known));
        Ok(value.assume_init())
    }
}

/// [`read`], where null is allowed.
pub(crate) unsafe fn read_optional<T: Tagged>(pointer: *const T) -> Result<Option<T>> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { read(pointer) }).transpose()
}

/// [`read`] for an array, whose stride is the size of the caller's version.
pub(crate) unsafe fn read_all<T: Tagged>(
    what: &str,
    first: *const T,
    count: u32,
) -> Result<impl Iterator<Item = Result<T>> + use<T>> {
    check_array(what, first, count)?;
    // SAFETY: the caller has `count` structs of one size.
    unsafe {
        let stride = if count == 0 || is_current(first) { size_of::<T>() } else { size_tag(first)? };
        Ok((0..count as usize).map(move |index| read(first.byte_add(index * stride))))
    }
}

/// Fills in a struct of any version. It keeps its tag, and fields that this library lacks become zero.
#[inline(always)]
pub(crate) unsafe fn write<T: Tagged>(pointer: *mut T, value: T) -> Result<()> {
    // SAFETY: no more bytes are written than the tag says.
    unsafe {
        if is_current(pointer) {
            pointer.write(value);
            pointer.cast::<u32>().write(size_of::<T>() as u32);
            return Ok(());
        }
        let (size, bytes) = (size_tag(pointer)?, pointer.cast::<u8>());
        bytes.write_bytes(0, size);
        bytes.copy_from_nonoverlapping((&raw const value).cast(), size.min(size_of::<T>()));
        pointer.cast::<u32>().write(size as u32);
    }
    Ok(())
}

/// The place for a result, which holds `empty` until the call succeeds.
pub(crate) unsafe fn output<'a, T>(what: &str, pointer: *mut T, empty: T) -> Result<&'a mut T> {
    // SAFETY: the caller's promise.
    unsafe { optional_output(pointer, empty) }
        .ok_or_else(|| error!(InvalidArgument, "the pointer for the {what} is null"))
}

/// [`output`], where null is allowed.
pub(crate) unsafe fn optional_output<'a, T>(pointer: *mut T, empty: T) -> Option<&'a mut T> {
    // SAFETY: it points to a `T`, which is initialised before it is borrowed.
    (!pointer.is_null()).then(|| unsafe {
        pointer.write(empty);
        &mut *pointer
    })
}

/// A struct that never changes.
pub(crate) unsafe fn value<T: Copy>(what: &str, pointer: *const T) -> Result<T> {
    // SAFETY: it is null, or points to a `T`.
    unsafe { pointer.as_ref() }.copied().ok_or_else(|| error!(InvalidArgument, "the {what} is null"))
}

pub(crate) fn check_array<T>(what: &str, first: *const T, count: u32) -> Result<()> {
    require!(count <= MAX_COUNT, Limit, "there are {count} {what}; no array may have more than {MAX_COUNT}");
    require!(
        count == 0 || !first.is_null(),
        InvalidArgument,
        "the {what} are null, and their count is {count}"
    );
    Ok(())
}

/// An array of structs that never change, or of numbers. An empty one may be null.
pub(crate) unsafe fn slice<'a, T>(what: &str, first: *const T, count: u32) -> Result<&'a [T]> {
    check_array(what, first, count)?;
    // SAFETY: the caller has `count` items there.
    Ok(if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } })
}

/// The contents of a file, which is not empty.
pub(crate) unsafe fn bytes<'a>(what: &str, first: *const c_void, size: usize) -> Result<&'a [u8]> {
    require!(!first.is_null(), InvalidArgument, "the {what} is null");
    require!((1..=isize::MAX as usize).contains(&size), InvalidArgument, "the size of the {what} is {size}");
    // SAFETY: the caller has `size` bytes there.
    Ok(unsafe { std::slice::from_raw_parts(first.cast(), size) })
}

/// A string that may be null.
pub(crate) unsafe fn optional_text<'a>(text: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: the caller's strings end in a NUL.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) })?;
    // Checking is far quicker than mending.
    Some(text.to_str().map_or_else(|_| text.to_string_lossy(), Cow::Borrowed))
}

pub(crate) unsafe fn text<'a>(what: &str, text: *const c_char) -> Result<Cow<'a, str>> {
    // SAFETY: the caller's promise.
    unsafe { optional_text(text) }.ok_or_else(|| error!(InvalidArgument, "the {what} is null"))
}

/// A string for C, cut at its first NUL.
pub(crate) fn c_string(text: &str) -> std::ffi::CString {
    std::ffi::CString::new(text.split('\0').next().unwrap_or_default()).unwrap_or_default()
}

/// What an enum's value stands for.
pub(crate) fn choose<T: Copy>(what: &str, value: u32, known: &[(u32, T)]) -> Result<T> {
    let found = known.iter().find(|(known, _)| *known == value).map(|(_, meaning)| *meaning);
    found.ok_or_else(|| error!(InvalidArgument, "{value} is not a {what}"))
}

/// Which of the known flags are set.
pub(crate) fn flags<const N: usize>(what: &str, value: u32, known: [u32; N]) -> Result<[bool; N]> {
    let unknown = known.iter().fold(value, |rest, flag| rest & !flag);
    require!(unknown == 0, InvalidArgument, "{unknown:#x} is not among the {what}");
    Ok(known.map(|flag| value & flag != 0))
}

/// Two fields that lie side by side, as the one word that a single load gives.
#[inline(always)]
pub(crate) fn word(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}
