//! Recognises a declaration that says just what the last graph's did in the same place. That one was checked and
//! converted, and the graph still has the result, so it need only repeat it.

use std::ffi::{CStr, c_char, c_int};

use ppgraph::{GraphFrame, Pass, Resource};

use crate::pass_descs::pp_pass_desc;
use crate::raw;
use crate::resource_descs::{pp_graph_image_desc, pp_use};

const NAME_BYTES: usize = 64;

unsafe extern "C" {
    /// The C library's, which compares many bytes at a time and needs no length.
    fn strcmp(left: *const c_char, right: *const c_char) -> c_int;
}

/// What a struct says, as words. The first `USUAL` are those that most set, and the rest are mostly zero.
struct Words<const N: usize, const USUAL: usize>([u64; N]);

impl<const N: usize, const USUAL: usize> Words<N, USUAL> {
    fn is_plain(&self) -> bool {
        self.0[USUAL..].iter().all(|&word| word == 0)
    }

    /// Whether these are `given`. If they are known to be `PLAIN`, that takes half as long.
    #[inline(always)]
    fn are<const PLAIN: bool>(&self, given: [u64; N]) -> bool {
        let compared = if PLAIN { USUAL } else { N };
        (0..compared).all(|index| self.0[index] == given[index])
            && given[compared..].iter().fold(0, |all, word| all | word) == 0
    }
}

/// A copy of a name, with its NUL. Null stands for the empty one.
struct KnownName([u8; NAME_BYTES]);

impl KnownName {
    /// None if it is too long.
    ///
    /// # Safety
    ///
    /// `name` is null, or ends in a NUL.
    unsafe fn new(name: *const c_char) -> Option<Self> {
        // SAFETY: the caller's promise.
        let text = if name.is_null() { c"" } else { unsafe { CStr::from_ptr(name) } };
        let mut bytes = [0; NAME_BYTES];
        bytes.get_mut(..=text.count_bytes())?.copy_from_slice(text.to_bytes_with_nul());
        Some(Self(bytes))
    }

    /// # Safety
    ///
    /// As for [`Self::new`].
    #[inline(always)]
    unsafe fn is(&self, name: *const c_char) -> bool {
        // SAFETY: both end in a NUL.
        if name.is_null() { self.0[0] == 0 } else { unsafe { strcmp(self.0.as_ptr().cast(), name) == 0 } }
    }
}

struct KnownImage {
    words: Words<{ pp_graph_image_desc::WORDS }, { pp_graph_image_desc::WORDS }>,
    name: KnownName,
}

struct KnownPass {
    form: Form,
    words: Words<{ pp_pass_desc::WORDS }, 2>,
    clear_color: [u32; 4],
    uses: Vec<Words<{ pp_use::WORDS }, 3>>,
    name: KnownName,
}

#[derive(Clone, Copy)]
enum Form {
    /// All its words are [plain](Words::is_plain).
    Plain,
    Other,
    /// It is not to be recognised.
    Unknown,
}

impl KnownPass {
    fn unknown() -> Self {
        Self {
            form: Form::Unknown,
            words: Words([0; pp_pass_desc::WORDS]),
            clear_color: [0; 4],
            uses: Vec::new(),
            name: KnownName([0; NAME_BYTES]),
        }
    }

    /// It is kept apart from its caller, which would have to save more registers for it.
    ///
    /// # Safety
    ///
    /// `desc` keeps the header's rules.
    #[inline(never)]
    unsafe fn is<const PLAIN: bool>(&self, desc: &pp_pass_desc, graph_bits: u64) -> bool {
        let mut next = desc.uses;
        // SAFETY: the caller's promise. Equal words have an equal count of uses, and each use is looked at only if those
        // before it have this header's size.
        unsafe {
            self.words.are::<PLAIN>(desc.words())
                && (PLAIN || desc.only_clear_color() == Some(self.clear_color))
                && self.uses.iter().all(|known| {
                    let Some(used) = raw::current(next) else { return false };
                    next = next.add(1);
                    known.are::<PLAIN>(used.words(graph_bits))
                })
                && self.name.is(desc.name)
        }
    }
}

/// What was last declared in each place of a graph. Structs of another header's size are never recognised.
#[derive(Default)]
pub(crate) struct Repeats {
    /// By resource.
    images: Vec<Option<KnownImage>>,
    passes: Vec<KnownPass>,
}

/// A handle's index, and the rest of its bits, which are its graph's.
fn split(bits: u64) -> (usize, u64) {
    (bits as u32 as usize, bits >> 32 << 32)
}

impl Repeats {
    /// Adds the image to the graph, if it is a repeat.
    ///
    /// # Safety
    ///
    /// `desc` keeps the header's rules. So it does in the calls below.
    #[inline(always)]
    pub unsafe fn image(
        &self,
        graph: &mut GraphFrame<'_>,
        desc: *const pp_graph_image_desc,
    ) -> Option<Resource> {
        // SAFETY: the caller's promise.
        unsafe {
            let desc = raw::current(desc)?;
            graph.repeat_resource(|index| {
                matches!(self.images.get(index), Some(Some(known))
                    if known.words.are::<false>(desc.words()) && known.name.is(desc.name))
            })
        }
    }

    /// Notes any resource that was not a repeat. `desc` is null unless it is a transient image.
    pub unsafe fn note_resource(&mut self, resource: Resource, desc: *const pp_graph_image_desc) {
        let (index, _) = split(resource.to_bits());
        self.images.resize_with(self.images.len().max(index + 1), || None);
        // SAFETY: the caller's promise.
        self.images[index] = unsafe {
            raw::current(desc).and_then(|desc| {
                Some(KnownImage { words: Words(desc.words()), name: KnownName::new(desc.name)? })
            })
        };
    }

    /// Adds the pass to the graph with this tag, if it is a repeat.
    #[inline(always)]
    pub unsafe fn pass(&self, graph: &mut GraphFrame<'_>, desc: &pp_pass_desc, tag: u64) -> Option<Pass> {
        graph.repeat_pass(tag, |index, graph_bits| {
            // SAFETY: the caller's promise.
            self.passes.get(index).is_some_and(|known| unsafe {
                match known.form {
                    Form::Plain => known.is::<true>(desc, graph_bits),
                    Form::Other => known.is::<false>(desc, graph_bits),
                    Form::Unknown => false,
                }
            })
        })
    }

    /// Notes a pass that was not a repeat, and has been accepted.
    pub unsafe fn note_pass(&mut self, pass: Pass, desc: &pp_pass_desc) {
        let (index, graph_bits) = split(pass.to_bits());
        self.passes.resize_with(self.passes.len().max(index + 1), KnownPass::unknown);
        let (known, count) = (&mut self.passes[index], desc.use_count as usize);
        known.form = Form::Unknown;
        known.uses.clear();
        // SAFETY: the caller's promise; and this stops at a use of another size.
        let (clear_color, name) = unsafe {
            let uses = (0..count).map_while(|number| raw::current(desc.uses.add(number)));
            known.uses.extend(uses.map(|used| Words(used.words(graph_bits))));
            (desc.only_clear_color(), KnownName::new(desc.name))
        };
        if let Some((clear_color, name)) = clear_color.zip(name).filter(|_| known.uses.len() == count) {
            (known.words, known.clear_color, known.name) = (Words(desc.words()), clear_color, name);
            let is_plain = known.words.is_plain() && known.uses.iter().all(Words::is_plain);
            known.form = if is_plain { Form::Plain } else { Form::Other };
        }
    }
}
