//! What ends frames: a label, a count of submits, or the presents of one window.
//! A window is a swapchain and those that replace it.

use std::ffi::CStr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard};

use ash::vk;

use crate::dispatch::Key;
use crate::guard::lock;

/// Another window takes over after this long without a present from the chosen one...
const SILENCE_NS: u64 = 1_000_000_000;
/// ...if it presented this often meanwhile. A hitch stops all windows, and so changes nothing.
const RIVAL_PRESENTS: u32 = 10;

pub fn is_frame_label(name: &CStr) -> bool {
    frametrace::gpu::settings().frame_label.as_ref().is_some_and(|label| label.as_bytes() == name.to_bytes())
}

/// Counts a submit call, and says whether it is the last of a frame that is a number of them long.
pub fn is_last_submit() -> bool {
    static SUBMITS: AtomicU64 = AtomicU64::new(0);
    let every = frametrace::gpu::settings().frame_submits;
    every.is_some_and(|every| (SUBMITS.fetch_add(1, Ordering::Relaxed) + 1).is_multiple_of(every.get()))
}

pub fn pacer() -> MutexGuard<'static, Pacer<Swapchain>> {
    static PACER: Mutex<Pacer<Swapchain>> = Mutex::new(Pacer::new());
    lock(&PACER)
}

/// Handles are unique only within a device.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Swapchain {
    pub device: Key,
    pub handle: vk::SwapchainKHR,
}

/// A present that ends a frame.
#[derive(Debug, PartialEq, Eq)]
pub struct Frame {
    /// The swapchain's size, if the previous frame was ended by another swapchain.
    pub new_extent: Option<vk::Extent2D>,
    /// Whether the previous frame was ended by another window that still exists.
    pub is_takeover: bool,
}

struct Known<S> {
    swapchain: S,
    window: u64,
    extent: vk::Extent2D,
    presents_since_frame: u32,
}

pub struct Pacer<S> {
    known: Vec<Known<S>>,
    windows: u64,
    chosen_window: u64,
    last_swapchain: Option<S>,
    last_frame_ns: u64,
}

impl<S: Copy + PartialEq> Pacer<S> {
    const fn new() -> Self {
        Self { known: Vec::new(), windows: 0, chosen_window: 0, last_swapchain: None, last_frame_ns: 0 }
    }

    pub fn add(&mut self, swapchain: S, replaces: S, extent: vk::Extent2D) {
        self.windows += 1;
        let window = self.known.iter().find(|it| it.swapchain == replaces).map_or(self.windows, |old| old.window);
        self.known.push(Known { swapchain, window, extent, presents_since_frame: 0 });
    }

    pub fn forget(&mut self, is_destroyed: impl Fn(S) -> bool) {
        self.known.retain(|it| !is_destroyed(it.swapchain));
        self.last_swapchain.take_if(|last| is_destroyed(*last));
    }

    pub fn presented(&mut self, swapchain: S, now_ns: u64) -> Option<Frame> {
        let chosen_exists = self.known.iter().any(|it| it.window == self.chosen_window);
        let presenter = self.known.iter_mut().find(|it| it.swapchain == swapchain)?;
        let is_takeover = chosen_exists && presenter.window != self.chosen_window;
        if is_takeover {
            presenter.presents_since_frame += 1;
            if presenter.presents_since_frame < RIVAL_PRESENTS || now_ns.saturating_sub(self.last_frame_ns) < SILENCE_NS
            {
                return None;
            }
        }
        self.chosen_window = presenter.window;
        self.last_frame_ns = now_ns;
        let new_extent = (self.last_swapchain.replace(swapchain) != Some(swapchain)).then_some(presenter.extent);
        self.known.iter_mut().for_each(|it| it.presents_since_frame = 0);
        Some(Frame { new_extent, is_takeover })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn two_windows() -> Pacer<char> {
        let mut pacer = Pacer::new();
        pacer.add('a', '-', vk::Extent2D::default());
        pacer.add('b', '-', vk::Extent2D::default());
        assert!(pacer.presented('a', 0).is_some());
        pacer
    }

    #[test]
    fn a_resized_window_keeps_ending_frames() {
        let mut pacer = two_windows();
        let extent = vk::Extent2D { width: 4, height: 3 };
        pacer.add('c', 'a', extent);
        pacer.forget(|swapchain| swapchain == 'a');
        assert_eq!(pacer.presented('b', 1), None);
        assert_eq!(pacer.presented('c', 2), Some(Frame { new_extent: Some(extent), is_takeover: false }));
        assert_eq!(pacer.presented('c', 3), Some(Frame { new_extent: None, is_takeover: false }));
    }

    #[test]
    fn a_hitch_does_not_change_the_window() {
        let mut pacer = two_windows();
        for hitch in 1..20 {
            assert_eq!(pacer.presented('b', hitch * 5 * SILENCE_NS), None);
            assert!(pacer.presented('a', hitch * 5 * SILENCE_NS).is_some());
        }
    }

    #[test]
    fn another_window_takes_over_from_a_silent_one() {
        let mut pacer = two_windows();
        let first = (1..).find_map(|step| Some((step, pacer.presented('b', step * SILENCE_NS / 50)?.is_takeover)));
        assert_eq!(first, Some((50, true)));
    }

    #[test]
    fn another_window_follows_a_destroyed_one_at_once() {
        let mut pacer = two_windows();
        pacer.forget(|swapchain| swapchain == 'a');
        assert!(pacer.presented('b', 1).is_some_and(|frame| !frame.is_takeover));
    }
}
