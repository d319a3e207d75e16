use glam::{DVec3, dvec3};
use rand::RngExt;

use super::*;
use crate::budget::Budget;
use crate::query::{PathOutcome, PathQuery, find_path};
use crate::random::seeded;
use crate::space::{Filter, Space};

/// Geometry under construction.
#[derive(Default)]
pub(crate) struct Sketch(Vec<[DVec3; 3]>);

impl Sketch {
    /// A plan with one letter for each square unit, X across and Z down.
    ///
    /// `.` is floor at height 0, and a digit is floor that many steps of 0.3 higher. `#` is a wall and `|` a thin
    /// mast. `_` has a ceiling at 1.5, and `^` an upper floor at 3. A space is nothing.
    pub(crate) fn drawn(rows: &[&str]) -> Self {
        let mut sketch = Self::default();
        for (row, z) in rows.iter().zip(0..) {
            for (letter, x) in row.chars().zip(0..).filter(|&(letter, _)| letter != ' ') {
                let at = |across, up, down| dvec3(f64::from(x) + across, up, f64::from(z) + down);
                let floor = letter.to_digit(10).map_or(0.0, |steps| 0.3 * f64::from(steps));
                sketch.block(at(0.0, -0.5, 0.0), at(1.0, floor, 1.0));
                match letter {
                    '#' => sketch.block(at(0.0, 0.0, 0.0), at(1.0, 2.5, 1.0)),
                    '|' => sketch.block(at(0.45, 0.0, 0.45), at(0.55, 8.0, 0.55)),
                    '_' => sketch.block(at(0.0, 1.5, 0.0), at(1.0, 1.7, 1.0)),
                    '^' => sketch.block(at(0.0, 2.8, 0.0), at(1.0, 3.0, 1.0)),
                    _ => {}
                }
            }
        }
        sketch
    }

    /// Ground over `side` by `side` squares of `step` units, with `height` at each corner.
    fn area_type(side: u32, step: f64, height: impl Fn(f64, f64) -> f64) -> Self {
        let mut sketch = Self::default();
        for (x, z) in (0..side).flat_map(|x| (0..side).map(move |z| (x, z))) {
            let corners = [(x, z), (x, z + 1), (x + 1, z + 1), (x + 1, z)];
            let corners = corners.map(|(x, z)| (f64::from(x) * step, f64::from(z) * step));
            sketch.quad(corners.map(|(x, z)| dvec3(x, height(x, z), z)));
        }
        sketch
    }

    fn quad(&mut self, [a, b, c, d]: [DVec3; 4]) {
        self.0.extend([[a, b, c], [a, c, d]]);
    }

    fn block(&mut self, low: DVec3, high: DVec3) {
        let ring =
            |y| [(low.x, low.z), (low.x, high.z), (high.x, high.z), (high.x, low.z)].map(|(x, z)| dvec3(x, y, z));
        let (bottom, top) = (ring(low.y), ring(high.y));
        self.quad(top);
        self.quad([bottom[3], bottom[2], bottom[1], bottom[0]]);
        for (this, next) in [(0, 1), (1, 2), (2, 3), (3, 0)] {
            self.quad([bottom[this], bottom[next], top[next], top[this]]);
        }
    }

    fn map(self, change: impl Fn([DVec3; 3]) -> [DVec3; 3]) -> Self {
        Self(self.0.into_iter().map(change).collect())
    }

    fn model(&self) -> Triangles {
        let indices = (0..self.0.len() as u32).map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner));
        Triangles::new(self.0.as_flattened().to_vec(), indices.collect()).unwrap()
    }

    pub(crate) fn bake(&self, settings: &Settings) -> Result<Mesh, BakeError> {
        bake(&self.model(), settings)
    }

    pub(crate) fn tiles(&self, settings: &Settings) -> Result<Vec<Tile>, BakeError> {
        bake_tiles(&self.model(), settings)
    }
}

fn floors(mesh: &Mesh, x: f64, z: f64) -> Vec<f64> {
    mesh.heights(dvec3(x, 0.0, z)).into_iter().map(|height| (height * 10.0).round() / 10.0).collect()
}

