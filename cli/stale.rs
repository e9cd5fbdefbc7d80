//! Whether a suite's file still expects what its model does.

use anyhow::{Result, bail};
use serde_json::Value;

use crate::suite_file::Opened;

/// Fails at the first step that the file expects to go otherwise. A step without `expect` is free.
pub fn check(Opened { subject, suite, text, .. }: &Opened) -> Result<()> {
    let stored: Value = serde_json::from_str(text).unwrap_or_default();
    let fresh = serde_json::to_value(suite.json(subject, ""))?;
    // The only component of an imported model is named after its file, which may be renamed.
    let has_names = subject.model().components.len() > 1;
    let traces = |step: &Value| {
        let traces = step["expect"].as_object().into_iter().flatten();
        let traces = traces.filter(|(_, trace)| trace.as_array().is_none_or(|own| !own.is_empty()));
        Vec::from_iter(traces.map(|(name, trace)| (has_names.then(|| name.clone()), trace.clone())))
    };
    let is_dropped = |step: &Value| step["dropped"] == true;
    for (index, test) in suite.tests.iter().enumerate() {
        let (old, new) = (&stored["tests"][index], &fresh["tests"][index]);
        let expects = |at: &usize| old["steps"][at]["expect"].is_object();
        let name = suite.name(index);
        let says_start = old["expect"].is_object() || (0..test.len()).any(|at| expects(&at));
        if says_start && traces(old) != traces(new) {
            bail!("`{name}` now starts with another result");
        }
        for at in (0..test.len()).filter(expects) {
            let (old, new) = (&old["steps"][at], &new["steps"][at]);
            let change = if new["expect"].is_null() {
                "now faults"
            } else if is_dropped(new) && !is_dropped(old) {
                "is now dropped"
            } else if is_dropped(new) != is_dropped(old) || traces(old) != traces(new) {
                "now has another result"
            } else {
                continue;
            };
            bail!("step {} of `{name}`, {}, {change}", at + 1, subject.show_step(test.step(at)));
        }
    }
    Ok(())
}
