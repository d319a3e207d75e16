//! `harbour`: a World of Warcraft mesh of two shores, 100 square, with the ferry's route between them. The far shore has
//! a tower with a lift, a teleport to `valley`, and a zone round a bonfire.

use glam::{Vec3, vec3};
use waypost_engine::mesh::{Agent, AreaType, Corner, Neighbour, Polygon, Tile};
use waypost_formats::links;
use waypost_formats::navmesh::{Family, write};

use super::File;
use crate::settings::{Content, Settings};

const MAP: u32 = 900;
const TAXI_PATH: u32 = 1;
const TILE_SIZE: f32 = 533.333_3;
const PAUSE_SECONDS: u32 = 25;

const SETTINGS: &str = r#"
[maps.harbour]
path = "demo/mmaps/900.mmap"
zones.bonfire.spheres = [{ center = [50, 270, 2], radius = 12 }]
links = [
  { name = "tower-lift", kind = "lift", from = [50, 298, 2], to = [50, 307, 20], two_way = true, duration_ms = 8000 },
  { name = "valley-gate", kind = "teleport", from = [50, 322, 20], to_map = "valley", to = [60, 20, 50], two_way = true },
]

[decks."Ferry.wmo.vmo"]
entries = [9000]
taxi_path = 1
floor_height = 2
"#;

pub(super) fn add_settings(content: &mut Content) {
    let own = Settings::parse(SETTINGS).expect("the demo's settings are sound").take_content();
    own.maps.into_iter().for_each(|(name, map)| _ = content.maps.entry(name).or_insert(map));
    own.decks.into_iter().for_each(|(name, deck)| _ = content.decks.entry(name).or_insert(deck));
}

pub(super) fn files() -> Vec<File> {
    let mut tile = Tile::default();
    // In the game's axes: the low and the high corner of a floor, and its height.
    for ([low_x, low_y], [high_x, high_y], z) in
        [([0.0, 0.0], [100.0, 100.0], 2.0), ([0.0, 200.0], [100.0, 300.0], 2.0), ([40.0, 305.0], [60.0, 325.0], 20.0)]
    {
        let first = tile.vertices.len() as u32;
        let corners = [(low_x, low_y), (high_x, low_y), (high_x, high_y), (low_x, high_y)];
        tile.vertices.extend(corners.map(|(x, y)| vec3(y, z, x)));
        let corners = (first..first + 4).map(|vertex| Corner { vertex, neighbour: Neighbour::Wall }).collect();
        tile.polygons.push(Polygon { corners, area_type: Some(AreaType::GROUND), detail: Vec::new() });
    }
    let agent = Agent { height: 2.0, radius: 0.5, climb: 1.0 };

    // A round whose first and last nodes only steer.
    let node = |x, y, pause| -> (Vec3, u32) { (vec3(x, y, 0.0), pause) };
    let (west, east) = (node(-10.0, 150.0, 0), node(110.0, 150.0, 0));
    let round = [
        node(20.0, 190.0, 0),
        west,
        node(20.0, 110.0, 0),
        node(50.0, 106.0, PAUSE_SECONDS),
        node(80.0, 110.0, 0),
        east,
    ];
    let back =
        [node(80.0, 190.0, 0), node(50.0, 194.0, PAUSE_SECONDS), node(20.0, 190.0, 0), west, node(20.0, 110.0, 0)];
    let nodes = [&round[..], &back[..]].concat();
    vec![
        (format!("mmaps/{MAP}.mmap"), write::mmap(std::slice::from_ref(&tile), TILE_SIZE)),
        (format!("mmaps/{MAP}3232.mmtile"), write::mmtile(&tile, agent, Family::Cmangos)),
        ("dbc/TaxiPathNode.dbc".to_owned(), links::write::dbc(&links::write::path_nodes(TAXI_PATH, MAP, &nodes))),
    ]
}
