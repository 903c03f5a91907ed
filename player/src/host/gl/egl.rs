//! An OpenGL context with no window, from EGL.

use std::ffi::{CStr, c_void};
use std::mem::ManuallyDrop;

use anyhow::{Context, Result, anyhow, ensure};
use glow::HasContext;
use image::{RgbaImage, imageops};
use khronos_egl as egl;
use libloading::Library;

use crate::bitmap::Bitmap;
use crate::host::gl_version::GlVersion;

type Instance = egl::DynamicInstance<egl::EGL1_4>;

/// The names that EGL goes by, in the order to try them.
const LIBRARIES: &[&str] = if cfg!(windows) {
    &["libEGL.dll"]
} else if cfg!(target_vendor = "apple") {
    &["libEGL.dylib"]
} else {
    &["libEGL.so.1", "libEGL.so"]
};
const PLATFORM_SURFACELESS: egl::Enum = 0x31DD;
const PLATFORM_DEVICE: egl::Enum = 0x313F;
const CONTEXT_BACKWARDS_COMPATIBLE_ANGLE: egl::Int = 0x3483;

/// An EGL context, and glow's view of it.
pub struct Egl {
    /// Its entry points. They reach whichever context is current.
    pub gl: glow::Context,
    /// Drivers keep threads and exit handlers, so the library is never unloaded.
    egl: ManuallyDrop<Instance>,
    /// Before 1.5, EGL need not find core functions, which are then in this library.
    core: ManuallyDrop<Option<Library>>,
    display: egl::Display,
    context: egl::Context,
    surface: egl::Surface,
}

impl Egl {
    /// Makes a context current. Its framebuffer 0 has `size`, 8-bit RGB, and at least the bits and samples that
    /// the EGL attributes in `wanted` name.
    pub fn new(version: GlVersion, size: [u32; 2], wanted: &[egl::Int]) -> Result<Self> {
        let (api, renderable) = match version.is_es() {
            true => (egl::OPENGL_ES_API, egl::OPENGL_ES2_BIT),
            false => (egl::OPENGL_API, egl::OPENGL_BIT),
        };
        let [major, minor] = version.number();
        // SAFETY: the library is the system's EGL.
        let egl =
            LIBRARIES.iter().find_map(|file| unsafe { Instance::load_required_from_filename(file) }.ok());
        let egl =
            ManuallyDrop::new(egl.context("OpenGL needs EGL 1.4 (on Debian, libegl1 and libgl1-mesa-dri)")?);
        let (display, egl_version) = open_display(&egl)?;
        egl.bind_api(api).with_context(|| format!("EGL has no {version:?} contexts"))?;
        // SAFETY: the library is the system's OpenGL ES, which EGL uses itself.
        let core = ManuallyDrop::new(
            (egl_version < (1, 5) && version.is_es())
                .then(|| unsafe { Library::new(libloading::library_filename("GLESv2")).ok() })
                .flatten(),
        );

        let kind = [egl::SURFACE_TYPE, egl::PBUFFER_BIT, egl::RENDERABLE_TYPE, renderable];
        let mut configs = Vec::with_capacity(1024);
        egl.choose_config(display, &[&kind, wanted, &[egl::NONE]].concat(), &mut configs)?;
        let is_8_bit = |config: &egl::Config| egl.get_config_attrib(display, *config, egl::RED_SIZE) == Ok(8);
        let config = configs.into_iter().find(is_8_bit).context("EGL has no such configuration")?;

        // A context is core by default, where there are profiles.
        let mut attributes = vec![egl::CONTEXT_MAJOR_VERSION, major];
        // EGL 1.4 knows only the major version.
        if minor > 0 {
            attributes.extend([egl::CONTEXT_MINOR_VERSION, minor]);
        }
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
        // SAFETY: the context is current, and these are its entry points.
        let gl = unsafe { glow::Context::from_loader_function(|name| find(&egl, &core, name)) };
        // ES has 64-bit queries only under the names of an extension, and ES 2.0 all queries. The driver may have given
        // a later version than was asked for, so only now is it known which.
        let (is_es, is_es2) = (version.is_es(), version.is_es() && gl.version().major < 3);
        let load = |name: &str| {
            let is_extension = is_es2 && name.contains("Quer") || is_es && name == "glGetQueryObjectui64v";
            let suffix = if is_extension && !name.ends_with("EXT") { "EXT" } else { "" };
            find(&egl, &core, &format!("{name}{suffix}"))
        };
        // SAFETY: as above.
        let gl = unsafe { glow::Context::from_loader_function(load) };
        Ok(Self { gl, egl, core, display, context, surface })
    }

    /// The `get_proc_address` to give the library.
    pub fn find(&self, name: &CStr) -> *const c_void {
        find(&self.egl, &self.core, &name.to_string_lossy())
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

fn find(egl: &Instance, core: &Option<Library>, name: &str) -> *const c_void {
    // SAFETY: only the address is taken.
    let in_core = core.as_ref().and_then(|core| unsafe { core.get::<*const c_void>(name.as_bytes()) }.ok());
    in_core
        .map(|symbol| *symbol)
        .or_else(|| Some(egl.get_proc_address(name)? as _))
        .unwrap_or(std::ptr::null())
}

/// The first display that starts, with its version of EGL: Mesa's surfaceless one, a device's as NVIDIA has them, or the
/// default one, which is all that Android has.
fn open_display(egl: &Instance) -> Result<(egl::Display, (egl::Int, egl::Int))> {
    type PlatformDisplay = unsafe extern "system" fn(egl::Enum, *mut c_void, *const egl::Int) -> *mut c_void;
    type QueryDevices = unsafe extern "system" fn(egl::Int, *mut *mut c_void, *mut egl::Int) -> egl::Boolean;

    let extensions = egl.query_string(None, egl::EXTENSIONS).unwrap_or_default().to_string_lossy();
    let offers = |name| extensions.split(' ').any(|offered| offered == name);
    let mut platforms = Vec::new();
    if offers("EGL_MESA_platform_surfaceless") {
        platforms.push((PLATFORM_SURFACELESS, egl::DEFAULT_DISPLAY));
    }
    // SAFETY: the functions have these types, and are called only where their extensions are offered, with room for as
    // many devices as they are told.
    unsafe {
        if offers("EGL_EXT_platform_device")
            && let Some(query) = egl.get_proc_address("eglQueryDevicesEXT")
        {
            let (mut devices, mut count) = ([std::ptr::null_mut(); 16], 0);
            std::mem::transmute::<extern "system" fn(), QueryDevices>(query)(
                16,
                devices.as_mut_ptr(),
                &mut count,
            );
            platforms
                .extend(devices.into_iter().take(count as usize).map(|device| (PLATFORM_DEVICE, device)));
        }
        let of_platform = |(platform, native)| {
            let get = egl.get_proc_address("eglGetPlatformDisplayEXT")?;
            let get = std::mem::transmute::<extern "system" fn(), PlatformDisplay>(get);
            let display = get(platform, native, std::ptr::null());
            (!display.is_null()).then(|| egl::Display::from_ptr(display))
        };
        let default = std::iter::once_with(|| egl.get_display(egl::DEFAULT_DISPLAY));
        let mut displays = platforms.into_iter().map(of_platform).chain(default).flatten();
        let started = displays.find_map(|display| Some((display, egl.initialize(display).ok()?)));
        started.ok_or_else(|| anyhow!("EGL has no driver"))
    }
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
