//! Reads an XML file's rows as small trees. No entity is expanded but XML's own five, and nothing
//! that a document refers to is fetched.

use std::{
    fmt::Display,
    io::{self, BufRead, Read},
};

use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_xml_entity,
    events::{BytesStart, Event},
};

use super::guess::Guess;
use crate::{
    Error, Result,
    sources::files::text::{
        CHUNK_BYTES, LONGEST_ROW,
        input::{FileName, Input, count_of},
    },
};

const DEEPEST: usize = 64;

/// Names have no prefixes, and attributes are children like any other.
#[derive(Default)]
pub struct Element {
    pub name: String,
    pub children: Vec<Element>,
    /// Its own text. Where that has markup inside it, the text of the markup too.
    pub text: String,
    pub is_nil: bool,
    pub line: u64,
}

/// The text, with a count of the lines that the parser has taken.
struct Lines {
    input: Input,
    buffer: Vec<u8>,
    at: usize,
    line: u64,
    /// Since the last row began or, between rows, the last piece of markup.
    taken: usize,
    failure: Option<Error>,
}

impl BufRead for Lines {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.at == self.buffer.len() {
            self.buffer.drain(..std::mem::take(&mut self.at));
            let too_long = || {
                self.input
                    .name
                    .fault_at(self.line, format!("the row is longer than {} MB", LONGEST_ROW >> 20))
            };
            self.failure = (self.taken > LONGEST_ROW)
                .then(too_long)
                .or_else(|| self.input.extend(&mut self.buffer, self.line).err());
        }
        if self.failure.is_some() { Err(io::ErrorKind::Other.into()) } else { Ok(&self.buffer[self.at..]) }
    }

    fn consume(&mut self, count: usize) {
        self.line += count_of(b'\n', &self.buffer[self.at..][..count]);
        (self.at, self.taken) = (self.at + count, self.taken + count);
    }
}

impl Read for Lines {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}

enum Token {
    Open(Element),
    Text(String),
    Close,
    End,
}

pub struct Parser {
    reader: Reader<Lines>,
    event: Vec<u8>,
    depth: usize,
    pub file: FileName,
}

impl Parser {
    /// Reads the text in the encoding that its declaration names, unless the settings name one.
    pub fn new(mut input: Input) -> Result<Self> {
        let mut buffer = Vec::new();
        input.extend(&mut buffer, 1)?;
        if let Ok(Event::Decl(declaration)) = Reader::from_reader(&buffer[..]).read_event()
            && let Some(Ok(label)) = declaration.encoding().filter(|_| input.config.encoding.is_none())
            // Text that can be read this far is not UTF-16, or has been decoded already.
            && !label.to_ascii_lowercase().starts_with("utf")
        {
            input = input.restart(Some(&label))?;
            buffer = Vec::new();
        }
        let file = input.name.clone();
        let mut reader =
            Reader::from_reader(Lines { input, buffer, at: 0, line: 1, taken: 0, failure: None });
        reader.config_mut().expand_empty_elements = true;
        Ok(Self { reader, event: Vec::new(), depth: 0, file })
    }

    /// Starts again from the first byte.
    pub fn restart(self) -> Result<Self> {
        let input = self.reader.into_inner().input;
        let encoding = input.config.encoding.clone();
        Self::new(input.restart(encoding.as_deref())?)
    }

    fn token(&mut self) -> Result<Token> {
        loop {
            self.event.clear();
            let event = self.reader.read_event_into(&mut self.event);
            let line = self.reader.get_ref().line;
            let fault = |why: &dyn Display| self.file.fault_at(line, why);
            return Ok(match event {
                Err(quick_xml::Error::Encoding(_)) => return Err(self.file.not_utf8(line)),
                Err(error) => {
                    return Err(self.reader.get_mut().failure.take().unwrap_or_else(|| fault(&error)));
                }
                Ok(Event::Start(_)) if self.depth == DEEPEST => {
                    return Err(fault(&format!("elements nest more than {DEEPEST} deep")));
                }
                Ok(Event::Start(start)) => {
                    self.depth += 1;
                    Token::Open(opened(&start, line).map_err(|error| fault(&error))?)
                }
                Ok(Event::End(_)) => (self.depth -= 1, Token::Close).1,
                Ok(Event::Text(text)) if self.depth == 0 && !text.trim().is_empty() => {
                    return Err(fault(&"there is text outside any element"));
                }
                Ok(Event::Text(text)) => Token::Text(text.xml10_content().into_owned()),
                Ok(Event::CData(text)) => Token::Text(text.xml10_content().into_owned()),
                Ok(Event::GeneralRef(name)) => {
                    let character = name.resolve_char_ref().map_err(|error| fault(&error))?.map(String::from);
                    let unknown = || {
                        fault(&format!(
                            "the entity &{}; is not one of XML's own, and no other is expanded",
                            &*name
                        ))
                    };
                    Token::Text(
                        character
                            .or_else(|| resolve_xml_entity(&name).map(Into::into))
                            .ok_or_else(unknown)?,
                    )
                }
                Ok(Event::Eof) if self.depth > 0 => return Err(fault(&"the file ends inside an element")),
                Ok(Event::Eof) => Token::End,
                Ok(_) => continue,
            });
        }
    }

