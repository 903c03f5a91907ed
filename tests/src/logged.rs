//! The errors that the library logs. Each test has a process, and so a logger, of its own.

use std::sync::Mutex;

struct Errors(Mutex<Vec<String>>);

static ERRORS: Errors = Errors(Mutex::new(Vec::new()));

impl log::Log for Errors {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.level() == log::Level::Error
    }

    fn log(&self, record: &log::Record<'_>) {
        self.0.lock().unwrap().push(record.args().to_string());
    }

    fn flush(&self) {}
}

/// Starts to collect them.
pub fn listen() {
    log::set_logger(&ERRORS).unwrap();
    log::set_max_level(log::LevelFilter::Error);
}

/// Those since the last call.
pub fn take_errors() -> Vec<String> {
    std::mem::take(&mut ERRORS.0.lock().unwrap())
}
