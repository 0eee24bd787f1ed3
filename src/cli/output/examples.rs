//! A rule's example as commented YAML: the changes that it makes to a clean bundle.

use crate::base::wording::list;
use crate::lint::rule::example::{Edit, Example, Part};

pub(super) fn shown(example: Example) -> String {
    let edits: Vec<String> = example
        .iter()
        .map(|edit| shown_edit(*edit).trim_end().to_owned())
        .collect();
    edits.join("\n")
}

fn shown_edit(edit: Edit) -> String {
    match edit {
        Edit::Set(part, pointer, yaml) => shown_value(part, &part.steps(pointer), yaml),
        Edit::Remove(part, pointer) => {
            format!("# {} has no {}", part.file, route(&part.steps(pointer)))
        }
        Edit::Write(path, "") => format!("# {path} is empty"),
        Edit::Write(path, text) => format!("# {path}\n{text}"),
        Edit::Example(spec) => format!("# The example in alm-examples\nspec: {spec}"),
        Edit::Delete(path) => format!("# The bundle lacks {path}"),
        Edit::Copy(from, to) => format!("# {to} is a copy of {from}"),
        Edit::Move(from, to) => format!("# {from} is moved to {to}"),
        Edit::RandomData(bytes) => format!("# A ConfigMap holds {bytes} bytes of random text"),
        Edit::Padding(part, pointer, bytes) => {
            let field = route(&part.steps(pointer));
            format!("# {}, with {bytes} bytes of text in {field}", part.file)
        }
        Edit::DanglingLink(path) => format!("# {path} is a link to nothing"),
        Edit::Image => "# The target is an image, with a label for each annotation".into(),
        Edit::Label(key, Some(value)) => format!("# The image has the label {key}={value}"),
        Edit::Label(key, None) => format!("# The image has no label {key}"),
        Edit::Mode(path, mode) => format!("# In the image, {path} has the mode {mode:04o}"),
        Edit::Index(platforms) => format!("# The image is an index for {}", list(platforms, "and")),
        Edit::Artifact(media_type) => format!("# The image's config has the type {media_type}"),
        Edit::DockerfileLabel(key, value) => format!("# bundle.Dockerfile has LABEL {key}={value}"),
        Edit::OperatorSdkProfile => "# With --profile operator-sdk".into(),
        Edit::OlmV1 => "# With --olm v1".into(),
        Edit::WatchNamespace(name) => format!("# With --watch-namespace {name}"),
        Edit::Select(selector) => format!("# With --select-optional {selector}"),
        Edit::K8sVersion(version) => format!("# With --k8s-version {version}"),
        Edit::IndexFile(Some(text)) => {
            format!("# The Dockerfile that index-path names has: {text}")
        }
        Edit::IndexFile(None) => "# index-path names no file".into(),
        Edit::Categories(Some(names)) => {
            format!(
                "# The file in OPERATOR_BUNDLE_CATEGORIES lists {}",
                list(names, "and")
            )
        }
        Edit::Categories(None) => "# OPERATOR_BUNDLE_CATEGORIES names no file".into(),
        Edit::External(output) => format!("# An external validator prints:\n{output}"),
        Edit::OtherVersion(name) => format!("# The package has a second version, {name}"),
        Edit::Previous([]) => "# The previous version is the clean bundle, as 1.1.0".into(),
        Edit::Previous(edits) => of_other_bundle("In the previous version", edits),
        Edit::Sibling(edits) => of_other_bundle("In another bundle of the run", edits),
        Edit::Platforms(platforms) => format!(
            "# The operator's image is built for {}",
            list(platforms, "and")
        ),
        Edit::RegistryAnswers(status) => format!("# The registry answers with the status {status}"),
        Edit::Catalog("") => {
            "# A catalog with the package widget, and widget.v1 to widget.v3 in its channel stable"
                .into()
        }
        Edit::Catalog(document) => {
            format!(
                "# Beside the package widget, with widget.v1 to widget.v3 in its channel stable\n\
                 {document}"
            )
        }
        Edit::CatalogProperty(property) => {
            format!("# A bundle of the package widget has the property\n- {property}")
        }
        Edit::Template(text) => format!("# template.yaml\n{text}"),
        Edit::CatalogCacheMissing(directory) => {
            format!("# A catalog's image runs with --cache-dir={directory}, and has nothing there")
        }
        Edit::Cluster("") => {
            "# The cluster has OLM, and the namespace has an OperatorGroup for all namespaces"
                .into()
        }
        Edit::Cluster(object) => format!("# On the cluster\n{object}"),
        Edit::ByHand => {
            "# With --by-hand, so that no install plan creates what the CSV needs".into()
        }
        Edit::Unserved(resource) => format!(
            "# The cluster lacks the resource `{resource}`, or the object of it that is needed"
        ),
        Edit::Forbidden(resource) => format!("# The user may not read {resource}"),
        Edit::ContainerTool(tool) => format!("# With --optional-values container-tools={tool}"),
    }
}

fn shown_value(part: Part, steps: &[String], yaml: &str) -> String {
    let Some((last, parents)) = steps.split_last() else {
        return format!("# {}\n{yaml}", part.file);
    };

    let heading = if parents.is_empty() {
        format!("# {}", part.file)
    } else {
        format!("# {}, in {}", part.file, route(parents))
    };

    if last == "-" {
        format!("{heading}\n- {yaml}")
    } else if is_position(last) {
        format!("{heading}, item {last}\n- {yaml}")
    } else {
        format!("{heading}\n{last}: {yaml}")
    }
}

/// Each heading says which bundle is meant, so that no edit is taken for this one's.
fn of_other_bundle(which: &str, example: Example) -> String {
    let mut text = String::new();
    for edit in example {
        let shown = shown_edit(*edit);
        let without_mark = shown.trim_start_matches("# ").trim_end();
        text.push_str(&format!("# {which}: {without_mark}\n"));
    }
    text
}

/// As in `spec.versions[0].name`.
fn route(steps: &[String]) -> String {
    let mut route = String::new();
    for step in steps {
        if is_position(step) {
            route.push_str(&format!("[{step}]"));
        } else {
            route.push_str(&format!(".{step}"));
        }
    }
    route.trim_start_matches('.').to_owned()
}

fn is_position(step: &str) -> bool {
    step.parse::<usize>().is_ok()
}
