//! What a page may say: JSON text, with a `type`. Nothing in it names a file or a scene.

use serde::Deserialize;

/// The longest message.
pub(super) const MAX_BYTES: usize = 4096;
pub(super) const TOO_LONG: &str = "a message has at most 4096 bytes";
const MAX_SIDE: u32 = 8192;
const MAX_PIXELS: u32 = 3840 * 2400;
const RATIOS: std::ops::RangeInclusive<f32> = 0.25..=8.0;
/// Of a place or a move, in pictures. A drag may leave the page.
const MAX_REACH: f32 = 100.0;

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Modifiers {
    pub(crate) ctrl: bool,
    pub(crate) shift: bool,
    pub(crate) alt: bool,
}

/// Places and moves are shares of the picture's width and height, from its top left.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Input {
    /// The page has drawn the message with this serial number.
    Ack {
        serial: u64,
    },
    /// In pixels, and the pixels in a point. A page that cannot be seen has none.
    Size {
        width: u32,
        height: u32,
        ratio: f32,
    },
    Move {
        x: f32,
        y: f32,
    },
    /// 0 is the left button, 1 the middle and 2 the right.
    Button {
        x: f32,
        y: f32,
        button: u8,
        is_down: bool,
        #[serde(default)]
        modifiers: Modifiers,
    },
    /// In notches, away from the user.
    Wheel {
        notches: f32,
    },
    /// Two fingers have moved, and have come so many times as far apart.
    Pinch {
        x: f32,
        y: f32,
        ratio: f32,
    },
    /// By the name that browsers give it.
    Key {
        key: String,
        is_down: bool,
        #[serde(default)]
        is_repeat: bool,
        #[serde(default)]
        modifiers: Modifiers,
    },
    Text {
        text: String,
    },
    /// The pointer has left, or the finger has lifted.
    Leave,
    /// The page has lost the keyboard, so no button is held.
    Blur,
}

impl Input {
    /// The error is a reason to close the connection. It has none of the page's text.
    pub(super) fn parse(text: &str) -> Result<Self, &'static str> {
        if text.len() > MAX_BYTES {
            return Err(TOO_LONG);
        }
        let input: Self = serde_json::from_str(text).map_err(|_| "that is not a message of the protocol")?;
        let are_near = |numbers: &[f32]| numbers.iter().all(|it| it.abs() <= MAX_REACH);
        let is_sound = match input {
            Self::Size { width, height, .. }
                if width.max(height) > MAX_SIDE || width * height > MAX_PIXELS =>
            {
                return Err("a picture has at most 8192 pixels a side, and as many in all as 3840 by 2400");
            }
            Self::Size { ratio, .. } => RATIOS.contains(&ratio),
            Self::Move { x, y } => are_near(&[x, y]),
            Self::Button { x, y, button, .. } => are_near(&[x, y]) && button < 3,
            Self::Wheel { notches } => are_near(&[notches]),
            Self::Pinch { x, y, ratio } => are_near(&[x, y, ratio, ratio.recip()]) && ratio > 0.0,
            Self::Ack { .. } | Self::Key { .. } | Self::Text { .. } | Self::Leave | Self::Blur => true,
        };
        if is_sound { Ok(input) } else { Err("a number is out of range") }
    }

    /// Whether its page takes the controls from any other.
    pub(super) fn takes_control(&self) -> bool {
        match *self {
            Self::Button { is_down, .. } | Self::Key { is_down, .. } => is_down,
            Self::Wheel { .. } | Self::Pinch { .. } | Self::Text { .. } => true,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{
        prelude::*,
        test_runner::{Config, RngSeed},
    };

    use super::*;

    const TEMPLATES: [&str; 7] = [
        r#"{"type":"size","width":@,"height":@,"ratio":@}"#,
        r#"{"type":"move","x":@,"y":@}"#,
        r#"{"type":"button","x":@,"y":@,"button":@,"is_down":true}"#,
        r#"{"type":"wheel","notches":@}"#,
        r#"{"type":"pinch","x":@,"y":@,"ratio":@}"#,
        r#"{"type":"ack","serial":@}"#,
        r#"{"type":"key","key":"@","is_down":false,"modifiers":{"ctrl":true}}"#,
    ];

    fn filled(template: &str, numbers: &[String]) -> String {
        numbers.iter().fold(template.into(), |text: String, number| text.replacen('@', number, 1))
    }

    /// Scaled so that each one's limit is 100.
    fn numbers_in(input: &Input) -> Vec<f32> {
        match *input {
            Input::Size { width, height, ratio } => {
                let side = width.max(height) as f32;
                vec![
                    width as f32 * height as f32 / 92_160.0,
                    100.0 * side / 8192.0,
                    25.0 / ratio,
                    12.5 * ratio,
                ]
            }
            Input::Move { x, y } => vec![x, y],
            Input::Button { x, y, button, .. } => vec![x, y, 50.0 * f32::from(button)],
            Input::Wheel { notches } => vec![notches],
            Input::Pinch { x, y, ratio } => vec![x, y, ratio.ln()],
            _ => Vec::new(),
        }
    }

    #[test]
    fn each_kind_is_read_and_no_other() {
        for template in TEMPLATES {
            assert!(Input::parse(&template.replace('@', "1")).is_ok(), "{template}");
        }
        for text in
            [r#"{"type":"open","path":"/etc/passwd"}"#, r#"{"type":"move","x":0,"y":0,"path":"a"}"#, "", "[]"]
        {
            assert!(Input::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_number_just_past_its_limit_is_refused() {
        let cases =
            [(0, ["8193", "1", "1"]), (0, ["9", "9", "8.1"]), (0, ["9", "9", "0.2"]), (2, ["0", "0", "3"])];
        for (template, numbers) in cases {
            let text = filled(TEMPLATES[template], &numbers.map(String::from));
            assert!(Input::parse(&text).is_err(), "{text}");
        }
    }

    proptest! {
        // `PROPTEST_CASES` makes a long run of it.
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..Config::default() })]

        #[test]
        fn whatever_is_accepted_is_within_the_limits(
            template in prop::sample::select(&TEMPLATES[..]),
            numbers in prop::collection::vec("-?[0-9]{1,5}|[0-2]|-?[0-9](\\.[0-9])?e-?[0-9]{1,3}|4294967295|null", 3),
            damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..3),
        ) {
            let mut bytes = filled(template, &numbers).into_bytes();
            for (place, byte) in damage {
                *place.get_mut(&mut bytes) = byte;
            }
            if let Ok(input) = Input::parse(&String::from_utf8_lossy(&bytes)) {
                prop_assert!(numbers_in(&input).iter().all(|it| it.abs() <= 100.0), "{input:?}");
            }
        }
    }
}
