//! The sidecar: holds the credentials, plans each query itself, and runs the plan.
//!
//! [`Engine`] is the one core. `cli` and `serve` are thin fronts on it, `sources` turn planned
//! requests into Arrow, `storage` fetches the bytes of files, and `output` turns Arrow into each format.

pub mod cli;
mod columns;
pub mod config;
mod duck;
mod engine;
mod error;
pub mod output;
mod parallel;
mod scratch;
pub mod serve;
mod sources;
mod storage;

pub use engine::{Analysis, Engine, Query, Rows};
pub use error::{Error, Result};
