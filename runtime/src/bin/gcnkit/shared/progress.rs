//! Shows on a terminal how far a long build has come.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

/// A build that ends sooner shows nothing.
const INTERVAL: Duration = Duration::from_millis(400);
const WIDTH: usize = 30;
const CLEAR_LINE: &str = "\r\x1b[K";

/// `work` gets a function to call with the number of files that it has just finished.
pub fn with_progress_bar<T>(files: usize, work: impl FnOnce(&(dyn Fn(usize) + Sync)) -> T) -> T {
    if !io::stderr().is_terminal() || env::var_os("TERM").is_some_and(|kind| kind == "dumb") {
        return work(&|_| {});
    }
    let (finished, start) = (&AtomicUsize::new(0), Instant::now());
    thread::scope(|scope| {
        let (_running, end) = mpsc::channel::<()>();
        scope.spawn(move || {
            while end.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                redraw(&bar(finished.load(Ordering::Relaxed), files, start.elapsed()));
            }
            if start.elapsed() >= INTERVAL {
                redraw("");
            }
        });
        work(&|count| _ = finished.fetch_add(count, Ordering::Relaxed))
    })
}

fn redraw(line: &str) {
    // The build matters more than its bar.
    let _ = io::stderr().write_all([CLEAR_LINE, line].concat().as_bytes());
}

fn bar(finished: usize, files: usize, elapsed: Duration) -> String {
    let step = if finished < files { "assembling" } else { "linking" };
    let filled = "=".repeat(WIDTH * finished / files.max(1));
    format!("{step} [{filled:WIDTH$}] {finished}/{files} files, {:.1} s", elapsed.as_secs_f32())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bar_fills_with_the_finished_files() {
        let elapsed = Duration::from_millis(1500);
        assert_eq!(bar(1, 3, elapsed), "assembling [==========                    ] 1/3 files, 1.5 s");
        assert_eq!(bar(3, 3, elapsed), "linking [==============================] 3/3 files, 1.5 s");
    }
}
