//! The one error type.

/// What kind of thing went wrong. [`Error`]'s text says which, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A value is out of range, or contradicts another.
    InvalidArgument,
    /// A handle is null, was released, or belongs elsewhere.
    InvalidHandle,
    /// A call came out of order.
    InvalidState,
    /// A shader does not compile, is damaged, or uses what an effect cannot.
    Shader,
    /// A graph is wrong, or its plan failed verification.
    Graph,
    /// A documented limit was passed.
    Limit,
    /// The device, or this build, cannot do it.
    Unsupported,
    /// The frame forbids compiling, and needs a pipeline that was not warmed up.
    NotWarm,
    /// Host or device memory ran out.
    OutOfMemory,
    /// The device, or the GL context, was lost.
    DeviceLost,
    /// The graphics API failed in some other way.
    Backend,
}

/// A failure, with a message for the programmer that names its cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<Failure>);

/// It is boxed, so that a `Result<()>` is one register. A frame returns dozens of those for each chain.
#[derive(Clone, Debug)]
struct Failure {
    kind: ErrorKind,
    message: Box<str>,
}

impl Error {
    /// An error of `kind` that reads as `message`.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<Box<str>>) -> Self {
        Self(Box::new(Failure { kind, message: message.into() }))
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

/// The result of any call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Makes an [`Error`] from a kind and a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns an [`Error`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::error!($kind, $($message)+));
        }
    }};
}

pub(crate) use {ensure, error};
