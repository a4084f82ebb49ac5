//! The type of an XML element, from all of its occurrences, and those into Arrow.

use std::collections::HashSet;

use indexmap::IndexMap;
use isoql_planner::{Field, Type};

use super::elements::Element;
use crate::{
    Result,
    columns::ColumnBuilder,
    config,
    sources::files::text::{
        infer::{Evidence, Habits},
        input::FileName,
        spelling::Spelling,
    },
};

const MOST_FIELDS: usize = 10_000;

#[derive(Default)]
pub struct Shape {
    /// Of its own text, once it has had any.
    text: Option<Evidence>,
    children: IndexMap<String, Shape>,
    /// Whether one parent has had it twice.
    repeats: bool,
    /// How often it has been seen, and how often its parent had been when it last was.
    count: u64,
    last_parent: u64,
}

/// How to read a column or a field.
pub struct Guide {
    pub name: String,
    pub ty: Type,
    /// `None` for the parent's own text.
    tag: Option<String>,
    spelling: Result<Spelling>,
    pub fields: Vec<Guide>,
}

fn is_null(text: &str, config: &config::File) -> bool {
    config.null_values.iter().any(|null| null == text.trim())
}

impl Shape {
    pub fn see(&mut self, element: &Element, file: &FileName, config: &config::File) -> Result<()> {
        self.count += 1;
        if !element.text.trim().is_empty() && !is_null(&element.text, config) {
            let evidence = self.text.get_or_insert_with(|| Evidence::new(config, false));
            evidence.see(&element.text, &|| file.place(element.line));
        }
        for child in &element.children {
            let known = self.children.get_index_of(&child.name);
            let at =
                known.unwrap_or_else(|| self.children.insert_full(child.name.clone(), Shape::default()).0);
            if at == MOST_FIELDS {
                return Err(file.fault_at(
                    child.line,
                    format!("{} has more than {MOST_FIELDS} kinds of child", element.name),
                ));
            }
            let shape = &mut self.children[at];
            shape.repeats |= std::mem::replace(&mut shape.last_parent, self.count) == self.count;
            shape.see(child, file, config)?;
        }
        Ok(())
    }

    pub fn merge(&mut self, later: Shape) {
        self.repeats |= later.repeats;
        match (&mut self.text, later.text) {
            (Some(own), Some(other)) => own.merge(other),
            (own, other) => *own = own.take().or(other),
        }
        later
            .children
            .into_iter()
            .for_each(|(name, shape)| self.children.entry(name).or_default().merge(shape));
    }

    pub fn evidence(&self) -> Vec<&Evidence> {
        self.text.iter().chain(self.children.values().flat_map(Self::evidence)).collect()
    }

    fn text_guide(&self, name: &str, habits: Habits) -> Guide {
        let (ty, spelling) = match &self.text {
            Some(evidence) => evidence.verdict(name, habits),
            None => (Type::Text, Ok(Spelling::default())),
        };
        Guide { name: name.to_owned(), ty, tag: None, spelling, fields: Vec::new() }
    }

    /// A guide whose fields are the children, and the element's own text if it has any.
    pub fn row_guide(&self, habits: Habits) -> Guide {
        let children = self.children.iter().map(|(tag, shape)| shape.guide(tag, habits));
        let mut fields: Vec<Guide> =
            children.chain(self.text.as_ref().map(|_| self.text_guide("value", habits))).collect();
        // A struct's names must differ by more than case.
        let mut taken = HashSet::new();
        for field in &mut fields {
            while !taken.insert(field.name.to_lowercase()) {
                field.name.push_str("_1");
            }
        }
        let ty = Type::structure(
            fields.iter().map(|field| Field { name: field.name.clone(), ty: field.ty.clone() }).collect(),
        );
        Guide {
            name: String::new(),
            ty: ty.unwrap_or(Type::Text),
            tag: None,
            spelling: Ok(Spelling::default()),
            fields,
        }
    }

    fn guide(&self, tag: &str, habits: Habits) -> Guide {
        let one =
            if self.children.is_empty() { self.text_guide(tag, habits) } else { self.row_guide(habits) };
        let ty = if self.repeats { Type::list(one.ty) } else { one.ty };
        Guide { name: tag.to_owned(), tag: Some(tag.to_owned()), ty, ..one }
    }
}

impl Guide {
    pub fn field(&self, name: &str) -> Option<&Guide> {
        let exact = self.fields.iter().find(|field| field.name == name);
        exact.or_else(|| self.fields.iter().find(|field| field.name.eq_ignore_ascii_case(name)))
    }

    pub fn check(&self) -> Result<()> {
        self.spelling.as_ref().map_err(Clone::clone)?;
        self.fields.iter().try_for_each(Self::check)
    }
}

/// `None` if the column cannot hold what `parent` has for it.
pub fn push_field(
    column: &mut ColumnBuilder,
    parent: &Element,
    guide: Option<&Guide>,
    config: &config::File,
) -> Option<()> {
    let Some(guide) = guide else { return column.push(&isoql_planner::Value::Null) };
    let Some(tag) = &guide.tag else {
        return push_text(column, Some(&*parent.text).filter(|text| !text.is_empty()), guide, config);
    };
    let mut found = parent.children.iter().filter(|child| child.name == *tag);
    match (found.clone().count(), &column.ty) {
        (0, _) => push_text(column, None, guide, config),
        (count, Type::List(_)) => {
            let elements = column.push_list(count)?;
            found.try_for_each(|child| push(elements, child, guide, config))
        }
        (1, _) => push(column, found.next()?, guide, config),
        _ => None,
    }
}

fn push(column: &mut ColumnBuilder, element: &Element, guide: &Guide, config: &config::File) -> Option<()> {
    match column.ty.clone() {
        _ if element.is_nil && element.children.is_empty() => push_text(column, None, guide, config),
        Type::Struct(fields) => {
            let mut pairs = column.push_struct()?.iter_mut().zip(fields.iter());
            pairs
                .try_for_each(|(column, field)| push_field(column, element, guide.field(&field.name), config))
        }
        // An element that is declared a scalar gives its text, and must have some.
        _ if element.text.is_empty() && !element.children.is_empty() => None,
        _ => push_text(
            column,
            Some(&element.text),
            guide.fields.iter().find(|field| field.tag.is_none()).unwrap_or(guide),
            config,
        ),
    }
}

fn push_text(
    column: &mut ColumnBuilder,
    text: Option<&str>,
    guide: &Guide,
    config: &config::File,
) -> Option<()> {
    match text.filter(|text| !is_null(text, config)) {
        Some(text) if column.ty == Type::Text => column.push_text(text),
        Some(text) => guide.spelling.as_ref().ok()?.push(column, text),
        None => column.push(&isoql_planner::Value::Null),
    }
}
