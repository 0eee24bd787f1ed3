//! The functions on lists, and those that take lists for sets.

use std::cmp::Ordering;
use std::rc::Rc;

use super::{operators, times};
use crate::kube::cel::run::budget::{RunBudget, RunFailure, RunResult};
use crate::kube::cel::run::value::{CelList, CelValue, ItemIdentity};

pub(super) fn call(
    name: &str,
    operands: &[CelValue],
    budget: &mut RunBudget,
) -> RunResult<CelValue> {
    use CelValue::{Bool, Int, List};

    Ok(match (name, operands) {
        ("size", [List(list)]) => CelValue::count(list.items.len()),
        ("first", [List(list)]) => CelValue::optional(list.items.first().cloned()),
        ("last", [List(list)]) => CelValue::optional(list.items.last().cloned()),
        ("@in", [item, List(list)]) => Bool(item.is_among(&list.items, budget)?),
        ("_+_", [List(left), List(right)]) => List(concatenate(left, right, budget)?),
        ("lists.range", [Int(end)]) => {
            budget.spend(usize::try_from(*end).unwrap_or(0))?;
            (0..*end).map(Int).collect::<Vec<_>>().into()
        }
        ("sets.contains" | "sets.equivalent" | "sets.intersects", [List(left), List(right)]) => {
            Bool(relate_sets(name, &left.items, &right.items, budget)?)
        }
        (_, [List(list), rest @ ..]) => call_on_items(name, &list.items, rest, budget)?,
        _ => return Err(RunFailure::NoOverload),
    })
}

/// The functions that go through a whole list.
fn call_on_items(
    name: &str,
    items: &[CelValue],
    arguments: &[CelValue],
    budget: &mut RunBudget,
) -> RunResult<CelValue> {
    use CelValue::{Bool, Int, List};

    budget.spend(items.len())?;
    Ok(match (name, arguments) {
        ("indexOf", [wanted]) => search(items.iter().enumerate(), wanted, budget)?,
        ("lastIndexOf", [wanted]) => search(items.iter().enumerate().rev(), wanted, budget)?,
        ("isSorted", []) => Bool(is_sorted(items, budget)?),
        ("min", []) => extreme(items, Ordering::Less, budget)?,
        ("max", []) => extreme(items, Ordering::Greater, budget)?,
        ("sum", []) => sum(items, budget)?,
        ("optional.unwrap" | "unwrapOpt", []) => unwrap(items)?.into(),
        ("reverse", []) => items.iter().rev().cloned().collect::<Vec<_>>().into(),
        ("distinct", []) => distinct(items, budget)?.into(),
        ("sort", []) => sort(items, items, budget)?.into(),
        ("@sortBy", [List(keys)]) => sort(items, &keys.items, budget)?.into(),
        ("flatten", []) => flatten(items, 1, budget)?.into(),
        ("flatten", [Int(levels @ 0..)]) => flatten(items, *levels, budget)?.into(),
        ("slice", [Int(start @ 0..), Int(end @ 0..)]) => {
            let part = items.get(*start as usize..*end as usize);
            let part = part.ok_or(RunFailure::Error("a slice is outside its list"))?;
            part.to_vec().into()
        }
        _ => return Err(RunFailure::NoOverload),
    })
}

/// An item on the right takes the place of the one on the left that has its identity.
fn concatenate(
    left: &CelList,
    right: &Rc<CelList>,
    budget: &mut RunBudget,
) -> RunResult<Rc<CelList>> {
    if left.items.is_empty() && !left.is_from_resource {
        return Ok(right.clone());
    }
    if left.has_converted_items && !right.items.is_empty() {
        return Err(CelList::MIXED_UP);
    }
    budget.spend(left.items.len() + right.items.len())?;

    let mut joined = left.clone();
    for item in &right.items {
        match position_of_twin(&joined, item, budget)? {
            Some(position) => joined.items[position] = item.clone(),
            None => joined.items.push(item.clone()),
        }
    }
    Ok(Rc::new(joined))
}

