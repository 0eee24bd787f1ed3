//! The containers' images and variables, and the places that repeat an image.

use serde_json::json;

use super::draft::CsvDraft;
use crate::author::pin::missing_entries;
use crate::base::error::Result;
use crate::base::hint::BuildHint;
use crate::base::reference::Reference;
use crate::base::wording::{list, quote};
use crate::kube::containers_of;
use crate::olm::bundle::Csv;
use crate::olm::bundle::images::{Role, identity_of};
use crate::yaml::Node;

/// What scaffolds call the container that runs the operator.
const USUAL_NAME: &str = "manager";

/// An image for a container.
#[derive(Clone)]
pub(crate) struct ImageChoice {
    /// `NAME` or `DEPLOYMENT/NAME`. It is not needed if the CSV has one container.
    pub(crate) container: Option<String>,
    pub(crate) image: String,
}

/// Also changes the container's entry of `relatedImages`, and `containerImage` if that shows it.
pub(super) fn set_image(draft: &mut CsvDraft, choice: &ImageChoice) -> Result<()> {
    let old_image = old_image_of(draft, choice)?;

    draft.edit("the image", |editor, csv| {
        for container in chosen_containers(csv, choice) {
            editor.put_field(container, "image", &choice.image)?;
        }
        Ok(())
    })?;
    draft.edit("the annotation `containerImage`", |editor, csv| {
        let shown = csv.annotations().get("containerImage");
        if shown.is_present() && is_for_choice(shown, csv, choice, &old_image) {
            editor.set_text(shown, &choice.image)?;
        }
        Ok(())
    })?;
    follow_in_related_images(draft, &old_image, &choice.image)
}

fn chosen_containers<'a>(csv: Csv<'a>, choice: &ImageChoice) -> Vec<Node<'a>> {
    let Some(wanted) = &choice.container else {
        return main_containers(csv);
    };
    named_containers(csv)
        .filter(|(full_name, container)| {
            full_name == wanted || container.field("name").text() == *wanted
        })
        .map(|(_, container)| container)
        .collect()
}