fn outcome(mesh: &Mesh, start: DVec3, goal: DVec3) -> PathOutcome {
    let query = PathQuery::new(start, goal, mesh.default_snap());
    find_path(mesh, &query, &Filter::default(), &mut Budget::unlimited()).unwrap().outcome
}

#[test]
fn the_mesh_keeps_the_agents_radius_from_edges() {
    let mesh = Sketch::drawn(&["........"; 6]).bake(&Settings::DECK).unwrap();
    let bounds = mesh.components()[0].bounds;
    for margin in [bounds.min.x, bounds.min.z, 8.0 - bounds.max.x, 6.0 - bounds.max.z] {
        assert!((0.6..0.8).contains(&margin), "{bounds:?}");
    }
    assert_eq!(floors(&mesh, 4.0, 3.0), [0.0]);
}

#[test]
fn a_low_ceiling_takes_the_floor_away_and_a_high_one_does_not() {
    let mesh = Sketch::drawn(&["....____....^^^^"; 4]).bake(&Settings::DECK).unwrap();
    assert_eq!(floors(&mesh, 6.0, 2.0), [1.7]);
    assert_eq!(floors(&mesh, 14.0, 2.0), [0.0, 3.0]);
}

#[test]
fn a_step_is_climbed_only_if_it_is_low_enough() {
    for (plan, top, expected) in [("....1111", 0.3, PathOutcome::Complete), ("....2222", 0.6, PathOutcome::Unreachable)]
    {
        let mesh = Sketch::drawn(&[plan; 4]).bake(&Settings::DECK).unwrap();
        assert_eq!(outcome(&mesh, dvec3(2.0, 0.0, 2.0), dvec3(6.0, top, 2.0)), expected);
    }
}

#[test]
fn a_slope_is_ground_up_to_the_steepest_allowed() {
    let ramp = |rise| Sketch::area_type(1, 10.0, |x, _| x * rise).bake(&Settings::default()).err();
    assert_eq!((ramp(1.0), ramp(1.05)), (None, Some(BakeError::NothingWalkable)));
}

#[test]
fn a_wall_without_thickness_divides_the_floor_wherever_it_stands() {
    for x in (20..60).map(|step| f64::from(step) * 0.15) {
        let mut sketch = Sketch::area_type(1, 12.0, |_, _| 0.0);
        sketch.quad([dvec3(x, 0.0, 0.0), dvec3(x, 3.0, 0.0), dvec3(x, 3.0, 12.0), dvec3(x, 0.0, 12.0)]);
        assert_eq!(sketch.bake(&Settings::DECK).unwrap().components().len(), 2, "{x}");
    }
}

#[test]
fn wrong_winding_leaves_only_undersides() {
    let inside_out = |sketch: Sketch| sketch.map(|[a, b, c]| [c, b, a]).bake(&Settings::DECK);
    assert_eq!(inside_out(Sketch::area_type(1, 8.0, |_, _| 0.0)).err(), Some(BakeError::NothingWalkable));
    let mut hull = Sketch::default();
    hull.block(dvec3(0.0, -4.0, 0.0), dvec3(8.0, 0.0, 8.0));
    assert_eq!(floors(&hull.bake(&Settings::DECK).unwrap(), 4.0, 4.0), [0.0]);
    assert_eq!(floors(&inside_out(hull).unwrap(), 4.0, 4.0), [-4.0]);
}

#[test]
fn hills_far_from_the_origin_are_followed_closely() {
    let height = |x: f64, z: f64| (x / 3.0).sin() + (z / 3.0).cos();
    let offset = dvec3(-200_000.0, 9000.0, 50_000.0);
    let sketch = Sketch::area_type(70, 1.0, height).map(|corners| corners.map(|corner| corner + offset));
    let mesh = sketch.bake(&Settings::default()).unwrap();
    assert_eq!(mesh.components().len(), 1);
    let mut rng = seeded(1);
    for _ in 0..2000 {
        let (x, z) = (rng.random_range(2.0..68.0), rng.random_range(2.0..68.0));
        let found = mesh.heights(offset + dvec3(x, 0.0, z));
        assert!(found.len() == 1 && (found[0] - offset.y - height(x, z)).abs() < 0.6, "{x} {z}: {found:?}");
    }
}

