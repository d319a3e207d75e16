//! `.map` files: a zone's own triangles and, from version 2, its placed models and terrain tiles.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, EulerRot, Vec3, vec3};
use rustc_hash::FxHashMap;
use waypost_engine::collision::{Deferred, Element, Model, Placement, Scene};

use crate::ReadError;
use crate::binary::Cursor;

pub(super) const VERSION_1: [u8; 4] = [0, 0, 0, 1];
pub(super) const VERSION_2: [u8; 4] = [0, 0, 0, 2];
/// The largest real zone inflates to 11 MB.
const MAX_INFLATED_MIB: u64 = 128;
/// From the server's axes to the engine's.
const TO_ENGINE: DMat3 = DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::Y);
/// Placed models have x and y the other way round.
const EXCHANGED: DMat3 = DMat3::from_cols(DVec3::Z, DVec3::X, DVec3::Y);

/// Whether a file that starts with `head` is a zone's collision map.
pub fn recognises_map(head: &[u8]) -> bool {
    head.starts_with(&VERSION_1) || head.starts_with(&VERSION_2)
}

/// Reads the solids of a zone.
pub fn read_map(file: &str, bytes: &[u8]) -> Result<Arc<dyn Element>, ReadError> {
    let mut cursor = Cursor::new(file, bytes);
    let mut zone = Zone::default();
    match cursor.array("the version")? {
        VERSION_1 => zone.read_faces(&mut cursor)?,
        VERSION_2 => zone.read_parts(&mut Cursor::new(file, &cursor.inflate(MAX_INFLATED_MIB)?))?,
        _ => return Err(cursor.error("it is not an EQEmu collision map of version 1 or 2")),
    }
    let models = zone.models.into_iter().map(Deferred::ready).collect();
    Ok(Arc::new(Scene::new(models, zone.placements)))
}

#[derive(Default)]
struct Zone {
    models: Vec<Arc<Model>>,
    /// The number of each named model.
    names: FxHashMap<Vec<u8>, usize>,
    placements: Vec<Placement>,
}

/// A placed model's name, position, rotation and scale.
struct Placeable<'a>(&'a [u8], [DVec3; 3]);

impl Zone {
    fn add_model(
        &mut self,
        cursor: &Cursor,
        vertices: Vec<Vec3>,
        triangles: Vec<[u32; 3]>,
    ) -> Result<usize, ReadError> {
        let model = Model::new(vertices, triangles).map_err(|cause| cursor.error(format_args!("damaged: {cause}")))?;
        self.models.push(Arc::new(model));
        Ok(self.models.len() - 1)
    }

