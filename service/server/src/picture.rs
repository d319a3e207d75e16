//! Drawing a space from above, for the viewer's tiles and `waypost render`.

use std::collections::{HashMap, HashSet};
use std::f32::consts::TAU;
use std::ops::Range;

use clap::ValueEnum;
use glam::{DVec2, DVec3, UVec2, Vec3, dvec2, dvec3, vec3};
use serde::Deserialize;
use waypost_engine::budget::{Budget, Interrupted};
use waypost_engine::collision::{Collision, CollisionError, Liquid};
use waypost_engine::geometry::Bounds;
use waypost_engine::space::{Floor, Space, Surface};

/// Which way a map lies on the page, so that it looks as it does in its game's own maps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Page {
    /// In the engine's frame.
    pub(crate) right: DVec3,
    pub(crate) down: DVec3,
}

impl Page {
    /// A right-handed model or a drawn grid.
    pub(crate) const MODEL: Self = Self { right: DVec3::X, down: DVec3::Z };
    /// x is east and z is north.
    pub(crate) const NORTHWARD: Self = Self { right: DVec3::X, down: DVec3::NEG_Z };
    /// The engine's x is west and its z is north.
    pub(crate) const WESTWARD: Self = Self { right: DVec3::NEG_X, down: DVec3::NEG_Z };

    pub(crate) fn place(self, point: DVec3) -> DVec2 {
        dvec2(point.dot(self.right), point.dot(self.down))
    }

    pub(crate) fn point(self, place: DVec2, height: f64) -> DVec3 {
        self.right * place.x + self.down * place.y + DVec3::Y * height
    }

    /// The top left and bottom right corners.
    pub(crate) fn extent(self, bounds: Bounds) -> (DVec2, DVec2) {
        let (a, b) = (self.place(bounds.min), self.place(bounds.max));
        (a.min(b), a.max(b))
    }
}

/// What decides a floor's colour.
#[derive(Clone, Copy, Debug, Default, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Colouring {
    /// Ground that is joined has one colour, and what the start can reach is green
    #[default]
    Component,
    /// Water, lava, roads and so on
    Surface,
}

/// What to draw.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    pub(crate) page: Page,
    pub(crate) top_left: DVec2,
    /// Game units.
    pub(crate) pixel: f64,
    pub(crate) size: UVec2,
    /// Floors above this are left out. In flight, the height of the slice.
    pub(crate) ceiling: f64,
    pub(crate) colouring: Colouring,
    /// The component to draw in green, with those that links lead to from it. By default, that of the map's example,
    /// which is its largest.
    pub(crate) home: Option<u32>,
}

const MAIN_GROUND: Vec3 = vec3(104.0, 159.0, 140.0);
/// How much of the ground's colour a liquid hides.
const LIQUID_COVER: f32 = 0.6;

/// Any hue but green. The golden ratio keeps components with near numbers far apart.
fn component_colour(component: u32) -> Vec3 {
    let turn = 0.57 + 0.58 * (f64::from(component) * 0.618_033_988_75).fract() as f32;
    let channel = |peak: f32| 152.0 + 40.0 * (TAU * (turn - peak)).cos();
    vec3(channel(0.0), channel(1.0 / 3.0), channel(2.0 / 3.0))
}

/// The component of the floor that `point` stands on.
pub(crate) fn component_at(space: &dyn Space, point: DVec3) -> Option<u32> {
    space.floor_under(point + DVec3::Y * 0.01).map(|floor| floor.component)
}

/// `home`, and the components that can be reached from it by links.
fn reached_from(space: &dyn Space, home: Option<u32>, budget: &mut Budget) -> Result<HashSet<u32>, Interrupted> {
    let mut onward = HashMap::<u32, Vec<u32>>::new();
    for link in space.links() {
        budget.tick(8)?;
        if let (Some(from), Some(to)) = (component_at(space, link.from.point), component_at(space, link.to.point)) {
            onward.entry(from).or_default().push(to);
        }
    }
    let (mut reached, mut next) = (HashSet::new(), Vec::from_iter(home));
    while let Some(component) = next.pop() {
        reached.insert(component);
        next.extend(onward.remove(&component).unwrap_or_default());
    }
    Ok(reached)
}

pub(crate) fn surface_colour(surface: Surface) -> Vec3 {
    match surface {
        Surface::Ground => MAIN_GROUND,
        Surface::Steep => vec3(156.0, 136.0, 116.0),
        Surface::Water => vec3(74.0, 134.0, 208.0),
        Surface::Lava => vec3(224.0, 100.0, 62.0),
        Surface::Slime => vec3(150.0, 190.0, 64.0),
        Surface::Road => vec3(206.0, 194.0, 160.0),
        Surface::Door => vec3(204.0, 150.0, 80.0),
        Surface::Jump | Surface::Teleport | Surface::Lift | Surface::Other | Surface::ZoneLine => {
            vec3(168.0, 128.0, 200.0)
        }
    }
}

/// The liquid that covers `floor`, or that lies under `top` where there is no floor. A damaged file shows none.
fn liquid_over(
    liquids: &Collision,
    top: DVec3,
    floor: Option<Floor>,
    budget: &mut Budget,
) -> Result<Option<Liquid>, Interrupted> {
    let point = floor.map_or(top, |floor| top.with_y(floor.height));
    match liquids.pool(point, budget) {
        Ok(pool) => Ok(pool.filter(|pool| floor.is_none() || pool.covers(point.y)).map(|pool| pool.liquid)),
        Err(CollisionError::Damaged(_)) => Ok(None),
        Err(CollisionError::Interrupted(interrupted)) => Err(interrupted),
    }
}

