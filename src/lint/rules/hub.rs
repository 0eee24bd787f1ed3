//! What OperatorHub needs in order to list an operator.

use super::shared::prelude::*;
use crate::base::go::email;
use crate::base::go::url::Url;
use crate::base::go::version::Version;
use crate::lint::report::Severity;

pub(super) const RULES: &[Rule] = &[
    PROVIDER_MISSING,
    MAINTAINER_INCOMPLETE,
    MAINTAINER_EMAIL_INVALID,
    LINK_INCOMPLETE,
    LINK_URL_INVALID,
    VERSION_MISSING,
    ICON_MISSING,
    ICON_COUNT,
    ICON_INCOMPLETE,
    ICON_MEDIATYPE,
    VALIDATOR_DEPRECATED,
    CAPABILITIES_UNKNOWN,
    CATEGORIES_UNKNOWN,
    CATEGORIES_FILE_UNREADABLE,
];

const HUB: Rule = Rule {
    when: When::Selected(&[Optional::HubV2, Optional::Hub]),
    reason: "The bundle installs, but OperatorHub shows this on the operator's page and refuses a submission without it.",
    ..Rule::ERROR
};

fn require_fields<'a>(
    entries: impl Iterator<Item = Node<'a>>,
    role: &str,
    fields: [&str; 2],
    cx: &mut Context<'_>,
) {
    for entry in entries {
        if let Some(field) = fields
            .iter()
            .find(|field| entry.field(field).text().is_empty())
        {
            cx.report(entry.field(field), format!("the {role} has no `{field}`"));
        }
    }
}

/// Reports each value of a field, in a list of the CSV's, that is given and not valid.
fn check_each(
    csv: Csv<'_>,
    (list, field): (&str, &str),
    is_valid: fn(&str) -> bool,
    expected: &str,
    cx: &mut Context<'_>,
) {
    for value in csv
        .spec(list)
        .items()
        .map(|entry| entry.field(field))
        .filter(|value| !value.text().is_empty() && !is_valid(&value.text()))
    {
        cx.report(value, format!("{} is not {expected}", quote(&value.text())));
    }
}

const PROVIDER_MISSING: Rule = Rule {
    id: "hub/provider-missing",
    summary: "The CSV names no provider",
    help: "set `spec.provider.name` to whoever publishes the operator",
    check: Check::Csv(|csv, cx| {
        if csv.spec("provider.name").text().trim().is_empty() {
            cx.report(
                csv.spec("provider.name"),
                "the CSV has no `spec.provider.name`",
            );
        }
    }),
    fails: &[
        &[CSV.remove("/spec/provider")],
        &[CSV.set("/spec/provider", "{name: ' '}")],
    ],
    passes: &[&[CSV.set("/spec/provider", "{name: Acme}")]],
    ..HUB
};

const MAINTAINER_INCOMPLETE: Rule = Rule {
    id: "hub/maintainer-incomplete",
    summary: "A maintainer lacks a name or an email address",
    help: "give both `name` and `email`",
    check: Check::Csv(|csv, cx| {
        require_fields(
            csv.spec("maintainers").items(),
            "maintainer",
            ["name", "email"],
            cx,
        )
    }),
    fails: &[&[CSV.set("/spec/maintainers", "[{name: Acme}]")]],
    passes: &[
        &[CSV.set(
            "/spec/maintainers",
            "[{name: Acme, email: operators@acme.example}]",
        )],
        &[CSV.remove("/spec/maintainers")],
    ],
    ..HUB
};

const MAINTAINER_EMAIL_INVALID: Rule = Rule {
    id: "hub/maintainer-email-invalid",
    summary: "A maintainer's email address is malformed",
    help: "give one address, without `mailto:`",
    check: Check::Csv(|csv, cx| {
        check_each(
            csv,
            ("maintainers", "email"),
            email::is_address,
            "one email address",
            cx,
        )
    }),
    fails: &[&[CSV.set("/spec/maintainers/0/email", "operators at acme.example")]],
    passes: &[&[CSV.set("/spec/maintainers/0/email", "Acme <operators@acme.example>")]],
    ..HUB
};

