//! The REPL's line editor: history, and completion and colours from the planner.

use std::{
    borrow::Cow,
    env, fs,
    path::PathBuf,
    sync::{Arc, Weak},
};

use isoql_planner::{
    Span,
    editor::{Highlight, highlights},
};
use rustyline::{
    CompletionType, Config, Context, Editor, Helper,
    completion::{Completer, Pair},
    error::ReadlineError,
    highlight::{CmdKind, Highlighter},
    hint::Hinter,
    history::FileHistory,
    validate::{ValidationContext, ValidationResult, Validator},
};

use super::COMMANDS;
use crate::{Engine, Error, Result, output::printable};

const HISTORY_ENTRIES: usize = 2_000;

pub struct Prompt {
    editor: Editor<Assistant, FileHistory>,
    history: Option<PathBuf>,
}

/// It must not keep the engine, and so its private folder, while it waits for a key.
struct Assistant(Weak<Engine>);

fn history_file() -> Option<PathBuf> {
    let state = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = state.or_else(|| Some(env::home_dir()?.join(".local/state")))?.join("isoql");
    fs::create_dir_all(&folder).ok().map(|()| folder.join("history"))
}

impl Prompt {
    pub fn new(engine: &Arc<Engine>) -> Result<Self> {
        let config = Config::builder().max_history_size(HISTORY_ENTRIES).map_err(Error::internal)?;
        let config = config.completion_type(CompletionType::List).history_ignore_space(true).build();
        let (mut editor, history) = (Editor::with_config(config).map_err(Error::internal)?, history_file());
        editor.set_helper(Some(Assistant(Arc::downgrade(engine))));
        history.iter().for_each(|path| _ = editor.load_history(path));
        Ok(Self { editor, history })
    }

    /// Blocks for a command or for whole statements. `None` at the end of input.
    pub fn read(&mut self) -> Result<Option<String>> {
        match self.editor.readline("isoql> ") {
            Ok(text) => {
                if self.editor.add_history_entry(&text).unwrap_or(false) {
                    self.history.iter().for_each(|path| _ = self.editor.append_history(path));
                }
                Ok(Some(text))
            }
            Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
            Err(ReadlineError::Eof) => Ok(None),
            Err(error) => Err(Error::internal(error)),
        }
    }
}

impl Helper for Assistant {}

impl Hinter for Assistant {
    type Hint = String;
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let (text, tokens) = (context.input(), highlights(context.input()));
        let last = tokens.iter().map(|(_, kind)| *kind).rfind(|kind| *kind != Highlight::Comment);
        let is_open = tokens.iter().any(|(span, kind)| {
            *kind == Highlight::Broken && text[span.bytes(text)].starts_with(['\'', '"'])
        });
        let is_whole = text.trim_start().starts_with('.')
            || (!is_open && last.is_none_or(|kind| kind == Highlight::End));
        Ok(if is_whole { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(&self, line: &str, at: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<Pair>)> {
        let pair = |label: &str, text: &str| Pair { display: printable(label), replacement: printable(text) };
        if line.starts_with('.') && !line[..at].contains(' ') {
            let names = COMMANDS.iter().filter_map(|(usage, _)| usage.split(' ').next());
            return Ok((
                0,
                names.filter(|name| name.starts_with(&line[..at])).map(|name| pair(name, name)).collect(),
            ));
        }
        let Some(planner) = self.0.upgrade().and_then(|engine| engine.known()) else {
            return Ok((at, Vec::new()));
        };
        // Of the same length, so that positions hold.
        let sql = if let Some(table) = line.strip_prefix(".schema") {
            format!("FROM   {table}")
        } else {
            line.to_owned()
        };
        let found = planner.complete(&sql, line[..at].encode_utf16().count() as u32);
        let start = Span { start: 0, end: found.span.start }.bytes(line).end.min(at);
        // The terminal fills in what all candidates share, so one that only holds the typed text would spoil it.
        let typed = line[start..at].trim_start_matches(['"', '\'']).to_lowercase();
        let items = found.items.iter().filter(|item| item.label.to_lowercase().starts_with(&typed));
        Ok((start, items.map(|item| pair(&item.label, &item.text)).collect()))
    }
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        if line.starts_with('.') || env::var_os("NO_COLOR").is_some() {
            return line.into();
        }
        let (mut coloured, mut done) = (String::new(), 0);
        for (span, kind) in highlights(line) {
            let colour = match kind {
                Highlight::Keyword => "1;34",
                Highlight::Text => "32",
                Highlight::Number | Highlight::Parameter => "35",
                Highlight::Comment => "2",
                Highlight::Broken => "31",
                Highlight::End | Highlight::Other => continue,
            };
            let bytes = span.bytes(line);
            coloured.extend([
                &line[done..bytes.start],
                "\x1b[",
                colour,
                "m",
                &line[bytes.clone()],
                "\x1b[0m",
            ]);
            done = bytes.end;
        }
        (coloured + &line[done..]).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}
