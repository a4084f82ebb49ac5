//! `LIKE` as a regular expression that PCRE and Java read alike, once a dot matches a newline.

use std::fmt::Write;

use crate::sieve::Piece;

/// MongoDB refuses a longer one.
const LONGEST: usize = 16_000;
/// Each `%` multiplies the work of a match that fails.
const MOST_WILDCARDS: usize = 4;

/// Without anchors.
pub fn of(pattern: &[Piece]) -> Option<String> {
    let mut regex = String::new();
    for piece in pattern {
        match piece {
            Piece::One => regex.push('.'),
            Piece::Many => regex.push_str(".*"),
            Piece::Text(text) => text.chars().for_each(|c| match c {
                _ if c.is_ascii_control() => _ = write!(regex, "\\x{:02x}", u32::from(c)),
                _ if c.is_ascii_punctuation() => regex.extend(['\\', c]),
                _ => regex.push(c),
            }),
        }
    }
    let wildcards = pattern.iter().filter(|piece| **piece == Piece::Many).count();
    (regex.len() <= LONGEST && wildcards <= MOST_WILDCARDS).then_some(regex)
}
