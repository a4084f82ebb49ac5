//! A line on a terminal that shows long work going on.

use std::{
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use indicatif::{HumanBytes, HumanCount, ProgressBar, ProgressStyle};

use crate::storage::TOTAL_FETCHED;

/// Work that ends sooner shows nothing.
const DELAY: Duration = Duration::from_millis(600);
const TICK: Duration = Duration::from_millis(120);

pub struct Progress {
    line: ProgressBar,
    rows: std::sync::Arc<std::sync::atomic::AtomicU64>,
}

impl Progress {
    pub fn start() -> Self {
        let style = ProgressStyle::with_template("{spinner} {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let progress = Self { line: ProgressBar::new_spinner().with_style(style), rows: Default::default() };
        let (line, rows, started, before) =
            (progress.line.clone(), progress.rows.clone(), Instant::now(), TOTAL_FETCHED.load(Relaxed));
        let draw = async move {
            tokio::time::sleep(DELAY).await;
            while !line.is_finished() {
                let (bytes, rows) = (TOTAL_FETCHED.load(Relaxed) - before, rows.load(Relaxed));
                let read = if bytes > 0 { format!(", {} read", HumanBytes(bytes)) } else { String::new() };
                line.set_message(format!(
                    "{:.1} s{read}, {} rows",
                    started.elapsed().as_secs_f64(),
                    HumanCount(rows)
                ));
                line.tick();
                tokio::time::sleep(TICK).await;
            }
        };
        if !progress.line.is_hidden() {
            tokio::spawn(draw);
        }
        progress
    }

    pub fn count(&self, rows: usize) {
        self.rows.fetch_add(rows as u64, Relaxed);
    }

    /// Clears the line while `print` writes.
    pub fn aside(&self, print: impl FnOnce()) {
        if self.line.message().is_empty() { print() } else { self.line.suspend(print) }
    }

    pub fn stop(&self) {
        if !self.line.is_finished() {
            self.line.finish_and_clear();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.stop();
    }
}
