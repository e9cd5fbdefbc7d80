//! The `.sm` language as a file format.

use super::{Format, Loaded, Written};
use crate::{import, sm};

pub(super) const FORMAT: Format = Format {
    name: "statemill",
    extensions: &["sm"],
    roots: &[],
    read: |source| {
        let (mut model, lines) = sm::parse_with_lines(&source.text()?)?;
        import::start_in(&mut model, source.initial())?;
        Ok(Loaded { model, lines, ..Loaded::default() })
    },
    write: Some(|model, _| Ok(Written::whole(sm::print(model)))),
};
