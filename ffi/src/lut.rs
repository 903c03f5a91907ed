//! Colour tables

use std::ffi::{c_char, c_void};

use ppgraph::Lut;

use crate::raw::{self, require, tagged};
use crate::status::{Log, pp_result};

/// A 3D colour table, as the strip that the built-in effect "lut" takes as its texture "table".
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

/// Reads the bytes of a .cube file, for the host to upload. `name`, which may be null, starts its errors.
///
/// Set `info`'s size first. Call it with both arrays null to learn the strip's size, and again with one or both,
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
    // SAFETY: the header's rules. No more texels are written than there is room for.
    Log::NONE.guard("pp_lut_read_cube", || unsafe {
        let name = raw::optional_text(name).unwrap_or("table".into());
        let lut = Lut::from_cube(&name, raw::bytes("file", bytes, size)?)?;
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
    })
}
