//! Reads an object by its `schema`. Bundles have a file of their own.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::bundle::read_bundle;
use super::properties::is_base64;
use super::reader::{ObjectReader, subject_of};
use super::spanned::Spanned;
use crate::base::go::range::Range;
use crate::base::wording::{has_stray_space, has_unseen_space, quote, stray_space_in};
use crate::kube::names::Form;
use crate::olm::catalog::names::schema;
use crate::olm::catalog::object::{
    Channel, ChannelEntry, Content, Deprecation, FaultKind, LocatedText, Object, ObjectExtent,
    PackageDeclaration,
};

/// `None` if the object lacks its schema, or a name that its schema requires.
pub(super) fn read_object(
    reader: &mut ObjectReader<'_>,
    root: Spanned<'_>,
    extent: ObjectExtent,
) -> Option<Object> {
    reader.overlooked(|reader| check_key_cases(reader, root));
    if has_unseen_space(reader.bytes()) {
        check_spaces(reader, root);
    }

    let schema = reader.required_text(root, "schema", "the object")?;
    let SchemaFields { package, content } = match schema.text.as_str() {
        schema::PACKAGE => {
            let declaration = read_package(reader, root)?;
            SchemaFields {
                package: Some(declaration.name.text.clone()),
                content: Content::Package(declaration),
            }
        }
        schema::CHANNEL => read_channel(reader, root)?,
        schema::BUNDLE => {
            let bundle = read_bundle(reader, root)?;
            SchemaFields {
                package: bundle.package.clone(),
                content: Content::Bundle(Arc::new(bundle)),
            }
        }
        schema::DEPRECATIONS => reader.overlooked(|reader| read_deprecations(reader, root)),
        _ => read_other(reader, root, schema),
    };

    Some(Object {
        package,
        content,
        extent,
        is_narrowed: false,
    })
}

/// What is read of an object once its schema is known.
struct SchemaFields {
    package: Option<String>,
    content: Content,
}

/// opm refuses keys that differ only in case.
fn check_key_cases(reader: &mut ObjectReader<'_>, root: Spanned<'_>) {
    let keys: BTreeSet<&str> = root.entries().iter().map(|entry| entry.name).collect();

    let mut seen = BTreeSet::new();
    for key in keys {
        if !seen.insert(key.to_lowercase()) {
            let message = format!("the key {} appears twice, in another case", quote(key));
            reader.complain(root, message);
        }
    }
}

/// Notes each key and word with a no-break or zero-width space.
fn check_spaces(reader: &mut ObjectReader<'_>, root: Spanned<'_>) {
    let mut pending = vec![root];
    while let Some(value) = pending.pop() {
        if let Some(word) = value.as_str()
            && has_stray_space(word)
        {
            reader.note(FaultKind::Space, value, stray_space_in(word));
        }

        pending.extend(value.items());
        for entry in value.entries() {
            pending.push(entry.key);
            pending.push(entry.value);
        }
    }
}

fn read_package(reader: &mut ObjectReader<'_>, root: Spanned<'_>) -> Option<PackageDeclaration> {
    let name = reader.required_text(root, "name", "the package");
    let subject = subject_of("the package", name.as_ref().map(LocatedText::as_str));

    if let Some(name) = &name
        && let Some(fault) = Form::Label.fault(&name.text)
    {
        let message = format!("the name of {subject} {fault}");
        reader.overlooked(|reader| reader.complain(root.field("name"), message));
    }
    if !is_base64(root.field("icon").field("base64data")) {
        let message = format!("the icon of {subject} is not in base64");
        reader.complain(root.field("name"), message);
    }

    let default_channel = reader.required_text(root, "defaultChannel", &subject);
    Some(PackageDeclaration {
        name: name?,
        default_channel,
    })
}

fn read_channel(reader: &mut ObjectReader<'_>, root: Spanned<'_>) -> Option<SchemaFields> {
    let name = reader.required_text(root, "name", "the channel");
    let subject = subject_of("the channel", name.as_ref().map(LocatedText::as_str));
    let package = reader.required_string(root, "package", &subject);

    let listed = reader.list(root, "entries", &subject);
    let written = root.field("entries");
    if listed.is_empty() && (written.is_null() || written.is_list()) {
        reader.complain(root.field("name"), format!("{subject} has no entries"));
    }

    let entry_subject = format!("an entry of {subject}");
    let mut entries = Vec::new();
    for (position, entry) in listed.into_iter().enumerate() {
        if let Some(entry) = read_channel_entry(reader, entry, position, &entry_subject) {
            entries.push(entry);
        }
    }

    let channel = Channel {
        name: name?,
        entries,
    };
    Some(SchemaFields {
        package,
        content: Content::Channel(channel),
    })
}

fn read_channel_entry(
    reader: &mut ObjectReader<'_>,
    entry: Spanned<'_>,
    position: usize,
    subject: &str,
) -> Option<ChannelEntry> {
    let name = reader.required_text(entry, "name", subject);

    let skip_range = reader.optional_string(entry, "skipRange", subject);
    if let Some(range) = &skip_range
        && let Err(cause) = Range::parse(range)
    {
        let message = format!("the `skipRange` {} is malformed: {cause}", quote(range));
        reader.overlooked(|reader| reader.complain(entry.field("name"), message));
    }

    let listed = reader.list(entry, "skips", subject);
    let skips: Vec<String> = listed
        .iter()
        .filter_map(|skipped| skipped.as_given_str())
        .map(str::to_owned)
        .collect();
    if skips.len() < listed.len() {
        let message = "one of the `skips` is not a bundle's name".to_owned();
        reader.complain(entry.field("name"), message);
    }

    let replaces = reader.optional_string(entry, "replaces", subject);
    Some(ChannelEntry {
        position,
        name: name?,
        replaces,
        skips,
        skip_range,
    })
}

fn read_deprecations(reader: &mut ObjectReader<'_>, root: Spanned<'_>) -> SchemaFields {
    const NOUN: &str = "the list of deprecations";
    const REFERENCE: &str = "a deprecation's reference";

    let name = reader.optional_string(root, "name", NOUN);
    let subject = subject_of(NOUN, name.as_deref());
    let package = reader.required_string(root, "package", &subject);

    let mut entries = Vec::new();
    let listed = reader.list(root, "entries", &subject);
    for (position, entry) in listed.into_iter().enumerate() {
        reader.required_string(entry, "message", "a deprecation");

        let reference = entry.field("reference");
        entries.push(Deprecation {
            position,
            schema: reader.required_string(reference, "schema", REFERENCE),
            name: reader.optional_string(reference, "name", REFERENCE),
            at: reader.locate(reference.field("name")),
        });
    }

    let at = reader.locate(root.field("name"));
    SchemaFields {
        package,
        content: Content::Deprecations { at, entries },
    }
}

/// Whatever its schema, opm reads an object's `name` and `package` as strings.
fn read_other(
    reader: &mut ObjectReader<'_>,
    root: Spanned<'_>,
    schema: LocatedText,
) -> SchemaFields {
    let name = reader.optional_string(root, "name", "the object");
    let subject = subject_of("the object", name.as_deref());
    let package = reader.optional_string(root, "package", &subject);
    SchemaFields {
        package,
        content: Content::Other { schema },
    }
}
