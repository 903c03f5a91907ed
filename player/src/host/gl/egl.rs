//! An OpenGL context with no window, from EGL.

use std::ffi::{CStr, c_void};
use std::mem::ManuallyDrop;

use anyhow::{Context, Result, ensure};
use glow::HasContext;
use image::{RgbaImage, imageops};
use khronos_egl as egl;

use crate::bitmap::Bitmap;

const PLATFORM_SURFACELESS: egl::Enum = 0x31DD;
const CONTEXT_BACKWARDS_COMPATIBLE_ANGLE: egl::Int = 0x3483;

/// Which OpenGL to ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum GlVersion {
    /// The newest OpenGL ES that the driver has.
    #[default]
    Es,
    /// OpenGL ES 2.0.
    Es2,
    /// OpenGL ES 3.0.
    Es3,
    /// Desktop OpenGL 2.1.
    Gl21,
    /// Desktop OpenGL 3.3, core profile.
    Core,
}

impl GlVersion {
    /// Drivers may give a later version than is asked for. This environment variable stops Mesa doing so; it
    /// is read once in a process.
    pub fn mesa_override(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Es => None,
            Self::Es2 => Some(("MESA_GLES_VERSION_OVERRIDE", "2.0")),
            Self::Es3 => Some(("MESA_GLES_VERSION_OVERRIDE", "3.0")),
            Self::Gl21 => Some(("MESA_GL_VERSION_OVERRIDE", "2.1")),
            Self::Core => Some(("MESA_GL_VERSION_OVERRIDE", "3.3")),
        }
    }

    fn api(self) -> (egl::Enum, egl::Int) {
        match self {
            Self::Es | Self::Es2 | Self::Es3 => (egl::OPENGL_ES_API, egl::OPENGL_ES2_BIT),
            Self::Gl21 | Self::Core => (egl::OPENGL_API, egl::OPENGL_BIT),
        }
    }

    fn number(self) -> [egl::Int; 2] {
        match self {
            Self::Es | Self::Es2 => [2, 0],
            Self::Es3 => [3, 0],
            Self::Gl21 => [2, 1],
            Self::Core => [3, 3],
        }
    }
}

/// An EGL context, and glow's view of it.
pub struct Egl {
    /// Its entry points. They reach whichever context is current.
    pub gl: glow::Context,
    /// Drivers keep threads and exit handlers, so the library is never unloaded.
    egl: ManuallyDrop<egl::DynamicInstance<egl::EGL1_5>>,
    display: egl::Display,
    context: egl::Context,
    surface: egl::Surface,
}

