//! XML: each element of one name is a row, and its attributes and children are the columns.

mod elements;
mod guess;
mod shape;

use elements::{Element, Parser};
use guess::{Guess, row_tag};
use isoql_planner::{Type, catalog::Column};
use shape::{Guide, Shape};

use super::{
    Chunks, Format, Sink, Wanted,
    infer::Habits,
    input::{FileName, Input},
};
use crate::{Result, config};

pub struct Xml;

impl Format for Xml {
    type Chunk = (FileName, Vec<Element>);
    type Seen = Shape;
    type Guide = Guide;

    fn split(input: Input) -> Result<Chunks<Self::Chunk>> {
        let given = input.config.row_tag.as_ref().and_then(|tag| tag.rsplit(':').next()).map(str::to_owned);
        let mut parser = Parser::new(input)?;
        let mut guess = given.is_none().then(Guess::default);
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
                parser.rows(&tag, guess.as_mut()).map(|rows| Some(rows).filter(|rows| !rows.is_empty()));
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
