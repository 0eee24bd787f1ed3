//! Layers, whiteouts and links, as a bundle's files show them.

use std::io::Write;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use tar::EntryType;

use super::*;
use crate::ErrorKind;

/// An archive of entries that are written as `dir/`, `file=content`, `link->target` and
/// `hard=>target`.
pub(crate) fn layer<S: AsRef<str>>(entries: &[S]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for entry in entries.iter().map(S::as_ref) {
        let mut content = "";
        let mut header = if let Some((name, target)) = entry.split_once("->") {
            link_header(EntryType::Symlink, name, target)
        } else if let Some((name, target)) = entry.split_once("=>") {
            link_header(EntryType::Link, name, target)
        } else if let Some((name, text)) = entry.split_once('=') {
            content = text;
            header(EntryType::Regular, name)
        } else {
            header(EntryType::Directory, entry)
        };

        header.set_size(content.len() as u64);
        header.set_cksum();
        archive.append(&header, content.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap()
}

/// The name is written raw, however hostile. One with `private` in it is for its owner alone.
fn header(entry_type: EntryType, name: &str) -> tar::Header {
    let mode = if name.contains("private") {
        0o700
    } else {
        0o755
    };

    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(entry_type);
    header.set_mode(mode);
    header
}

fn link_header(entry_type: EntryType, name: &str, target: &str) -> tar::Header {
    let mut header = header(entry_type, name);
    header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
    header
}

/// The files in the notation of `layer`, with `!` after one that cannot be read.
fn flatten(layers: &[Vec<u8>], limits: Limits) -> Result<String> {
    let mut flattener = Flattener::new(limits);
    for layer in layers {
        flattener.apply(&layer[..])?;
    }

    let files = flattener.into_files()?.files;
    let shown = files.iter().map(|(path, entry)| match entry {
        Entry::File(bytes) => format!("{path}={}", String::from_utf8_lossy(bytes)),
        Entry::Directory => format!("{path}/"),
        Entry::Unreadable(_) => format!("{path}!"),
    });
    Ok(shown.collect::<Vec<_>>().join(" "))
}

fn result_of(layers: &[&[&str]]) -> Result<String> {
    let archives: Vec<_> = layers.iter().map(|entries| layer(entries)).collect();
    flatten(&archives, Limits::default())
}

#[test]
fn later_layers_replace_and_white_out_earlier_ones() {
    for (layers, expected) in [
        (
            &[&["./m/a=1", "/m/b=1"][..], &["m/a=2"]][..],
            "m/ m/a=2 m/b=1",
        ),
        (
            &[&["m/a=1", "m/d/x=1", "m/d-=1"], &["m/.wh.a=", "m/.wh.d="]],
            "m/ m/d-=1",
        ),
        (
            &[&["m/a=1", "n=1"], &["m/b=2", "m/.wh..wh..opq="]],
            "m/ m/b=2 n=1",
        ),
        (&[&["a=1"], &["a=2", ".wh.a="]], "a=2"),
        (&[&["d/x=1", "f=1"], &["d=2", "f/x=2"]], "d=2 f/ f/x=2"),
        (&[&["d/x=1"], &["d/"]], "d/ d/x=1"),
    ] {
        assert_eq!(result_of(layers).unwrap(), expected);
    }
}

#[test]
fn links_resolve_inside_the_image() {
    for (entries, expected) in [
        (
            &["a=1", "m/l->../a", "m/r->/a", "h=>a"][..],
            "a=1 h=1 m/ m/l=1 m/r=1",
        ),
        (
            &["l->/etc/passwd", "u->../../etc/passwd", "h=>../etc/passwd"],
            "h! l! u!",
        ),
        (&["out->/tmp", "out/x=1"], "out! tmp/ tmp/x=1"),
        (&["a->b", "b->a"], "a! b!"),
        (&["b->.wh.a/a", "b/a/", ".wh..wh.plnk/1=1"], "b!"),
    ] {
        assert_eq!(result_of(&[entries]).unwrap(), expected);
    }
}

#[test]
fn refuses_hostile_names() {
    for entries in [
        &["../x=1"][..],
        &["a/../../x=1"],
        &[".wh.="],
        &["m/.wh...="],
        &["a->a", "a/x=1"],
    ] {
        assert_eq!(
            result_of(&[entries]).unwrap_err().kind(),
            ErrorKind::Corrupt,
            "{entries:?}"
        );
    }
}

#[test]
fn notes_what_others_cannot_read() {
    let mut flattener = Flattener::new(Limits::default());
    flattener
        .apply(&layer(&["private-dir/", "private-file=1", "public=1"])[..])
        .unwrap();
    assert_eq!(
        flattener.into_files().unwrap().private_paths,
        [
            PrivatePath {
                path: "private-dir".into(),
                mode: 0o700
            },
            PrivatePath {
                path: "private-file".into(),
                mode: 0o700
            }
        ]
    );
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

#[test]
fn reads_every_gzip_member_and_zstd_frame() {
    let plain = layer(&["a=1", "b=2"]);
    let (head, tail) = plain.split_at(700);
    let skippable = b"\x50\x2a\x4d\x18\x02\0\0\0xx".to_vec();

    for layer in [
        [gzip(head), gzip(tail)].concat(),
        [skippable.clone(), zstd(head), skippable, zstd(tail)].concat(),
    ] {
        assert_eq!(flatten(&[layer], Limits::default()).unwrap(), "a=1 b=2");
    }
}

#[test]
fn a_cut_archive_is_an_error_and_not_a_short_file() {
    let whole = layer(&[format!("a={}", "x".repeat(2000))]);
    let error = flatten(&[whole[..1024].to_vec()], Limits::default()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Corrupt);
}

#[test]
fn limits_count_all_layers_and_all_copies() {
    let mut limits = Limits::default();
    limits.set("bundle-bytes=10").unwrap();
    limits.set("files=6").unwrap();

    for (layers, limit) in [
        (vec![layer(&["a=123456"]); 2], "bundle-bytes"),
        (vec![layer(&["a=123456", "b->a"])], "bundle-bytes"),
        (vec![layer(&["a=", "b="]); 4], "files"),
        (vec![layer(&["a/b/c/d/e/f/g="])], "files"),
    ] {
        let error = flatten(&layers, limits).unwrap_err();
        assert!(error.message().contains(limit), "{limit}");
    }
}
