//! A safe face on libyaml's event parser. All of the crate's unsafe code is here.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use libyaml_rs as sys;

pub(super) enum Event<'a> {
    Scalar {
        text: &'a str,
        plain: bool,
        anchor: Option<&'a str>,
        tag: Option<&'a str>,
    },
    Alias(&'a str),
    ListStart {
        anchor: Option<&'a str>,
        flow: bool,
    },
    MapStart {
        anchor: Option<&'a str>,
        flow: bool,
    },
    CollectionEnd,
    DocumentEnd,
    StreamEnd,
    Other,
}

/// libyaml's account of a failure.
pub(super) struct Problem {
    pub(super) text: String,
    pub(super) offset: usize,
    /// Where the construct that was being read began.
    pub(super) context_offset: usize,
}

pub(super) struct Events<'input> {
    /// Allocated by `Box`, and raw because the parser keeps a pointer to itself.
    parser: *mut sys::yaml_parser_t,
    event: Option<sys::yaml_event_t>,
    input: PhantomData<&'input str>,
}

impl<'input> Events<'input> {
    pub(super) fn new(input: &'input str) -> Self {
        let parser = Box::into_raw(Box::new(MaybeUninit::<sys::yaml_parser_t>::zeroed()))
            .cast::<sys::yaml_parser_t>();
        // SAFETY: `parser` is valid and does not move until `drop`; `input` outlives it. Initialising cannot fail,
        // since this port of libyaml aborts when memory runs out.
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
    pub(super) fn next(&mut self) -> Result<(Event<'_>, Range<usize>), Problem> {
        self.release_event();
        let mut event = MaybeUninit::uninit();
        // SAFETY: the parser is initialised, and the call initialises `event` whether or not it succeeds.
        let event = unsafe {
            if sys::yaml_parser_parse(self.parser, event.as_mut_ptr()).fail {
                return Err(self.problem());
            }
            self.event.insert(event.assume_init())
        };
        let span = event.start_mark.index as usize..event.end_mark.index as usize;
        // SAFETY: the type says which member of the union is set. Its strings live until `release_event`, which
        // the borrow of `self` holds off. A scalar's value points to `length` bytes.
        let event = unsafe {
            match event.type_ {
                sys::YAML_SCALAR_EVENT => {
                    let scalar = event.data.scalar;
                    let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                    Event::Scalar {
                        // The input is UTF-8, and libyaml refuses escapes that are not characters.
                        text: str::from_utf8(bytes).unwrap_or_default(),
                        plain: scalar.style == sys::YAML_PLAIN_SCALAR_STYLE,
                        anchor: c_text(scalar.anchor.cast()),
                        tag: c_text(scalar.tag.cast()),
                    }
                }
                sys::YAML_ALIAS_EVENT => {
                    Event::Alias(c_text(event.data.alias.anchor.cast()).unwrap_or_default())
                }
                sys::YAML_SEQUENCE_START_EVENT => Event::ListStart {
                    anchor: c_text(event.data.sequence_start.anchor.cast()),
                    flow: event.data.sequence_start.style == sys::YAML_FLOW_SEQUENCE_STYLE,
                },
                sys::YAML_MAPPING_START_EVENT => Event::MapStart {
                    anchor: c_text(event.data.mapping_start.anchor.cast()),
                    flow: event.data.mapping_start.style == sys::YAML_FLOW_MAPPING_STYLE,
                },
                sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => Event::CollectionEnd,
                sys::YAML_DOCUMENT_END_EVENT => Event::DocumentEnd,
                sys::YAML_STREAM_END_EVENT | sys::YAML_NO_EVENT => Event::StreamEnd,
                _ => Event::Other,
            }
        };
        Ok((event, span))
    }

    fn problem(&self) -> Problem {
        // SAFETY: the parser is initialised, and its problem is null or a static C string.
        let (parser, text) = unsafe { (&*self.parser, c_text((&*self.parser).problem.cast())) };
        let offset = match parser.error {
            sys::YAML_READER_ERROR => parser.problem_offset,
            _ => parser.problem_mark.index,
        };
        Problem {
            text: text.unwrap_or("the text is not YAML").to_owned(),
            offset: offset as usize,
            context_offset: if parser.context.is_null() {
                offset
            } else {
                parser.context_mark.index
            } as usize,
        }
    }

    fn release_event(&mut self) {
        if let Some(mut event) = self.event.take() {
            // SAFETY: the event came from the parser and is released once.
            unsafe { sys::yaml_event_delete(&raw mut event) }
        }
    }
}

impl Drop for Events<'_> {
    fn drop(&mut self) {
        self.release_event();
        // SAFETY: the parser was allocated and initialised in `new`, and is not used again.
        unsafe {
            sys::yaml_parser_delete(self.parser);
            drop(Box::from_raw(
                self.parser.cast::<MaybeUninit<sys::yaml_parser_t>>(),
            ));
        }
    }
}

/// # Safety
///
/// `pointer` is null, or a C string that lives for `'a`.
unsafe fn c_text<'a>(pointer: *const c_char) -> Option<&'a str> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| {
        unsafe { CStr::from_ptr(pointer) }
            .to_str()
            .unwrap_or_default()
    })
}
