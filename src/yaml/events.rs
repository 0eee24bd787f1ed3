//! A safe face on libyaml's event parser.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use libyaml_rs as sys;

/// What the parser met next.
pub(super) enum ParserEvent<'a> {
    Scalar(ScalarEvent<'a>),
    /// `*name`.
    Alias(&'a str),
    ListStart(CollectionEvent<'a>),
    MapStart(CollectionEvent<'a>),
    CollectionEnd,
    DocumentEnd,
    StreamEnd,
    Other,
}

pub(super) struct ScalarEvent<'a> {
    pub(super) text: &'a str,
    /// Written with no quotes, `|` or `>`. Only then can it be a number, a boolean or null.
    pub(super) is_plain: bool,
    pub(super) anchor: Option<&'a str>,
    pub(super) tag: Option<&'a str>,
}

pub(super) struct CollectionEvent<'a> {
    pub(super) anchor: Option<&'a str>,
    /// Written in `[ ]` or `{ }`, and not by indentation.
    pub(super) is_flow: bool,
}

/// libyaml's account of a failure.
pub(super) struct ParserProblem {
    pub(super) kind: ProblemKind,
    pub(super) offset: usize,
    /// Where the construct that was being read began.
    pub(super) context_offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ProblemKind {
    /// A line is neither the next key of its mapping nor the next item of its list.
    LineDoesNotFit,
    KeyNotAllowed,
    ItemNotAllowed,
    ColonMissing,
    /// Inside `[ ]` or `{ }`, a plain scalar has a colon just before punctuation.
    ColonUnexpected,
    QuoteNotClosed,
    /// An item in `[ ]` is followed by neither `,` nor `]`.
    ListNotContinued,
    /// An entry in `{ }` is followed by neither `,` nor `}`.
    MapNotContinued,
    ValueMissing,
    /// A value starts with a character that YAML reserves, such as `@`.
    ReservedCharacter,
    EscapeUnknown,
    EscapeNotACharacter,
    ControlCharacter,
    DocumentStartMissing,
    /// Anything else, in libyaml's words.
    Other(&'static str),
}

impl ProblemKind {
    /// libyaml has no codes for its problems, only these fixed texts.
    fn of(text: &'static str) -> Self {
        match text {
            "did not find expected key" | "did not find expected '-' indicator" => {
                Self::LineDoesNotFit
            }
            "mapping values are not allowed in this context" => Self::KeyNotAllowed,
            "block sequence entries are not allowed in this context" => Self::ItemNotAllowed,
            "could not find expected ':'" => Self::ColonMissing,
            "found unexpected ':'" => Self::ColonUnexpected,
            "found unexpected end of stream" | "found unexpected document indicator" => {
                Self::QuoteNotClosed
            }
            "did not find expected ',' or ']'" => Self::ListNotContinued,
            "did not find expected ',' or '}'" => Self::MapNotContinued,
            "did not find expected node content" => Self::ValueMissing,
            "found character that cannot start any token" => Self::ReservedCharacter,
            "found unknown escape character" => Self::EscapeUnknown,
            "found invalid Unicode character escape code" => Self::EscapeNotACharacter,
            "control characters are not allowed" => Self::ControlCharacter,
            "did not find expected <document start>" => Self::DocumentStartMissing,
            other => Self::Other(other),
        }
    }
}

/// libyaml, reading one text.
pub(super) struct EventParser<'input> {
    /// Allocated by `Box`, and raw because the parser keeps a pointer to itself.
    parser: *mut sys::yaml_parser_t,
    /// The latest event, which owns the strings that were lent out.
    event: Option<sys::yaml_event_t>,
    input: PhantomData<&'input str>,
}

impl<'input> EventParser<'input> {
    pub(super) fn new(input: &'input str) -> Self {
        let memory = Box::new(MaybeUninit::<sys::yaml_parser_t>::zeroed());
        let parser = Box::into_raw(memory).cast::<sys::yaml_parser_t>();

        // SAFETY: `parser` is valid and does not move until `drop`; `input` outlives it.
        // Initialising cannot fail, since this port of libyaml aborts when memory runs out.
        unsafe {
            let _ = sys::yaml_parser_initialize(parser);
            sys::yaml_parser_set_encoding(parser, sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(parser, input.as_ptr(), input.len() as u64);
        }

        Self {
            parser,
            event: None,
            input: PhantomData,
        }
    }

    /// The next event and its byte range in the input.
    pub(super) fn next(&mut self) -> Result<(ParserEvent<'_>, Range<usize>), ParserProblem> {
        self.release_event();

        let mut event = MaybeUninit::uninit();
        // SAFETY: the parser is initialised, and the call initialises `event` whether or not it
        // succeeds.
        let event = unsafe {
            if sys::yaml_parser_parse(self.parser, event.as_mut_ptr()).fail {
                return Err(self.problem());
            }
            self.event.insert(event.assume_init())
        };

        let span = event.start_mark.index as usize..event.end_mark.index as usize;
        // SAFETY: the event came from the parser. It lives until `release_event`, which the
        // borrow of `self` holds off.
        let event = unsafe { read_event(event) };
        Ok((event, span))
    }

    fn problem(&self) -> ParserProblem {
        // SAFETY: the parser is initialised.
        let parser = unsafe { &*self.parser };
        // SAFETY: a parser's problem is null or a static C string.
        let text = unsafe { c_text(parser.problem.cast()) };

        let offset = match parser.error {
            sys::YAML_READER_ERROR => parser.problem_offset,
            _ => parser.problem_mark.index,
        };
        let context_offset = if parser.context.is_null() {
            offset
        } else {
            parser.context_mark.index
        };

        ParserProblem {
            kind: ProblemKind::of(text.unwrap_or("the text is not YAML")),
            offset: offset as usize,
            context_offset: context_offset as usize,
        }
    }

    fn release_event(&mut self) {
        if let Some(mut event) = self.event.take() {
            // SAFETY: the event came from the parser and is released once.
            unsafe { sys::yaml_event_delete(&raw mut event) }
        }
    }
}

impl Drop for EventParser<'_> {
    fn drop(&mut self) {
        self.release_event();

        let memory = self.parser.cast::<MaybeUninit<sys::yaml_parser_t>>();
        // SAFETY: the parser was allocated and initialised in `new`, and is not used again.
        unsafe {
            sys::yaml_parser_delete(self.parser);
            drop(Box::from_raw(memory));
        }
    }
}

/// # Safety
///
/// `event` came from the parser, and is not released while the result lives.
#[inline]
unsafe fn read_event(event: &sys::yaml_event_t) -> ParserEvent<'_> {
    // SAFETY: the type says which member of the union is set. Its strings live as long as the
    // event does. A scalar's value points to `length` bytes.
    unsafe {
        match event.type_ {
            sys::YAML_SCALAR_EVENT => {
                let scalar = event.data.scalar;
                let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                ParserEvent::Scalar(ScalarEvent {
                    // The input is UTF-8, and libyaml refuses escapes that are not characters.
                    text: str::from_utf8(bytes).unwrap_or_default(),
                    is_plain: scalar.style == sys::YAML_PLAIN_SCALAR_STYLE,
                    anchor: c_text(scalar.anchor.cast()),
                    tag: c_text(scalar.tag.cast()),
                })
            }
            sys::YAML_ALIAS_EVENT => {
                ParserEvent::Alias(c_text(event.data.alias.anchor.cast()).unwrap_or_default())
            }
            sys::YAML_SEQUENCE_START_EVENT => ParserEvent::ListStart(CollectionEvent {
                anchor: c_text(event.data.sequence_start.anchor.cast()),
                is_flow: event.data.sequence_start.style == sys::YAML_FLOW_SEQUENCE_STYLE,
            }),
            sys::YAML_MAPPING_START_EVENT => ParserEvent::MapStart(CollectionEvent {
                anchor: c_text(event.data.mapping_start.anchor.cast()),
                is_flow: event.data.mapping_start.style == sys::YAML_FLOW_MAPPING_STYLE,
            }),
            sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => {
                ParserEvent::CollectionEnd
            }
            sys::YAML_DOCUMENT_END_EVENT => ParserEvent::DocumentEnd,
            sys::YAML_STREAM_END_EVENT | sys::YAML_NO_EVENT => ParserEvent::StreamEnd,
            _ => ParserEvent::Other,
        }
    }
}

/// # Safety
///
/// `pointer` is null, or a C string that lives for `'a`.
unsafe fn c_text<'a>(pointer: *const c_char) -> Option<&'a str> {
    if pointer.is_null() {
        return None;
    }

    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(pointer) };
    Some(text.to_str().unwrap_or_default())
}
