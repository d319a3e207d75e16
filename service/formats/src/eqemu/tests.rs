use std::f32::consts::FRAC_PI_2;

use glam::{Vec3, dvec3, vec3};
use waypost_engine::budget::Budget;
use waypost_engine::collision::Liquid;

use super::solids::{VERSION_1, VERSION_2};
use super::*;
use crate::binary::{deflated, floats, words};

/// Level at z 2, from x 0 to 8 and y 0 to 2.
const WEDGE: [f32; 9] = [0.0, 0.0, 2.0, 8.0, 0.0, 2.0, 0.0, 2.0, 2.0];

fn ground(bytes: &[u8], x: f64, y: f64) -> Option<f64> {
    let ground = read_map("a.map", bytes).unwrap().ground(dvec3(x, 500.0, y), &mut Budget::unlimited()).unwrap();
    ground.map(|height| (height * 100.0).round() / 100.0)
}

fn liquid(bytes: &[u8], x: f64, y: f64, z: f64) -> Option<Liquid> {
    read_water("a.wtr", bytes).unwrap().pool(dvec3(x, z, y), &mut Budget::unlimited()).unwrap().map(|pool| pool.liquid)
}

/// With the wedge as the model `w`, and tiles of 2 x 2 quads of side 10.
fn zone([placeables, groups, tiles]: [u32; 3], collides: u8, rest: &[u8]) -> Vec<u8> {
    let model = [b"w\0", &words([3, 1])[..], &floats(WEDGE), &words(0..3), &[collides]].concat();
    let body = [&words([0, 0, 0, 0, 1, placeables, groups, tiles, 2])[..], &floats([10.0]), &model, rest].concat();
    [VERSION_2.to_vec(), deflated(&body)].concat()
}

fn placeable(name: &[u8], position: [f32; 3], turn: f32, scale: f32) -> Vec<u8> {
    [name, &floats(position), &floats([0.0, 0.0, turn]), &floats([scale; 3])].concat()
}

#[test]
fn a_zones_own_triangles_are_in_the_servers_axes_in_both_versions() {
    let first = [&VERSION_1[..], &words([1]), &[0; 6], &floats(WEDGE), &floats([f32::NAN; 4])].concat();
    let second = write::map(&[[0, 3, 6].map(|at| Vec3::from_slice(&WEDGE[at..]))]);
    for bytes in [first, second] {
        assert_eq!([ground(&bytes, 5.0, 0.5), ground(&bytes, 0.5, 5.0)], [Some(2.0), None]);
    }
}

#[test]
fn a_placed_model_is_turned_scaled_moved_and_then_has_x_and_y_exchanged() {
    let placed =
        [placeable(b"unknown\0", [0.0; 3], 0.0, 1.0), placeable(b"w\0", [100.0, 0.0, 1.0], FRAC_PI_2, 2.0)].concat();
    assert_eq!(ground(&zone([2, 0, 0], 1, &placed), 10.0, 99.0), Some(5.0));
    assert_eq!(ground(&zone([2, 0, 0], 0, &placed), 10.0, 99.0), None);
}

#[test]
fn a_groups_member_turns_about_its_own_place_and_then_with_the_group() {
    let group = floats([0.0, 0.0, 1.0, 0.0, 0.0, 90.0, 1.0, 1.0, 1.0, 200.0, 0.0, 0.0]);
    let bytes = zone([0, 1, 0], 1, &[group, words([1]), placeable(b"w\0", [50.0, 0.0, 0.0], 90.0, 1.0)].concat());
    // The wedge's (5, 0.5) goes to (49.5, 5), then (-5, 49.5), then (195, 49.5).
    assert_eq!(ground(&bytes, 49.5, 195.0), Some(3.0));
}

#[test]
fn tiles_have_heights_and_holes() {
    let sloping = [&[0][..], &floats([0.0, 0.0]), &[0, 1, 0, 0], &floats((0..9_u8).map(|n| f32::from(n / 3)))].concat();
    let bytes = zone([0, 0, 2], 1, &[sloping, [&[1][..], &floats([100.0, 0.0, 7.0])].concat()].concat());
    let found = [(15.0, 12.0), (5.0, 15.0), (119.0, 19.0)].map(|(x, y)| ground(&bytes, x, y));
    assert_eq!(found, [Some(1.5), None, Some(7.0)]);
}

#[test]
fn lying_counts_and_bombs_are_refused() {
    let refusal = |bytes: &[u8]| read_map("a.map", bytes).err().unwrap().to_string();
    assert!(refusal(&zone([u32::MAX, 0, 0], 1, &[])).contains("cut short"));
    assert!(refusal(&[&VERSION_2[..], &words([8, u32::MAX]), &[0; 8]].concat()).contains("over the limit of 128 MiB"));
    let mut understated = zone([0; 3], 1, &[]);
    understated[8] -= 1;
    assert!(refusal(&understated).contains("does not inflate"));
}

/// Wet where the server's y is over 3.
fn tree(first_child: u32) -> Vec<u8> {
    let node = |offset: f32, kind, children: [u32; 2]| {
        [words([0]), floats([1.0, 0.0, 0.0, offset]), words([0, kind]), words(children)].concat()
    };
    [WATER_MAGIC.to_vec(), words([1, 2]), node(-3.0, 0xCDCD_CDCD, [first_child, 0]), node(0.0, 2, [0; 2])].concat()
}

#[test]
fn water_maps_are_asked_with_x_and_y_exchanged() {
    assert_eq!([liquid(&tree(2), 0.0, 4.0, 0.0), liquid(&tree(2), 4.0, 0.0, 0.0)], [Some(Liquid::Lava), None]);
    let (center, extents) = (vec3(20.0, 0.0, 0.0), vec3(5.0, 1.0, 1.0));
    let boxes = write::water(&[(3, center, Vec3::ONE), (7, center, extents)]);
    assert_eq!([24.0, 20.0, 26.0].map(|x| liquid(&boxes, x, 0.0, 0.0)), [Some(Liquid::Water), None, None]);
}

#[test]
fn a_tree_that_loops_is_refused_and_fails_only_what_needs_liquids() {
    let map = join(Some(read_map("a.map", &write::map(&[]))), Some(read_water("a.wtr", &tree(1))));
    assert!(map.damaged[0].to_string().starts_with("a.wtr: damaged: node 1"));
    let budget = &mut Budget::unlimited();
    assert_eq!(map.collision.first_hit(DVec3::ZERO, DVec3::ONE, Default::default(), budget), Ok(None));
    assert!(map.collision.probe(DVec3::ZERO, budget).is_err());
}
