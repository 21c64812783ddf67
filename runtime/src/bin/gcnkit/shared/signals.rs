//! The two signal handlers: for a mapped input that is truncated, and for termination while a temporary file exists.

#![allow(unsafe_code)]

use std::sync::Once;
use std::sync::atomic::{AtomicI32, Ordering};

use libc::{SIGBUS, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ, c_int, sighandler_t};

/// Returns the previous handler.
fn set_handler(signal: c_int, handler: extern "C" fn(c_int)) -> sighandler_t {
    // SAFETY: Both handlers of this module do only what is async-signal-safe.
    unsafe { libc::signal(signal, handler as sighandler_t) }
}

/// Reading a mapped page beyond the end of its file raises SIGBUS. This makes that an ordinary failure.
pub fn handle_truncated_inputs() {
    extern "C" fn report_and_exit(_: c_int) {
        let message = b"error: an input file was truncated or became unreadable while it was being read\n";
        // SAFETY: `message` is valid for its length.
        unsafe {
            libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
            libc::_exit(1);
        }
    }
    static INSTALLATION: Once = Once::new();
    INSTALLATION.call_once(|| _ = set_handler(SIGBUS, report_and_exit));
}

/// Runs `action`, and only then lets a signal that arrived meanwhile end the process. A signal mask would not do,
/// because the threads of the pool would take the signal.
pub fn defer_termination<T>(action: impl FnOnce() -> T) -> T {
    static PENDING_SIGNAL: AtomicI32 = AtomicI32::new(0);
    extern "C" fn record_signal(signal: c_int) {
        // After SIGXFSZ, the write fails with an error that names the cause.
        if signal != SIGXFSZ {
            PENDING_SIGNAL.store(signal, Ordering::Relaxed);
        }
    }
    let signals = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ];
    let previous_handlers = signals.map(|signal| set_handler(signal, record_signal));
    let result = action();
    // SAFETY: These are the handlers that the process had. A signal that it ignored is ignored again.
    unsafe {
        for (signal, handler) in signals.into_iter().zip(previous_handlers) {
            libc::signal(signal, handler);
        }
        if let signal @ 1.. = PENDING_SIGNAL.swap(0, Ordering::Relaxed) {
            libc::raise(signal);
        }
    }
    result
}
