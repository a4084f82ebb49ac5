//! Draws diagnostics under the lines that they are about.

use std::io::{self, IsTerminal};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use isoql_planner::Diagnostic;

use crate::output::printable;

/// A message can hold names and values from the data, which must not drive the terminal.
fn inert(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

pub fn print(diagnostics: &[Diagnostic], sql: &str, path: Option<&str>) {
    let is_styled = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let renderer = if is_styled { Renderer::styled() } else { Renderer::plain() };
    for diagnostic in diagnostics {
        let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
        let message = inert(&diagnostic.message);
        let mut group = Group::with_title(level.primary_title(&message).id(diagnostic.code.to_string()));
        if let Some(span) = diagnostic.span.filter(|_| !sql.is_empty()) {
            group = group.element(
                Snippet::source(sql).path(path).annotation(AnnotationKind::Primary.span(span.bytes(sql))),
            );
        }
        if let Some(help) = &diagnostic.help {
            group = group.element(Level::HELP.message(inert(help)));
        }
        eprintln!("{}", renderer.render(&[group]));
    }
}