const LINK_INCOMPLETE: Rule = Rule {
    id: "hub/link-incomplete",
    summary: "A link lacks a name or a URL",
    help: "give both `name` and `url`",
    check: Check::Csv(|csv, cx| {
        require_fields(csv.spec("links").items(), "link", ["name", "url"], cx)
    }),
    fails: &[&[CSV.set("/spec/links", "[{url: 'https://acme.example'}]")]],
    passes: &[&[CSV.set("/spec/links", "[{name: Home, url: 'https://acme.example'}]")]],
    ..HUB
};

const LINK_URL_INVALID: Rule = Rule {
    id: "hub/link-url-invalid",
    summary: "A link's URL is malformed",
    help: "write the whole URL, from `https://` on",
    check: Check::Csv(|csv, cx| {
        check_each(
            csv,
            ("links", "url"),
            |text| Url::parse_request_target(text).is_some(),
            "an absolute URL",
            cx,
        )
    }),
    fails: &[&[CSV.set("/spec/links/0/url", "acme.example/widgets")]],
    passes: &[&[CSV.set("/spec/links/0/url", "'https://acme.example/widgets'")]],
    ..HUB
};

const VERSION_MISSING: Rule = Rule {
    id: "hub/version-missing",
    summary: "The CSV has no version, or the placeholder 0.0.0",
    help: "set `spec.version`",
    check: Check::Csv(|csv, cx| {
        if !csv.spec("version").is_present()
            || csv
                .version()
                .is_some_and(|version| version.cmp_precedence(&Version::new(0, 0, 0)).is_eq())
        {
            cx.report(csv.spec("version"), "the CSV's version is absent or 0.0.0");
        }
    }),
    fails: &[
        &[CSV.set("/spec/version", "0.0.0")],
        &[CSV.remove("/spec/version")],
    ],
    passes: &[&[CSV.set("/spec/version", "0.0.0-alpha")]],
    ..HUB
};

const ICON_MISSING: Rule = Rule {
    id: "hub/icon-missing",
    severity: Severity::Warning,
    summary: "The CSV has no icon",
    reason: "OperatorHub shows a placeholder.",
    help: "add `spec.icon`, a list with one `base64data` and `mediatype`",
    check: Check::Csv(|csv, cx| {
        if !csv.spec("icon").is_set() {
            cx.report(csv.spec("icon"), "the CSV has no icon");
        }
    }),
    fails: &[&[CSV.remove("/spec/icon")]],
    passes: &[&[CSV.set(
        "/spec/icon",
        "[{mediatype: image/gif, base64data: R0lGODlh}]",
    )]],
    ..HUB
};

const ICON_COUNT: Rule = Rule {
    id: "hub/icon-count",
    summary: "The CSV's list of icons does not have exactly one",
    reason: "OperatorHub shows one icon. operator-sdk refuses several, and crashes on an empty list.",
    help: "list one icon",
    check: Check::Csv(|csv, cx| {
        if csv.spec("icon").is_list() && csv.spec("icon").items().len() != 1 {
            cx.report(
                csv.spec("icon"),
                format!(
                    "there are {} icons, where there must be one",
                    csv.spec("icon").items().len()
                ),
            );
        }
    }),
    fails: &[
        &[CSV.set("/spec/icon", "[]")],
        &[CSV.set(
            "/spec/icon/-",
            "{mediatype: image/gif, base64data: R0lGODlh}",
        )],
    ],
    passes: ICON_MISSING.passes,
    ..HUB
};

const ICON_INCOMPLETE: Rule = Rule {
    id: "hub/icon-incomplete",
    summary: "The icon lacks its data or its media type",
    help: "give both `base64data` and `mediatype`, or remove `spec.icon`",
    check: Check::Csv(|csv, cx| {
        require_fields(
            csv.spec("icon").items().take(1),
            "icon",
            ["base64data", "mediatype"],
            cx,
        )
    }),
    fails: &[&[CSV.set("/spec/icon", "[{mediatype: '', base64data: ''}]")]],
    passes: ICON_MISSING.passes,
    ..HUB
};

