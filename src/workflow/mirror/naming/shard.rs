//! One of several runs that share the work without talking to each other.

use std::str::FromStr;

use crate::base::reference::Reference;
use crate::oci::image::sha256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    pub(crate) const WHOLE: Self = Self { index: 0, count: 1 };

    /// It depends on the name alone, so shards agree even if a tag moves between their runs.
    pub(crate) fn owns(self, image: &Reference) -> bool {
        let hash = u32::from_str_radix(&sha256(image.to_string().as_bytes()).hex()[..8], 16)
            .unwrap_or_default();
        hash % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count });
        shard
            .filter(|shard| shard.index < shard.count)
            .ok_or("write I/N with I from 0 to N-1, as in 0/4")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_image_has_one_owner_and_the_shares_are_even() {
        let images = Vec::from_iter(
            (0..3000).map(|number| Reference::parse(&format!("h.io/a:v{number}")).unwrap()),
        );
        let shards = ["0/3", "1/3", "2/3"].map(|text| text.parse::<Shard>().unwrap());
        assert!(
            images
                .iter()
                .all(|image| shards.iter().filter(|shard| shard.owns(image)).count() == 1)
        );
        for shard in shards {
            assert!((900..1100).contains(&images.iter().filter(|image| shard.owns(image)).count()));
        }
        assert!(
            ["3/3", "0/0", "1", "-1/2", "a/b"]
                .iter()
                .all(|text| text.parse::<Shard>().is_err())
        );
    }
}
