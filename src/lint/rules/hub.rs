//! `hub/*`: what OperatorHub needs in order to list an operator.

use super::shared::bases::HUB;
use super::shared::prelude::*;
use crate::base::go::email;
use crate::base::go::url::Url;
use crate::base::go::version::Version;
use crate::base::reference::Reference;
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
    CONTAINER_IMAGE_UNUSED,
    VALIDATOR_DEPRECATED,
];

/// Reports the first of these fields that an entry lacks; `role` says what the entry is.
fn require_fields(entry: Node<'_>, role: &str, fields: &[&str], cx: &mut Context<'_>) {
    if let Some(field) = fields
        .iter()
        .find(|field| entry.field(field).text().is_empty())
    {
        cx.report(entry.field(field), format!("the {role} has no `{field}`"));
    }
}

const PROVIDER_MISSING: Rule = Rule {
    id: "hub/provider-missing",
    summary: "The CSV names no provider",
    reason: "OperatorHub shows who provides each operator. The bundle installs, but a submission \
             is refused.",
    help: "set `spec.provider.name` to whoever publishes the operator",
    check: Check::Csv(provider_missing),
    fails: &[
        &[CSV.remove("/spec/provider")],
        &[CSV.set("/spec/provider", "{name: ' '}")],
    ],
    passes: &[&[CSV.set("/spec/provider", "{name: Acme}")]],
    ..HUB
};

fn provider_missing(csv: Csv<'_>, cx: &mut Context<'_>) {
    let name = csv.spec("provider.name");
    if name.text().trim().is_empty() {
        cx.report(name, "the CSV has no `spec.provider.name`");
    }
}

