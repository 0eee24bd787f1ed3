//! `categories/*`: the categories that OperatorHub files an operator under.

use super::shared::bases::HUB;
use super::shared::prelude::*;

pub(super) const RULES: &[Rule] = &[UNKNOWN, FILE_UNREADABLE];

/// OperatorHub's own list, which the user may replace.
const CATEGORIES: [&str; 16] = [
    "AI/Machine Learning",
    "Application Runtime",
    "Big Data",
    "Cloud Provider",
    "Database",
    "Developer Tools",
    "Integration & Delivery",
    "Logging & Tracing",
    "Modernization & Migration",
    "Monitoring",
    "Networking",
    "Observability",
    "OpenShift Optional",
    "Security",
    "Storage",
    "Streaming & Messaging",
];

const UNKNOWN: Rule = Rule {
    id: "categories/unknown",
    when: When::Selected(&[Optional::Categories, Optional::Hub]),
    summary: "A category is not one of OperatorHub's",
    reason: "OperatorHub files operators under a fixed list. `OPERATOR_BUNDLE_CATEGORIES` may \
             name a JSON file with another.",
    help: "name listed categories, with commas between them",
    check: Check::Csv(unknown),
    fails: &[
        &[CSV_ANNOTATIONS.set("categories", "Databases")],
        &[CSV_ANNOTATIONS.set("categories", "'Database,'")],
        &[Edit::Categories(Some(&["Gears"]))],
    ],
    passes: &[
        &[CSV_ANNOTATIONS.set("categories", "'Database, Storage'")],
        &[
            Edit::Categories(Some(&["Gears"])),
            CSV_ANNOTATIONS.set("categories", "Gears"),
        ],
    ],
    ..HUB
};

fn unknown(csv: Csv<'_>, cx: &mut Context<'_>) {
    let node = csv.annotations().get("categories");
    if !node.is_present() {
        return;
    }

    let known: Vec<&str> = match &cx.options.categories {
        None => CATEGORIES.into(),
        Some(Ok(own)) => own.iter().map(String::as_str).collect(),
        // There is no list to compare with, as the next rule reports.
        Some(Err(_)) => return,
    };

    for category in node.text().split(',').map(str::trim) {
        if known.contains(&category) {
            continue;
        }

        let help = match closest(category, known.iter().copied()) {
            Some(meant) => format!("write `{meant}`"),
            None => format!("choose among {}", list(&known, "and")),
        };
        let message = if category.is_empty() {
            "the list of categories has an empty entry".to_owned()
        } else {
            format!("{} is not a category", quote(category))
        };
        cx.report(node, message).help(help);
    }
}

const FILE_UNREADABLE: Rule = Rule {
    id: "categories/file-unreadable",
    summary: "The file named by `OPERATOR_BUNDLE_CATEGORIES` cannot be read",
    reason: "The bundle's categories cannot be checked.",
    help: r#"make the file `{"categories": ["…"]}`, or unset the variable"#,
    check: Check::Csv(file_unreadable),
    fails: &[&[Edit::Categories(None)]],
    passes: &[
        &[Edit::Categories(Some(&["Application Runtime"]))],
        &[Edit::Categories(None), CSV_ANNOTATIONS.remove("categories")],
    ],
    ..UNKNOWN
};

fn file_unreadable(csv: Csv<'_>, cx: &mut Context<'_>) {
    if csv.annotations().get("categories").is_present()
        && let Some(Err(cause)) = &cx.options.categories
    {
        cx.report(None, format!("OPERATOR_BUNDLE_CATEGORIES: {cause}"));
    }
}
