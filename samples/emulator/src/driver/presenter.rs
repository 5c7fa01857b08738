//! The presenter: it waits for each frame's picture, shows it, and ends the frame.

use std::fmt::Arguments;
use std::io::{Write as _, stdout};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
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
}

impl Presenter {
    pub fn new(device: &Arc<Device>, window: Option<Window>) -> Result<Self> {
        let screen = window.map(|window| anyhow::Ok((Swapchain::new(device, &window)?, window))).transpose()?;
        Ok(Self { screen, last: None })
    }

    #[expect(clippy::needless_pass_by_value, reason = "dropping `flipped` stops the guest")]
    pub fn run(&mut self, flips: Receiver<Flip>, flipped: Sender<()>) -> Result<()> {
        // The first call begins the first frame, so that the stall of the first shaders is in the trace too.
        frametrace::frame();
        let (mut frames, mut start) = (0u64, Instant::now());
        while let Some(flip) = flips.receive(|| wait!("VideoOut.FlipWait")) {
            if self.screen.as_mut().is_some_and(|(_, window)| window.is_closed()) {
                break;
            }
            self.flip(flip)?;
            flipped.send(());
            frametrace::frame();
            if frames == 0 {
                report(format_args!("The first frame took {:.1} ms", milliseconds_since(start)));
                start = Instant::now();
            }
            frames += 1;
        }
        if frames > 1 {
            report(format_args!(
                "The other {} took {:.3} ms each",
                frames - 1,
                milliseconds_since(start) / (frames - 1) as f64
            ));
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

    pub fn last_picture(&self) -> Result<Option<Vec<u8>>> {
        self.last.as_ref().map(|last| last.image.download()).transpose()
    }
}

fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

/// A reader that has gone away is no reason to stop the game.
fn report(line: Arguments<'_>) {
    _ = writeln!(stdout(), "{line}");
}
