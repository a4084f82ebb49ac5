//! Draws diagnostics under the lines that they are about.

use std::io::{self, IsTerminal};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use isoql_planner::Diagnostic;

pub fn print(diagnostics: &[Diagnostic], sql: &str, path: Option<&str>) {
    let is_styled = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let renderer = if is_styled { Renderer::styled() } else { Renderer::plain() };
    for diagnostic in diagnostics {
        let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
        let mut group =
            Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.code.to_string()));
        if let Some(span) = diagnostic.span.filter(|_| !sql.is_empty()) {
            group = group.element(
                Snippet::source(sql).path(path).annotation(AnnotationKind::Primary.span(span.bytes(sql))),
            );
        }
        if let Some(help) = &diagnostic.help {
            // Help can hold a table's names, and the renderer passes a message through as it is.
            group = group.element(
                Level::HELP.message(help.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")),
            );
        }
        eprintln!("{}", renderer.render(&[group]));
    }
}