const MAINTAINER_INCOMPLETE: Rule = Rule {
    id: "hub/maintainer-incomplete",
    summary: "A maintainer lacks a name or an email address",
    reason: "OperatorHub shows both on the operator's page. The bundle installs, but a submission \
             is refused.",
    help: "give both `name` and `email`",
    check: Check::Csv(maintainer_incomplete),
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

fn maintainer_incomplete(csv: Csv<'_>, cx: &mut Context<'_>) {
    for maintainer in csv.spec("maintainers").items() {
        require_fields(maintainer, "maintainer", &["name", "email"], cx);
    }
}

const MAINTAINER_EMAIL_INVALID: Rule = Rule {
    id: "hub/maintainer-email-invalid",
    summary: "A maintainer's email address is malformed",
    reason: "Users could not write to the maintainer. The bundle installs, but OperatorHub refuses \
             a submission.",
    help: "give one address, without `mailto:`",
    check: Check::Csv(maintainer_email_invalid),
    fails: &[&[CSV.set("/spec/maintainers/0/email", "operators at acme.example")]],
    passes: &[&[CSV.set("/spec/maintainers/0/email", "Acme <operators@acme.example>")]],
    ..HUB
};

fn maintainer_email_invalid(csv: Csv<'_>, cx: &mut Context<'_>) {
    for maintainer in csv.spec("maintainers").items() {
        let node = maintainer.field("email");
        let address = node.text();
        if !address.is_empty() && !email::is_address(&address) {
            let message = format!("{} is not one email address", quote(&address));
            cx.report(node, message);
        }
    }
}

const LINK_INCOMPLETE: Rule = Rule {
    id: "hub/link-incomplete",
    summary: "A link lacks a name or a URL",
    reason: "OperatorHub lists each link by its name on the operator's page. The bundle installs, \
             but a submission is refused.",
    help: "give both `name` and `url`",
    check: Check::Csv(link_incomplete),
    fails: &[&[CSV.set("/spec/links", "[{url: 'https://acme.example'}]")]],
    passes: &[&[CSV.set("/spec/links", "[{name: Home, url: 'https://acme.example'}]")]],
    ..HUB
};

fn link_incomplete(csv: Csv<'_>, cx: &mut Context<'_>) {
    for link in csv.spec("links").items() {
        require_fields(link, "link", &["name", "url"], cx);
    }
}

const LINK_URL_INVALID: Rule = Rule {
    id: "hub/link-url-invalid",
    summary: "A link's URL is malformed",
    reason: "The link on the operator's page would lead nowhere. The bundle installs, but \
             OperatorHub refuses a submission.",
    help: "write the whole URL, from `https://` on",
    check: Check::Csv(link_url_invalid),
    fails: &[&[CSV.set("/spec/links/0/url", "acme.example/widgets")]],
    passes: &[&[CSV.set("/spec/links/0/url", "'https://acme.example/widgets'")]],
    ..HUB
};

fn link_url_invalid(csv: Csv<'_>, cx: &mut Context<'_>) {
    for link in csv.spec("links").items() {
        let node = link.field("url");
        let url = node.text();
        if !url.is_empty() && Url::parse_request_target(&url).is_none() {
            cx.report(node, format!("{} is not an absolute URL", quote(&url)));
        }
    }
}

const VERSION_MISSING: Rule = Rule {
    id: "hub/version-missing",
    summary: "The CSV has no version, or the placeholder 0.0.0",
    reason: "OperatorHub lists releases by their versions, and refuses a submission without one. \
             With no version at all, opm refuses the catalog too.",
    help: "set `spec.version`",
    check: Check::Csv(version_missing),
    fails: &[
        &[CSV.set("/spec/version", "0.0.0")],
        &[CSV.remove("/spec/version")],
    ],
    passes: &[&[CSV.set("/spec/version", "0.0.0-alpha")]],
    ..HUB
};

fn version_missing(csv: Csv<'_>, cx: &mut Context<'_>) {
    let node = csv.spec("version");
    let placeholder = Version::new(0, 0, 0);
    let is_placeholder = csv
        .version()
        .is_some_and(|version| version.cmp_precedence(&placeholder).is_eq());
    if !node.is_present() {
        cx.report(node, "the CSV has no `spec.version`");
    } else if is_placeholder {
        cx.report(node, "the CSV's version is the placeholder 0.0.0");
    }
}

const ICON_MISSING: Rule = Rule {
    id: "hub/icon-missing",
    severity: Severity::Warning,
    summary: "The CSV has no icon",
    reason: "OperatorHub shows a placeholder.",
    help: "add `spec.icon`, a list with one `base64data` and `mediatype`",
    check: Check::Csv(icon_missing),
    fails: &[&[CSV.remove("/spec/icon")]],
    passes: &[&[CSV.set(
        "/spec/icon",
        "[{mediatype: image/gif, base64data: R0lGODlh}]",
    )]],
    ..HUB
};

fn icon_missing(csv: Csv<'_>, cx: &mut Context<'_>) {
    let icons = csv.spec("icon");
    if !icons.is_set() {
        cx.report(icons, "the CSV has no icon");
    }
}

const ICON_COUNT: Rule = Rule {
    id: "hub/icon-count",
    summary: "The CSV's list of icons does not have exactly one",
    reason: "OperatorHub shows one icon. operator-sdk refuses several, and crashes on an empty \
             list.",
    help: "list one icon",
    check: Check::Csv(icon_count),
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

fn icon_count(csv: Csv<'_>, cx: &mut Context<'_>) {
    let icons = csv.spec("icon");
    let count = icons.items().len();
    if icons.is_list() && count != 1 {
        let message = format!("the CSV lists {count} icons, but must list exactly one");
        cx.report(icons, message);
    }
}

const ICON_INCOMPLETE: Rule = Rule {
    id: "hub/icon-incomplete",
    summary: "The icon lacks its data or its media type",
    reason: "OperatorHub cannot show the icon without both. The bundle installs, but a submission \
             is refused.",
    help: "give both `base64data` and `mediatype`, or remove `spec.icon`",
    check: Check::Csv(icon_incomplete),
    fails: &[&[CSV.set("/spec/icon", "[{mediatype: '', base64data: ''}]")]],
    passes: ICON_MISSING.passes,
    ..HUB
};

fn icon_incomplete(csv: Csv<'_>, cx: &mut Context<'_>) {
    if let Some(icon) = csv.spec("icon").items().next() {
        require_fields(icon, "icon", &["base64data", "mediatype"], cx);
    }
}

const ICON_MEDIATYPE: Rule = Rule {
    id: "hub/icon-mediatype",
    summary: "The icon is not a GIF, JPEG, PNG or SVG",
    reason: "OperatorHub shows icons of these four types only. The bundle installs, but a \
             submission is refused.",
    help: "convert the icon, or correct its media type",
    check: Check::Csv(icon_mediatype),
    fails: &[&[CSV.set("/spec/icon/0/mediatype", "image/jpg")]],
    passes: &[&[CSV.set("/spec/icon/0/mediatype", "image/jpeg")]],
    ..HUB
};

fn icon_mediatype(csv: Csv<'_>, cx: &mut Context<'_>) {
    let Some(icon) = csv.spec("icon").items().next() else {
        return;
    };

    let media_type = icon.field("mediatype");
    if !media_type.text().is_empty() {
        let choices = ["image/gif", "image/jpeg", "image/png", "image/svg+xml"];
        check_choice(cx, media_type, "the icon's media type", &choices);
    }
}

const CONTAINER_IMAGE_UNUSED: Rule = Rule {
    id: "hub/container-image-unused",
    since: "0.1.1",
    when: When::DefaultAndSelected(&[Optional::HubV2, Optional::Hub]),
    summary: "The annotation `containerImage` names an image that no container runs",
    reason: "OperatorHub shows it as the operator's image, and its submission tests pull it.",
    help: "copy the image of the operator's container",
    check: Check::Csv(container_image_unused),
    fails: &[
        &[shown_image(
            "'registry.example/acme/widget-operator:v1.1.0'",
        )],
        &[shown_image("registry.example/acme/widget-operator")],
        &[shown_image("1.2.0")],
    ],
    passes: &[
        &[shown_image(
            "'registry.example/acme/widget-operator:v1.2.0'",
        )],
        &[CONTAINER.set(
            "image",
            "'registry.example/acme/widget-operator@sha256:\
             0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef'",
        )],
    ],
    ..Rule::WARNING
};

const fn shown_image(yaml: &'static str) -> Edit {
    CSV_ANNOTATIONS.set("containerImage", yaml)
}

fn container_image_unused(csv: Csv<'_>, cx: &mut Context<'_>) {
    let Some(shown) = csv.shown_image() else {
        return;
    };

    let mut images = csv.containers().map(|container| container.field("image"));
    if !images.any(|image| may_be_one_image(&shown.reference, &image.text())) {
        let image = quote(&shown.reference);
        let message = format!("`containerImage` is {image}, which no container runs");
        cx.report(shown.node, message);
    }
}

/// Only the registry knows whether a tag stands for a digest.
fn may_be_one_image(shown: &str, run: &str) -> bool {
    let (Ok(shown), Ok(run)) = (Reference::parse(shown), Reference::parse(run)) else {
        return shown == run;
    };
    if shown.name() != run.name() {
        return false;
    }

    match (shown.digest(), run.digest()) {
        (Some(shown), Some(run)) => shown == run,
        (None, None) => shown.or_latest() == run.or_latest(),
        (None, Some(_)) | (Some(_), None) => !shown.is_repository(),
    }
}

const VALIDATOR_DEPRECATED: Rule = Rule {
    id: "hub/validator-deprecated",
    when: When::Selected(&[Optional::Hub]),
    summary: "The validator `operatorhub` is selected",
    reason: "operator-sdk has split it in three, and may remove it.",
    help: "select `name in (operatorhubv2,capabilities,categories)`",
    check: Check::Bundle(validator_deprecated),
    fails: &[&[Edit::Select("name=operatorhub")]],
    passes: &[&[Edit::Select("name=operatorhubv2")]],
    ..Rule::WARNING
};

fn validator_deprecated(_: &Bundle, cx: &mut Context<'_>) {
    // A level turns this rule on even if the validator is not selected.
    if cx.options.selects_any(&[Optional::Hub]) {
        cx.report(None, "the validator `operatorhub` is deprecated");
    }
}
