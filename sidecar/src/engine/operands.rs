//! The constants that a sieve compares with, as they are in this run.

use std::sync::Arc;

use futures::TryStreamExt;
use isoql_planner::{Bindings, Dialect, Hole, Template, Type, Value, sieve::Operand};

use super::run::Run;
use crate::{Result, columns::value_at};

/// Each takes a trip through DuckDB, and a file can do without.
const MOST_COMPUTED_FOR_FILES: usize = 16;

impl Run<'_> {
    pub(super) async fn compute_operands(&mut self) -> Result<()> {
        for (at, request) in self.plan.requests.iter().enumerate() {
            let mut allowance =
                match self.snapshot.description(request.source)?.files.get(&request.reads[0].table.path) {
                    Some(table) => MOST_COMPUTED_FOR_FILES * usize::from(table.can_prune()),
                    None => usize::MAX,
                };
            let mut operands = Vec::new();
            for (operand, ty) in &request.sieve.operands {
                let value = match operand {
                    Operand::Literal(value) => Some(value.clone()),
                    Operand::Param(position) => Some(self.value(Hole::Param(*position)).clone()),
                    Operand::Computed(_) if allowance == 0 || ty.is_nested() => None,
                    Operand::Computed(template) => {
                        allowance -= 1;
                        self.computed(template, ty).await
                    }
                };
                operands.push((value, ty.clone()));
            }
            self.operands.insert(at, operands);
        }
        Ok(())
    }

    /// `None` if it fails, which the query itself will then report.
    async fn computed(&self, template: &Template, ty: &Type) -> Option<Value> {
        let mut bindings = Bindings::new(Dialect::DuckDb);
        let text = template
            .fill(&|_| false, &mut |hole| bindings.bind(hole, self.value(hole), &self.plan.type_of(hole)));
        let sql = format!("SELECT {}", Dialect::DuckDb.cast(&text, ty));
        let batch = self.engine.duck.query(sql, bindings, Arc::default()).try_next().await.ok()??;
        Some(value_at(batch.column(0), ty, 0))
    }
}
