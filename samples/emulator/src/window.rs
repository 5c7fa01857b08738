//! The window.

use std::time::Duration;

use anyhow::{Context as _, Result};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::error::OsError;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::pump_events::EventLoopExtPumpEvents as _;
use winit::window::{WindowAttributes, WindowId};

const NO_WINDOW: &str = "cannot open a window (--headless needs none)";

pub struct Window {
    pub raw: winit::window::Window,
    events: EventLoop<()>,
}

#[derive(Default)]
struct Handler {
    wanted: Option<WindowAttributes>,
    created: Option<Result<winit::window::Window, OsError>>,
    is_closed: bool,
}

impl Window {
    pub fn open(scene: &str, [width, height]: [u32; 2]) -> Result<Self> {
        let mut events = EventLoop::new().ok().context(NO_WINDOW)?;
        let wanted = WindowAttributes::default()
            .with_title(format!("sample-emulator: {scene}"))
            .with_inner_size(PhysicalSize::new(width, height));
        let mut handler = Handler { wanted: Some(wanted), ..Handler::default() };
        events.pump_app_events(Some(Duration::ZERO), &mut handler);
        Ok(Self { raw: handler.created.context(NO_WINDOW)?.context(NO_WINDOW)?, events })
    }

    /// Handles the events so far, and says whether one asked to close the window.
    pub fn is_closed(&mut self) -> bool {
        let mut handler = Handler::default();
        self.events.pump_app_events(Some(Duration::ZERO), &mut handler);
        handler.is_closed
    }
}

impl ApplicationHandler for Handler {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.created = self.wanted.take().map(|wanted| events.create_window(wanted));
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        self.is_closed |= matches!(event, WindowEvent::CloseRequested | WindowEvent::Destroyed);
    }
}
