//! Reads what a Dockerfile would put into a bundle's image.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use parse_dockerfile::{
    ArgInstruction, CopyInstruction, FromInstruction, Instruction, Keyword, LabelInstruction,
    Source as CopySource,
};

use super::refusal::LineRefusal;
use super::words::{self, Variables, Word};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::location::{Location, Source};
use crate::lint::facts::DockerfileLabel;

/// What a Dockerfile puts into the image.
#[derive(Debug, Default)]
pub(crate) struct Recipe {
    pub(crate) labels: Vec<DockerfileLabel>,
    pub(crate) copies: Vec<CopyStep>,
    pub(crate) user: Option<String>,
}

/// One source of a COPY.
#[derive(Debug)]
pub(crate) struct CopyStep {
    /// Relative to the build context, and inside it.
    pub(crate) source: String,
    /// Relative to the image's root.
    pub(crate) destination: String,
    /// Whether a single file goes into the destination, rather than becoming it.
    pub(crate) into_directory: bool,
    pub(crate) location: Location,
}

/// Reads a Dockerfile, and refuses by line whatever cannot be honoured.
///
/// `arguments` are values for its ARGs.
pub(crate) fn parse(
    path: &str,
    text: &str,
    arguments: &BTreeMap<String, String>,
) -> Result<Recipe> {
    let reader = RecipeReader::read(path, text, arguments)?;
    match reader.first_refusal {
        Some(error) => Err(error),
        None => Ok(reader.into_recipe()),
    }
}

/// The labels of a Dockerfile that builds on `scratch`, whatever else it does.
///
/// One that does not parse has none: nobody asked for it to be built.
pub(crate) fn labels(path: &str, text: &str) -> Vec<DockerfileLabel> {
    match RecipeReader::read(path, text, &BTreeMap::new()) {
        Ok(reader) => reader.into_recipe().labels,
        Err(_) => Vec::new(),
    }
}

/// What the latest FROM builds on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BaseImage {
    Scratch,
    Other,
}

/// Follows a Dockerfile's instructions, one after another.
struct RecipeReader<'a> {
    text: &'a str,
    source: Source,
    /// The caller's values for ARGs.
    arguments: &'a BTreeMap<String, String>,
    /// Declared before `FROM`, and visible after it only if declared again.
    global_variables: Variables,
    variables: Variables,
    expanded_bytes: Cell<usize>,
    base: Option<BaseImage>,
    recipe: Recipe,
    first_refusal: Option<Error>,
}

impl<'a> RecipeReader<'a> {
    /// Fails if the text does not parse. An instruction that is refused is noted and passed over.
    fn read(path: &str, text: &'a str, arguments: &'a BTreeMap<String, String>) -> Result<Self> {
        let instructions = parse_instructions(path, text)?;
        let mut reader = Self {
            text,
            source: Source::new(path, text.to_owned().into()),
            arguments,
            global_variables: Variables::new(),
            variables: Variables::new(),
            expanded_bytes: Cell::new(0),
            base: None,
            recipe: Recipe::default(),
            first_refusal: None,
        };

        for instruction in &instructions {
            if let Err(refusal) = reader.follow(instruction)
                && reader.first_refusal.is_none()
            {
                let line = reader.source.locate(keyword_span(instruction)).line();
                reader.first_refusal = Some(refusal.at(path, line));
            }
        }
        Ok(reader)
    }

    /// The last stage's recipe, or an empty one if that stage builds no bundle.
    fn into_recipe(mut self) -> Recipe {
        // Of the labels with one key, the last counts.
        let mut keys = BTreeSet::new();
        self.recipe.labels.reverse();
        self.recipe
            .labels
            .retain(|label| keys.insert(label.key.clone()));
        self.recipe.labels.reverse();

        match self.base {
            Some(BaseImage::Scratch) => self.recipe,
            Some(BaseImage::Other) | None => Recipe::default(),
        }
    }

    fn follow(&mut self, instruction: &Instruction<'_>) -> Result<(), LineRefusal> {
        match instruction {
            Instruction::From(from) => self.begin_stage(from),
            Instruction::Arg(declaration) => self.declare(declaration),
            Instruction::Label(label) => self.add_labels(label),
            Instruction::Copy(copy) => self.add_copies(copy),
            Instruction::User(user) => self.set_user(&user.arguments.value),
            other => {
                let keyword = &self.text[keyword_span(other)];
                Err(LineRefusal::Instruction(keyword.to_uppercase()))
            }
        }
    }

    fn begin_stage(&mut self, from: &FromInstruction<'_>) -> Result<(), LineRefusal> {
        let image = &from.image.value;
        let base = match self.expand(image) {
            Ok(expanded) if expanded == "scratch" => BaseImage::Scratch,
            _ => BaseImage::Other,
        };

        let earlier_base = self.base.replace(base);
        self.global_variables.append(&mut self.variables);
        self.recipe = Recipe::default();

        if earlier_base.is_some() {
            return Err(LineRefusal::SecondFrom);
        }
        if base != BaseImage::Scratch {
            return Err(LineRefusal::BaseImage(image.to_string()));
        }
        Ok(())
    }

