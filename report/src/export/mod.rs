//! A suite for other hands: a manual specification, test code, or walks for GraphWalker's tools.

mod conditions;
mod flat;
mod language;
mod office;
mod spec;
mod template;
mod walks;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use statemill_engine::{Subject, Suite};
use statemill_model::{Origin, did_you_mean};

pub use flat::flatten;
use language::Language;
use spec::Spec;
pub use template::Template;

pub struct Export<'a> {
    pub subject: &'a Subject,
    /// The model must not fault on any of its tests.
    pub suite: &'a Suite,
    pub origin: Option<&'a Origin>,
    /// What the model is called.
    pub name: &'a str,
    pub output: &'a Path,
}

#[derive(Default)]
pub struct Files {
    pub files: Vec<(PathBuf, Vec<u8>)>,
    pub adapter: Option<Stub>,
    pub warnings: Vec<String>,
}

/// The adapter that users fill in. It is written only where there is none.
pub struct Stub {
    pub path: PathBuf,
    pub text: String,
    /// Those that the tests call.
    pub methods: Vec<String>,
}

pub struct Format {
    pub name: &'static str,
    extension: &'static str,
    kind: Kind,
}

enum Kind {
    Text(Language, &'static str),
    /// The templates of the tests and of the adapter.
    Code(Language, &'static str, &'static str),
    Other(fn(&Export) -> Result<Files>),
}

macro_rules! built_in {
    ($name:literal) => {
        include_str!(concat!("templates/", $name, ".jinja"))
    };
}
use built_in;

const fn format(name: &'static str, extension: &'static str, kind: Kind) -> Format {
    Format { name, extension, kind }
}

pub const FORMATS: &[Format] = &[
    format("markdown", "md", Kind::Text(Language::Markdown, built_in!("spec.md"))),
    format("html", "html", Kind::Text(Language::Xml, built_in!("spec.html"))),
    format("docx", "docx", Kind::Other(office::document)),
    format("xlsx", "xlsx", Kind::Other(office::workbook)),
    format("csv", "csv", Kind::Text(Language::Csv, built_in!("spec.csv"))),
    format(
        "junit",
        "java",
        Kind::Code(Language::Java, built_in!("tests.java"), built_in!("adapter.java")),
    ),
    format(
        "nunit",
        "cs",
        Kind::Code(Language::CSharp, built_in!("tests.cs"), built_in!("adapter.cs")),
    ),
    format(
        "pytest",
        "py",
        Kind::Code(Language::Python, built_in!("tests.py"), built_in!("adapter.py")),
    ),
    format(
        "rust",
        "rs",
        Kind::Code(Language::Rust, built_in!("tests.rs"), built_in!("adapter.rs")),
    ),
    format("gherkin", "feature", Kind::Text(Language::Gherkin, built_in!("spec.feature"))),
    format("altwalker", "", Kind::Other(walks::steps)),
    format("graphwalker", "", Kind::Other(walks::paths)),
];

impl Format {
    /// By its name or its extension.
    pub fn named(text: &str) -> Result<&'static Self> {
        let name = match text.trim().to_lowercase() {
            name if name == "word" => "docx".to_owned(),
            name if name == "junit5" => "junit".to_owned(),
            name => name,
        };
        let is_it =
            |format: &&Self| !name.is_empty() && [format.name, format.extension].contains(&&*name);
        match FORMATS.iter().find(is_it) {
            Some(format) => Ok(format),
            None => bail!(
                "there is no format `{text}`{}",
                did_you_mean(text, FORMATS.iter().map(|f| f.name))
            ),
        }
    }

    pub fn of_file(path: &Path) -> Option<&'static Self> {
        Self::named(path.extension()?.to_str()?).ok()
    }

    /// The built-in template, if a user's can stand in for it.
    pub fn template(&self) -> Result<&'static str> {
        match self.kind {
            Kind::Text(_, template) | Kind::Code(_, template, _) => Ok(template),
            Kind::Other(_) => bail!("`{}` is not a text format, and takes no template", self.name),
        }
    }
}

impl Export<'_> {
    /// With a template and no format, the result is plain text.
    pub fn files(&self, format: Option<&Format>, own: Option<Template>) -> Result<Files> {
        let (language, text, adapter) = match format.map(|format| &format.kind) {
            Some(Kind::Other(write)) if own.is_none() => return write(self),
            Some(&Kind::Text(language, text)) => (language, text, None),
            Some(&Kind::Code(language, text, adapter)) => (language, text, Some(adapter)),
            _ => (Language::Plain, format.map_or(Ok(""), Format::template)?, None),
        };
        let spec = Spec::new(self, language)?;
        let text = own.unwrap_or(Template::built_in(text)).render(&spec, language)?;
        let stub = |template| -> Result<Stub> {
            Ok(Stub {
                path: self.output.with_file_name(language.adapter_file(self.name)),
                text: Template::built_in(template).render(&spec, language)?,
                methods: spec.ops.iter().map(|op| op.method.clone()).collect(),
            })
        };
        let adapter = adapter.map(stub).transpose()?;
        Ok(Files { adapter, ..self.file(text.into()) })
    }

    fn file(&self, bytes: Vec<u8>) -> Files {
        Files { files: vec![(self.output.to_owned(), bytes)], ..Files::default() }
    }
}
