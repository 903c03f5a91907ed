//! Results and the log

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

use ppgraph::{ErrorKind, Result};

use crate::raw::c_string;

/// PP_OK, or what kind of thing went wrong.
pub type pp_result = i32;
/// Success.
pub const PP_OK: pp_result = 0;
/// A value is out of range, or contradicts another.
pub const PP_ERROR_INVALID_ARGUMENT: pp_result = -1;
/// A handle is null, was destroyed, or belongs to another context.
pub const PP_ERROR_INVALID_HANDLE: pp_result = -2;
/// The call came out of order, or during another.
pub const PP_ERROR_INVALID_STATE: pp_result = -3;
/// A shader does not compile, is damaged, or uses what an effect cannot.
pub const PP_ERROR_SHADER: pp_result = -4;
/// A graph is wrong, or its plan failed verification.
pub const PP_ERROR_GRAPH: pp_result = -5;
/// A documented limit was passed.
pub const PP_ERROR_LIMIT: pp_result = -6;
/// The device, or this build of the library, cannot do it.
pub const PP_ERROR_UNSUPPORTED: pp_result = -7;
/// The frame forbids compiling, and needs a pipeline that was not warmed up.
pub const PP_ERROR_NOT_WARM: pp_result = -8;
/// The graphics API ran out of host or device memory.
pub const PP_ERROR_OUT_OF_MEMORY: pp_result = -9;
/// The device, or the OpenGL context, was lost.
pub const PP_ERROR_DEVICE_LOST: pp_result = -10;
/// The graphics API failed in some other way.
pub const PP_ERROR_BACKEND: pp_result = -11;
/// A bug in the library. Do not submit the frame's commands, and make the context again if it recurs.
pub const PP_ERROR_INTERNAL: pp_result = -12;

/// How much a message matters.
pub type pp_log_level = u32;
/// A call is about to fail, or something could not be freed.
pub const PP_LOG_ERROR: pp_log_level = 1;
/// Something is probably not as the host meant it.
pub const PP_LOG_WARNING: pp_log_level = 2;
/// Detail for finding a fault.
pub const PP_LOG_DEBUG: pp_log_level = 3;

/// Hears a context's messages, on the thread of the call that caused them, just before it returns. So it may be
/// called on several threads at once. `message` lasts only as long as the callback.
pub type pp_log_fn =
    Option<unsafe extern "C" fn(level: pp_log_level, message: *const c_char, user: *mut c_void)>;

/// A result's name, such as "PP_ERROR_LIMIT". It is never null, and lasts for ever. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn pp_result_name(result: pp_result) -> *const c_char {
    let name: &CStr = match result {
        PP_OK => c"PP_OK",
        PP_ERROR_INVALID_ARGUMENT => c"PP_ERROR_INVALID_ARGUMENT",
        PP_ERROR_INVALID_HANDLE => c"PP_ERROR_INVALID_HANDLE",
        PP_ERROR_INVALID_STATE => c"PP_ERROR_INVALID_STATE",
        PP_ERROR_SHADER => c"PP_ERROR_SHADER",
        PP_ERROR_GRAPH => c"PP_ERROR_GRAPH",
        PP_ERROR_LIMIT => c"PP_ERROR_LIMIT",
        PP_ERROR_UNSUPPORTED => c"PP_ERROR_UNSUPPORTED",
        PP_ERROR_NOT_WARM => c"PP_ERROR_NOT_WARM",
        PP_ERROR_OUT_OF_MEMORY => c"PP_ERROR_OUT_OF_MEMORY",
        PP_ERROR_DEVICE_LOST => c"PP_ERROR_DEVICE_LOST",
        PP_ERROR_BACKEND => c"PP_ERROR_BACKEND",
        PP_ERROR_INTERNAL => c"PP_ERROR_INTERNAL",
        _ => c"an unknown pp_result",
    };
    name.as_ptr()
}

/// Why this thread's latest failed call failed: the call's name, and then the cause. It is never null, and lasts
/// until another call fails on this thread. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn pp_last_error() -> *const c_char {
    LAST_ERROR.try_with(|error| error.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// A call that has more to say than this is repeating itself.
const MAX_NOTES: usize = 64;

thread_local! {
    /// It is a thread's, as `errno` is, since calls fail on several threads at once, and with no context.
    static LAST_ERROR: RefCell<CString> = RefCell::default();
    /// What the running call has logged. It waits here so that the host's callback runs under no lock.
    static NOTES: Cell<Vec<(pp_log_level, CString)>> = const { Cell::new(Vec::new()) };
    /// Every call asks, and this is cheaper to reach, since it has no destructor.
    static HAS_NOTES: Cell<bool> = const { Cell::new(false) };
}

/// Takes the records of the `log` crate to the call that caused them. It holds nothing itself.
struct Router;

impl log::Log for Router {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("ppgraph")
    }

    fn log(&self, record: &log::Record<'_>) {
        let level = match record.level() {
            _ if !self.enabled(record.metadata()) => return,
            log::Level::Error => PP_LOG_ERROR,
            log::Level::Warn => PP_LOG_WARNING,
            _ => PP_LOG_DEBUG,
        };
        let _ = NOTES.try_with(|waiting| {
            let mut notes = waiting.take();
            if notes.len() < MAX_NOTES {
                notes.push((level, c_string(&record.args().to_string())));
            }
            waiting.set(notes);
            HAS_NOTES.set(true);
        });
    }

    fn flush(&self) {}
}

