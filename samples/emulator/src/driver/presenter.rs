//! The presenter: it waits for each frame's picture, shows it, and ends the frame.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use frametrace::{scope, stage, wait};
use rdna_vulkan::Device;

use super::committer::{DisplayBuffer, Flip};
use super::link::{Receiver, Sender};
use crate::vulkan::Swapchain;
use crate::window::Window;

pub struct Presenter {
    /// The swapchain comes first, to be dropped before its window.
    screen: Option<(Swapchain, Window)>,
    last: Option<Arc<DisplayBuffer>>,
    first_flip: Option<Instant>,
    pub pace: Pace,
}

/// The frames after the first, which is mostly loading.
#[derive(Clone, Copy, Default)]
pub struct Pace {
    pub frames: u64,
    pub time: Duration,
}

impl Presenter {
    pub fn new(device: &Arc<Device>, window: Option<Window>) -> Result<Self> {
        let screen = window.map(|window| anyhow::Ok((Swapchain::new(device, &window)?, window))).transpose()?;
        Ok(Self { screen, last: None, first_flip: None, pace: Pace::default() })
    }

    #[expect(clippy::needless_pass_by_value, reason = "dropping `flipped` stops the guest")]
    pub fn run(&mut self, flips: Receiver<Flip>, flipped: Sender<()>) -> Result<()> {
        // The first call begins the first frame, so that the stall of the first shaders is in the trace too.
        frametrace::frame();
        while let Some(flip) = flips.receive(|| wait!("VideoOut.FlipWait")) {
            if self.screen.as_mut().is_some_and(|(_, window)| window.is_closed()) {
                break;
            }
            self.flip(flip)?;
            flipped.send(());
            frametrace::frame();
            match self.first_flip {
                None => self.first_flip = Some(Instant::now()),
                Some(first) => self.pace = Pace { frames: self.pace.frames + 1, time: first.elapsed() },
            }
        }
        Ok(())
    }

    /// The waits for the GPU and for vsync need no spans of ours: the wrapper records Vulkan's, with their links.
    fn flip(&mut self, Flip { display, taken }: Flip) -> Result<()> {
        let mut span = scope!("VideoOut.Flip");
        let display = self.last.insert(display);
        let copy = self.screen.as_mut().map(|(swapchain, window)| swapchain.copy(&display.image, window));
        taken.send(());
        stage!(span, "window_prepare");
        display.rendered.wait()?;
        if let (Some(index), Some((swapchain, _))) = (copy.transpose()?.flatten(), &mut self.screen) {
            swapchain.present(index)?;
        }
        stage!(span, "present");
        Ok(())
    }

    pub fn last_picture(&self) -> Result<Vec<u8>> {
        self.last.as_ref().context("no frame was drawn")?.image.download()
    }
}
