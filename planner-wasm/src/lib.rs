//! Checks, types and plans read-only SQL against a catalog.
//!
//! A query passes through `syntax` (text to a small tree with exact spans), `bind` (names, types,
//! parameters), `nullability`, `rewrite`, `place` (what each source runs) and `render` (the text that
//! each engine receives). [`Planner`] runs them in order, and [`Host`] wraps it in JSON.
//! `editor` serves text that is still being typed.
//!
//! Invariant: no I/O, clock or threads, so a catalog and a query give the same plan on every host.

mod bind;
pub mod catalog;
mod ddl;
pub mod diagnostic;
pub mod editor;
mod functions;
mod host;
pub mod limits;
mod lint;
pub mod lookup;
mod names;
mod native;
mod nullability;
mod place;
mod plan;
mod planner;
pub mod protocol;
pub mod reference;
mod render;
mod rewrite;
pub mod sieve;
mod syntax;
mod types;
pub mod value;
#[cfg(all(target_arch = "wasm32", not(feature = "bindgen")))]
mod wasm;

pub use catalog::Catalog;
pub use diagnostic::{Code, Diagnostic, Severity, Span};
pub use host::Host;
pub use names::Name;
pub use planner::{Options, Plan, Planner, Statement};
pub use render::{Bindings, Dialect, Hole, KeyLink, Read, Request, Template};
pub use types::{Field, Type};
pub use value::Value;
