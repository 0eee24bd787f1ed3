//! Lists the images that the operator learns of through `RELATED_IMAGE_*` variables.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::input::{InputKind, ProjectInput};
use super::remarks::Remarks;
use crate::olm::bundle::images::RELATED_IMAGE_PREFIX;

/// What one variable says.
struct ImageVariable<'a> {
    /// `db-proxy`, for `RELATED_IMAGE_DB_PROXY`.
    name: String,
    image: Cow<'a, str>,
    /// The deployment's name and, if it has several containers, this one's.
    holder: String,
}

/// An entry for each image of a variable, and then those of the base that repeat neither a name nor
/// an image.
pub(super) fn entries(input: &ProjectInput, of_base: &Value, remarks: &mut Remarks) -> Vec<Value> {
    let mut entries = entries_for(&variables(input, remarks));

    let all_of = |field: &str| -> HashSet<Value> {
        let values = entries.iter().map(|entry| entry[field].clone());
        values.filter(|value| value != "").collect()
    };
    let (names, images) = (all_of("name"), all_of("image"));

    for entry in of_base.as_array().into_iter().flatten() {
        if !names.contains(&entry["name"]) && !images.contains(&entry["image"]) {
            entries.push(entry.clone());
        }
    }
    entries
}

/// Each pair of a name and an image, where it first stands.
fn variables<'a>(input: &'a ProjectInput, remarks: &mut Remarks) -> Vec<ImageVariable<'a>> {
    let mut found = Vec::new();
    for deployment in input.distinct(InputKind::Deployment) {
        let pod = deployment.root().fields("spec.template.spec");
        let containers = pod.field("containers").items();
        let containers: Vec<_> = containers
            .chain(pod.field("initContainers").items())
            .collect();

        for container in &containers {
            let holder = match containers.len() {
                1 => deployment.name().to_owned(),
                _ => format!("{}-{}", deployment.name(), container.field("name").text()),
            };

            for variable in container.field("env").items() {
                let full_name = variable.field("name").text();
                let Some(name) = full_name.strip_prefix(RELATED_IMAGE_PREFIX) else {
                    continue;
                };
                if let Some(source) = variable.field("valueFrom").set() {
                    let message = format!("`{full_name}` has `valueFrom`, so it names no image");
                    remarks.fault(source, message, "give the image as its `value`");
                }

                found.push(ImageVariable {
                    name: name.to_lowercase().replace('_', "-"),
                    image: variable.field("value").text(),
                    holder: holder.clone(),
                });
            }
        }
    }

    let mut seen = HashSet::new();
    found.retain(|variable| seen.insert((variable.name.clone(), variable.image.clone())));
    found
}

fn entries_for(variables: &[ImageVariable<'_>]) -> Vec<Value> {
    let mut images_with_name: HashMap<&str, usize> = HashMap::new();
    let mut names_of_image: HashMap<&str, usize> = HashMap::new();
    for variable in variables {
        *images_with_name.entry(&variable.name).or_default() += 1;
        *names_of_image.entry(&variable.image).or_default() += 1;
    }

    let mut listed = HashSet::new();
    let mut entries = Vec::new();
    for variable in variables {
        if !listed.insert(&variable.image) {
            continue;
        }

        let name = if names_of_image[&*variable.image] > 1 {
            String::new()
        } else if images_with_name[&*variable.name] > 1 {
            format!("{}-{}", variable.holder, variable.name)
        } else {
            variable.name.clone()
        };
        entries.push(json!({"name": name, "image": variable.image}));
    }
    entries
}
