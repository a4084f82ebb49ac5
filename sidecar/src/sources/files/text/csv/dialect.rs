//! Finds a CSV file's delimiter and header from its first lines.

use super::tokens::{Field, Rows, Syntax};
use crate::{
    Result,
    columns::distinct_names,
    config::{self, DateOrder, DecimalMark},
    sources::files::text::{
        input::{FileName, count_of},
        spelling,
    },
};

const HEAD_ROWS: usize = 200;

pub struct Dialect {
    pub file: FileName,
    pub syntax: Syntax,
    /// The byte that lines are counted by.
    pub line_end: u8,
    /// Whether every name in the header is quoted.
    pub quotes_header: bool,
    pub names: Vec<String>,
    /// Which columns have no name in the header.
    pub unnamed: Vec<bool>,
}

struct HeadRow {
    fields: Vec<Field>,
    filled: usize,
    start: usize,
    end: usize,
    follows_blank: bool,
}

/// The first rows under one syntax.
struct Reading<'a> {
    head: &'a [u8],
    syntax: Syntax,
    rows: Vec<HeadRow>,
    /// The commonest number of fields, and the share of rows, in thousandths, that have it.
    width: usize,
    share: usize,
    titles: usize,
}

impl<'a> Reading<'a> {
    fn new(head: &'a [u8], syntax: Syntax, config: &config::File) -> Self {
        let (mut reader, mut rows) = (Rows::new(syntax, head), Vec::<HeadRow>::new());
        while rows.len() < HEAD_ROWS && reader.advance().unwrap_or(false) {
            let filled = reader.fields.iter().filter(|field| !reader.is_empty(**field)).count();
            if filled > 0 {
                let gap = &head[rows.last().map_or(0, |row| row.end)..reader.start];
                let follows_blank = count_of(b'\n', gap).max(count_of(b'\r', gap)) > 1;
                rows.push(HeadRow {
                    fields: reader.fields.clone(),
                    filled,
                    start: reader.start,
                    end: reader.end,
                    follows_blank,
                });
            }
        }
        let share =
            |width: usize| 1000 * rows.iter().filter(|row| row.fields.len() == width).count() / rows.len();
        let (share, width) =
            rows.iter().map(|row| (share(row.fields.len()), row.fields.len())).max().unwrap_or_default();
        let reading = Self { head, syntax, rows, width, share, titles: 0 };
        let may_have_title = config.skip_lines.is_none() && config.header != Some(false);
        Self { titles: if may_have_title { reading.title_rows() } else { 0 }, ..reading }
    }

    /// The header decides whether spaces beside a delimiter are padding.
    fn with_padding(head: &'a [u8], syntax: Syntax, config: &config::File) -> Self {
        let trial = Self::new(head, Syntax { padded: [syntax.delimiter != b' ', false], ..syntax }, config);
        let Some(header) = trial.header().filter(|_| trial.syntax.padded[0]) else { return trial };
        let named = header.fields.windows(2).filter(|pair| pair[1].start < pair[1].end);
        let gaps: Vec<_> = named
            .map(|pair| {
                (head[..pair[0].end].ends_with(b" "), head[pair[0].end..pair[1].start].contains(&b' '))
            })
            .collect();
        let after = !gaps.is_empty() && gaps.iter().all(|gap| gap.1);
        Self::new(head, Syntax { padded: [after, after && gaps.iter().all(|gap| gap.0)], ..syntax }, config)
    }

    fn header(&self) -> Option<&HeadRow> {
        self.rows.get(self.titles)
    }

    fn is_number(&self, field: &Field) -> bool {
        let text = str::from_utf8(&self.head[field.start..field.end]).unwrap_or_default().trim();
        spelling::number(text, DecimalMark::Point).or(spelling::number(text, DecimalMark::Comma)).is_some()
    }

    fn is_date(&self, field: &Field) -> bool {
        let text = str::from_utf8(&self.head[field.start..field.end]).unwrap_or_default().trim();
        [DateOrder::Dmy, DateOrder::Mdy]
            .into_iter()
            .any(|order| spelling::instant(text, order, None).is_some())
    }

    fn has_numbers(&self, row: &HeadRow) -> bool {
        row.fields.iter().any(|field| self.is_number(field))
    }

    /// How many rows are a title: those above the first row that looks like a header, if each is a lone
    /// cell, a remark after `# `, or narrower than the table and set off from it by a blank line.
    fn title_rows(&self) -> usize {
        let remarks = self.rows.iter().take_while(|row| self.head[row.start..].starts_with(b"# ")).count();
        let remarks = match &self.rows[remarks..] {
            [names, first, ..] if !self.has_numbers(names) && self.has_numbers(first) => remarks,
            _ => 0,
        };
        let rows = &self.rows[remarks..];
        let header = rows.iter().position(|row| row.fields.len() == self.width && row.filled > 1);
        let Some(header) = header.filter(|at| !self.has_numbers(&rows[*at])) else { return remarks };
        let is_lone = |row: &HeadRow| row.filled == 1 && row.fields[0].start < row.fields[0].end;
        let is_title =
            |row: &HeadRow| is_lone(row) || (rows[header].follows_blank && row.fields.len() < self.width);
        let is_sparse = |row: &HeadRow| row.filled * 2 <= self.width;
        remarks
            + match &rows[header..] {
                _ if !rows[..header].iter().all(is_title) => 0,
                // A mostly empty row above a full one names groups of columns.
                [groups, names, first, ..]
                    if is_sparse(groups)
                        && names.filled == self.width
                        && !self.has_numbers(names)
                        && self.has_numbers(first) =>
                {
                    header + 1
                }
                _ => header,
            }
    }

