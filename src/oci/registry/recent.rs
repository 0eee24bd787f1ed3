//! Manifests and small blobs that were just read, so that looking into an image and copying it fetch each once.

use std::collections::{BTreeMap, VecDeque};

use bytes::Bytes;

use crate::base::reference::Digest;

/// A repository's name, and a digest.
type Key = (String, Digest);

#[derive(Default)]
pub(super) struct Recent {
    /// Each with its media type.
    content: BTreeMap<Key, (Bytes, String)>,
    oldest_first: VecDeque<Key>,
    bytes: usize,
}

impl Recent {
    pub(super) fn get(&self, key: &Key) -> Option<(Bytes, String)> {
        self.content.get(key).cloned()
    }

    /// The content must have been checked against its digest.
    pub(super) fn keep(&mut self, key: Key, content: &[u8], media_type: &str, room: usize) {
        if content.len() >= room / 4 || self.content.contains_key(&key) {
            return;
        }
        self.bytes += content.len();
        self.content.insert(
            key.clone(),
            (Bytes::copy_from_slice(content), media_type.to_owned()),
        );
        self.oldest_first.push_back(key);
        while self.bytes > room
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.bytes -= self
                .content
                .remove(&oldest)
                .map_or(0, |(bytes, _)| bytes.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oci::image::sha256;

    #[test]
    fn forgets_the_oldest_and_never_keeps_what_is_large() {
        let (mut recent, key) = (Recent::default(), |number: u8| {
            (String::new(), sha256(&[number]))
        });
        (0..6).for_each(|number| recent.keep(key(number), &[0; 20], "", 100));
        recent.keep(key(6), &[0; 25], "", 100);
        assert_eq!(
            Vec::from_iter((0..7).filter(|&number| recent.get(&key(number)).is_some())),
            [1, 2, 3, 4, 5]
        );
    }
}
