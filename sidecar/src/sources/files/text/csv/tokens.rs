//! Cuts CSV into rows and fields. It tells `""` from an empty field and refuses a quote that never
//! closes, which the `csv` crate does not.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memrchr2};

#[derive(Clone, Copy, Default)]
pub struct Syntax {
    pub delimiter: u8,
    pub quote: Option<u8>,
    /// Without one, a quote is escaped by another.
    pub escape: Option<u8>,
    pub comment: Option<u8>,
    /// Whether spaces after, and before, a delimiter are only padding.
    pub padded: [bool; 2],
}

#[derive(Clone, Copy)]
pub struct Field {
    pub start: usize,
    pub end: usize,
    pub is_quoted: bool,
    has_escapes: bool,
}

pub enum Fault {
    UnclosedQuote,
    TextAfterQuote,
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

impl Syntax {
    /// The position of the quote that closes a field, and whether anything before it is escaped.
    fn closing_quote(&self, bytes: &[u8], open: usize) -> Option<(usize, bool)> {
        let (quote, mut at, mut has_escapes) = (bytes[open], open + 1, false);
        loop {
            at += memchr2(quote, self.escape.unwrap_or(quote), bytes.get(at..)?)?;
            if bytes[at] == quote && bytes.get(at + 1) != Some(&quote) {
                return Some((at, has_escapes));
            }
            (at, has_escapes) = (at + 2, true);
        }
    }

    /// The next delimiter or line end, found eight bytes at a time. Fields are too short for `memchr`.
    #[inline]
    fn field_end(&self, bytes: &[u8], mut at: usize) -> usize {
        const ONES: u64 = u64::MAX / 255;
        let equal = |word: u64, byte: u8| {
            let difference = word ^ (ONES * u64::from(byte));
            difference.wrapping_sub(ONES) & !difference & (ONES << 7)
        };
        while let Some(word) = bytes[at..].first_chunk().copied().map(u64::from_le_bytes) {
            let found = equal(word, self.delimiter) | equal(word, b'\n') | equal(word, b'\r');
            if found != 0 {
                return at + found.trailing_zeros() as usize / 8;
            }
            at += 8;
        }
        at + bytes[at..].iter().take_while(|byte| **byte != self.delimiter && !is_line_end(**byte)).count()
    }

    /// Where the last row that is surely whole ends. It hops from quote to quote, and so is much faster than `Rows`.
    pub fn whole_rows(&self, bytes: &[u8]) -> usize {
        let marks = self.quote.or(self.comment).map(|first| (first, self.comment.unwrap_or(first)));
        let (mut at, mut end) = (0, 0);
        loop {
            let mark = marks.and_then(|(a, b)| memchr2(a, b, &bytes[at..])).map(|offset| at + offset);
            let plain = &bytes[at..mark.unwrap_or(bytes.len())];
            end = memrchr2(b'\n', b'\r', plain).map_or(end, |offset| at + offset + 1);
            let Some(mark) = mark else { return end };
            let before = bytes[..mark].iter().rfind(|byte| **byte != b' ' || !self.padded[0]);
            let last = match Some(bytes[mark]) {
                found if found == self.comment && mark == end => {
                    memchr2(b'\n', b'\r', &bytes[mark..]).map(|length| mark + length - 1)
                }
                found if found == self.quote && (mark == end || before == Some(&self.delimiter)) => {
                    self.closing_quote(bytes, mark).map(|(close, _)| close)
                }
                _ => Some(mark),
            };
            let Some(last) = last else { return end };
            at = last + 1;
        }
    }

    #[inline]
    pub fn text<'a>(&self, text: &'a str, field: Field) -> Cow<'a, str> {
        let written = &text[field.start..field.end];
        if field.has_escapes { self.unescaped(written).into() } else { written.into() }
    }

    fn unescaped(&self, written: &str) -> String {
        let is_special =
            |c: &char| [self.quote, self.escape].into_iter().flatten().any(|mark| char::from(mark) == *c);
        let (mut text, mut rest) = (String::with_capacity(written.len()), written.chars().peekable());
        while let Some(c) = rest.next() {
            text.push(rest.next_if(|next| is_special(&c) && is_special(next)).unwrap_or(c));
        }
        text
    }
}

pub struct Rows<'a> {
    syntax: Syntax,
    bytes: &'a [u8],
    /// Where the current row starts and ends.
    pub start: usize,
    pub end: usize,
    pub fields: Vec<Field>,
}

impl<'a> Rows<'a> {
    pub fn new(syntax: Syntax, bytes: &'a [u8]) -> Self {
        Self { syntax, bytes, start: 0, end: 0, fields: Vec::new() }
    }

    /// Moves to the next line that is neither empty nor a comment, and says whether there is one.
    pub fn advance(&mut self) -> Result<bool, Fault> {
        let (syntax, bytes, mut at) = (self.syntax, self.bytes, self.end);
        loop {
            match bytes.get(at).copied() {
                None => return Ok(false),
                Some(b'\n' | b'\r') => at += 1,
                first if first == syntax.comment => {
                    at += memchr2(b'\n', b'\r', &bytes[at..]).unwrap_or(bytes.len() - at)
                }
                _ => break,
            }
        }
        self.start = at;
        self.fields.clear();
        loop {
            at = match syntax.quote {
                Some(quote) if bytes.get(at) == Some(&quote) => self.quoted_field(at)?,
                _ => self.plain_field(at),
            };
            if bytes.get(at) != Some(&syntax.delimiter) {
                self.end = at;
                return Ok(true);
            }
            at += 1;
            while syntax.padded[0] && bytes.get(at) == Some(&b' ') {
                at += 1;
            }
        }
    }

    #[inline]
    fn plain_field(&mut self, start: usize) -> usize {
        let next = self.syntax.field_end(self.bytes, start);
        let end =
            if self.syntax.padded[1] { start + self.bytes[start..next].trim_ascii_end().len() } else { next };
        self.fields.push(Field { start, end, is_quoted: false, has_escapes: false });
        next
    }

    fn quoted_field(&mut self, open: usize) -> Result<usize, Fault> {
        let (close, has_escapes) = self.syntax.closing_quote(self.bytes, open).ok_or(Fault::UnclosedQuote)?;
        let next = self.syntax.field_end(self.bytes, close + 1);
        if self.bytes[close + 1..next].iter().all(|byte| *byte == b' ') {
            self.fields.push(Field { start: open + 1, end: close, is_quoted: true, has_escapes });
            return Ok(next);
        }
        // In `"Heroes" live` the quotes are part of the text, unless they hide a delimiter or are escaped.
        let is_plain = self.syntax.field_end(self.bytes, open) == next
            && memchr(b'\\', &self.bytes[open..next]).is_none();
        if is_plain { Ok(self.plain_field(open)) } else { Err(Fault::TextAfterQuote) }
    }

    /// Whether the row has no value in any field.
    #[inline]
    pub fn is_blank(&self) -> bool {
        self.fields.iter().all(|field| self.is_empty(*field))
    }

    #[inline]
    pub fn is_empty(&self, field: Field) -> bool {
        self.bytes[field.start..field.end].iter().all(u8::is_ascii_whitespace)
    }
}
