//! The planner behind one JSON-in, JSON-out call, which every WASM host uses.

use serde::Serialize;

use crate::{
    Catalog, Code, Diagnostic, Options, Planner, Statement, editor, names,
    planner::Checked,
    protocol::{Failure, PlannerOp, PlannerRequest, TypeShape},
};

/// Holds one catalog at a time, empty at first.
#[cfg_attr(all(target_arch = "wasm32", feature = "bindgen"), wasm_bindgen::prelude::wasm_bindgen)]
pub struct Host {
    planner: Planner,
    /// An editor validates and then explains each keystroke's text, and need not pay for both.
    validated: Option<(String, Checked)>,
}

impl Default for Host {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg_attr(all(target_arch = "wasm32", feature = "bindgen"), wasm_bindgen::prelude::wasm_bindgen)]
impl Host {
    #[cfg_attr(all(target_arch = "wasm32", feature = "bindgen"), wasm_bindgen(constructor))]
    pub fn new() -> Self {
        Self { planner: Planner::new(Catalog::new(Vec::new(), Vec::new())), validated: None }
    }

    /// Answers a `PlannerRequest`.
    pub fn call(&mut self, request: &str) -> String {
        self.answer(request).unwrap_or_else(|fault| json(&Failure { diagnostics: vec![fault] }))
    }
}

impl Host {
    fn answer(&mut self, request: &str) -> Result<String, Diagnostic> {
        let malformed =
            |why: &str| Diagnostic::new(Code::BadRequest, format!("the request is malformed: {why}"));
        let PlannerRequest { op, catalog, ddl, sql, offset, path, ty, pushdown } =
            serde_json::from_str(request).map_err(|error| malformed(&error.to_string()))?;
        let sql = || sql.as_deref().ok_or_else(|| malformed("it has no `sql`"));
        let offset = || offset.ok_or_else(|| malformed("it has no `offset`"));
        let catalog = match op {
            PlannerOp::Load => {
                Catalog::from_json(catalog.ok_or_else(|| malformed("it has no `catalog`"))?.get())?
            }
            PlannerOp::LoadDdl => Catalog::from_ddl(&ddl.ok_or_else(|| malformed("it has no `ddl`"))?)?,
            PlannerOp::Catalog => return Ok(json(self.planner.catalog())),
            PlannerOp::Validate => {
                self.validated = None;
                let (_, (validation, _)) =
                    self.validated.insert((sql()?.to_owned(), self.planner.check(&Statement::parse(sql()?))));
                return Ok(json(validation));
            }
            PlannerOp::Explain => {
                let options = Options { pushdown: pushdown.unwrap_or(true), limit: None };
                let checked = match self.validated.take() {
                    Some((text, checked)) if text == sql()? => checked,
                    _ => self.planner.check(&Statement::parse(sql()?)),
                };
                return Ok(json(&self.planner.explain_checked(checked, options)));
            }
            PlannerOp::Complete => return Ok(json(&self.planner.complete(sql()?, offset()?))),
            PlannerOp::Hover => return Ok(json(&self.planner.hover(sql()?, offset()?))),
            PlannerOp::SignatureHelp => return Ok(json(&editor::signature_help(sql()?, offset()?))),
            PlannerOp::Format => return Ok(json(&editor::format(sql()?))),
            PlannerOp::Spell => {
                return Ok(json(&names::spelled_path(&path.ok_or_else(|| malformed("it has no `path`"))?)));
            }
            PlannerOp::TypeShape => {
                return Ok(json(&TypeShape::from(&ty.ok_or_else(|| malformed("it has no `type`"))?)));
            }
        };
        *self = Self { planner: Planner::new(catalog), validated: None };
        Ok(json(&Failure { diagnostics: Vec::new() }))
    }
}

fn json(reply: &impl Serialize) -> String {
    serde_json::to_string(reply).expect("replies have only string keys")
}
