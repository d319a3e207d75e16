//! A model made of boxes, and where one can stand on it, worked out without any mesh. Y is up.

use waypost_client::glam::{Vec2, Vec3, Vec3Swizzles, vec3};

pub(super) const NAME: &str = "barge.obj";
pub(super) const GANGWAYS: [Vec3; 2] = [vec3(0.0, 1.0, -3.8), vec3(3.0, 1.0, 3.8)];
/// Wide enough to stand on, and out of reach.
pub(super) const CABIN_ROOF: Vec3 = vec3(-5.0, 4.0, 0.0);

const HULL: [Vec3; 2] = [vec3(-10.0, 0.0, -5.0), vec3(10.0, 1.0, 5.0)];
/// A cabin, a wall, a mast, a crate, and a beam too low to pass under.
const OBSTACLES: [[Vec3; 2]; 5] = [
    [vec3(-7.0, 1.0, -2.0), vec3(-3.0, 4.0, 2.0)],
    [vec3(-0.5, 1.0, -0.2), vec3(4.0, 3.5, 0.2)],
    [vec3(6.5, 1.0, -0.4), vec3(7.3, 9.0, 0.4)],
    [vec3(3.0, 1.0, -5.0), vec3(4.0, 1.9, -3.0)],
    [vec3(6.0, 2.4, 3.0), vec3(7.0, 2.7, 5.0)],
];
/// The agent's radius of 0.6, less what cells and simplified outlines may take from it.
const CLEARANCE: f32 = 0.25;

pub(super) fn obj() -> String {
    const FACES: [[usize; 4]; 6] = [[0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5], [0, 2, 3, 1], [4, 5, 7, 6]];
    let mut text = String::new();
    for (index, ends) in OBSTACLES.iter().chain([&HULL]).enumerate() {
        for corner in 0..8 {
            text += &format!("v {} {} {}\n", ends[corner & 1].x, ends[corner >> 1 & 1].y, ends[corner >> 2].z);
        }
        for [a, b, c, d] in FACES.map(|face| face.map(|corner| 8 * index + corner + 1)) {
            text += &format!("f {a} {b} {c} {d}\n");
        }
    }
    text
}

/// Whether a passenger at `point` is on the hull's top, clear of its edge and of every obstacle.
pub(super) fn can_stand_at(point: Vec3) -> bool {
    let plan = point.xz();
    let inside = (plan - HULL[0].xz()).min(HULL[1].xz() - plan).cmpge(Vec2::splat(CLEARANCE)).all();
    let is_clear = |[low, high]: &[Vec3; 2]| plan.distance(plan.clamp(low.xz(), high.xz())) >= CLEARANCE;
    inside && (point.y - HULL[1].y).abs() <= 0.2 && OBSTACLES.iter().all(is_clear)
}

pub(super) fn can_walk(from: Vec3, to: Vec3) -> bool {
    let steps = (from.distance(to) / CLEARANCE) as u16 + 1;
    (0..=steps).all(|step| can_stand_at(from.lerp(to, f32::from(step) / f32::from(steps))))
}
