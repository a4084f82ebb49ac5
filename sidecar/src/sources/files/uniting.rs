//! Matches one list of column names with another.

use std::collections::HashMap;

/// Where each name is among `others`: the same name or, failing that, the only one that differs just
/// by case and is not the match of another.
pub fn positions<'a>(
    names: impl IntoIterator<Item = &'a String>,
    others: impl IntoIterator<Item = &'a String>,
) -> Vec<Option<usize>> {
    let mut unmatched: HashMap<&String, usize> = others.into_iter().zip(0..).collect();
    let exact: Vec<_> = names.into_iter().map(|name| (name, unmatched.remove(name))).collect();
    let mut folded = HashMap::new();
    for (name, at) in unmatched {
        folded.entry(name.to_lowercase()).and_modify(|only| *only = None).or_insert(Some(at));
    }
    exact.into_iter().map(|(name, at)| at.or_else(|| folded.remove(&name.to_lowercase())?)).collect()
}