/// All but the init containers.
fn main_containers(csv: Csv<'_>) -> Vec<Node<'_>> {
    let pods = csv.pods();
    pods.flat_map(|pod| pod.field("containers").items())
        .collect()
}

/// Each container, with its name as `DEPLOYMENT/NAME`.
fn named_containers(csv: Csv<'_>) -> impl Iterator<Item = (String, Node<'_>)> {
    csv.deployments().flat_map(|deployment| {
        containers_of(deployment.fields("spec.template.spec")).map(move |container| {
            let names = [deployment, container].map(|node| node.field("name").text());
            (names.join("/"), container)
        })
    })
}

/// Fails unless the choice means one container, or namesakes that have the same image.
fn old_image_of(draft: &CsvDraft, choice: &ImageChoice) -> Result<String> {
    let chosen = chosen_containers(draft.csv(), choice);
    let images: Vec<_> = chosen.iter().map(|one| one.field("image").text()).collect();
    let is_one_image = images.windows(2).all(|pair| pair[0] == pair[1]);

    let fault = match (&choice.container, images.as_slice()) {
        (None, [only]) => return Ok(only.to_string()),
        (Some(_), [first, ..]) if is_one_image => return Ok(first.to_string()),
        (None, []) => return Err(draft.refusal("the CSV has no container".to_owned())),
        (None, _) => "the CSV has several containers".to_owned(),
        (Some(name), []) => format!("the CSV has no container {}", quote(name)),
        (Some(name), _) => format!("the containers named {} have different images", quote(name)),
    };

    let names = named_containers(draft.csv()).map(|(name, _)| quote(&name));
    let message = format!("{fault}: it has {}", list(names, "and"));
    Err(draft.refusal(message).with_hint(BuildHint::NameContainer))
}

/// Whether `containerImage` is about the chosen container. It is often stale, or a placeholder.
fn is_for_choice(shown: Node<'_>, csv: Csv<'_>, choice: &ImageChoice, old_image: &str) -> bool {
    let Some(operator) = operators_container(csv) else {
        return same_repository(shown.str(), old_image);
    };

    let chosen = chosen_containers(csv, choice);
    let is_operator = chosen.iter().any(|one| one.id() == operator.id());
    let shows_another = main_containers(csv)
        .iter()
        .any(|other| other.id() != operator.id() && other.field("image").str() == shown.str());
    if is_operator {
        !shows_another || shown.str() == old_image
    } else {
        shown.str() == old_image && operator.field("image").str() != old_image
    }
}

fn same_repository(left: &str, right: &str) -> bool {
    match (Reference::parse(left), Reference::parse(right)) {
        (Ok(left), Ok(right)) => left.name() == right.name(),
        _ => left == right,
    }
}

/// The only container, or else the only one with the usual name.
fn operators_container(csv: Csv<'_>) -> Option<Node<'_>> {
    let mut containers = main_containers(csv);
    if containers.len() > 1 {
        containers.retain(|container| container.field("name").text() == USUAL_NAME);
    }
    match containers.as_slice() {
        [only] => Some(*only),
        _ => None,
    }
}

/// If `relatedImages` has an image that has been replaced, it gets the new one. The old one stays
/// there for as long as anything else runs it.
fn follow_in_related_images(draft: &mut CsvDraft, old: &str, new: &str) -> Result<()> {
    let old = identity_of(old);

    draft.edit("`spec.relatedImages`", |editor, csv| {
        let mut of_old = csv.images();
        of_old.retain(|used| used.identity() == old);
        let (entries, still_run): (Vec<_>, Vec<_>) =
            of_old.iter().partition(|used| used.role == Role::Related);

        if still_run.is_empty() {
            for entry in entries {
                editor.set_text(entry.node, new)?;
            }
        } else if !entries.is_empty() {
            let mut missing = missing_entries(csv);
            missing.retain(|entry| entry.image == new);
            editor.append(csv.root().field("spec"), "relatedImages", &missing)?;
        }
        Ok(())
    })
}

/// Sets a variable wherever it is. A new one goes to the operator's container.
pub(super) fn set_variable(draft: &mut CsvDraft, name: &str, value: &str) -> Result<()> {
    let subject = format!("the variable {}", quote(name));
    let found = variables_named(draft.csv(), name);
    if found.is_empty() {
        return add_variable(draft, name, value);
    }
    if found.iter().any(|one| one.field("valueFrom").is_set()) {
        let error = draft.refusal(format!(
            "{subject} has `valueFrom`, which a value would lose"
        ));
        return Err(error.with_help("remove `valueFrom` first, if that is what you want"));
    }

    let old_values = found.iter().map(|one| one.field("value").text().into());
    let old_values: Vec<String> = old_values.collect();
    draft.edit(&subject, |editor, csv| {
        for variable in variables_named(csv, name) {
            editor.put_field(variable, "value", value)?;
        }
        Ok(())
    })?;

    if Reference::parse(value).is_ok() {
        for old in old_values {
            follow_in_related_images(draft, &old, value)?;
        }
    }
    Ok(())
}

fn variables_named<'a>(csv: Csv<'a>, name: &str) -> Vec<Node<'a>> {
    csv.containers()
        .flat_map(|container| container.field("env").items_with("name", name))
        .collect()
}

fn add_variable(draft: &mut CsvDraft, name: &str, value: &str) -> Result<()> {
    let subject = format!("the variable {}", quote(name));
    if operators_container(draft.csv()).is_none() {
        let message = format!("no container has {subject}, and none is plainly the operator's");
        let help = "add the variable to its container once, with any value";
        return Err(draft.refusal(message).with_help(help));
    }

    draft.edit(&subject, |editor, csv| {
        let variable = json!({"name": name, "value": value});
        operators_container(csv).map_or(Ok(()), |container| {
            editor.append(container, "env", &[variable])
        })
    })?;

    // A list that is kept up must not fall behind. One that is absent is left to `pin`.
    draft.edit("`spec.relatedImages`", |editor, csv| {
        let mut missing = missing_entries(csv);
        missing.retain(|entry| entry.image == value && !csv.spec("relatedImages").is_empty());
        editor.append(csv.root().field("spec"), "relatedImages", &missing)
    })
}