    /// Adds triangles that are in the server's axes.
    fn add_own(&mut self, cursor: &Cursor, vertices: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Result<(), ReadError> {
        self.add_model(cursor, vertices, triangles).map(|model| self.place(model, DAffine3::from_mat3(TO_ENGINE)))
    }

    fn place(&mut self, model: usize, to_world: DAffine3) {
        self.placements.extend(Placement::of_box(model as u32, to_world, self.models[model].bounds(), false));
    }

    /// As on the server, an unknown name is passed over.
    fn place_named(&mut self, name: &[u8], to_zone: DAffine3) {
        if let Some(&model) = self.names.get(name) {
            self.place(model, DAffine3::from_mat3(EXCHANGED) * to_zone);
        }
    }

    fn read_faces(&mut self, cursor: &mut Cursor) -> Result<(), ReadError> {
        let faces = cursor.count(52, "the number of faces")?;
        let (nodes, listed) = (cursor.u16("the number of nodes")?, cursor.u32("the length of the list")?);
        let mut vertices = Vec::with_capacity(3 * faces);
        for _ in 0..faces {
            vertices.extend(read_vertices(cursor, 3)?);
            cursor.take(16, "a face's plane")?;
        }
        cursor.take(25 * usize::from(nodes) + 4 * listed as usize, "the tree")?;
        self.add_own(
            cursor,
            vertices,
            (0..faces as u32).map(|face| [0, 1, 2].map(|corner| 3 * face + corner)).collect(),
        )
    }

    fn read_parts(&mut self, cursor: &mut Cursor) -> Result<(), ReadError> {
        let counts = cursor.array::<36>("the counts")?;
        let count = |index: usize| u32::from_le_bytes(counts.as_chunks().0[index]) as usize;
        let [vertices, indices, other_vertices, other_indices, models, placeables, groups, tiles, quads] =
            std::array::from_fn(count);
        let quad_size = cursor.f32("the size of a quad")?;

        let vertices = read_vertices(cursor, vertices)?;
        let indices = cursor.records::<4>(indices, "the indices")?;
        self.add_own(
            cursor,
            vertices,
            indices.as_chunks().0.iter().map(|face| face.map(u32::from_le_bytes)).collect(),
        )?;
        cursor.take(12 * other_vertices + 4 * other_indices, "the triangles that do not collide")?;
        for _ in 0..models {
            self.read_model(cursor)?;
        }
        for _ in 0..placeables {
            let Placeable(name, [position, angles, scale]) = read_placeable(cursor)?;
            let rotation = DMat3::from_euler(EulerRot::ZYX, angles.z, angles.y, angles.x);
            self.place_named(name, DAffine3::from_mat3_translation(DMat3::from_diagonal(scale) * rotation, position));
        }
        for _ in 0..groups {
            self.read_group(cursor)?;
        }
        self.read_tiles(cursor, tiles, quads, quad_size)?;
        cursor.end()
    }

    fn read_model(&mut self, cursor: &mut Cursor) -> Result<(), ReadError> {
        let name = read_name(cursor)?;
        let (vertices, faces) = (cursor.u32("a model's vertex count")?, cursor.u32("a model's triangle count")?);
        let vertices = read_vertices(cursor, vertices as usize)?;
        let colliding =
            cursor.records::<13>(faces as usize, "a model's triangles")?.iter().filter(|face| face[12] != 0);
        let triangles =
            colliding.map(|face| std::array::from_fn(|corner| u32::from_le_bytes(face.as_chunks().0[corner])));
        let model = self.add_model(cursor, vertices, triangles.collect())?;
        self.names.insert(name.to_vec(), model);
        Ok(())
    }

    /// Angles are in degrees here.
    fn read_group(&mut self, cursor: &mut Cursor) -> Result<(), ReadError> {
        let [position, turn, size] = read_vectors(cursor, "a group's placing")?;
        let [tile] = read_vectors(cursor, "a group's tile")?;
        let turn = turn.map(f64::to_radians);
        let tilt = DAffine3::from_rotation_y(turn.y) * DAffine3::from_rotation_x(turn.x);
        let outer = DAffine3::from_translation(tile + position)
            * DAffine3::from_scale(size)
            * DAffine3::from_rotation_z(turn.z);
        for _ in 0..cursor.u32("a group's size")? {
            let Placeable(name, [offset, angles, scale]) = read_placeable(cursor)?;
            let (angles, pivot) = (angles.map(f64::to_radians), DMat3::from_rotation_x(turn.x) * offset);
            let rotation = DMat3::from_euler(EulerRot::ZYX, angles.z, -angles.y, angles.x);
            let own = DAffine3::from_mat3_translation(rotation, pivot - rotation * pivot);
            self.place_named(
                name,
                outer * own * tilt * DAffine3::from_translation(offset) * DAffine3::from_scale(scale),
            );
        }
        Ok(())
    }

    fn read_tiles(&mut self, cursor: &mut Cursor, tiles: usize, quads: usize, size: f32) -> Result<(), ReadError> {
        let (mut vertices, mut triangles) = (Vec::new(), Vec::new());
        for _ in 0..tiles {
            let (is_flat, x, y) =
                (cursor.u8("a tile's kind")? != 0, cursor.f32("a tile's x")?, cursor.f32("a tile's y")?);
            let (count, size, flags, heights) = if is_flat {
                (1, size * quads as f32, &[0][..], vec![cursor.f32("a tile's height")?; 4])
            } else {
                let flags = cursor.take(quads * quads, "a tile's flags")?;
                (quads, size, flags, cursor.floats((quads + 1) * (quads + 1), "a tile's heights")?)
            };
            let first = vertices.len();
            let vertex = |(n, z): (usize, f32)| {
                vec3(x + (n / (count + 1)) as f32 * size, y + (n % (count + 1)) as f32 * size, z)
            };
            vertices.extend(heights.into_iter().enumerate().map(vertex));
            for (quad, _) in flags.iter().enumerate().filter(|(_, flags)| *flags & 1 == 0) {
                let [a, b, c, d] = [0, 1, count + 1, count + 2].map(|step| (first + quad + quad / count + step) as u32);
                triangles.extend([[a, b, c], [b, d, c]]);
            }
        }
        self.add_own(cursor, vertices, triangles)
    }
}

fn read_name<'a>(cursor: &mut Cursor<'a>) -> Result<&'a [u8], ReadError> {
    let length = cursor.rest().iter().position(|&byte| byte == 0).unwrap_or(cursor.rest().len());
    Ok(&cursor.take(length + 1, "a model's name")?[..length])
}

fn read_vertices(cursor: &mut Cursor, count: usize) -> Result<Vec<Vec3>, ReadError> {
    Ok(cursor.floats(3 * count, "the vertices")?.as_chunks().0.iter().copied().map(Vec3::from).collect())
}

pub(super) fn read_vectors<const N: usize>(cursor: &mut Cursor, what: &str) -> Result<[DVec3; N], ReadError> {
    let mut vectors = [DVec3::ZERO; N];
    vectors.iter_mut().try_for_each(|vector| cursor.vec3(what).map(|read| *vector = read.as_dvec3())).map(|()| vectors)
}

fn read_placeable<'a>(cursor: &mut Cursor<'a>) -> Result<Placeable<'a>, ReadError> {
    Ok(Placeable(read_name(cursor)?, read_vectors(cursor, "a placed model")?))
}
