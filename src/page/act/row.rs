//! Filling a row of ordinary text fields in one round trip, which is most of a form.

use serde_json::json;

use super::Step;
use super::actor::Actor;
use super::effect::Done;
use super::field::Reading;
use super::fill::Fill;
use super::target::Form;
use crate::error::{Code, Error, Result};

impl Actor {
    /// Takes those of `steps` that fill plain fields of the tab's own document by uid, up to the first that does not.
    pub async fn fill_row(&self, steps: &[Step]) -> Result<Vec<Done>> {
        let mut row = Vec::new();
        // The last step goes alone, so that a dialog or a new page that comes of it is known to be its effect.
        for step in &steps[..steps.len().max(2) - 1] {
            let Step::Fill(Fill { target, value, submit: false }) = step else { break };
            let form @ Form::Uid(_) = target.required()? else { break };
            match self.element(form, true).await {
                Ok(field) if *field.document.context() == self.tab.context => row.push((field, value)),
                Err(error) if row.is_empty() => return Err(error),
                _ => break,
            }
        }
        let Some((first, _)) = row.first() else { return Ok(Vec::new()) };
        let (document, step) = (&first.document, self.progress().step);
        let unchecked = if row.len() > 1 { "and maybe the fields after it; not read back" } else { "not read back" };
        self.progress().holds_values = true;
        self.intend_by_script(document, Done::new("filled", first.uid()).noting(unchecked));
        let fields: Vec<_> =
            row.iter().map(|(field, value)| json!({ "number": field.number, "value": value })).collect();
        let filling = self.call::<Vec<Reading>>(document, "fillRow", json!({ "fields": fields, "step": step }));
        let readings = match self.unless_held(document, filling).await.flatten() {
            Ok(readings) => readings,
            Err(error) => {
                let unknown =
                    if error.code == Code::DialogOpen { " Fills from this step on may have gone in." } else { "" };
                let done = self.cut_short_by(&error).map(|done| vec![done]);
                return done.ok_or(Error { message: error.message + unknown, ..error });
            }
        };
        self.withdraw();
        readings.into_iter().zip(&row).map(|(reading, (field, _))| reading.judge("filled", field)).collect()
    }

    /// The answer to a request that one value set off may replace a later one. Of the rows that began at step `first`,
    /// this is the step from which they must be filled again.
    pub async fn overwritten(&self, first: usize) -> Option<usize> {
        let requested = self.watch.traffic(&self.tab.events.state()).begun > 0;
        let document = self.documents().into_iter().find(|it| requested && *it.context() == self.tab.context)?;
        self.call(&document, "rowLost", first).await.ok()?
    }
}
