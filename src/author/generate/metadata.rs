//! The annotations that are generated. The Dockerfile has the same as labels.

use crate::olm::bundle::annotations;

pub(crate) const SCORECARD_FILE: &str = "tests/scorecard/config.yaml";

const BUILDER: &str = "operators.operatorframework.io.metrics.builder";
const METRICS_MEDIA_TYPE: &str = "operators.operatorframework.io.metrics.mediatype.v1";
const PROJECT_LAYOUT: &str = "operators.operatorframework.io.metrics.project_layout";

/// What the metadata says.
pub(crate) struct MetadataSettings<'a> {
    pub(crate) package: &'a str,
    /// With commas between them.
    pub(crate) channels: &'a str,
    pub(crate) default_channel: Option<&'a str>,
    pub(crate) builder: &'a str,
    pub(crate) project_layout: &'a str,
    pub(crate) has_scorecard: bool,
}

impl<'a> MetadataSettings<'a> {
    /// The keys and values of every bundle, in the order in which they are written.
    pub(super) fn core_entries(&self) -> Vec<(&'static str, &'a str)> {
        let mut entries = vec![
            (annotations::MEDIA_TYPE, annotations::REGISTRY_V1),
            (annotations::MANIFESTS, "manifests/"),
            (annotations::METADATA, "metadata/"),
            (annotations::PACKAGE, self.package),
            (annotations::CHANNELS, self.channels),
        ];
        if let Some(channel) = self.default_channel {
            entries.push((annotations::DEFAULT_CHANNEL, channel));
        }
        entries.extend([
            (BUILDER, self.builder),
            (METRICS_MEDIA_TYPE, "metrics+v1"),
            (PROJECT_LAYOUT, self.project_layout),
        ]);
        entries
    }

    /// None, if the bundle has no scorecard configuration.
    pub(super) fn test_entries(&self) -> Vec<(&'static str, &'a str)> {
        if !self.has_scorecard {
            return Vec::new();
        }
        vec![
            (annotations::SCORECARD_MEDIA_TYPE, "scorecard+v1"),
            (annotations::SCORECARD, "tests/scorecard/"),
        ]
    }
}

/// Whether a run decides on this key. Every other one is the author's.
pub(super) fn is_generated(key: &str) -> bool {
    [
        annotations::MEDIA_TYPE,
        annotations::MANIFESTS,
        annotations::METADATA,
        annotations::PACKAGE,
        annotations::CHANNELS,
        annotations::DEFAULT_CHANNEL,
        annotations::SCORECARD_MEDIA_TYPE,
        annotations::SCORECARD,
        BUILDER,
        METRICS_MEDIA_TYPE,
        PROJECT_LAYOUT,
    ]
    .contains(&key)
}

/// The lines of an earlier file that a run keeps, of those that it is shown in order.
///
/// A blank line stays only before a line that is kept, so that none pile up from run to run.
#[derive(Default)]
pub(super) struct AuthorsLines {
    text: String,
    follows_blank_line: bool,
}

impl AuthorsLines {
    pub(super) fn keep(&mut self, lines: &str) {
        for line in lines.lines() {
            if line.trim().is_empty() {
                self.follows_blank_line = true;
                continue;
            }
            if std::mem::take(&mut self.follows_blank_line) {
                self.text.push('\n');
            }
            self.text.push_str(line);
            self.text.push('\n');
        }
    }

    /// Passes over a line that the run writes itself.
    pub(super) fn skip(&mut self) {
        self.follows_blank_line = false;
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }
}
