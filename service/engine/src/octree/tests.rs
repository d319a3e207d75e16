//! Random octrees, checked against their solid leaves as plain boxes.

use rand::RngExt;

use super::*;
use crate::random::{Rng, seeded};
use crate::voxel::tests::random_in;

/// Two by two cubes of side 32 with leaves down to side 2, and the boxes of the solid leaves.
pub(crate) fn random_field(rng: &mut Rng) -> (Octrees, Vec<Bounds>) {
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
fn points_lines_and_boxes_agree_with_the_solid_leaves() {
    let mut rng = seeded(1);
    let mut blocked = 0;
    for _ in 0..10 {
        let (field, solids) = random_field(&mut rng);
        for _ in 0..200 {
            let [from, to] = [(); 2].map(|()| random_in(&field.bounds().grown(4.0), &mut rng));
            let first = |to| solids.iter().filter_map(|solid| Some(solid.clip(from, to)?.0)).reduce(f64::min);
            assert_eq!(field.is_solid(from), solids.iter().any(|solid| solid.contains(from)));

            let hit = field.first_hit(from, to, &mut Budget::unlimited()).unwrap();
            assert_eq!(hit.map(|(fraction, _)| fraction), first(to));
            assert!(hit.is_none_or(|(_, normal)| normal.dot(to - from) < 0.0));
            blocked += usize::from(hit.is_some());

            for (found, rise) in [(field.below(from), -100.0), (field.above(from), 100.0)] {
                let expected = first(from + DVec3::Y * rise).map(|fraction| from.y + rise * fraction);
                assert!((found.unwrap_or(1e3) - expected.unwrap_or(1e3)).abs() < 1e-9, "{found:?} {expected:?}");
            }

            let region = Bounds::around([from, from.lerp(to, 0.2)]);
            let parts = solids.iter().map(|solid| solid.overlap(region)).filter(|it| it.min.cmplt(it.max).all());
            assert_eq!(field.contents(&region).solid, parts.fold(Bounds::EMPTY, Bounds::union));
        }
    }
    assert!((500..1900).contains(&blocked), "{blocked}");
}

#[test]
fn nodes_that_are_not_a_tree_are_refused() {
    let groups = |firsts: &[u32]| -> Vec<_> {
        firsts.iter().flat_map(|&first| [Node(first)].into_iter().chain([Node::FREE; 7])).collect()
    };
    let error = |nodes: &[Node]| Octree::new(nodes).unwrap_err();
    assert_eq!(error(&[Node::FREE; 9]), OctreeError::Count(9));
    assert_eq!(error(&groups(&[1])), OctreeError::Children(0));
    assert_eq!(error(&groups(&[1, 1])), OctreeError::Children(8));
    assert_eq!(error(&groups(&[2, 2, 0])), OctreeError::Children(8));
    assert_eq!(error(&groups(&(1..20).chain([0]).collect::<Vec<_>>())), OctreeError::Depth(120));
}
