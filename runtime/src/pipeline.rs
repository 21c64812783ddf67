//! Does jobs on all cores, while the calling thread hands them out and takes the results in order.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_channel::{Receiver, Sender};
use rayon::Scope;

/// Enough that no core waits, and few enough that their memory stays in the caches.
const JOBS_PER_THREAD: usize = 3;

/// A job, and the way back for it.
type Ticket<J> = (J, Sender<J>);

/// What the threads share.
struct Queue<'s, J> {
    work: &'s (dyn Fn(J) -> J + Sync),
    waiting: Receiver<Ticket<J>>,
    /// How many threads of the pool have been asked to help, and are not done.
    helpers: AtomicUsize,
}

pub struct Pipeline<'p, 's, J> {
    scope: &'p Scope<'s>,
    queue: &'s Queue<'s, J>,
    issued: Sender<Ticket<J>>,
    results: VecDeque<Receiver<J>>,
}

/// Runs `drive` with a pipeline that does `work`.
pub fn with_pipeline<J: Send, T>(work: impl Fn(J) -> J + Sync, drive: impl FnOnce(&mut Pipeline<J>) -> T) -> T {
    let (issued, waiting) = crossbeam_channel::unbounded();
    let queue = &Queue { work: &work, waiting, helpers: AtomicUsize::new(0) };
    rayon::in_place_scope(|scope| drive(&mut Pipeline { scope, queue, issued, results: VecDeque::new() }))
}

impl<J> Queue<'_, J> {
    /// Returns whether a job was waiting.
    fn serve_next(&self) -> bool {
        let Ok((job, done)) = self.waiting.try_recv() else { return false };
        // The caller may have lost interest.
        let _ = done.send((self.work)(job));
        true
    }

    /// A helper never waits for a job: the caller may need the pool in the meantime, as for an included file.
    fn help(&self) {
        while self.serve_next() {}
        self.helpers.fetch_sub(1, Relaxed);
    }
}

impl<J: Send> Pipeline<'_, '_, J> {
    pub fn has_room(&self) -> bool {
        self.results.len() < JOBS_PER_THREAD * rayon::current_num_threads()
    }

    pub fn push(&mut self, job: J) {
        let (done, result) = crossbeam_channel::bounded(1);
        self.issued.send((job, done)).expect("the pipeline has a receiver of its own");
        self.results.push_back(result);

        // One core is this thread's.
        let queue = self.queue;
        if queue.helpers.load(Relaxed) + 1 < rayon::current_num_threads() {
            queue.helpers.fetch_add(1, Relaxed);
            self.scope.spawn(|_| queue.help());
        }
    }

    /// The oldest job, once it is done. Until then this thread works too, so it never depends on a busy pool.
    pub fn pop(&mut self) -> Option<J> {
        let result = self.results.pop_front()?;
        while result.is_empty() && self.queue.serve_next() {}
        // A thread that has panicked sends nothing, and the end of the scope passes that on.
        result.recv().ok()
    }
}

#[cfg(test)]
mod tests {
    use rayon::prelude::*;

    use super::*;

    fn squares(count: u64) -> Vec<u64> {
        let drive = |pipeline: &mut Pipeline<u64>| {
            let (mut numbers, mut results) = (0..count, Vec::new());
            loop {
                while pipeline.has_room()
                    && let Some(number) = numbers.next()
                {
                    pipeline.push(number);
                }
                let Some(result) = pipeline.pop() else { return results };
                results.push(result);
            }
        };
        with_pipeline(|number| number * number, drive)
    }

    #[test]
    fn results_come_in_order_even_if_each_thread_of_the_pool_is_a_caller() {
        let expected: Vec<u64> = (0..500).map(|number| number * number).collect();
        for threads in [1, 2, 5] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| (0..20).into_par_iter().for_each(|_| assert_eq!(squares(500), expected)));
        }
    }
}
