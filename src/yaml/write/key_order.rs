//! The order in which the Go tools write a mapping's keys: `a2` before `a10`, and `_` before `A`.

use std::cmp::Ordering;

use serde_json::{Map, Value};

/// Up to this many keys, each finds its place by a walk back from the end.
const MOST_WALKED: usize = 256;

/// The order has cycles, such as `v2`, `v10` and `v1alpha1`, at which the sorts of `std` may panic.
/// So the keys, which come in the order of their bytes, are put in their places one by one.
pub(super) fn sorted_entries(map: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut sorted: Vec<(&String, &Value)> = Vec::with_capacity(map.len());
    for (key, value) in map {
        let stays_before = |(other, _): &(&String, &Value)| compare(other, key).is_le();
        let place = if sorted.len() <= MOST_WALKED {
            let last_before = sorted.iter().rposition(stays_before);
            last_before.map_or(0, |position| position + 1)
        } else {
            sorted.partition_point(stays_before)
        };
        sorted.insert(place, (key, value));
    }
    sorted
}

/// The first character in which two keys differ decides.
fn compare(left: &str, right: &str) -> Ordering {
    let difference = left
        .char_indices()
        .zip(right.chars())
        .find(|((_, in_left), in_right)| in_left != in_right);
    let Some(((offset, in_left), in_right)) = difference else {
        return left.len().cmp(&right.len());
    };

    let by_number = match (in_left.is_alphabetic(), in_right.is_alphabetic()) {
        (true, true) => Ordering::Equal,
        (true, false) => Ordering::Greater,
        (false, true) => Ordering::Less,
        (false, false) => number_around(left, offset).cmp(&number_around(right, offset)),
    };
    by_number.then(in_left.cmp(&in_right))
}

/// The run of digits at an offset, in a form that sorts by value and then by length.
fn number_around(key: &str, offset: usize) -> (usize, &str, usize) {
    let is_digit = |character: char| character.is_ascii_digit();
    let start = key[..offset].trim_end_matches(is_digit).len();
    let end = key.len() - key[offset..].trim_start_matches(is_digit).len();

    let significant = key[start..end].trim_start_matches('0');
    (significant.len(), significant, end - start)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_order(keys: &[impl ToString]) -> Vec<String> {
        let entries = keys.iter().map(|key| (key.to_string(), Value::Null));
        let map: Map<String, Value> = entries.collect();
        let sorted = sorted_entries(&map);
        sorted.into_iter().map(|(key, _)| key.clone()).collect()
    }

    #[test]
    fn digits_count_as_numbers_and_signs_precede_letters() {
        let keys = [
            "_", "A", "a", "a-b", "a2", "a02", "a10", "a19", "a100", "ab",
        ];
        assert_eq!(in_order(&keys), keys);
    }

    #[test]
    fn a_long_mapping_has_the_same_order() {
        let keys: Vec<String> = (0..1000).map(|number| format!("key{number}")).collect();
        assert_eq!(in_order(&keys), keys);
    }

    #[test]
    fn a_cycle_has_one_result() {
        assert_eq!(
            in_order(&["v2", "v1alpha1", "v10"]),
            ["v10", "v1alpha1", "v2"]
        );
    }
}
