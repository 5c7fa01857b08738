//! Names for ranges that are the same in every run and build, and so never hold a handle.

use std::sync::{Arc, Mutex};

use ash::vk;
use compact_str::CompactString;
use foldhash::HashMap;

use crate::chain::array;
use crate::guard::lock;
use crate::hooks::objects::{Objects, RenderPass};

/// Later passes share a name, as a trace has room for only so many.
const LAST_ORDINAL: u32 = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Name {
    Given(Arc<str>),
    /// Most are short enough to need no allocation while the program records.
    Label(CompactString),
    /// A pass without a name. Those that look alike are numbered within each frame. The size is left out, so that a
    /// pass keeps its name at another resolution.
    Described {
        target: Option<Arc<str>>,
        formats: Arc<[vk::Format]>,
    },
}

impl Name {
    pub fn of_render_pass(objects: &Objects, info: &vk::RenderPassBeginInfo, pass: Option<&RenderPass>) -> Self {
        let describe =
            |target| Self::Described { target, formats: pass.map(|it| Arc::clone(&it.formats)).unwrap_or_default() };
        match objects.name(info.render_pass).ok_or_else(|| objects.name(info.framebuffer)) {
            Ok(name) => Self::Given(name),
            Err(Some(name)) if without_index(&name).is_none() => Self::Given(name),
            Err(name) => describe(name.and_then(unindexed)),
        }
    }

    /// # Safety
    /// `info` is valid for `vkCmdBeginRendering`.
    pub unsafe fn of_rendering(objects: &Objects, views: &Views, info: &vk::RenderingInfo) -> Self {
        // SAFETY: the caller's promise.
        let (colors, depth, stencil) = unsafe {
            let colors = array(info.p_color_attachments, info.color_attachment_count);
            (colors, info.p_depth_attachment.as_ref(), info.p_stencil_attachment.as_ref())
        };
        let is_used = |attachment: &&vk::RenderingAttachmentInfo| attachment.image_view != vk::ImageView::null();
        let attachments = colors.iter().chain(depth.filter(is_used).or(stencil)).map(|it| it.image_view);
        let views = lock(&views.0);
        let known = attachments.filter_map(|view| Some((view, views.get(&view)?)));
        let target = known.clone().next().and_then(|(view, it)| objects.name(view).or_else(|| objects.name(it.image)));
        Self::Described { target: target.and_then(unindexed), formats: known.map(|(_, it)| it.format).collect() }
    }

    /// The name's text. `ordinal` is asked, if it matters, which of its kind this is.
    pub fn text(&self, ordinal: impl FnOnce() -> u32) -> Arc<str> {
        match self {
            Self::Given(name) => Arc::clone(name),
            Self::Label(name) => name.as_str().into(),
            Self::Described { target, formats } => {
                let target = target.as_ref().map(|target| format!("to {target} ")).unwrap_or_default();
                let formats = String::from_iter(formats.iter().map(|format| format!("{format:?} ")));
                match ordinal() {
                    ordinal @ ..LAST_ORDINAL => format!("{target}{formats}#{ordinal}").into(),
                    _ => format!("{target}{formats}#{LAST_ORDINAL}+").into(),
                }
            }
        }
    }
}

/// A name less the number at its end, if it has one. Programs number the targets that frames take in turn, and which
/// frame gets which differs from run to run.
fn without_index(name: &str) -> Option<&str> {
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || " _-#:.()[]".contains(letter));
    name[stem.len()..].contains(|letter: char| letter.is_ascii_digit()).then_some(stem)
}

fn unindexed(name: Arc<str>) -> Option<Arc<str>> {
    Some(without_index(&name).map(Arc::from).unwrap_or(name)).filter(|name| !name.is_empty())
}

/// One device's image views.
#[derive(Default)]
pub struct Views(Mutex<HashMap<vk::ImageView, View>>);

struct View {
    image: vk::Image,
    format: vk::Format,
}

impl Views {
    pub fn add(&self, view: vk::ImageView, info: &vk::ImageViewCreateInfo) {
        lock(&self.0).insert(view, View { image: info.image, format: info.format });
    }

    pub fn remove(&self, view: vk::ImageView) {
        lock(&self.0).remove(&view);
    }
}
