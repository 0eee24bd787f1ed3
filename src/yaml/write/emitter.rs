//! A safe face on libyaml's emitter. It decides where lines fold, and which quotes a text needs.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_uchar, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use libyaml_rs as sys;

/// The style that a scalar asks for. libyaml takes a safer one if the text needs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ScalarStyle {
    Plain,
    DoubleQuoted,
    /// `|`, with the lines below it.
    Literal,
}

/// Whether long scalars are folded.
#[derive(Clone, Copy)]
pub(super) enum Folding {
    AfterColumn80,
    Never,
}

/// libyaml, writing one document in block style.
pub(super) struct Emitter {
    /// Allocated by `Box`, and raw because libyaml keeps a pointer to the output in it.
    state: *mut EmitterState,
    has_failed: bool,
}

struct EmitterState {
    emitter: MaybeUninit<sys::yaml_emitter_t>,
    output: Vec<u8>,
}

impl Emitter {
    pub(super) fn new(folding: Folding) -> Self {
        let state = Box::into_raw(Box::new(EmitterState {
            emitter: MaybeUninit::zeroed(),
            output: Vec::new(),
        }));
        let mut this = Self {
            state,
            has_failed: false,
        };
        let width = match folding {
            Folding::AfterColumn80 => 80,
            Folding::Never => -1,
        };

        // SAFETY: `state` is valid and does not move until `drop`. Initialising cannot fail, since
        // this port of libyaml aborts when memory runs out. Each closure fills in its event.
        unsafe {
            let emitter = this.raw();
            let _ = sys::yaml_emitter_initialize(emitter);
            sys::yaml_emitter_set_output(emitter, append, (&raw mut (*state).output).cast());
            sys::yaml_emitter_set_unicode(emitter, true);
            sys::yaml_emitter_set_width(emitter, width);

            this.emit(|event| {
                sys::yaml_stream_start_event_initialize(event, sys::YAML_UTF8_ENCODING).ok
            });
            this.emit(|event| {
                let (version, tags) = (ptr::null_mut(), ptr::null_mut());
                sys::yaml_document_start_event_initialize(event, version, tags, tags, true).ok
            });
        }
        this
    }

    pub(super) fn scalar(&mut self, text: &str, style: ScalarStyle) {
        let Ok(length) = c_int::try_from(text.len()) else {
            self.has_failed = true;
            return;
        };
        let style = match style {
            ScalarStyle::Plain => sys::YAML_PLAIN_SCALAR_STYLE,
            ScalarStyle::DoubleQuoted => sys::YAML_DOUBLE_QUOTED_SCALAR_STYLE,
            ScalarStyle::Literal => sys::YAML_LITERAL_SCALAR_STYLE,
        };

        // SAFETY: the call fills in the event, with a copy of the `length` bytes of the text.
        unsafe {
            self.emit(|event| {
                let (anchor, tag, text) = (ptr::null(), ptr::null(), text.as_ptr());
                sys::yaml_scalar_event_initialize(
                    event, anchor, tag, text, length, true, true, style,
                )
                .ok
            });
        }
    }

    pub(super) fn start_list(&mut self) {
        let style = sys::YAML_BLOCK_SEQUENCE_STYLE;
        // SAFETY: the call fills in the event. The anchor and the tag may be null.
        unsafe {
            self.emit(|event| {
                let (anchor, tag) = (ptr::null(), ptr::null());
                sys::yaml_sequence_start_event_initialize(event, anchor, tag, true, style).ok
            });
        }
    }

    pub(super) fn end_list(&mut self) {
        // SAFETY: the call fills in the event.
        unsafe { self.emit(|event| sys::yaml_sequence_end_event_initialize(event).ok) }
    }

    pub(super) fn start_map(&mut self) {
        let style = sys::YAML_BLOCK_MAPPING_STYLE;
        // SAFETY: the call fills in the event. The anchor and the tag may be null.
        unsafe {
            self.emit(|event| {
                let (anchor, tag) = (ptr::null(), ptr::null());
                sys::yaml_mapping_start_event_initialize(event, anchor, tag, true, style).ok
            });
        }
    }

    pub(super) fn end_map(&mut self) {
        // SAFETY: the call fills in the event.
        unsafe { self.emit(|event| sys::yaml_mapping_end_event_initialize(event).ok) }
    }

    /// The text of the document. `None` if a scalar was too long for libyaml.
    ///
    /// The stream is never ended, since libyaml would then write `...` after some documents.
    pub(super) fn finish(mut self) -> Option<String> {
        // SAFETY: the call fills in the event. At a document's end libyaml hands over all that it
        // has, and nothing else refers to the output.
        let output = unsafe {
            self.emit(|event| sys::yaml_document_end_event_initialize(event, true).ok);
            std::mem::take(&mut (*self.state).output)
        };

        if self.has_failed {
            return None;
        }
        String::from_utf8(output).ok()
    }

    fn raw(&mut self) -> *mut sys::yaml_emitter_t {
        // SAFETY: `state` is valid until `drop`.
        unsafe { (&raw mut (*self.state).emitter).cast() }
    }

    /// # Safety
    ///
    /// `initialize` returns true only if it has filled in the event.
    unsafe fn emit(&mut self, initialize: impl FnOnce(*mut sys::yaml_event_t) -> bool) {
        if self.has_failed {
            return;
        }

        let mut event = MaybeUninit::uninit();
        let is_emitted = initialize(event.as_mut_ptr())
            // SAFETY: the emitter and the event are initialised. The emitter frees the event.
            && unsafe { sys::yaml_emitter_emit(self.raw(), event.as_mut_ptr()).ok };
        self.has_failed = !is_emitted;
    }
}

impl Drop for Emitter {
    fn drop(&mut self) {
        // SAFETY: both were made in `new`, and are not used again.
        unsafe {
            sys::yaml_emitter_delete(self.raw());
            drop(Box::from_raw(self.state));
        }
    }
}

/// Takes libyaml's output.
///
/// # Safety
///
/// `output` points to a `Vec<u8>` that nothing else is using, and `bytes` to `length` bytes.
unsafe fn append(output: *mut c_void, bytes: *mut c_uchar, length: u64) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        let bytes = std::slice::from_raw_parts(bytes, length as usize);
        (*output.cast::<Vec<u8>>()).extend_from_slice(bytes);
    }
    1
}
