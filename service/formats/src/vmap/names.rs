//! What a collision file's name says.

use super::TILES;

/// The map that a file belongs to, and what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name {
    /// The map's id.
    pub map: u32,
    /// What it holds.
    pub kind: Kind,
}

/// A tile is named by its numbers against the game's x and y.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `0004832.map` or `0000_48_32.map`
    Terrain([u32; 2]),
    /// `000.vmtree`
    Tree,
    /// `000_32_48.vmtile`, which has its numbers the other way round.
    Spawns([u32; 2]),
}

impl Name {
    /// `None` for any other name. Letter case does not matter.
    pub fn parse(name: &str) -> Option<Self> {
        let (stem, extension) = name.rsplit_once('.')?;
        if !stem.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_') {
            return None;
        }
        let parts = match stem.split('_').collect::<Vec<_>>()[..] {
            [whole] if whole.len() >= 7 => {
                vec![&whole[..whole.len() - 4], &whole[whole.len() - 4..][..2], &whole[whole.len() - 2..]]
            }
            ref parts => parts.to_vec(),
        };
        let numbers: Vec<u32> = parts.iter().map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let kind = match (extension.to_ascii_lowercase().as_str(), &numbers[1..]) {
            ("vmtree", []) => Kind::Tree,
            ("map", &[a @ 0..TILES, b @ 0..TILES]) => Kind::Terrain([a, b]),
            ("vmtile", &[b @ 0..TILES, a @ 0..TILES]) => Kind::Spawns([a, b]),
            _ => return None,
        };
        Some(Self { map: numbers[0], kind })
    }
}