const ICON_MEDIATYPE: Rule = Rule {
    id: "hub/icon-mediatype",
    summary: "The icon is not a GIF, JPEG, PNG or SVG",
    help: "convert the icon, or correct its media type",
    check: Check::Csv(|csv, cx| {
        if let Some(kind) = csv
            .spec("icon")
            .items()
            .next()
            .map(|icon| icon.field("mediatype"))
            .filter(|kind| !kind.text().is_empty())
        {
            check_choice(
                cx,
                kind,
                "the icon's media type",
                &["image/gif", "image/jpeg", "image/png", "image/svg+xml"],
            );
        }
    }),
    fails: &[&[CSV.set("/spec/icon/0/mediatype", "image/jpg")]],
    passes: &[&[CSV.set("/spec/icon/0/mediatype", "image/jpeg")]],
    ..HUB
};

const VALIDATOR_DEPRECATED: Rule = Rule {
    id: "hub/validator-deprecated",
    when: When::Selected(&[Optional::Hub]),
    summary: "The validator `operatorhub` is selected",
    reason: "operator-sdk has split it in three, and may remove it.",
    help: "select `name in (operatorhubv2,capabilities,categories)`",
    check: Check::Bundle(|_, cx| {
        if cx.options.selects_any(&[Optional::Hub]) {
            cx.report(None, "the validator `operatorhub` is deprecated");
        }
    }),
    fails: &[&[Edit::Select("name=operatorhub")]],
    passes: &[&[Edit::Select("name=operatorhubv2")]],
    ..Rule::WARNING
};

const CAPABILITIES_UNKNOWN: Rule = Rule {
    id: "capabilities/unknown",
    when: When::Selected(&[Optional::Capabilities, Optional::Hub]),
    summary: "The capability level is none of the five",
    help: "name one level, exactly as it is spelt here",
    check: Check::Csv(|csv, cx| {
        let level = csv.annotations().get("capabilities");
        if level.is_present() {
            check_choice(
                cx,
                level,
                "the capability level",
                &[
                    "Basic Install",
                    "Seamless Upgrades",
                    "Full Lifecycle",
                    "Deep Insights",
                    "Auto Pilot",
                ],
            );
        }
    }),
    fails: &[&[CSV_ANNOTATIONS.set("capabilities", "Autopilot")]],
    passes: &[&[CSV_ANNOTATIONS.set("capabilities", "Auto Pilot")]],
    ..HUB
};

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

const CATEGORIES_UNKNOWN: Rule = Rule {
    id: "categories/unknown",
    when: When::Selected(&[Optional::Categories, Optional::Hub]),
    summary: "A category is not one of OperatorHub's",
    reason: "OperatorHub files operators under a fixed list. `OPERATOR_BUNDLE_CATEGORIES` may name a JSON file with another.",
    help: "name listed categories, with commas between them",
    check: Check::Csv(categories_unknown),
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

fn categories_unknown(csv: Csv<'_>, cx: &mut Context<'_>) {
    let known: Vec<&str> = match &cx.options.categories {
        None => CATEGORIES.into(),
        Some(Ok(own)) => own.iter().map(String::as_str).collect(),
        Some(Err(_)) => return,
    };
    let node = csv.annotations().get("categories");
    for category in node
        .text()
        .split(',')
        .map(str::trim)
        .filter(|category| node.is_present() && !known.contains(category))
    {
        let help = closest(category, known.iter().copied()).map_or_else(
            || format!("choose among {}", list(&known, "and")),
            |meant| format!("write `{meant}`"),
        );
        cx.report(node, format!("{} is not a category", quote(category)))
            .help(help);
    }
}

const CATEGORIES_FILE_UNREADABLE: Rule = Rule {
    id: "categories/file-unreadable",
    summary: "The file named by `OPERATOR_BUNDLE_CATEGORIES` cannot be read",
    reason: "The bundle's categories cannot be checked.",
    help: r#"make the file `{"categories": ["…"]}`, or unset the variable"#,
    check: Check::Csv(|csv, cx| {
        if let Some(Err(cause)) = cx
            .options
            .categories
            .as_ref()
            .filter(|_| csv.annotations().get("categories").is_present())
        {
            cx.report(None, format!("OPERATOR_BUNDLE_CATEGORIES: {cause}"));
        }
    }),
    fails: &[&[Edit::Categories(None)]],
    passes: &[
        &[Edit::Categories(Some(&["Application Runtime"]))],
        &[Edit::Categories(None), CSV_ANNOTATIONS.remove("categories")],
    ],
    ..CATEGORIES_UNKNOWN
};
