//! Describes a database: the driver's tables, under the source's name and with its declared types.

use std::sync::Arc;

use futures::future::BoxFuture;
use isoql_planner::{Code, Dialect, Type, catalog::Table};

use super::{Connection, Database};
use crate::{
    Error, Result,
    sources::{Description, Facts},
};

impl Database {
    /// Asks for its tables, for `description` to give.
    pub async fn list(&self) {
        let listed = self.tables().await;
        *self.listed.lock() = listed;
    }

    /// Runs a request about the catalog, on a new connection if the pooled one turns out dead.
    pub(super) async fn ask<T>(
        &self,
        request: impl for<'c> Fn(&'c mut dyn Connection) -> BoxFuture<'c, Result<T>>,
    ) -> Result<T> {
        loop {
            let (mut connection, was_pooled) = self.connection().await?;
            let canceller = connection.canceller();
            match tokio::time::timeout(
                self.timeout.unwrap_or(super::CONNECT_TIMEOUT * 6),
                request(&mut *connection),
            )
            .await
            {
                Ok(Ok(found)) => return Ok((self.release(connection), found).1),
                Ok(Err(error)) if self.should_reconnect(&error, was_pooled) => {}
                Ok(Err(error)) => return Err(error),
                Err(_) => {
                    tokio::spawn(canceller);
                    return Err(self.timed_out());
                }
            }
        }
    }

    async fn tables(&self) -> Result<Vec<(Table, Facts)>> {
        // A collection's name can hold dots.
        let parts = if Dialect::of(self.kind) == Dialect::Mongodb { 1 } else { 2 };
        let wanted: Option<Vec<&str>> =
            self.only_table.as_deref().map(|table| table.splitn(parts, '.').collect());
        let only = wanted.as_ref().and_then(|parts| parts.last()).map(|name| (*name).to_owned());
        let mut found = self
            .ask(|connection| {
                let only = only.clone();
                Box::pin(async move { connection.describe(only.as_deref()).await })
            })
            .await?;
        if let Some(wanted) = wanted {
            found.retain(|(table, _)| {
                wanted.iter().rev().zip(table.object.iter().rev()).all(|(a, b)| a.eq_ignore_ascii_case(b))
            });
            if found
                .iter()
                .any(|(table, _)| table.object.last().map(String::as_str) == wanted.last().copied())
            {
                found.retain(|(table, _)| table.object.last().map(String::as_str) == wanted.last().copied());
            }
            if found.len() != 1 {
                let count = if found.is_empty() { "no readable table" } else { "a table in several schemas" };
                return Err(Error::new(
                    Code::SourceUnavailable,
                    format!("{} has {count} named {}", self.name, wanted.join(".")),
                ));
            }
        }
        Ok(found)
    }

    pub fn description(&self) -> Result<Description> {
        let found = self.listed.lock().clone()?;
        let (mut description, mut unused) =
            (Description::default(), self.declared.keys().collect::<Vec<_>>());
        for (mut table, mut facts) in found {
            let within = |object: &[String]| [std::slice::from_ref(&self.name), object].concat();
            table.path = within(if self.only_table.is_some() { &[] } else { &table.object });
            table.foreign_keys.retain(|_| self.only_table.is_none());
            table.foreign_keys.iter_mut().for_each(|key| key.table = within(&key.table));
            match self.inferred.as_ref().map(|inferred| inferred.complete(&mut table, &mut facts, self)) {
                None => self.retype(&mut table, &mut unused)?,
                Some(Err(error)) if self.only_table.is_some() => return Err(error),
                Some(Err(error)) => {
                    description.failures.extend(table.path.pop().map(|name| (name, error)));
                    continue;
                }
                Some(Ok(())) => {}
            }
            description.facts.insert(table.path.clone(), facts);
            description.tables.push(Arc::new(table));
        }
        match unused.first().filter(|_| self.inferred.is_none()) {
            Some(key) => {
                Err(Error::new(Code::InvalidConfig, format!("{} has no column {key} to declare", self.name)))
            }
            None => Ok(description),
        }
    }

    /// Applies widened and declared types, and strikes the declarations that it uses from `unused`.
    fn retype(&self, table: &mut Table, unused: &mut Vec<&String>) -> Result<()> {
        let widened = self.widened.lock();
        if widened.is_empty() && self.declared.is_empty() {
            return Ok(());
        }
        for column in &mut table.columns {
            if let Some(scale) = widened
                .get(&(table.object.clone(), column.name.clone()))
                .filter(|_| column.ty == Type::FREE_DECIMAL)
            {
                column.ty = Type::Decimal(Type::MAX_PRECISION, *scale);
            }
            let mut keys = (0..=table.object.len())
                .map(|skip| [&table.object[skip..], std::slice::from_ref(&column.name)].concat().join("."));
            let Some((key, ty)) = keys.find_map(|key| self.declared.get_key_value(&key)) else { continue };
            match (&column.ty, ty) {
                (_, Type::Text) | (Type::Decimal(..), Type::Decimal(..) | Type::Float64) => {}
                (Type::Time, Type::Interval) if self.kind == isoql_planner::catalog::SourceKind::Mysql => {}
                (own, _) => {
                    let message = format!("{key} in {} is {own}, and cannot be declared {ty}", self.name);
                    return Err(Error::new(Code::InvalidConfig, message).help(
                        "any column can be declared text, and a decimal also decimal(p,s) or float64",
                    ));
                }
            }
            column.ty = ty.clone();
            unused.retain(|other| *other != key);
        }
        Ok(())
    }
}