    /// `ARG NAME` or `ARG NAME=DEFAULT`.
    fn declare(&mut self, declaration: &ArgInstruction<'_>) -> Result<(), LineRefusal> {
        for word in words::split(
            &declaration.arguments.value,
            &self.variables,
            &self.expanded_bytes,
        )? {
            let (name, default) = match word.key {
                Some(name) => (name, Some(word.value)),
                None => (word.value, None),
            };

            let given = self.arguments.get(&name);
            let global = self.global_variables.get(&name);
            if let Some(value) = given.or(default.as_ref()).or(global) {
                self.variables.insert(name, value.clone());
            }
        }
        Ok(())
    }

    fn add_labels(&mut self, label: &LabelInstruction<'_>) -> Result<(), LineRefusal> {
        for Word { key, value } in words::split(
            &label.arguments.value,
            &self.variables,
            &self.expanded_bytes,
        )? {
            let key = match key {
                Some(key) if !key.is_empty() => key,
                _ => return Err(LineRefusal::LabelWithoutKey(value)),
            };

            self.recipe.labels.push(DockerfileLabel {
                key,
                value,
                location: self.source.locate(label.arguments.span.clone()),
            });
        }
        Ok(())
    }

    fn add_copies(&mut self, copy: &CopyInstruction<'_>) -> Result<(), LineRefusal> {
        if let Some(flag) = copy.options.first() {
            return Err(LineRefusal::CopyFlag(flag.name.value.to_string()));
        }

        let written = self.expand(&copy.dest.value)?;
        let Some(destination) = files::clean(&written) else {
            return Err(LineRefusal::DestinationOutsideImage(written));
        };
        let into_directory = written.ends_with(['/', '.']) || copy.src.len() > 1;

        for source in &copy.src {
            self.recipe.copies.push(CopyStep {
                source: self.path_in_context(source)?,
                destination: destination.clone(),
                into_directory,
                location: self.source.locate(copy.copy.span.clone()),
            });
        }
        Ok(())
    }

    fn path_in_context(&self, source: &CopySource<'_>) -> Result<String, LineRefusal> {
        let CopySource::Path(written) = source else {
            return Err(LineRefusal::HereDocument);
        };

        let path = self.expand(&written.value)?;
        if path.contains(['*', '?', '[']) {
            return Err(LineRefusal::Wildcard(path));
        }
        files::clean(&path).ok_or(LineRefusal::SourceOutsideContext(path))
    }

    fn set_user(&mut self, written: &str) -> Result<(), LineRefusal> {
        let user = self.expand(written)?;
        self.recipe.user = if user.is_empty() { None } else { Some(user) };
        Ok(())
    }

    /// An argument as one text, without its quotes and with its variables filled in.
    fn expand(&self, written: &str) -> Result<String, LineRefusal> {
        let words = words::split(written, &self.variables, &self.expanded_bytes)?;
        let words: Vec<String> = words.into_iter().map(Word::whole).collect();
        Ok(words.join(" "))
    }
}

pub(super) fn parse_instructions<'a>(path: &str, text: &'a str) -> Result<Vec<Instruction<'a>>> {
    let parsed = parse_dockerfile::parse(text).map_err(|cause| {
        let line = cause.line().max(1);
        LineRefusal::Syntax(cause).at(path, line)
    })?;

    if let Some(escape) = &parsed.parser_directives.escape
        && escape.value.value != '\\'
    {
        return Err(LineRefusal::EscapeDirective.at(path, 1));
    }
    Ok(parsed.instructions)
}

/// Where an instruction's first word stands.
pub(super) fn keyword_span(instruction: &Instruction<'_>) -> Range<usize> {
    match keyword(instruction) {
        Some(keyword) => keyword.span.clone(),
        None => 0..0,
    }
}

/// `None` for an instruction that a later version of the parser has added.
fn keyword<'a>(instruction: &'a Instruction<'_>) -> Option<&'a Keyword> {
    Some(match instruction {
        Instruction::Add(step) => &step.add,
        Instruction::Arg(step) => &step.arg,
        Instruction::Cmd(step) => &step.cmd,
        Instruction::Copy(step) => &step.copy,
        Instruction::Entrypoint(step) => &step.entrypoint,
        Instruction::Env(step) => &step.env,
        Instruction::Expose(step) => &step.expose,
        Instruction::From(step) => &step.from,
        Instruction::Healthcheck(step) => &step.healthcheck,
        Instruction::Label(step) => &step.label,
        Instruction::Maintainer(step) => &step.maintainer,
        Instruction::Onbuild(step) => &step.onbuild,
        Instruction::Run(step) => &step.run,
        Instruction::Shell(step) => &step.shell,
        Instruction::Stopsignal(step) => &step.stopsignal,
        Instruction::User(step) => &step.user,
        Instruction::Volume(step) => &step.volume,
        Instruction::Workdir(step) => &step.workdir,
        _ => return None,
    })
}
