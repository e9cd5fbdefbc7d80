//! Kubernetes: a Job with a volume for the coordinator, a Service before it, and a Job of workers.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use statemill_campaign::Id;
use statemill_proto::{Identity, write_owner_only};

use super::{Launch, call, text_of};
use crate::Listen;

const PORT: u16 = 7700;
/// `kubectl apply` copies an object into an annotation, which holds 256 KiB.
const PART_BYTES: usize = 150_000;
const MAX_PARTS: usize = 200;

pub struct Options {
    pub image: String,
    pub namespace: Option<String>,
    /// Of the results volume, in MiB.
    pub storage: u64,
    pub storage_class: Option<String>,
}

pub struct Manifests {
    /// What the objects' names start with.
    pub name: String,
    pub campaign: PathBuf,
    /// A pod that holds the volume open, to copy the results from.
    pub reader: PathBuf,
    namespace: Option<String>,
}

/// Writes the manifests under `kubernetes/`, readable by their owner alone: they hold the token.
pub fn prepare(launch: &Launch, options: &Options) -> Result<Manifests> {
    launch.folder.create()?;
    // Two names may have one slug, and must not share a volume.
    let name = format!("{}-{:04x}", launch.slug(), Id::of(&launch.plan.axes.name).0 >> 48);
    let mut listen = launch.listen.clone().unwrap_or(Listen::everywhere(PORT));
    if listen.port == 0 {
        listen.port = PORT;
    }
    let identity = Identity::read_or_create(&launch.folder.identity())?;
    let access = identity.access(vec![format!("{name}:{}", listen.port)]);

    let packed = launch.plan.pack();
    ensure!(
        packed.len() <= MAX_PARTS * PART_BYTES,
        "the campaign and its models take {} MB, and ConfigMaps carry {} at most; split it",
        packed.len() / 1_000_000,
        MAX_PARTS * PART_BYTES / 1_000_000,
    );
    let part_name = |part: &[u8]| format!("{name}-{}", Id::of_bytes(part));
    let sources: Vec<Value> = (packed.chunks(PART_BYTES).enumerate())
        .map(|(index, part)| {
            let items = [json!({"key": "part", "path": format!("{index:04}")})];
            json!({"configMap": {"name": part_name(part), "items": items}})
        })
        .collect();

    let mut serve = launch.serve_arguments("/campaign.plan", "/results", &listen);
    serve.extend(["--identity", "/secret/identity.json", "--log", "json"].map(str::to_owned));
    let mut work = launch.work_arguments("/secret/access.json");
    work.extend(["--log", "json"].map(str::to_owned));
    let mut resources = json!({"requests": {"cpu": launch.threads}});
    if let Some(mebibytes) = launch.memory {
        resources["limits"] = json!({"memory": format!("{mebibytes}Mi")});
    }
    let secret = |bytes: Vec<u8>| json!(BASE64_STANDARD.encode(bytes));
    let values = [
        ("name", json!(name)),
        ("coordinator", json!(format!("{name}-coordinator"))),
        ("worker", json!(format!("{name}-worker"))),
        ("reader", json!(format!("{name}-reader"))),
        ("namespace", json!(options.namespace)),
        ("image", json!(options.image)),
        ("port", json!(listen.port)),
        ("storage", json!(format!("{}Mi", options.storage))),
        ("storage-class", json!(options.storage_class)),
        ("access", secret(serde_json::to_vec(&access)?)),
        ("identity", secret(serde_json::to_vec(&identity)?)),
        ("sources", json!(sources)),
        ("serve", json!(serve)),
        ("work", json!(work)),
        ("workers", json!(launch.workers)),
        ("resources", resources),
    ];
    let mut campaign = fill(include_str!("campaign.yaml"), &values);
    for part in packed.chunks(PART_BYTES) {
        let own = [("part-name", json!(part_name(part))), ("part", secret(part.to_vec()))];
        campaign += &fill(include_str!("part.yaml"), &[&values[..], &own].concat());
    }
    Ok(Manifests {
        campaign: write(launch, "campaign.yaml", &campaign)?,
        reader: write(launch, "reader.yaml", &fill(include_str!("reader.yaml"), &values))?,
        name,
        namespace: options.namespace.clone(),
    })
}

/// Replaces each `$key` at the end of a line with JSON, which is YAML, so text stays text. A line
/// whose value is null is left out.
fn fill(template: &str, values: &[(&str, Value)]) -> String {
    let line = |line: &str| match line.split_once('$') {
        None => Some(format!("{line}\n")),
        Some((start, key)) => {
            let (_, value) =
                values.iter().find(|(known, _)| *known == key).expect("it has a value");
            (!value.is_null()).then(|| format!("{start}{value}\n"))
        }
    };
    template.lines().filter_map(line).collect()
}

fn write(launch: &Launch, name: &str, text: &str) -> Result<PathBuf> {
    let directory = launch.folder.0.join("kubernetes");
    let path = directory.join(name);
    std::fs::create_dir_all(&directory)
        .and_then(|()| write_owner_only(&path, text))
        .with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

impl Manifests {
    /// `kubectl` with these arguments, in the campaign's namespace.
    pub fn kubectl(&self, arguments: &[&str]) -> Vec<String> {
        let namespace = self.namespace.iter().flat_map(|namespace| ["-n", namespace]);
        let words = ["kubectl"].into_iter().chain(namespace).chain(arguments.iter().copied());
        words.map(str::to_owned).collect()
    }

    /// Returns what `kubectl` prints.
    pub fn apply(&self) -> Result<String> {
        call(&self.kubectl(&["apply", "-f", &text_of(&self.campaign)?])).with_context(|| {
            let label = format!("app.kubernetes.io/instance={}", self.name);
            let delete = self.kubectl(&["delete", "job", "-l", &label]).join(" ");
            format!("cannot launch (to replace an earlier launch's Jobs, first run `{delete}`)")
        })
    }
}
