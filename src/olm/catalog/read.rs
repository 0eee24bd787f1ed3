//! Reads one object of a catalog, and finds what is wrong with it by itself.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::object::{BundleFacts, ChannelEntry, Content, Fault, FaultKind, Object, Text};
use super::requirement::{self, Requirement};
use super::split::Piece;
use super::values::{self, field, rank};
use super::{Extent, entry};
use crate::base::error::Result;
use crate::base::go::json;
use crate::base::go::range::Range;
use crate::base::limits::{Limit, Limits};
use crate::base::location::{Location, Source};
use crate::base::reference::Reference;
use crate::base::wording::{has_unseen_space, pasting_advice, quote, stray_space_in};
use crate::kube::names::Form;
use crate::yaml::Document;

/// Properties that hold most of a catalog's bytes, and nothing that is followed.
const BULKY: [&str; 2] = [entry::OBJECT, entry::METADATA];

impl Object {
    /// `None` for a piece that is empty or no object. Fails only at a limit.
    #[deprecated(
        note = "use CatalogOutline::add_piece; for mirroring, Catalog::narrowed and Catalog::first_skimmed_fault"
    )]
    pub(crate) fn read(
        path: &str,
        file: usize,
        piece: Piece,
        limits: &Limits,
    ) -> Result<(Option<Self>, Vec<Fault>)> {
        limits
            .check(Limit::BundleBytes, piece.bytes.len() as u64)
            .map_err(|error| error.about(format_args!("an object of {path}")))?;
        let extent = Extent {
            file,
            bytes: piece.offset..piece.offset + piece.bytes.len() as u64,
            lines_before: piece.lines_before,
            is_json: piece.is_json,
        };
        let source = Arc::new(Source::part(path, piece.bytes.into(), piece.lines_before));
        let mut reader = Reader {
            source: &source,
            faults: Vec::new(),
            cursor: 0,
        };
        let parsed = if piece.is_json {
            parse_json(&source)
        } else {
            parse_yaml(&Document::parse(source.clone(), limits)?)
        };
        let object = match parsed {
            Ok(Value::Null) => None,
            Ok(Value::Object(fields)) => reader.object(fields, extent),
            Ok(_) => reader.fault(
                FaultKind::Syntax,
                reader.start(),
                "this is not an object with a `schema`".into(),
            ),
            Err((at, message)) => reader.fault(FaultKind::Syntax, at, message),
        };
        for (fault, object) in reader.faults.iter_mut().zip(object.iter().cycle()) {
            fault.bundle = object
                .facts()
                .map(|_| object.name.text.clone())
                .unwrap_or_default();
            (fault.package, fault.loses_object) = (object.package.clone(), false);
        }
        Ok((object, reader.faults))
    }

    /// As `read`, but the bulky properties of YAML in block style are passed over, and a fault in them is not found.
    #[deprecated(note = "use CatalogOutline::add_piece")]
    pub(crate) fn skim(
        path: &str,
        file: usize,
        piece: Piece,
        limits: &Limits,
    ) -> Result<(Option<Self>, Vec<Fault>)> {
        let bytes = piece.offset..piece.offset + piece.bytes.len() as u64;
        if !piece.is_json
            && let (Some(object), faults) = Self::read(
                path,
                file,
                Piece {
                    bytes: without_bulk(&piece.bytes),
                    ..piece
                },
                limits,
            )?
            && faults.is_empty()
        {
            return Ok((
                Some(Self {
                    extent: Extent {
                        bytes,
                        ..object.extent
                    },
                    ..object
                }),
                faults,
            ));
        }
        Self::read(path, file, piece, limits)
    }
}

