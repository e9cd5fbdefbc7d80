//! Plays a model as an adapter.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use serde::{Deserialize, Serialize};
use serde_json::json;
use statemill_engine::{Shown, StepEntry, StepResolver, Subject, Test};

#[derive(Deserialize)]
struct Reset {
    reset: bool,
}

#[derive(Serialize)]
struct Reply<'a, T> {
    observed: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    inputs: Option<&'a [&'a str]>,
}

/// Answers each line of `requests`. The model must not fault at its start.
pub fn simulate(subject: &Subject, requests: impl Read, out: impl Write) -> io::Result<()> {
    let ops = (0..subject.inputs().len()).map(|input| subject.op(input));
    // `learn` passes no arguments.
    let inputs: Option<Vec<&str>> =
        ops.map(|op| op.parameters.is_empty().then_some(op.name.as_str())).collect();
    let (resolver, mut call) = (StepResolver::new(subject), Test::new(subject));
    let mut simulator = subject.simulator();
    let mut fault = simulator.start(&mut ()).err();
    let (mut requests, mut out, mut line) =
        (BufReader::new(requests), BufWriter::new(out), Vec::new());
    loop {
        // Requests that came together are answered together.
        if !requests.buffer().contains(&b'\n') {
            out.flush()?;
        }
        line.clear();
        if requests.read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if line.is_empty() {
            continue;
        }
        let is_reset = || serde_json::from_slice(line).is_ok_and(|Reset { reset }| reset);
        let mut shown = Shown::default();
        let done = match serde_json::from_slice::<StepEntry>(line) {
            Ok(step) => {
                call.truncate(0);
                resolver.push(&step, &mut call).map_err(|error| error.to_string()).map(|()| {
                    fault = fault.or_else(|| simulator.step(call.step(0), &mut shown).err());
                    None
                })
            }
            Err(_) if is_reset() => {
                fault = simulator.start(&mut shown).err();
                Ok(inputs.as_deref())
            }
            Err(cause) => Err(format!(
                r#"not a request: {cause}; send {{"reset": true}} or {{"op": "NAME", "args": []}}"#
            )),
        };
        match (done, fault) {
            (Err(error), _) => serde_json::to_writer(&mut out, &json!({ "error": error })),
            (_, Some(fault)) => {
                let error = format!("the model faults: {fault}");
                serde_json::to_writer(&mut out, &json!({ "error": error }))
            }
            (Ok(inputs), None) => {
                let observed = subject.shown_json(shown);
                serde_json::to_writer(&mut out, &Reply { observed, inputs })
            }
        }?;
        out.write_all(b"\n")?;
    }
}