fn position_of_twin(
    list: &CelList,
    item: &CelValue,
    budget: &mut RunBudget,
) -> RunResult<Option<usize>> {
    if list.identity == ItemIdentity::Position {
        return Ok(None);
    }

    let wanted = identity_of(item, &list.identity);
    for (position, other) in list.items.iter().enumerate() {
        if identity_of(other, &list.identity).is_same(&wanted, budget)? {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

fn identity_of(item: &CelValue, identity: &ItemIdentity) -> CelValue {
    let (ItemIdentity::Fields(names), CelValue::Map(object)) = (identity, item) else {
        return item.clone();
    };

    let mut fields = Vec::new();
    for name in names {
        let field = object.get(&name.as_str().into());
        fields.push(field.cloned().unwrap_or(CelValue::Null));
    }
    fields.into()
}

fn relate_sets(
    name: &str,
    left: &[CelValue],
    right: &[CelValue],
    budget: &mut RunBudget,
) -> RunResult<bool> {
    let shared = count_among(right, left, budget)?;
    Ok(match name {
        "sets.intersects" => shared > 0,
        "sets.contains" => shared == right.len(),
        _ => shared == right.len() && count_among(left, right, budget)? == left.len(),
    })
}

fn count_among(
    items: &[CelValue],
    others: &[CelValue],
    budget: &mut RunBudget,
) -> RunResult<usize> {
    // The server pays for every pair, however soon it finds an item.
    budget.spend(items.len().saturating_mul(others.len().max(1)))?;

    let mut count = 0;
    for item in items {
        if item.is_among(others, budget)? {
            count += 1;
        }
    }
    Ok(count)
}

fn search<'a>(
    items: impl Iterator<Item = (usize, &'a CelValue)>,
    wanted: &CelValue,
    budget: &mut RunBudget,
) -> RunResult<CelValue> {
    for (position, item) in items {
        if item.is_same(wanted, budget)? {
            return Ok(CelValue::count(position));
        }
    }
    Ok(CelValue::position(None))
}

/// `None` for values of types that have an order, but no common one. The server passes over those.
fn order_of(
    left: &CelValue,
    right: &CelValue,
    budget: &mut RunBudget,
) -> RunResult<Option<Ordering>> {
    match left.compare(right, budget) {
        Ok(order) => Ok(Some(order)),
        Err(RunFailure::Error(_)) => Ok(None),
        Err(RunFailure::NoOverload) => {
            left.compare(left, budget)?;
            right.compare(right, budget)?;
            Ok(None)
        }
        Err(failure) => Err(failure),
    }
}

fn is_sorted(items: &[CelValue], budget: &mut RunBudget) -> RunResult<bool> {
    // The first item meets itself, so that one without an order fails even alone.
    let earlier = items.first().into_iter().chain(items);
    for (earlier, item) in earlier.zip(items) {
        if order_of(earlier, item, budget)? == Some(Ordering::Greater) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn extreme(items: &[CelValue], direction: Ordering, budget: &mut RunBudget) -> RunResult<CelValue> {
    let mut best = items.first().ok_or(RunFailure::Error("a list is empty"))?;
    for item in items {
        if order_of(item, best, budget)? == Some(direction) {
            best = item;
        }
    }
    Ok(best.clone())
}

/// The sum of an empty list depends on its type, which the caller knows.
fn sum(items: &[CelValue], budget: &mut RunBudget) -> RunResult<CelValue> {
    let (mut total, add): (_, super::FunctionTopic) = match items.first() {
        Some(CelValue::Duration(_)) => (CelValue::Duration(0), times::call),
        Some(CelValue::Double(_)) => (CelValue::Double(0.0), operators::call),
        Some(CelValue::Uint(_)) => (CelValue::Uint(0), operators::call),
        _ => (CelValue::Int(0), operators::call),
    };
    for item in items {
        if let CelValue::Unknown(why) = item {
            return Err(RunFailure::Unknown(why));
        }
        total = add("_+_", &[total, item.clone()], budget)?;
    }
    Ok(total)
}

fn unwrap(items: &[CelValue]) -> RunResult<Vec<CelValue>> {
    let mut values = Vec::new();
    for item in items {
        let CelValue::Optional(inner) = item else {
            return Err(RunFailure::NoOverload);
        };
        values.extend(inner.as_deref().cloned());
    }
    Ok(values)
}

fn distinct(items: &[CelValue], budget: &mut RunBudget) -> RunResult<Vec<CelValue>> {
    budget.spend(items.len().saturating_mul(2 * items.len()))?;

    let mut unique = Vec::new();
    for item in items {
        if !item.is_among(&unique, budget)? {
            unique.push(item.clone());
        }
    }
    Ok(unique)
}

/// Sorts by insertion, since a comparison may fail, and the server's price is quadratic anyway.
fn sort(items: &[CelValue], keys: &[CelValue], budget: &mut RunBudget) -> RunResult<Vec<CelValue>> {
    budget.spend(items.len().saturating_mul(2 * items.len()))?;

    let mut sorted: Vec<(&CelValue, &CelValue)> = Vec::new();
    for (key, item) in keys.iter().zip(items) {
        order_of(key, key, budget)?;
        if key.type_name() != keys[0].type_name() {
            return Err(RunFailure::Error("a list to be sorted mixes types"));
        }

        let mut position = sorted.len();
        while position > 0 && order_of(key, sorted[position - 1].0, budget)? == Some(Ordering::Less)
        {
            position -= 1;
        }
        sorted.insert(position, (key, item));
    }
    Ok(sorted.into_iter().map(|(_, item)| item.clone()).collect())
}

fn flatten(items: &[CelValue], levels: i64, budget: &mut RunBudget) -> RunResult<Vec<CelValue>> {
    budget.spend(items.len())?;

    let mut flat = Vec::new();
    for item in items {
        match item {
            CelValue::List(inner) if levels > 0 => {
                flat.extend(flatten(&inner.items, levels - 1, budget)?);
            }
            _ => flat.push(item.clone()),
        }
    }
    Ok(flat)
}