    /// Why the guessed header may be none, and the setting that would say.
    fn doubt(&self, config: &config::File) -> Option<(&'static str, &'static str)> {
        let (header, next) = (self.header()?, self.rows.get(self.titles + 1));
        let is_year = |field: &Field| {
            matches!(self.head[field.start..field.end], [b'1', b'9', _, _] | [b'2', b'0', _, _])
        };
        let is_alike = |(name, value): (&Field, &Field)| {
            (self.is_number(name) && !is_year(name) && self.is_number(value))
                || (self.is_date(name) && self.is_date(value))
        };
        let holds_values = header.fields.iter().all(|field| self.is_number(field))
            || next.is_some_and(|next| header.fields.iter().zip(&next.fields).any(is_alike));
        // As in a column of names such as `Smith, Jo`.
        let title = &self.rows[0];
        let is_one_word =
            self.titles == 1 && title.fields.len() == 1 && !self.head[title.start..title.end].contains(&b' ');
        let is_all_text = || {
            !self
                .rows
                .iter()
                .flat_map(|row| &row.fields)
                .any(|field| self.is_number(field) || self.is_date(field))
        };
        if holds_values && config.header.is_none() {
            Some((
                "the first row holds numbers or dates, so it may not be a header",
                "set header to true or false",
            ))
        } else if is_one_word && !header.follows_blank && config.delimiter.is_none() && is_all_text() {
            Some((
                "the line above could be a title, or the header of a single column",
                "set skip_lines to 1, or a delimiter that the file does not hold",
            ))
        } else {
            None
        }
    }

    /// A delimiter that splits the rows evenly beats one that only occurs in some values.
    fn fit(&self) -> (usize, usize) {
        let splits = self.width > 1 && self.header().is_some_and(|header| header.fields.len() > 1);
        if splits { (self.share, self.width) } else { (0, 0) }
    }
}

impl Dialect {
    /// Also gives where in `head` the data starts. `None` for a file with no rows.
    pub fn detect(file: FileName, head: &[u8], config: &config::File) -> Result<Option<(Self, usize)>> {
        let line_end = if head.contains(&b'\n') { b'\n' } else { b'\r' };
        let lines = head.split_inclusive(|byte| *byte == line_end);
        // Spreadsheets take a first line such as `sep=;` as the delimiter.
        let stated = match lines.clone().next().map(<[u8]>::trim_ascii_end) {
            Some([b's', b'e', b'p', b'=', delimiter]) => Some(*delimiter),
            _ => None,
        };
        let skip: usize =
            lines.take(config.skip_lines.unwrap_or(stated.is_some().into()) as usize).map(<[u8]>::len).sum();
        let line_at = |at: usize| 1 + count_of(line_end, &head[..skip + at]);
        let quote = config.quote.as_ref().map_or(Some(b'"'), |quote| quote.bytes().next());
        let [delimiter, escape, comment] =
            [config.delimiter, config.escape, config.comment].map(|mark| mark.map(|c| c as u8));
        let syntax =
            Syntax { quote, escape: escape.filter(|_| escape != quote), comment, ..Syntax::default() };
        let candidates = delimiter.or(stated).map_or(b"|;\t,".to_vec(), |delimiter| vec![delimiter]);
        let readings = candidates
            .into_iter()
            .map(|delimiter| Reading::with_padding(&head[skip..], Syntax { delimiter, ..syntax }, config));
        let Some(reading) = readings.max_by_key(Reading::fit) else { return Ok(None) };
        let Some(header) = reading.header() else {
            let mut rows = Rows::new(reading.syntax, reading.head);
            while rows.advance().map_err(|fault| super::broken(&file, line_at(rows.start), fault))? {}
            return Ok(None);
        };
        let text =
            str::from_utf8(&reading.head[header.start..header.end]).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| file.not_utf8(line_at(header.start)))?;
        if let Some((why, help)) = reading.doubt(config) {
            return Err(file.fault_at(line_at(header.start), why).help(help));
        }
        let has_header = config.header.unwrap_or(true);
        let name = |(at, mut field): (usize, Field)| {
            (field.start, field.end) = (field.start - header.start, field.end - header.start);
            let declared = || config.schema.get_index(at).map(|(name, _)| name.clone()).unwrap_or_default();
            if has_header { reading.syntax.text(text, field).trim().to_owned() } else { declared() }
        };
        let names: Vec<String> = header.fields.iter().copied().enumerate().map(name).collect();
        let unnamed = names.iter().map(|name| has_header && name.is_empty()).collect();
        let names = names
            .into_iter()
            .enumerate()
            .map(|(at, name)| if name.is_empty() { format!("column{}", at + 1) } else { name });
        let dialect = Self {
            file,
            syntax: reading.syntax,
            line_end,
            quotes_header: header.fields.iter().all(|field| field.is_quoted),
            names: distinct_names(names.collect()),
            unnamed,
        };
        Ok(Some((dialect, skip + if has_header { header.end } else { header.start })))
    }
}