    /// Reads the rest of an element. `all_text` gathers the text of every element of the row.
    fn complete(
        &mut self,
        element: &mut Element,
        all_text: &mut String,
        mut is_whole: impl FnMut(&Self) -> bool + Copy,
    ) -> Result<()> {
        let (start, attributes, mut has_text) = (all_text.len(), element.children.len(), false);
        while is_whole(self) {
            match self.token()? {
                Token::Open(mut child) => {
                    self.complete(&mut child, all_text, is_whole)?;
                    for twin in element.children[..attributes]
                        .iter_mut()
                        .filter(|attribute| attribute.name == child.name)
                    {
                        twin.name.insert(0, '@');
                    }
                    element.children.push(child);
                }
                Token::Text(text) => {
                    has_text |= !text.trim().is_empty();
                    all_text.push_str(&text);
                }
                Token::Close | Token::End => break,
            }
        }
        if has_text || element.children.is_empty() {
            element.text = all_text[start..].to_owned();
        }
        Ok(())
    }

    /// The root element, as far as the first chunk of the file has it.
    pub fn head(&mut self) -> Result<Option<Element>> {
        loop {
            match self.token()? {
                Token::Open(mut root) => {
                    self.complete(&mut root, &mut String::new(), |parser| {
                        parser.reader.get_ref().taken < CHUNK_BYTES
                    })?;
                    return Ok(Some(root));
                }
                Token::End => return Ok(None),
                _ => {}
            }
        }
    }

    /// About a chunk of the elements with this name.
    pub fn rows(&mut self, tag: &str, mut guess: Option<&mut Guess>) -> Result<Vec<Element>> {
        let (mut rows, mut bytes, mut text) = (Vec::new(), 0, String::new());
        while bytes < CHUNK_BYTES {
            bytes += std::mem::take(&mut self.reader.get_mut().taken) * usize::from(!rows.is_empty());
            let rival = match self.token()? {
                Token::Open(mut row) if row.name == tag => {
                    text.clear();
                    self.complete(&mut row, &mut text, |_| true)?;
                    let rival = guess.as_mut().and_then(|guess| guess.see_row(&row, self.depth + 1));
                    (rows.push(row), rival).1
                }
                Token::Open(other) => guess.as_mut().and_then(|guess| guess.see_other(other, self.depth)),
                Token::End => break,
                _ => None,
            };
            if let Some(other) = rival {
                let fault = self.file.fault_at(
                    self.reader.get_ref().line,
                    format!("the rows could be the {tag} or the {other} elements"),
                );
                return Err(fault.help("set row_tag, in the config or with --row-tag"));
            }
        }
        Ok(rows)
    }
}

fn opened(start: &BytesStart, line: u64) -> Result<Element, quick_xml::Error> {
    let mut element = Element { name: start.local_name().as_ref().to_owned(), line, ..Element::default() };
    for attribute in start.attributes() {
        let attribute = attribute?;
        let (name, text) = (attribute.key, attribute.normalized_value(XmlVersion::Implicit1_0)?.into_owned());
        match name.0.split_once(':').map_or(name.0, |(prefix, _)| prefix) {
            "xsi" if name.0 != "xsi" => {
                element.is_nil |= name.0 == "xsi:nil" && matches!(&*text, "true" | "1")
            }
            "xmlns" => {}
            _ => element.children.push(Element {
                name: name.local_name().as_ref().to_owned(),
                text,
                line,
                ..Element::default()
            }),
        }
    }
    Ok(element)
}
