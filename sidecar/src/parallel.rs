//! Runs blocking jobs on several threads, and gives their results in order.
//!
//! It starts with one job and widens only as results are taken, so a reader that stops early has
//! caused little work.

use std::{
    collections::VecDeque,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, mpsc},
    thread,
};

use isoql_planner::Code;
use parking_lot::Mutex;

use crate::{Error, Result};

/// The name of the threads. A panic on one of them becomes an error.
pub const THREAD: &str = "isoql-reader";
/// The results that one job may hold before it waits.
const BACKLOG: usize = 64;

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from).min(16)
}

enum Message<T> {
    Item(Result<T>),
    JobEnded,
    NoMoreJobs,
}

type Outlet<T> = mpsc::SyncSender<Message<T>>;

pub struct InOrder<T> {
    /// Each outlet that is sent lets one more job start.
    tickets: mpsc::Sender<Outlet<T>>,
    pending: VecDeque<mpsc::Receiver<Message<T>>>,
    worker: Arc<dyn Fn() + Send + Sync>,
    started: usize,
    threads: usize,
    taken: usize,
    ended: bool,
}

/// `work` passes each result of a job to its second argument, which says whether more are wanted.
pub fn streams<J, T: Send + 'static>(
    threads: usize,
    jobs: impl Iterator<Item = Result<J>> + Send + 'static,
    work: impl Fn(J, &mut dyn FnMut(T) -> bool) -> Result<()> + Send + Sync + 'static,
) -> InOrder<T> {
    let (tickets, queue) = mpsc::channel::<Outlet<T>>();
    let shared = Mutex::new((queue, jobs.fuse()));
    let worker = move || {
        loop {
            let mut next = shared.lock();
            let Ok(outlet) = next.0.recv() else { return };
            let job = guarded(|| next.1.next().transpose());
            drop(next);
            let mut give = |item| outlet.send(Message::Item(Ok(item))).is_ok();
            let last = match job.and_then(|job| job.map(|job| guarded(|| work(job, &mut give))).transpose()) {
                Ok(Some(())) => Message::JobEnded,
                Ok(None) => Message::NoMoreJobs,
                Err(error) => Message::Item(Err(error)),
            };
            let _ = outlet.send(last);
        }
    };
    let (pending, worker) = (VecDeque::new(), Arc::new(worker));
    InOrder { tickets, pending, worker, started: 0, threads, taken: 0, ended: false }
}

/// One result for each job.
pub fn map<J, T: Send + 'static>(
    threads: usize,
    jobs: impl Iterator<Item = Result<J>> + Send + 'static,
    work: impl Fn(J) -> Result<T> + Send + Sync + 'static,
) -> InOrder<T> {
    streams(threads, jobs, move |job, give| work(job).map(|result| _ = give(result)))
}

/// Libraries can panic on a corrupt file.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        let text = cause.downcast_ref::<String>().map(String::as_str).or(cause.downcast_ref().copied());
        Err(Error::new(
            Code::InvalidData,
            format!("a file could not be decoded: {}", text.unwrap_or_default()),
        ))
    })
}

impl<T> InOrder<T> {
    fn advance(&mut self) -> Result<Option<T>> {
        loop {
            while self.pending.len() < self.taken.clamp(1, 2 * self.threads) {
                let (outlet, results) = mpsc::sync_channel(self.taken.saturating_mul(8).clamp(2, BACKLOG));
                let _ = self.tickets.send(outlet);
                self.pending.push_back(results);
            }
            if self.started < self.pending.len().min(self.threads) {
                let worker = self.worker.clone();
                let spawned =
                    thread::Builder::new().name(THREAD.into()).stack_size(8 << 20).spawn(move || worker());
                spawned.map_err(Error::internal)?;
                self.started += 1;
            }
            match self.pending[0].recv().map_err(Error::internal)? {
                Message::Item(item) => {
                    self.taken += 1;
                    return item.map(Some);
                }
                Message::JobEnded => _ = self.pending.pop_front(),
                Message::NoMoreJobs => return Ok(None),
            }
        }
    }
}

impl<T> Iterator for InOrder<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        let item = if self.ended { None } else { self.advance().transpose() };
        self.ended = !matches!(item, Some(Ok(_)));
        item
    }
}
