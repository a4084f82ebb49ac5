//! Which elements are the rows, where no setting says.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::elements::Element;

/// The name of the rows: the outermost element that repeats, or else the one that holds the values.
pub fn row_tag(root: &Element) -> &str {
    let mut parent = root;
    loop {
        let mut counts = IndexMap::<&str, usize>::new();
        parent.children.iter().for_each(|child| *counts.entry(&child.name).or_default() += 1);
        let complex = || parent.children.iter().filter(|child| !child.children.is_empty());
        let is_root = std::ptr::eq(parent, root);
        let repeats = |child: &&Element| counts[child.name.as_str()] > 1;
        if let Some(row) =
            complex().find(repeats).or(parent.children.iter().find(repeats).filter(|_| is_root))
        {
            return &row.name;
        }
        // Beside a wrapper there may be a header or a count, but the wrapper has the most inside it.
        match complex().max_by_key(|child| child.size()) {
            Some(inner) if is_root || counts.len() == 1 || inner.holds_rows() => parent = inner,
            _ => return &parent.name,
        }
    }
}

impl Element {
    fn size(&self) -> usize {
        1 + self.children.iter().map(Self::size).sum::<usize>()
    }

    fn holds_rows(&self) -> bool {
        self.children.windows(2).any(|pair| pair[0].name == pair[1].name && !pair[0].children.is_empty())
    }
}

/// Watches the elements that a guess leaves out, for any that look like rows too: one that repeats, or
/// one beside the rows that has a part of theirs. Each method gives the name of such a rival.
#[derive(Default)]
pub struct Guess {
    /// The names of the open elements.
    path: Vec<String>,
    /// The parent of each element or attribute that is outside the rows, by its depth and name.
    others: HashMap<(usize, String), String>,
    row_parts: HashSet<(usize, String)>,
}

impl Guess {
    pub fn see_row(&mut self, row: &Element, depth: usize) -> Option<String> {
        if self.row_parts.is_empty() {
            self.row_parts.extend(row.children.iter().map(|part| (depth + 1, part.name.clone())));
            return self.row_parts.iter().filter_map(|part| self.others.get(part)).min().cloned();
        }
        None
    }

    pub fn see_other(&mut self, other: Element, depth: usize) -> Option<String> {
        self.path.truncate(depth - 1);
        let parent = self.path.last().cloned().unwrap_or_default();
        self.path.push(other.name.clone());
        if self.others.get(&(depth, other.name.clone())) == Some(&parent) {
            return Some(other.name);
        }
        let attributes =
            other.children.into_iter().map(|attribute| ((depth + 1, attribute.name), other.name.clone()));
        let mut parts = [((depth, other.name.clone()), parent)].into_iter().chain(attributes);
        parts.find_map(|(part, parent)| {
            if self.row_parts.contains(&part) {
                Some(parent)
            } else {
                self.others.insert(part, parent).and(None)
            }
        })
    }
}
