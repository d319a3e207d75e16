//! Random octrees, checked against their solid leaves as plain boxes.

use rand::RngExt;

use super::*;
use crate::random::{Rng, seeded};
use crate::voxel::tests::random_in;

/// Two by two cubes of side 32 with leaves down to side 2, and the boxes of the solid leaves.
fn random_field(rng: &mut Rng) -> (Octrees, Vec<Bounds>) {
    let mut field = Octrees::new(dvec3(-32.0, 0.0, -32.0), 32.0, uvec2(2, 2));
    let mut solids = Vec::new();
    for tile in [uvec2(0, 0), uvec2(1, 0), uvec2(1, 1)] {
        let mut cubes = vec![field.tile(tile).1];
        let mut nodes = Vec::new();
        while let Some(&parent) = cubes.get(nodes.len() / 8) {
            let place = nodes.len() % 8;
            let cube = parent.child(BVec3::new(place & 4 != 0, place & 2 != 0, place & 1 != 0));
            nodes.push(if cube.half_side > 1.0 && rng.random_bool(0.5) {
                cubes.push(cube);
                Node::divided(cubes.len() as u32 - 1)
            } else if cube.half_side < 8.0 && rng.random_bool(0.2) {
                solids.push(cube.bounds());
                Node::SOLID
            } else {
                Node::FREE
            });
        }
        field.insert(tile, Octree::new(&nodes).unwrap());
    }
    (field, solids)
}

#[test]
fn lines_agree_with_the_solid_leaves() {
    let mut rng = seeded(1);
    let mut blocked = 0;
    for _ in 0..10 {
        let (field, solids) = random_field(&mut rng);
        for _ in 0..200 {
            let [from, to] = [0; 2].map(|_| random_in(&field.bounds().grown(6.0), &mut rng));
            let expected = solids.iter().filter_map(|solid| solid.clip(from, to)).map(|part| part.0).reduce(f64::min);
            let hit = field.first_hit(from, to, Ignore::default(), &mut Budget::unlimited()).unwrap();
            assert_eq!(hit.is_some(), expected.is_some(), "{from} to {to}");
            if let (Some(hit), Some(expected)) = (hit, expected) {
                assert!((hit.fraction - expected).abs() < 1e-9 && hit.normal.dot(to - from) < 0.0, "{from} to {to}");
                blocked += 1;
            }
        }
    }
    assert!((200..1900).contains(&blocked), "{blocked}");
}

#[test]
fn nodes_that_loop_or_run_short_are_no_tree() {
    let group = |first| [[first].as_slice(), &[Node::FREE; 7]].concat();
    assert_eq!(Octree::new(&[Node::FREE; 9]).unwrap_err(), OctreeError::Count(9));
    assert_eq!(Octree::new(&group(Node::divided(1))).unwrap_err(), OctreeError::Children(0));
    let looping = [group(Node::divided(1)), group(Node::divided(1))].concat();
    assert_eq!(Octree::new(&looping).unwrap_err(), OctreeError::Children(8));
    let deep: Vec<_> = (1..=20).map(Node::divided).chain([Node::FREE]).flat_map(group).collect();
    assert!(matches!(Octree::new(&deep), Err(OctreeError::Depth(_))));
}
