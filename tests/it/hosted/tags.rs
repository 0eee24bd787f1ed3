//! Repositories with very many tags.

use crate::support::User;
use crate::support::operator::image_at;
use crate::support::proxy::{Message, Server, reply};
use crate::support::registry::Registry;

/// How a registry hands out its tags.
#[derive(Clone, Copy)]
enum Paging {
    /// At most 100 on a page, whatever is asked for, as Quay does.
    ShortPages,
    /// As many as are asked for, with no link to the rest.
    NoLinks,
    AllAtOnce,
}

/// Lists this many made-up tags, and then `v1`.
fn with_tags(registry: &Registry, count: usize, paging: Paging) -> Server {
    let mut tags: Vec<String> = (0..count)
        .map(|number| format!("build-{number:0100}"))
        .collect();
    tags.push("v1".to_owned());

    Server::before(registry, move |request, forward| {
        if request.is("GET", "/tags/list") {
            page_of(&tags, &request, paging)
        } else {
            forward(request)
        }
    })
}

fn page_of(tags: &[String], request: &Message, paging: Paging) -> Message {
    let last = request.parameters("last").pop().unwrap_or_default();
    let rest = &tags[tags.partition_point(|tag| *tag <= last)..];
    let asked: usize = request.parameters("n")[0].parse().unwrap();
    let size = match paging {
        Paging::ShortPages => asked.min(100),
        Paging::NoLinks => asked,
        Paging::AllAtOnce => rest.len(),
    };

    let page = &rest[..size.min(rest.len())];
    let response = reply(200).with_body(serde_json::json!({"tags": page}).to_string());
    match (paging, page.last()) {
        (Paging::ShortPages, Some(last)) if page.len() < rest.len() => {
            response.with("link", format!("<?n=100&last={last}>; rel=next"))
        }
        _ => response,
    }
}

fn pages_read(server: &Server) -> usize {
    let requests = server.take().into_iter();
    requests
        .filter(|request| request.is("GET", "/tags/list"))
        .count()
}

#[test]
fn any_number_of_tags_is_listed_however_they_are_paged() {
    let registry = Registry::plain();
    image_at(&registry.image("v1"), "content");

    for (count, paging) in [
        (25_000, Paging::ShortPages),
        (2_000, Paging::NoLinks),
        (45_000, Paging::AllAtOnce),
    ] {
        let server = with_tags(&registry, count, paging);

        User::new()
            .run(&format!(
                "mirror {}/acme/widget --tags v* --to oci:out",
                server.host
            ))
            .ok()
            .prints("1 copied");
    }
}

#[test]
fn neither_a_dry_run_nor_a_mistyped_tag_lists_them_all() {
    let user = User::new();
    let registry = Registry::plain();
    let server = with_tags(&registry, 5_000, Paging::ShortPages);
    let source = registry.image("v2");
    image_at(&source, "content");

    let dry_run = format!("mirror {source} --to {}/other --dry-run", server.host);
    user.run(&dry_run).ok().never_shows("create");
    assert_eq!(pages_read(&server), 1);

    user.run(&format!("inspect {}", server.image("v3")))
        .fails("the nearest of the first 500 tags");
    assert_eq!(pages_read(&server), 5);
}

#[test]
fn a_list_that_breaks_off_or_is_none_is_not_taken_for_whole() {
    let first_page = reply(200)
        .with("link", "<?last=v1>; rel=next")
        .with_body(r#"{"tags": ["v1"]}"#);

    for (second_page, cause) in [
        (reply(404), "404"),
        (
            reply(200).with_body(r#"{"error": "sign in"}"#),
            "not a list of tags",
        ),
    ] {
        let first_page = first_page.clone();
        let server = Server::start(move |request| {
            if request.is("GET", "last=") {
                second_page.clone()
            } else {
                first_page.clone()
            }
        });

        User::new()
            .run(&format!(
                "mirror {}/acme/widget --tags v* --to oci:out",
                server.host
            ))
            .fails(cause);
        assert_eq!(server.take().len(), 2);
    }
}

#[test]
fn a_list_without_end_meets_a_limit() {
    let endless = Server::start(|request| {
        let next = format!("<?last={}x>; rel=next", request.parameters("last").concat());
        reply(200).with("link", next).with_body(r#"{"tags": []}"#)
    });

    let command = format!("mirror {}/acme/widget --tags v* --to oci:out", endless.host);
    User::new()
        .run(&format!("{command} --limit tag-list-bytes=64K"))
        .fails("the limit `tag-list-bytes`");
}