/// Where a context's messages go.
#[derive(Clone, Copy)]
pub(crate) struct Log {
    callback: pp_log_fn,
    user: *mut c_void,
}

impl Log {
    pub const NONE: Self = Self { callback: None, user: std::ptr::null_mut() };

    /// # Safety
    ///
    /// `callback` may be called with `user`, on any thread, for as long as the result is used.
    pub unsafe fn new(callback: pp_log_fn, user: *mut c_void) -> Self {
        if callback.is_some() && log::set_logger(&Router).is_ok() {
            log::set_max_level(log::LevelFilter::Debug);
        }
        Self { callback, user }
    }

    /// Runs the body of the C call `name`. No panic leaves it, and its messages and its error are reported.
    #[inline]
    pub fn guard(self, name: &str, body: impl FnOnce() -> Result<()>) -> pp_result {
        match catch_unwind(AssertUnwindSafe(body)) {
            Ok(Ok(())) if !HAS_NOTES.get() => PP_OK,
            outcome => self.report(name, outcome),
        }
    }

    #[cold]
    fn report(self, name: &str, outcome: std::thread::Result<Result<()>>) -> pp_result {
        HAS_NOTES.set(false);
        for (level, note) in NOTES.try_with(Cell::take).unwrap_or_default() {
            self.send(level, &note);
        }
        match outcome {
            Ok(Ok(())) => PP_OK,
            Ok(Err(error)) => self.fail(name, result_of(error.kind()), &error.to_string()),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
                self.fail(name, PP_ERROR_INTERNAL, &format!("a bug in ppgraph: {text}"))
            }
        }
    }

    fn send(self, level: pp_log_level, message: &CStr) {
        if let Some(callback) = self.callback {
            // SAFETY: the promise that `new` was given.
            unsafe { callback(level, message.as_ptr(), self.user) };
        }
    }

    #[cold]
    fn fail(self, name: &str, result: pp_result, cause: &str) -> pp_result {
        let message = c_string(&format!("{name}: {}", cause.replace('\0', "\\0")));
        let remember = || LAST_ERROR.try_with(|error| error.replace(message.clone())).map(drop).unwrap_or(());
        // The callback may ask for the last error, and may also make a call that replaces it.
        remember();
        self.send(PP_LOG_ERROR, &message);
        remember();
        result
    }
}

fn result_of(kind: ErrorKind) -> pp_result {
    match kind {
        ErrorKind::InvalidArgument => PP_ERROR_INVALID_ARGUMENT,
        ErrorKind::InvalidHandle => PP_ERROR_INVALID_HANDLE,
        ErrorKind::InvalidState => PP_ERROR_INVALID_STATE,
        ErrorKind::Shader => PP_ERROR_SHADER,
        ErrorKind::Graph => PP_ERROR_GRAPH,
        ErrorKind::Limit => PP_ERROR_LIMIT,
        ErrorKind::Unsupported => PP_ERROR_UNSUPPORTED,
        ErrorKind::NotWarm => PP_ERROR_NOT_WARM,
        ErrorKind::OutOfMemory => PP_ERROR_OUT_OF_MEMORY,
        ErrorKind::DeviceLost => PP_ERROR_DEVICE_LOST,
        ErrorKind::Backend => PP_ERROR_BACKEND,
        _ => PP_ERROR_INTERNAL,
    }
}

#[test]
fn a_panic_is_a_result_and_the_log_is_the_call_s_own() {
    unsafe extern "C" fn hear(level: pp_log_level, message: *const c_char, user: *mut c_void) {
        // SAFETY: `user` is the list below, and `message` a string.
        unsafe { (*user.cast::<Vec<(u32, CString)>>()).push((level, CStr::from_ptr(message).into())) };
    }
    let mut heard = Vec::<(u32, CString)>::new();
    // SAFETY: the list outlives the log's use.
    let log = unsafe { Log::new(Some(hear), (&raw mut heard).cast()) };
    Log::NONE.guard("other", || {
        log::warn!("not for this log");
        Ok(())
    });
    let result = log.guard("call", || {
        log::warn!("first");
        panic!("second")
    });
    assert_eq!(result, PP_ERROR_INTERNAL);
    let error = c"call: a bug in ppgraph: second";
    assert_eq!(heard, [(PP_LOG_WARNING, c"first".into()), (PP_LOG_ERROR, error.into())]);
    // SAFETY: it is a string.
    assert_eq!(unsafe { CStr::from_ptr(pp_last_error()) }, error);
}
