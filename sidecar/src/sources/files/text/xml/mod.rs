//! XML: each element of one name is a row, and its attributes and children are the columns.

mod elements;
mod shape;

use std::collections::HashSet;

use elements::{Element, Parser};
use indexmap::IndexMap;
use isoql_planner::{Type, catalog::Column};
use shape::{Guide, Shape};

use super::{
    Chunks, Format, Sink, Wanted,
    infer::Habits,
    input::{FileName, Input},
};
use crate::{Result, config};

pub struct Xml;

/// The name of the rows: the outermost element that repeats, or else the one that holds the values.
fn row_tag(root: &Element) -> &str {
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

impl Format for Xml {
    type Chunk = (FileName, Vec<Element>);
    type Seen = Shape;
    type Guide = Guide;

    fn split(input: Input) -> Result<Chunks<Self::Chunk>> {
        let given = input.config.row_tag.as_ref().and_then(|tag| tag.rsplit(':').next()).map(str::to_owned);
        let mut parser = Parser::new(input)?;
        // A guess must not leave out elements that look like rows too.
        let mut others = given.is_none().then(HashSet::new);
        let tag = match given {
            Some(tag) => tag,
            None => {
                let Some(root) = parser.head()?.filter(|root| !root.children.is_empty()) else {
                    return Ok(Box::new(std::iter::empty()));
                };
                parser = parser.restart()?;
                row_tag(&root).to_owned()
            }
        };
        Ok(Box::new(std::iter::from_fn(move || {
            let rows =
                parser.rows(&tag, others.as_mut()).map(|rows| Some(rows).filter(|rows| !rows.is_empty()));
            Some(rows.transpose()?.map(|rows| (parser.file.clone(), rows)))
        })))
    }

    fn see((file, rows): Self::Chunk, config: &config::File) -> Result<(Shape, u64)> {
        let mut shape = Shape::default();
        rows.iter().try_for_each(|row| shape.see(row, &file, config))?;
        Ok((shape, rows.len() as u64))
    }

    fn merge(total: &mut Shape, next: Shape) {
        total.merge(next);
    }

    fn conclude(seen: Shape, _: &config::File) -> (Vec<Column>, Guide) {
        let guide = seen.row_guide(Habits::of(seen.evidence().into_iter(), false));
        let columns = guide.fields.iter().map(|field| Column::new(&field.name, field.ty.clone(), "xml"));
        (columns.collect(), guide)
    }

    fn check(guide: &Guide, column: &Column) -> Result<()> {
        guide.field(&column.name).filter(|_| column.ty != Type::Text).map_or(Ok(()), Guide::check)
    }

    fn fill((file, rows): Self::Chunk, guide: &Guide, wanted: &Wanted, sink: &mut Sink) -> Result<()> {
        let guides: Vec<_> = wanted.columns.iter().map(|column| guide.field(&column.name)).collect();
        for row in &rows {
            for ((builder, guide), column) in sink.columns().iter_mut().zip(&guides).zip(&wanted.columns) {
                shape::push_field(builder, row, *guide, &wanted.config)
                    .ok_or_else(|| file.unfit(row.line, column))?;
            }
            sink.end_row()?;
        }
        Ok(())
    }
}