/// Every line keeps its number.
fn without_bulk(yaml: &[u8]) -> Vec<u8> {
    let (mut kept, mut is_announced, mut skipped_below) = (Vec::new(), false, None);
    for line in yaml.split_inclusive(|&byte| byte == b'\n') {
        let (indentation, content) = (
            line.len() - line.trim_ascii_start().len(),
            line.trim_ascii(),
        );
        if skipped_below.is_some_and(|column| indentation > column || content.is_empty()) {
            kept.push(b'\n');
            continue;
        }
        skipped_below = (is_announced && content == b"value:").then_some(indentation);
        kept.extend_from_slice(if skipped_below.is_some() {
            line.trim_ascii_end()
        } else {
            line
        });
        kept.extend_from_slice(if skipped_below.is_some() {
            b" {}\n"
        } else {
            b""
        });
        is_announced = content
            .strip_prefix(b"- type: ")
            .is_some_and(|kind| BULKY.iter().any(|bulky| bulky.as_bytes() == kind));
    }
    kept
}

type Parsed = Result<Value, (Location, String)>;

fn parse_json(source: &Source) -> Parsed {
    let bytes = source.bytes();
    if bytes.trim_ascii().is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_slice(bytes).map_err(|error| {
        let (at, cause) = json::fault(bytes, &error);
        let place = source.locate(at..at + 1);
        let message = format!(
            "this is not JSON: {}",
            pasting_advice(&place.text()).unwrap_or(&cause)
        );
        (place, message)
    })
}

fn parse_yaml(document: &Document) -> Parsed {
    if let Some((at, message)) = document.syntax_error() {
        return Err((at, message.to_owned()));
    }
    if let Some(at) = document.following_content() {
        return Err((
            at,
            "this is lost, since no `---` line starts its document".into(),
        ));
    }
    Ok(json!(document.root()))
}

struct Reader<'a> {
    source: &'a Source,
    faults: Vec<Fault>,
    /// Where the last search ended, since lists are read in the order in which they are written.
    cursor: usize,
}