impl Egl {
    /// Makes a context current. Its framebuffer 0 has `size`, 8-bit RGB, and at least the bits and samples that
    /// the EGL attributes in `wanted` name.
    pub fn new(version: GlVersion, size: [u32; 2], wanted: &[egl::Int]) -> Result<Self> {
        let (api, renderable) = version.api();
        let [major, minor] = version.number();
        // SAFETY: the library is the system's EGL.
        let egl = unsafe { egl::DynamicInstance::<egl::EGL1_5>::load_required() };
        let egl =
            ManuallyDrop::new(egl.context("OpenGL needs EGL 1.5 (on Debian, libegl1 and libgl1-mesa-dri)")?);
        // SAFETY: the surfaceless platform takes no native display.
        let display = unsafe {
            egl.get_platform_display(PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY, &[egl::ATTRIB_NONE])
        };
        let display = display.context("EGL has no surfaceless platform")?;
        egl.initialize(display).context("EGL has no driver")?;
        egl.bind_api(api)?;

        let kind = [egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::RENDERABLE_TYPE, renderable];
        let mut configs = Vec::with_capacity(1024);
        egl.choose_config(display, &[&kind, wanted, &[egl::NONE]].concat(), &mut configs)?;
        let is_8_bit = |config: &egl::Config| egl.get_config_attrib(display, *config, egl::RED_SIZE) == Ok(8);
        let config = configs.into_iter().find(is_8_bit).context("EGL has no such configuration")?;

        // A context is core by default, where there are profiles.
        let mut attributes = vec![egl::CONTEXT_MAJOR_VERSION, major, egl::CONTEXT_MINOR_VERSION, minor];
        // ANGLE gives its latest version unless it is told not to.
        let extensions = egl.query_string(Some(display), egl::EXTENSIONS)?.to_string_lossy();
        if version != GlVersion::Es && extensions.contains("EGL_ANGLE_create_context_backwards_compatible") {
            attributes.extend([CONTEXT_BACKWARDS_COMPATIBLE_ANGLE, egl::FALSE as egl::Int]);
        }
        attributes.push(egl::NONE);
        let context = egl.create_context(display, config, None, &attributes);
        let context = context.with_context(|| format!("EGL makes no {version:?} context"))?;
        let attributes = [egl::WIDTH, size[0] as egl::Int, egl::HEIGHT, size[1] as egl::Int, egl::NONE];
        let surface = egl.create_pbuffer_surface(display, config, &attributes)?;
        egl.make_current(display, Some(surface), Some(surface), Some(context))?;
        // ES 2.0 has queries only under the names of an extension.
        let load =
            |name: &str| match version == GlVersion::Es2 && name.contains("Quer") && !name.ends_with("EXT") {
                true => find(&egl, &format!("{name}EXT")),
                false => find(&egl, name),
            };
        // SAFETY: the context is current, and these are its entry points.
        let gl = unsafe { glow::Context::from_loader_function(load) };
        let (got_major, got_minor) = (gl.version().major, gl.version().minor);
        let made = Self { gl, egl, display, context, surface };
        ensure!(
            version == GlVersion::Es || [got_major, got_minor] == [major as u32, minor as u32],
            "the driver gives version {got_major}.{got_minor} in place of {major}.{minor}"
        );
        Ok(made)
    }

    /// The `get_proc_address` to give the library.
    pub fn find(&self, name: &CStr) -> *const c_void {
        find(&self.egl, &name.to_string_lossy())
    }

    /// Makes it this thread's context.
    pub fn make_current(&self) {
        if self.egl.get_current_context() != Some(self.context) {
            let surface = Some(self.surface);
            self.egl
                .make_current(self.display, surface, surface, Some(self.context))
                .expect("a live EGL context");
        }
    }

    /// The bottom left corner of the framebuffer that is bound, upright.
    ///
    /// # Safety
    /// The context is current, and packs pixels as a new one does.
    pub unsafe fn read(&self, [width, height]: [u32; 2]) -> Bitmap {
        let mut image = RgbaImage::new(width, height);
        let pixels = glow::PixelPackData::Slice(Some(&mut image));
        // SAFETY: the context is current, and the image has room for tightly packed rows.
        unsafe {
            self.gl.read_pixels(0, 0, width as i32, height as i32, glow::RGBA, glow::UNSIGNED_BYTE, pixels)
        };
        imageops::flip_vertical_in_place(&mut image);
        Bitmap(image)
    }

    /// Fails if any call since the latest check raised a GL error.
    pub fn check_errors(&self) -> Result<()> {
        self.make_current();
        // SAFETY: the context is current.
        let error = unsafe { self.gl.get_error() };
        ensure!(
            error == glow::NO_ERROR,
            "OpenGL error {error:#06x} (with Mesa, MESA_DEBUG=1 names the call)"
        );
        Ok(())
    }
}

fn find(egl: &egl::DynamicInstance<egl::EGL1_5>, name: &str) -> *const c_void {
    egl.get_proc_address(name).map_or(std::ptr::null(), |function| function as *const c_void)
}

impl Drop for Egl {
    /// The display stays, for other threads' contexts share it.
    fn drop(&mut self) {
        if self.egl.get_current_context() == Some(self.context) {
            let _ = self.egl.make_current(self.display, None, None, None);
        }
        let _ = self.egl.destroy_surface(self.display, self.surface);
        let _ = self.egl.destroy_context(self.display, self.context);
    }
}