#[test]
fn a_large_floor_is_tiled_without_gaps_or_seams() {
    let mut sketch = Sketch::area_type(1, 170.0, |_, _| 0.0);
    let mut rng = seeded(2);
    let mut point = || dvec3(rng.random_range(5.0..165.0), 0.0, rng.random_range(5.0..165.0));
    let posts: Vec<_> = (0..150).map(|_| point()).collect();
    for &post in &posts {
        sketch.block(post - 0.2, post + dvec3(0.2, 3.0, 0.2));
    }
    let mesh = sketch.bake(&Settings::default()).unwrap();
    assert_eq!(mesh.components().len(), 1);
    assert!(posts.iter().all(|&post| mesh.heights(post).is_empty()));
    for point in (0..5000).map(|_| point()).filter(|point| posts.iter().all(|post| post.distance(*point) > 2.0)) {
        assert_eq!(floors(&mesh, point.x, point.z), [0.0], "{point}");
    }
    assert_eq!(outcome(&mesh, dvec3(2.0, 0.0, 2.0), dvec3(168.0, 0.0, 168.0)), PathOutcome::Complete);
}

#[test]
fn a_spiral_ramp_is_walked_from_bottom_to_top() {
    for (inner, outer, pitch) in (0..60).map(|n| (f64::from(n % 4), 5.0 + f64::from(n / 4), 3.0 + f64::from(n % 3))) {
        let point = |step: u32, radius: f64| {
            let turns = f64::from(step) / 32.0;
            let (sin, cos) = (turns * std::f64::consts::TAU).sin_cos();
            dvec3(radius * sin, turns * pitch, radius * cos)
        };
        let mut sketch = Sketch::default();
        for step in 0..96 {
            sketch.quad([point(step, inner), point(step, outer), point(step + 1, outer), point(step + 1, inner)]);
        }
        let mesh = sketch.bake(&Settings::default()).unwrap();
        let (bottom, top) = (point(3, outer - 1.5), point(93, outer - 1.5));
        assert_eq!(outcome(&mesh, bottom, top), PathOutcome::Complete, "{inner} {outer} {pitch}");
    }
}

#[test]
fn absurd_models_are_refused_before_any_work() {
    let error = |sketch: Sketch| sketch.bake(&Settings::DECK).err().unwrap();
    let flat = |side| Sketch::area_type(1, side, |_, _| 0.0);
    assert_eq!(error(flat(600.0)), BakeError::TooWide { width: 4001, depth: 4001 });
    assert!(matches!(error(flat(1e9)), BakeError::TooWide { .. }));
    assert_eq!(error(Sketch::area_type(1, 10.0, |x, _| x * 100.0)), BakeError::TooTall(10_001));
    assert!(matches!(error(flat(10.0).map(|corners| corners.map(|corner| corner + 5e6))), BakeError::TooFar(_)));
    assert_eq!(error(Sketch(flat(500.0).0.repeat(100))), BakeError::TooIntricate);
    for speck in [0.0, 1.0] {
        assert_eq!(error(flat(speck)), BakeError::NothingWalkable);
    }
    assert!(matches!(flat(10.0).bake(&Settings { cell_size: 0.0, ..Settings::DECK }), Err(BakeError::Settings(_))));
}

#[test]
fn heaps_of_random_triangles_bake() {
    let mut rng = seeded(3);
    for heap in 0..60 {
        let mut sketch = Sketch::area_type(1, 20.0, |_, _| 0.0);
        let mut point = || dvec3(rng.random_range(0.0..20.0), rng.random_range(0.0..6.0), rng.random_range(0.0..20.0));
        sketch.0.extend((0..heap).map(|_| [point(), point(), point()]));
        let error = sketch.bake(&Settings { agent_radius: 0.3 * f64::from(heap % 3), ..Settings::default() }).err();
        assert_eq!(error, None, "{heap}");
    }
}

#[test]
fn a_panic_in_the_builder_becomes_an_error() {
    assert_eq!(guarded::<()>(|| panic!("lost")), Err(BakeError::Failed("lost".to_owned())));
}