/// Rows of RGBA pixels.
pub(crate) struct Picture {
    size: UVec2,
    pixels: Vec<[u8; 4]>,
}

impl Picture {
    /// Where there is no floor and no liquid, it is transparent.
    pub(crate) fn of(
        space: &dyn Space,
        liquids: Option<&Collision>,
        window: &Window,
        budget: &mut Budget,
    ) -> Result<Self, Interrupted> {
        let palette = Palette {
            colouring: window.colouring,
            reached: reached_from(space, window.home.or_else(|| component_at(space, space.example()?.0)), budget)?,
            heights: space.bounds().min.y..space.bounds().max.y,
            // From afar, outlines would hide everything else.
            outlines: window.pixel < space.default_snap().radius / 8.0,
        };
        // Each pixel is shaded from its neighbours to the left and above, so rows start one early.
        let top_of = |column: u32, row: f64| {
            window
                .page
                .point(window.top_left + dvec2(f64::from(column) - 0.5, row + 0.5) * window.pixel, window.ceiling)
        };
        let row_at = |row: f64, budget: &mut Budget| {
            budget.tick(4 * window.size.x)?;
            let floor = |column| space.floor_under(top_of(column, row));
            Ok((0..=window.size.x).map(floor).collect::<Vec<_>>())
        };
        let mut above = row_at(-1.0, budget)?;
        let mut pixels = Vec::new();
        for row in 0..window.size.y {
            let floors = row_at(row.into(), budget)?;
            for ((pair, &above), column) in floors.windows(2).zip(&above[1..]).zip(1..) {
                let ground = pair[1].map(|floor| palette.shade(floor, [pair[0], above], window.pixel));
                let liquid = liquids.map(|liquids| liquid_over(liquids, top_of(column, row.into()), pair[1], budget));
                pixels.push(
                    match (ground, liquid.transpose()?.flatten().map(|liquid| surface_colour(liquid.into()))) {
                        (Some(ground), Some(liquid)) => opaque(ground.lerp(liquid, LIQUID_COVER)),
                        (Some(ground), None) => opaque(ground),
                        (None, Some(liquid)) => opaque(liquid * LIQUID_COVER),
                        (None, None) => [0; 4],
                    },
                );
            }
            above = floors;
        }
        Ok(Self { size: window.size, pixels })
    }

    pub(crate) fn fill_background(&mut self, colour: Vec3) {
        self.pixels.iter_mut().filter(|pixel| pixel[3] == 0).for_each(|pixel| *pixel = opaque(colour));
    }

    /// A line with round, smooth ends, in pixels. Between equal points it is a dot.
    pub(crate) fn stroke(&mut self, from: DVec2, to: DVec2, radius: f64, colour: Vec3) {
        let clamp = |corner: DVec2| corner.clamp(DVec2::ZERO, self.size.as_dvec2()).as_uvec2();
        let (low, high) = (clamp(from.min(to) - radius - 1.0), clamp(from.max(to) + radius + 2.0));
        for (x, y) in (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| (x, y))) {
            let center = dvec2(x.into(), y.into()) + 0.5;
            let along = ((center - from).dot(to - from) / from.distance_squared(to).max(1e-12)).clamp(0.0, 1.0);
            let cover = (radius + 0.5 - center.distance(from.lerp(to, along))).clamp(0.0, 1.0);
            let pixel = &mut self.pixels[(y * self.size.x + x) as usize];
            *pixel = opaque(vec3(pixel[0].into(), pixel[1].into(), pixel[2].into()).lerp(colour, cover as f32));
        }
    }

    pub(crate) fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size.x, self.size.y);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }
}

struct Palette {
    colouring: Colouring,
    reached: HashSet<u32>,
    heights: Range<f64>,
    outlines: bool,
}

impl Palette {
    /// Higher ground is lighter, and slopes are lit from the top left.
    fn shade(&self, floor: Floor, neighbours: [Option<Floor>; 2], pixel: f64) -> Vec3 {
        let colour = match self.colouring {
            Colouring::Surface => surface_colour(floor.surface),
            Colouring::Component if self.reached.contains(&floor.component) => MAIN_GROUND,
            Colouring::Component => component_colour(floor.component),
        };
        let [across, down] = neighbours.map(|other| other.map_or(0.0, |other| (floor.height - other.height) / pixel));
        let light = dvec3(-across, 1.0, -down).normalize().dot(dvec3(-0.5, 0.707, -0.5));
        let span = self.heights.end - self.heights.start;
        let altitude = if span > 0.0 { ((floor.height - self.heights.start) / span).clamp(0.0, 1.0) } else { 0.5 };
        let is_outline = self.outlines && neighbours.iter().flatten().any(|other| other.face != floor.face);
        colour * ((0.5 + 0.55 * light.max(0.0) + 0.3 * altitude) * if is_outline { 0.82 } else { 1.0 }) as f32
    }
}

fn opaque(colour: Vec3) -> [u8; 4] {
    colour.round().as_u8vec3().extend(u8::MAX).to_array()
}
