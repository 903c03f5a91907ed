//! Asks the window system which OpenGL context is current. OpenGL itself cannot be asked: with none, any call of its is
//! undefined, and crashes on macOS.

use std::ffi::c_void;

use libloading::Library;

type GetCurrent = unsafe extern "system" fn() -> *const c_void;

/// The libraries that make contexts current, with their functions. EGL comes first, since it may lie over the others.
const SYSTEMS: &[(&str, &str)] = if cfg!(windows) {
    &[("libEGL.dll", "eglGetCurrentContext"), ("opengl32.dll", "wglGetCurrentContext")]
} else if cfg!(target_vendor = "apple") {
    &[
        ("libEGL.dylib", "eglGetCurrentContext"),
        ("/System/Library/Frameworks/OpenGL.framework/OpenGL", "CGLGetCurrentContext"),
    ]
} else {
    &[
        ("libEGL.so.1", "eglGetCurrentContext"),
        ("libEGL.so", "eglGetCurrentContext"),
        ("libGLX.so.0", "glXGetCurrentContext"),
        ("libGL.so.1", "glXGetCurrentContext"),
        ("libOSMesa.so.8", "OSMesaGetCurrentContext"),
    ]
};

/// A context as its window system knows it.
pub(super) struct NativeContext {
    get_current: GetCurrent,
    address: usize,
    /// It keeps `get_current` loaded.
    _library: Library,
}

impl NativeContext {
    /// The one that is current, if its window system is one of those above.
    pub fn current() -> Option<Self> {
        SYSTEMS.iter().find_map(|(file, function)| {
            let library = already_loaded(file)?;
            // SAFETY: each of these functions has this type, and may be called at any time.
            let (get_current, context) = unsafe {
                let get_current = *library.get::<GetCurrent>(function.as_bytes()).ok()?;
                (get_current, get_current())
            };
            (!context.is_null()).then(|| Self { get_current, address: context.addr(), _library: library })
        })
    }

    pub fn is_current(&self) -> bool {
        // SAFETY: it may be called at any time, and its library is still loaded.
        unsafe { (self.get_current)() }.addr() == self.address
    }
}

#[cfg(unix)]
fn already_loaded(file: &str) -> Option<Library> {
    // SAFETY: nothing new is loaded, so no initialiser runs.
    let library =
        unsafe { libloading::os::unix::Library::open(Some(file), libc::RTLD_LAZY | libc::RTLD_NOLOAD) };
    library.ok().map(Library::from)
}

#[cfg(windows)]
fn already_loaded(file: &str) -> Option<Library> {
    libloading::os::windows::Library::open_already_loaded(file).ok().map(Library::from)
}
