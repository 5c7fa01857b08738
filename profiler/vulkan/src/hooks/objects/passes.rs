//! Render passes.

use std::sync::Arc;

use ash::vk;

use crate::chain::{array, find};

/// What timing needs to know of a render pass.
pub struct RenderPass {
    /// One for each subpass; 0 without multiview.
    pub view_masks: Vec<u32>,
    /// One for each attachment.
    pub formats: Arc<[vk::Format]>,
}

unsafe fn first_form(info: &vk::RenderPassCreateInfo) -> RenderPass {
    // SAFETY: the caller passes a valid structure.
    unsafe {
        let multiview = find::<vk::RenderPassMultiviewCreateInfo>(info.p_next);
        let mut view_masks = multiview.map_or(&[][..], |it| array(it.p_view_masks, it.subpass_count)).to_vec();
        view_masks.resize(info.subpass_count as usize, 0);
        let formats = array(info.p_attachments, info.attachment_count).iter().map(|it| it.format).collect();
        RenderPass { view_masks, formats }
    }
}

unsafe fn second_form(info: &vk::RenderPassCreateInfo2) -> RenderPass {
    // SAFETY: the caller passes a valid structure.
    unsafe {
        RenderPass {
            view_masks: array(info.p_subpasses, info.subpass_count).iter().map(|it| it.view_mask).collect(),
            formats: array(info.p_attachments, info.attachment_count).iter().map(|it| it.format).collect(),
        }
    }
}

creating_hook!(create_render_pass, RenderPassCreateInfo, RenderPass, passes, |_, info| Arc::new(first_form(info)));
creating_hook!(create_render_pass2, RenderPassCreateInfo2, RenderPass, passes, |_, info| Arc::new(second_form(info)));
creating_hook!(create_render_pass2_khr, RenderPassCreateInfo2, RenderPass, passes, |_, info| Arc::new(second_form(
    info
)));
destroying_hook!(destroy_render_pass, RenderPass, passes);
