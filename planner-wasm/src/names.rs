//! How a written name finds a declared one, and what to suggest when it finds none.

use std::borrow::Cow;

use crate::diagnostic::Span;

/// One part of a dotted name, as the query spells it.
#[derive(Debug, Clone)]
pub struct Name {
    pub text: String,
    pub quoted: bool,
    pub span: Span,
}

impl Name {
    pub fn matches(&self, declared: &str) -> bool {
        // Most names are told apart by one end.
        let differ = |a: Option<&u8>, b: Option<&u8>| matches!((a, b), (Some(a), Some(b)) if (a | b) < 128 && a | 32 != b | 32);
        let (own, other) = (self.text.as_bytes(), declared.as_bytes());
        if differ(own.first(), other.first()) || differ(own.last(), other.last()) {
            return false;
        }
        self.text == declared || (!self.quoted && fold(&self.text) == fold(declared))
    }

    /// Narrows candidates to those that this name means: the exact spellings if there are any.
    pub(crate) fn pick<'n, T>(
        &self,
        candidates: impl IntoIterator<Item = T>,
        name: impl Fn(&T) -> &'n str,
    ) -> Vec<T> {
        let mut found: Vec<T> = candidates.into_iter().filter(|c| self.matches(name(c))).collect();
        if found.len() > 1 && found.iter().any(|c| name(c) == self.text) {
            found.retain(|c| name(c) == self.text);
        }
        found
    }
}

/// Whether the qualifiers name parts of `path`, in order, perhaps leaving some out.
pub(crate) fn qualifies(qualifiers: &[Name], path: &[String]) -> bool {
    let mut parts = path.iter();
    qualifiers.iter().all(|qualifier| parts.any(|part| qualifier.matches(part)))
}

pub(crate) fn dotted(names: &[Name]) -> String {
    names.iter().map(|name| name.text.as_str()).collect::<Vec<_>>().join(".")
}

pub(crate) fn span_of(names: &[Name]) -> Span {
    names.iter().map(|name| name.span).reduce(Span::to).unwrap_or_default()
}

pub(crate) fn fold(name: &str) -> Cow<'_, str> {
    if name.bytes().all(|b| b.is_ascii() && !b.is_ascii_uppercase()) {
        Cow::Borrowed(name)
    } else {
        Cow::Owned(name.to_lowercase())
    }
}

pub(crate) fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub(crate) fn double_quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// The name as a query must write it.
pub(crate) fn spelled(name: &str) -> String {
    if is_plain(name) && !crate::syntax::is_reserved(name) { name.to_owned() } else { double_quoted(name) }
}

pub(crate) fn spelled_path(path: &[String]) -> String {
    path.iter().map(|part| spelled(part)).collect::<Vec<_>>().join(".")
}

/// The candidate that `written` most likely misspells.
pub(crate) fn closest<'a>(written: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Also gives its length, and a bit for each letter that it has.
    let squeeze = |name: &str, into: &mut String| {
        let (mut length, mut letters) = (0usize, 0u128);
        into.clear();
        for c in fold(name).chars().filter(|c| !matches!(c, '_' | ' ' | '-')) {
            into.push(c);
            (length, letters) = (length + 1, letters | 1 << (c as u32 % 128));
        }
        (length, letters)
    };
    let (mut wanted, mut squeezed, mut best) = (String::new(), String::new(), None);
    let (length, letters) = Some(squeeze(written, &mut wanted)).filter(|(length, _)| *length <= 128)?;
    let mut too_far = (length + 1) / 3 + 1;
    for candidate in candidates {
        // A catalog can have thousands of names, and most are ruled out without the real distance.
        let (own_length, own) = squeeze(candidate, &mut squeezed);
        let unshared = (letters & !own).count_ones().max((own & !letters).count_ones()) as usize;
        if unshared.max(length.abs_diff(own_length)) < too_far
            && let distance = strsim::osa_distance(&wanted, &squeezed)
            && distance < too_far
        {
            (best, too_far) = (Some(candidate), distance);
        }
    }
    best
}

/// A comma-separated list that stays short however many names there are.
pub(crate) fn listed(names: impl IntoIterator<Item = String>) -> String {
    const SHOWN: usize = 12;
    let mut shown: Vec<String> = names.into_iter().take(SHOWN + 1).collect();
    if let Some(extra) = shown.get_mut(SHOWN) {
        *extra = "…".to_owned();
    }
    shown.join(", ")
}

/// Whether text is a UUID as databases print one: lower case, with hyphens.
pub(crate) fn is_uuid(text: &str) -> bool {
    let in_place = |(at, c): (usize, char)| match at {
        8 | 13 | 18 | 23 => c == '-',
        _ => matches!(c, '0'..='9' | 'a'..='f'),
    };
    text.len() == 36 && text.char_indices().all(in_place)
}
