//! A cache of manifests and small blobs, so that looking into an image and copying it fetch each
//! only once.

use std::collections::{BTreeMap, VecDeque};

use bytes::Bytes;

use crate::base::reference::Digest;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RecentKey {
    /// With its host.
    pub(super) repository: String,
    pub(super) digest: Digest,
}

#[derive(Clone)]
pub(super) struct RecentContent {
    pub(super) bytes: Bytes,
    pub(super) media_type: String,
}

/// Content that was just read. The oldest makes way when room runs out.
pub(super) struct Recent {
    content: BTreeMap<RecentKey, RecentContent>,
    oldest_first: VecDeque<RecentKey>,
    bytes_held: usize,
    room: usize,
}

impl Recent {
    pub(super) fn with_room(room: usize) -> Self {
        Self {
            content: BTreeMap::new(),
            oldest_first: VecDeque::new(),
            bytes_held: 0,
            room,
        }
    }

    pub(super) fn get(&self, key: &RecentKey) -> Option<RecentContent> {
        self.content.get(key).cloned()
    }

    /// The bytes must have been checked against their digest.
    pub(super) fn keep(&mut self, key: RecentKey, bytes: &[u8], media_type: &str) {
        let is_large = bytes.len() >= self.room / 4;
        if is_large || self.content.contains_key(&key) {
            return;
        }

        let content = RecentContent {
            bytes: Bytes::copy_from_slice(bytes),
            media_type: media_type.to_owned(),
        };
        self.content.insert(key.clone(), content);
        self.oldest_first.push_back(key);
        self.bytes_held += bytes.len();

        while self.bytes_held > self.room
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            if let Some(forgotten) = self.content.remove(&oldest) {
                self.bytes_held -= forgotten.bytes.len();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oci::image::sha256;

    fn key(number: u8) -> RecentKey {
        RecentKey {
            repository: "h.io/a".to_owned(),
            digest: sha256(&[number]),
        }
    }

    #[test]
    fn forgets_the_oldest_and_never_keeps_what_is_large() {
        let mut recent = Recent::with_room(100);
        for number in 0..6 {
            recent.keep(key(number), &[0; 20], "text/plain");
        }
        recent.keep(key(6), &[0; 25], "text/plain");

        let kept: Vec<u8> = (0..7)
            .filter(|&number| recent.get(&key(number)).is_some())
            .collect();
        assert_eq!(kept, [1, 2, 3, 4, 5]);
    }
}
