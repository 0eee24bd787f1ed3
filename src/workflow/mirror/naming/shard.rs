//! One of several runs that share the work without talking to each other.

use crate::base::reference::Reference;
use crate::oci::image::sha256;

/// Share number `index`, from 0, of `count` shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// The only share of a run that is not divided.
    pub(crate) const WHOLE: Self = Self { index: 0, count: 1 };

    /// `None` unless the index is below the count.
    pub(crate) fn new(index: u32, count: u32) -> Option<Self> {
        (index < count).then_some(Self { index, count })
    }

    /// Reads `INDEX/COUNT`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (index, count) = text.split_once('/')?;
        Self::new(index.parse().ok()?, count.parse().ok()?)
    }

    /// It depends on the name alone, so shards agree even if a tag moves between their runs.
    pub(crate) fn owns(self, image: &Reference) -> bool {
        let digest = sha256(image.to_string().as_bytes());
        let hash = u32::from_str_radix(&digest.hex()[..8], 16).expect("a digest is hexadecimal");
        hash % self.count == self.index
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_image_has_one_owner_and_the_shares_are_even() {
        let images: Vec<Reference> = (0..3000)
            .map(|number| format!("h.io/a:v{number}").parse().unwrap())
            .collect();
        let shards = ["0/3", "1/3", "2/3"].map(|text| Shard::parse(text).unwrap());

        for image in &images {
            let owners = shards.iter().filter(|shard| shard.owns(image)).count();
            assert_eq!(owners, 1, "{image}");
        }
        for shard in shards {
            let share = images.iter().filter(|image| shard.owns(image)).count();
            assert!((900..1100).contains(&share));
        }
    }

    #[test]
    fn a_share_that_does_not_exist_is_refused() {
        for text in ["3/3", "0/0", "1", "-1/2", "a/b"] {
            assert_eq!(Shard::parse(text), None, "{text}");
        }
    }
}
