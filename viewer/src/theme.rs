//! Colours. The hues are Okabe and Ito's, which readers with any common colour blindness can tell apart.

use std::hash::BuildHasher as _;

use egui::Color32;

const fn rgb(hex: u32) -> Color32 {
    let [_, red, green, blue] = hex.to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

/// What each colour means, in the current theme. All but the spans' can be read as text on a panel.
#[derive(Clone, Copy, Debug)]
pub struct Palette {
    sides: [Color32; 2],
    spans: [Color32; 8],
    /// An improvement.
    pub better: Color32,
    /// A regression, or an error.
    pub worse: Color32,
    /// No change, or none shown.
    pub neutral: Color32,
    /// The fill of a wait.
    pub wait: Color32,
    /// What is pointed out, such as the path that a frame waited for.
    pub lit: Color32,
    /// Text on a span or a wait.
    pub on_span: Color32,
}

impl Palette {
    const LIGHT: Self = Self {
        sides: [rgb(0x0072b2), rgb(0xb87400)],
        spans: [
            rgb(0x9ccbee),
            rgb(0xf2c879),
            rgb(0x8fd3bd),
            rgb(0xe3b4cf),
            rgb(0xe6df8e),
            rgb(0xb3b8ec),
            rgb(0xf0b08a),
            rgb(0xa9d8e0),
        ],
        better: rgb(0x007a66),
        worse: rgb(0xc43e00),
        neutral: rgb(0x667080),
        wait: rgb(0xd9dde3),
        lit: rgb(0xa8247e),
        on_span: rgb(0x14181f),
    };

    const DARK: Self = Self {
        sides: [rgb(0x56b4e9), rgb(0xe6a623)],
        spans: [
            rgb(0x2f6690),
            rgb(0x8a6420),
            rgb(0x22735d),
            rgb(0x86506f),
            rgb(0x6d6a28),
            rgb(0x52589c),
            rgb(0x94502b),
            rgb(0x336f7a),
        ],
        better: rgb(0x3cc9a7),
        worse: rgb(0xff7f50),
        neutral: rgb(0x98a2b3),
        wait: rgb(0x363c47),
        lit: rgb(0xff8ad8),
        on_span: rgb(0xf4f6f9),
    };

    /// The colours that suit this part of the window.
    pub fn of(ui: &egui::Ui) -> Self {
        if ui.visuals().dark_mode { Self::DARK } else { Self::LIGHT }
    }

    /// The base's colour for 0, and the change's for 1.
    pub fn side(&self, side: usize) -> Color32 {
        self.sides[side]
    }

    /// The fill of the spans of a name, which is the same in both builds.
    pub fn span(&self, name: &str) -> Color32 {
        self.spans[foldhash::quality::FixedState::default().hash_one(name) as usize % self.spans.len()]
    }
}
