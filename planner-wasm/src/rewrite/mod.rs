//! Moves work towards the scans, so that placement can hand it to a source.
//!
//! Invariant: no rewrite changes the rows. Join order and decorrelation are left to the engines.

mod prune;
mod sink_filters;
mod sink_limits;

pub use prune::prune;

use crate::plan::Tree;

pub fn rewrite(tree: &mut Tree) {
    for rel in tree.rels_mut() {
        sink_filters::sink(rel);
    }
    prune(tree);
    for rel in tree.rels_mut() {
        sink_limits::sink(rel);
    }
}
