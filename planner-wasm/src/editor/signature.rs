//! The signatures of the call around the cursor.

use super::{
    SignatureHelp, SignatureLabel,
    lexeme::{holds_cursor, inside, list},
    outline::{Focus, is_query},
};
use crate::{
    diagnostic::Span,
    functions::{self, Callee, Shape},
    names,
};

/// `offset` counts UTF-16 units.
pub fn signature_help(sql: &str, offset: u32) -> Option<SignatureHelp> {
    let focus = Focus::typing(sql, offset)?;
    let mut brackets = focus.brackets().take_while(|open| !is_query(inside(&focus.lexemes, *open)));
    let (open, entry) = brackets.find_map(|open| {
        let name =
            Some(focus.before(open, 1)).filter(|name| name.is_name() && focus.lexemes[open].text == "(")?;
        Some((open, functions::find(&names::fold(name.text))?))
    })?;
    let arguments = list(inside(&focus.lexemes, open));
    let own = arguments.iter().position(|argument| holds_cursor(argument))?;
    let label = |(callee, shape): (Callee, &Shape)| {
        let label = callee.function.describe(callee.signature);
        let own = if shape.variadic { own.min(shape.params.len() - 1) } else { own };
        SignatureLabel { parameter: parameters(&label).get(own).copied(), label }
    };
    let has_room = |(_, shape): (Callee, &Shape)| shape.variadic || shape.params.len() >= arguments.len();
    Some(SignatureHelp {
        span: focus.before(open, 1).span,
        help: entry.function.help.to_owned(),
        signatures: entry.overloads().map(label).collect(),
        active: entry.overloads().position(has_room).unwrap_or(0),
    })
}

/// Where each parameter is in a label such as `f(map<T, U>, T) -> U`.
fn parameters(label: &str) -> Vec<Span> {
    let (mut spans, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, c) in (0..).zip(label.chars()) {
        depth += i32::from(matches!(c, '(' | '<')) - i32::from(matches!(c, ')' | '>'));
        match (c, depth) {
            ('(', 1) => start = at + 1,
            (',', 1) => spans.push(Span { start: std::mem::replace(&mut start, at + 2), end: at }),
            (')', 0) => {
                spans.extend((start < at).then_some(Span { start, end: at }));
                break;
            }
            _ => {}
        }
    }
    spans
}
