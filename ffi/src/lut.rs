//! Colour tables

use std::ffi::{c_char, c_void};

use ppgraph::{Lut, LutForm};

use crate::raw::{self, error, require, tagged};
use crate::status::{Log, pp_result};

/// How a colour table lies in its texture. The built-in effect "lut" tells them apart by itself.
pub type pp_lut_form = u32;
/// A strip if that loses nothing in RGBA8, and packed otherwise.
pub const PP_LUT_FORM_DEFAULT: pp_lut_form = 0;
/// N squares of N by N texels in a row. Blue picks one; within it, red grows to the right and green downward. Any
/// shader can read it, but curves are sampled at 64 points, and RGBA8 clamps its entries.
pub const PP_LUT_FORM_STRIP: pp_lut_form = 1;
/// Every entry of the file in 16 bits, in a layout that only "lut" reads. It is 1,021 texels wide, and so fits a
/// device that the strip of a large cube is too wide for.
pub const PP_LUT_FORM_PACKED: pp_lut_form = 2;

/// A colour table, as the texture "table" of the built-in effect "lut".
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_lut_info {
    struct_size: u32,
    /// In texels.
    width: u32,
    height: u32,
    /// The effect's parameters of these names.
    domain_min: [f32; 3],
    domain_max: [f32; 3],
}

tagged!(pp_lut_info);

/// Reads the bytes of a .cube file, for the host to upload to an RGBA8 UNORM or a float texture. `name`, which
/// may be null, starts its errors.
///
/// Set `info`'s size first. Call it with both arrays null to learn the texture's size, and again with one or both,
/// each with room for `capacity` texels of four components. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_lut_read_cube(
    name: *const c_char,
    bytes: *const c_void,
    size: usize,
    info: *mut pp_lut_info,
    rgba8: *mut u8,
    floats: *mut f32,
    capacity: usize,
) -> pp_result {
    // SAFETY: the header's rules.
    Log::NONE.guard("pp_lut_read_cube", || unsafe {
        read(name, raw::bytes("file", bytes, size)?, None, info, rgba8, floats, capacity)
    })
}

/// The same in a given form, such as a strip for a shader of the host's own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_lut_read_cube_as(
    name: *const c_char,
    bytes: *const c_void,
    size: usize,
    form: pp_lut_form,
    info: *mut pp_lut_info,
    rgba8: *mut u8,
    floats: *mut f32,
    capacity: usize,
) -> pp_result {
    Log::NONE.guard("pp_lut_read_cube_as", || {
        let form = match form {
            PP_LUT_FORM_DEFAULT => None,
            PP_LUT_FORM_STRIP => Some(LutForm::Strip),
            PP_LUT_FORM_PACKED => Some(LutForm::Packed),
            _ => return Err(error!(InvalidArgument, "{form} is not a pp_lut_form")),
        };
        // SAFETY: the header's rules.
        unsafe { read(name, raw::bytes("file", bytes, size)?, form, info, rgba8, floats, capacity) }
    })
}

/// # Safety
///
/// The pointers are as `pp_lut_read_cube` asks.
unsafe fn read(
    name: *const c_char,
    file: &[u8],
    form: Option<LutForm>,
    info: *mut pp_lut_info,
    rgba8: *mut u8,
    floats: *mut f32,
    capacity: usize,
) -> ppgraph::Result<()> {
    // SAFETY: the caller's promise. No more texels are written than there is room for.
    unsafe {
        let name = raw::optional_text(name).unwrap_or("table".into());
        let mut lut = Lut::from_cube(&name, file)?;
        if let Some(form) = form {
            lut = lut.into_form(form);
        }
        let ([width, height], [domain_min, domain_max], count) =
            (lut.size(), lut.domain(), lut.texels().len());
        let fits = count <= capacity || (rgba8.is_null() && floats.is_null());
        require!(fits, InvalidArgument, "{name} has {count} texels, and there is room for {capacity}");
        raw::write(info, pp_lut_info { struct_size: 0, width, height, domain_min, domain_max })?;
        if !rgba8.is_null() {
            rgba8.copy_from_nonoverlapping(lut.to_rgba8().as_ptr(), 4 * count);
        }
        if !floats.is_null() {
            floats.copy_from_nonoverlapping(lut.texels().as_ptr().cast(), 4 * count);
        }
        Ok(())
    }
}
