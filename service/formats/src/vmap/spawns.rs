//! `.vmtree` and `.vmtile` files: which model stands where.
//!
//! The magics of the server families overlap, so a tile's layout is the one that reads it to its last byte.

use glam::{DAffine3, DMat3, DVec3, EulerRot, dvec3};
use waypost_engine::geometry::Bounds;

use super::HALF_WORLD;
use crate::ReadError;
use crate::binary::Cursor;
use crate::vmo::{expect, skip_tree};

/// A spawn with the narrowest flags, no box and no name.
const LEAST_SPAWN_SIZE: usize = 2 + 4 + 28 + 4;
const MAX_NAME: usize = 500;
/// Further from the middle of the grid than any real spawn.
const REACH: f64 = 1e6;
/// Stored boxes can be this much too small.
const BOX_SLACK: f64 = 0.02;
/// From the game's axes to the engine's.
const TO_ENGINE: DMat3 = DMat3::from_cols(DVec3::Z, DVec3::X, DVec3::Y);

/// One placed model, in the engine's frame.
pub(super) struct Spawn {
    id: u32,
    pub(super) name: String,
    pub(super) is_m2: bool,
    /// From the model's frame, in the engine's axes.
    pub(super) to_world: DAffine3,
    pub(super) bounds: Option<Bounds>,
}

impl Spawn {
    /// Equal for its copies in different tiles.
    pub(super) fn identity(&self) -> (u32, [u64; 3]) {
        (self.id, self.to_world.translation.to_array().map(f64::to_bits))
    }
}

#[derive(Clone, Copy)]
struct Layout {
    /// Whether the flags and the name set are a byte each.
    is_narrow: bool,
    /// Whether its place in the tree follows each spawn.
    has_slot: bool,
    /// The flags of an M2, of one that has a box, and of one that is no solid but only there for making meshes.
    flags: [u32; 3],
}

const CLASSIC: Layout = Layout { is_narrow: false, has_slot: true, flags: [1, 4, 0] };
const MASTER: Layout = Layout { is_narrow: false, has_slot: false, flags: [1, 2, 0] };
const NARROW: Layout = Layout { is_narrow: true, ..MASTER };
/// Here the model's own file says whether it is an M2.
const LATEST: Layout = Layout { flags: [0, 1, 4], ..NARROW };

/// The spawns that the tree holds itself, as that of a map without tiles does.
pub(super) fn read_tree(file: &str, bytes: &[u8]) -> Result<Vec<Spawn>, ReadError> {
    let mut cursor = Cursor::new(file, bytes);
    read_magic(&mut cursor)?;
    if cursor.rest().starts_with(b"NODE") {
        skip_tree(&mut cursor, "NODE")?;
        return Ok(Vec::new());
    }
    let is_tiled = cursor.u8("whether it has tiles")? != 0;
    skip_tree(&mut cursor, "NODE")?;
    expect(&mut cursor, "GOBJ")?;
    if is_tiled && cursor.rest().is_empty() {
        return Ok(Vec::new());
    }
    let to_the_end = |layout: Layout| {
        let mut cursor = cursor.clone();
        let mut spawns = Vec::from_iter(layout.read(&mut cursor)?);
        while !cursor.rest().is_empty() {
            spawns.extend(layout.read(&mut cursor)?);
        }
        Ok(spawns)
    };
    to_the_end(Layout { has_slot: false, ..CLASSIC }).or_else(|error: ReadError| to_the_end(CLASSIC).map_err(|_| error))
}

pub(super) fn read_tile(file: &str, bytes: &[u8]) -> Result<Vec<Spawn>, ReadError> {
    let mut cursor = Cursor::new(file, bytes);
    let magic = read_magic(&mut cursor)?;
    let count = cursor.count(LEAST_SPAWN_SIZE, "the number of spawns")?;
    let whole = |layout: Layout| {
        let mut cursor = cursor.clone();
        let spawns = (0..count).filter_map(|_| layout.read(&mut cursor).transpose()).collect::<Result<Vec<_>, _>>()?;
        cursor.end().map(|()| spawns)
    };
    if (&b"VMAP_4.E"[..]..=&b"VMAP_4.Z"[..]).contains(&magic) {
        return whole(LATEST);
    }
    whole(CLASSIC).or_else(|error| whole(MASTER).or_else(|_| whole(NARROW)).map_err(|_| error))
}

fn read_magic<'a>(cursor: &mut Cursor<'a>) -> Result<&'a [u8], ReadError> {
    if !cursor.rest().starts_with(b"VMAP") {
        return Err(cursor.error("it is not a vmap file, which starts with \"VMAP\""));
    }
    cursor.take(8, "the version")
}

impl Layout {
    /// `None` for a spawn that is no solid.
    fn read(self, cursor: &mut Cursor) -> Result<Option<Spawn>, ReadError> {
        let flags =
            if self.is_narrow { cursor.u8("a spawn's flags")?.into() } else { cursor.u32("a spawn's flags")? };
        let [is_m2, has_box, is_for_meshes] = self.flags.map(|flag| flags & flag != 0);
        cursor.take(if self.is_narrow { 1 } else { 2 }, "a spawn's name set")?;
        let id = cursor.u32("a spawn's id")?;
        let position = point(cursor, "a spawn's position")?;
        let angles = point(cursor, "a spawn's rotation")?.map(f64::to_radians);
        let scale = f64::from(cursor.f32("a spawn's scale")?);
        let corners =
            has_box.then(|| Ok([point(cursor, "a spawn's box")?, point(cursor, "a spawn's box")?])).transpose()?;
        let length = cursor.u32("the length of a model's name")? as usize;
        if !(1..=MAX_NAME).contains(&length) || !scale.is_finite() {
            return Err(
                cursor.error(format_args!("damaged: spawn {id} has a scale of {scale} and a name of {length} bytes"))
            );
        }
        let name = String::from_utf8_lossy(cursor.take(length, "a model's name")?).trim_end_matches('\0').to_owned();
        cursor.take(if self.has_slot { 4 } else { 0 }, "a spawn's place in the tree")?;

        // The files have a frame of their own, which is the game's turned half round about the grid's corner.
        let turned = DMat3::from_diagonal(dvec3(-1.0, -1.0, 1.0));
        let from_stored = DAffine3::from_mat3(TO_ENGINE)
            * DAffine3::from_mat3_translation(turned, dvec3(HALF_WORLD, HALF_WORLD, 0.0));
        let rotation = DMat3::from_euler(EulerRot::ZYX, angles.y, angles.x, angles.z);
        let to_world =
            from_stored * DAffine3::from_mat3_translation(rotation * scale * TO_ENGINE.transpose(), position);
        let bounds =
            corners.map(|corners| Bounds::around(corners.map(|it| from_stored.transform_point3(it))).grown(BOX_SLACK));
        Ok((!is_for_meshes).then_some(Spawn { id, name, is_m2, to_world, bounds }))
    }
}

fn point(cursor: &mut Cursor, what: &str) -> Result<DVec3, ReadError> {
    let point = cursor.vec3(what)?.as_dvec3();
    if point.abs().cmple(DVec3::splat(REACH)).all() {
        Ok(point)
    } else {
        Err(cursor.error(format_args!("damaged: {what} is {point}")))
    }
}
