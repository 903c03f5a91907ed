//! The versions of OpenGL that the player can ask for.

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

    /// Whether it is OpenGL ES.
    pub fn is_es(self) -> bool {
        matches!(self, Self::Es | Self::Es2 | Self::Es3)
    }

    /// The least major and minor version.
    pub fn number(self) -> [i32; 2] {
        match self {
            Self::Es | Self::Es2 => [2, 0],
            Self::Es3 => [3, 0],
            Self::Gl21 => [2, 1],
            Self::Core => [3, 3],
        }
    }
}