impl Reader<'_> {
    fn fault<T>(&mut self, kind: FaultKind, at: Location, message: String) -> Option<T> {
        self.faults.push(Fault {
            kind,
            at,
            message,
            package: String::new(),
            bundle: String::new(),
            loses_object: true,
        });
        None
    }

    fn complain(&mut self, at: &Location, message: String) {
        self.fault::<()>(FaultKind::Field, at.clone(), message);
    }

    fn start(&self) -> Location {
        let bytes = self.source.bytes();
        let content = bytes
            .strip_prefix(b"---")
            .unwrap_or(bytes)
            .trim_ascii_start();
        self.source.locate(bytes.len() - content.len()..bytes.len())
    }

    /// The place of a key's value, by its text. That serves JSON and YAML alike, and keeps no tree in memory.
    fn find(&mut self, key: &str, value: &str) -> Location {
        let bytes = &self.source.bytes()[..];
        let is_value = |at: &usize| {
            let before = &bytes[..bytes[..*at]
                .iter()
                .rposition(|byte| !b" \t\"':".contains(byte))
                .map_or(0, |last| last + 1)];
            before.ends_with(key.as_bytes())
                && bytes
                    .get(at + value.len())
                    .is_none_or(|next| b" \t\r\n\"',}".contains(next))
        };
        let from = |start: usize| {
            memchr::memmem::find_iter(&bytes[start..], value)
                .map(|at| start + at)
                .find(is_value)
        };
        let Some(at) = (!value.is_empty())
            .then(|| from(self.cursor).or_else(|| from(0)))
            .flatten()
        else {
            return self.start();
        };
        self.cursor = at + value.len();
        self.source.locate(at..self.cursor)
    }

    fn string(&mut self, owner: &Value, key: &str, is_required: bool, what: &str) -> String {
        match field(owner, key) {
            Value::String(text) if !text.is_empty() => return text.clone(),
            Value::Null | Value::String(_) if is_required => {
                self.complain(&self.start(), format!("{what} has no `{key}`"))
            }
            Value::Null | Value::String(_) => {}
            other => {
                let at = self.find(key, &other.to_string());
                self.complain(
                    &at,
                    format!("the `{key}` of {what} is not a string; put it in quotes"),
                );
                return other.to_string();
            }
        }
        String::new()
    }

    fn text(&mut self, owner: &Value, key: &str, is_required: bool, what: &str) -> Text {
        let text = self.string(owner, key, is_required, what);
        Text {
            at: self.find(key, &text),
            text,
        }
    }

    fn list<'v>(&mut self, owner: &'v Value, key: &str, what: &str) -> &'v [Value] {
        match field(owner, key) {
            Value::Array(items) => return items,
            Value::Null => {}
            _ => self.complain(
                &self.start(),
                format!("the `{key}` of {what} are not a list"),
            ),
        }
        &[]
    }

    fn object(&mut self, fields: Map<String, Value>, extent: Extent) -> Option<Object> {
        let mut seen = BTreeSet::new();
        for key in fields.keys().filter(|key| !seen.insert(key.to_lowercase())) {
            self.complain(
                &self.start(),
                format!("the key {} stands twice, in another case", quote(key)),
            );
        }
        let root = &Value::Object(fields);
        if has_unseen_space(self.source.bytes()) {
            for word in values::with_stray_spaces(root) {
                let at =
                    memchr::memmem::find(self.source.bytes(), word.as_bytes()).unwrap_or_default();
                self.fault::<()>(
                    FaultKind::Space,
                    self.source.locate(at..at + word.len()),
                    stray_space_in(word),
                );
            }
        }
        let schema = self.text(root, "schema", true, "the object");
        let (what, is_named, has_package) = match &*schema.text {
            "" => return None,
            "olm.package" => ("the package", true, false),
            "olm.channel" => ("the channel", true, true),
            "olm.bundle" => ("the bundle", true, true),
            "olm.deprecations" => ("the list of deprecations", false, true),
            _ => ("the object", false, false),
        };
        let name = self.text(root, "name", is_named, what);
        let what = &if name.text.is_empty() {
            what.to_owned()
        } else {
            format!("{what} {}", quote(&name.text))
        };
        let package = if schema.text == "olm.package" {
            name.text.clone()
        } else {
            self.string(root, "package", has_package, what)
        };
        self.cursor = 0;
        let content = match &*schema.text {
            "olm.package" => self.package(root, &name, what),
            "olm.channel" => Content::Channel {
                entries: self.entries(root, &name, what),
            },
            "olm.bundle" => Content::Bundle(Arc::new(self.bundle(root, &package, &name, what))),
            "olm.deprecations" => Content::Deprecations {
                references: self.deprecations(root, what),
            },
            _ => Content::Other { schema },
        };
        (!is_named || !name.text.is_empty()).then_some(Object {
            package,
            name,
            content,
            extent,
        })
    }

    fn package(&mut self, root: &Value, name: &Text, what: &str) -> Content {
        if let Some(fault) = Form::Label
            .fault(&name.text)
            .filter(|_| !name.text.is_empty())
        {
            self.complain(&name.at, format!("the name of {what} {fault}"));
        }
        if !values::is_base64(field(field(root, "icon"), "base64data")) {
            self.complain(&name.at, format!("the icon of {what} is not in base64"));
        }
        Content::Package {
            default_channel: self.text(root, "defaultChannel", true, what),
        }
    }

    fn entries(&mut self, channel: &Value, name: &Text, what: &str) -> Vec<ChannelEntry> {
        let (listed, of_channel) = (
            self.list(channel, "entries", what),
            format!("an entry of {what}"),
        );
        if listed.is_empty()
            && (field(channel, "entries").is_null() || field(channel, "entries").is_array())
        {
            self.complain(&name.at, format!("{what} has no entries"));
        }
        let mut entries = Vec::new();
        for entry in listed {
            let name = self.text(entry, "name", true, &of_channel);
            let range = self.string(entry, "skipRange", false, &of_channel);
            if let Some(cause) = Range::parse(&range).err().filter(|_| !range.is_empty()) {
                self.complain(
                    &name.at,
                    format!("the `skipRange` {} is malformed: {cause}", quote(&range)),
                );
            }
            let skips = self
                .list(entry, "skips", &of_channel)
                .iter()
                .map(|skipped| skipped.as_str().unwrap_or_default().to_owned());
            let skips: Vec<String> = skips.collect();
            if skips.iter().any(String::is_empty) {
                self.complain(&name.at, "one of the `skips` is not a bundle's name".into());
            }
            let replaces = self.string(entry, "replaces", false, &of_channel);
            entries.extend((!name.text.is_empty()).then_some(ChannelEntry {
                name,
                replaces,
                skips,
            }));
        }
        entries
    }

    fn deprecations(&mut self, root: &Value, what: &str) -> Vec<(String, Text)> {
        let entries = self.list(root, "entries", what);
        let reference = |entry: &Value| {
            self.string(entry, "message", true, "a deprecation");
            let reference = field(entry, "reference");
            let schema = self.string(reference, "schema", true, "a deprecation's reference");
            (
                schema,
                self.text(reference, "name", false, "a deprecation's reference"),
            )
        };
        entries.iter().map(reference).collect()
    }

    fn bundle(&mut self, root: &Value, package: &str, name: &Text, what: &str) -> BundleFacts {
        let (properties, mut versions) = (self.list(root, "properties", what), 0);
        let has_objects = properties
            .iter()
            .any(|property| field(property, "type") == entry::OBJECT);
        let mut facts = BundleFacts {
            image: self.string(root, "image", !has_objects, what),
            ..BundleFacts::default()
        };
        for property in properties {
            let (kind, value) = (
                self.string(property, "type", true, &format!("a property of {what}")),
                field(property, "value"),
            );
            versions += usize::from(kind == "olm.package");
            let read = match &*kind {
                _ if value.is_null() => Err("has no `value`".to_owned()),
                "olm.package" => rank(value, package).map(|rank| facts.rank = Some(rank)),
                entry::OBJECT if !values::is_base64(field(value, "data")) => {
                    Err("is not in base64".to_owned())
                }
                entry::METADATA => values::check_metadata(value),
                "olm.gvk" => requirement::api(value).map(|api| facts.provides.push(api)),
                _ => Requirement::of_property(&kind, value).map(|all| {
                    facts.requires.extend(
                        all.into_iter()
                            .map(|requirement| (requirement, self.find("type", &kind))),
                    )
                }),
            };
            if let Err(cause) = read {
                let at = self.find("type", &kind);
                self.complain(
                    &at,
                    format!("the property {} of {what} {cause}", quote(&kind)),
                );
            }
        }
        if versions != 1 {
            self.complain(
                &name.at,
                format!("{what} has {versions} properties `olm.package`, and needs exactly one"),
            );
        }
        for related in self.list(root, "relatedImages", what) {
            let [name, image] =
                ["name", "image"].map(|key| self.string(related, key, false, "a related image"));
            facts
                .related_images
                .extend((!image.is_empty()).then_some((name, image)));
        }
        for (name, image) in facts.related_images.clone() {
            let name = Some(name).filter(|name| !name.is_empty());
            facts.related.push(super::RelatedImage { name, image });
        }
        let images: BTreeSet<&String> = facts
            .related_images
            .iter()
            .map(|(_, image)| image)
            .chain([&facts.image])
            .collect();
        for (image, cause) in images
            .into_iter()
            .filter(|image| !image.is_empty())
            .filter_map(|image| Some((image, Reference::parse(image).err()?)))
        {
            let at = self.find("image", image);
            self.fault::<()>(
                FaultKind::Image,
                at,
                format!("{} is not an image reference: {cause}", quote(image)),
            );
        }
        facts
    }
}
