//! World of Warcraft collision models, as the emulators' extractors save them.
//!
//! The emulators number their versions independently, so the layout is told from the tags and not from the magic.

#[cfg(test)]
mod tests;
pub(crate) mod write;

use std::ops::Range;

use glam::{DVec2, DVec3, UVec2, Vec3Swizzles, uvec2};
use waypost_engine::bake::{Triangles, TrianglesError};
use waypost_engine::collision::{Liquid, Model, Sheet};
use waypost_engine::frame::{Frame, GameVec};
use waypost_engine::geometry::Bounds;

pub use self::write::write;
use crate::ReadError;
use crate::binary::Cursor;

const BOX_SIZE: usize = 24;
/// A group's box, flags and id.
const GROUP_HEAD_SIZE: usize = BOX_SIZE + 8;
/// Three floats or three indices.
const RECORD_SIZE: usize = 12;
const M2_FLAG: u32 = 1;

/// The side of a liquid's cell, which is that of the terrain's.
const LIQUID_CELL: f64 = 1600.0 / 3.0 / 128.0;
/// A cell with all of these flags is dry.
const DRY: u8 = 0x0F;

/// Reads a model's triangles in the engine's frame, facing out of the solid.
///
/// M2 models are stored inside out. Newer files say whether they are one. For the rest, `.m2` or `.wmo` in the name
/// `file` decides, and failing that their content.
pub fn read(file: &str, bytes: &[u8]) -> Result<Triangles, ReadError> {
    let Stored { vertices, mut triangles, says_m2, looks_like_m2, .. } = Stored::read(file, bytes)?;
    if says_m2.or_else(|| is_named_m2(file)).unwrap_or(looks_like_m2) {
        triangles.iter_mut().for_each(|triangle| triangle.reverse());
    }
    Triangles::new(vertices, triangles).map_err(|cause| ReadError::new(file, cause))
}

/// Reads a model for collision, with its liquids, in the engine's axes.
pub fn read_model(file: &str, bytes: &[u8]) -> Result<Model, ReadError> {
    let Stored { vertices, triangles, sheets, says_m2, .. } = Stored::read(file, bytes)?;
    let vertices = vertices.iter().map(|vertex| vertex.as_vec3()).collect();
    let mut model = Model::new(vertices, triangles).map_err(|cause| ReadError::new(file, cause))?;
    (model.sheets, model.is_prop) = (sheets, says_m2 == Some(true));
    Ok(model)
}

/// Whether a model holds any liquid. It is far quicker than [`read_model`].
pub(crate) fn has_liquid(file: &str, bytes: &[u8]) -> Result<bool, ReadError> {
    Stored::read(file, bytes).map(|model| !model.sheets.is_empty())
}

fn is_named_m2(file: &str) -> Option<bool> {
    let name = file.rsplit(['/', '\\']).next()?.to_ascii_lowercase();
    name.rsplit('.').find_map(|part| match part {
        "m2" => Some(true),
        "wmo" => Some(false),
        _ => None,
    })
}

#[derive(Default)]
struct Stored {
    vertices: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
    sheets: Vec<Sheet>,
    says_m2: Option<bool>,
    looks_like_m2: bool,
    /// The oldest files number the kinds of liquid from 0.
    counts_liquids_from_0: bool,
}

impl Stored {
    fn read(file: &str, bytes: &[u8]) -> Result<Self, ReadError> {
        let mut cursor = Cursor::new(file, bytes);
        if !bytes.starts_with(b"VMAP") {
            return Err(cursor.error("it is not a vmap model, which starts with \"VMAP\""));
        }
        let mut model =
            Self { counts_liquids_from_0: cursor.take(8, "the version")?.ends_with(b"3.0"), ..Self::default() };
        expect(&mut cursor, "WMOD")?;
        cursor.u32("the header's size")?;
        let has_flags = cursor.rest().len() == 8 || has_tag(&cursor, 8, "GMOD");
        model.says_m2 =
            has_flags.then(|| cursor.u32("the model's flags")).transpose()?.map(|flags| flags & M2_FLAG != 0);
        let root_id = cursor.u32("the root id")?;
        if cursor.rest().is_empty() {
            return Ok(model);
        }

        expect(&mut cursor, "GMOD")?;
        let groups = cursor.count(GROUP_HEAD_SIZE, "the number of groups")?;
        model.looks_like_m2 = root_id == 0 && groups == 1 && cursor.rest().starts_with(&[0; BOX_SIZE]);
        for _ in 0..groups {
            model.add_group(&mut cursor)?;
        }
        skip_tree(&mut cursor, "GBIH").map(|()| model)
    }

    fn add_group(&mut self, cursor: &mut Cursor) -> Result<(), ReadError> {
        cursor.take(GROUP_HEAD_SIZE, "a group's header")?;
        let (first_vertex, first_triangle) = (self.vertices.len(), self.triangles.len());
        let vertex_count = chunk(cursor, "VERT", "the number of vertices")?;
        if vertex_count == 0 {
            return Ok(());
        }
        if first_vertex + vertex_count > Triangles::MAX_VERTICES {
            return Err(cursor.error(TrianglesError::TooManyVertices));
        }
        for _ in 0..vertex_count {
            self.vertices.push(Frame::ZUp.to_engine(GameVec(cursor.vec3("a vertex")?.as_dvec3())));
        }

        let triangle_count = chunk(cursor, "TRIM", "the number of triangles")?;
        if self.triangles.len() + triangle_count > Triangles::MAX_COUNT {
            return Err(cursor.error(TrianglesError::TooMany));
        }
        for _ in 0..triangle_count {
            let triangle = [cursor.u32("an index")?, cursor.u32("an index")?, cursor.u32("an index")?];
            if triangle.iter().any(|&index| index as usize >= vertex_count) {
                return Err(cursor.error(TrianglesError::MissingVertex(self.triangles.len())));
            }
            self.triangles.push(triangle.map(|index| index + first_vertex as u32));
        }
        skip_tree(cursor, "MBIH")?;
        expect(cursor, "LIQU")?;
        // Some extractors state a size that is four bytes short.
        if cursor.u32("the liquid's size")? != 0 {
            let room = Bounds::around(self.vertices[first_vertex..].iter().copied());
            self.add_liquid(cursor, room, first_triangle as u32..self.triangles.len() as u32)?;
        }
        Ok(())
    }

    /// The file's columns run along the engine's z, and its rows along x.
    fn add_liquid(&mut self, cursor: &mut Cursor, bounds: Bounds, room: Range<u32>) -> Result<(), ReadError> {
        let (columns, rows) = (cursor.u32("the liquid's width")?, cursor.u32("the liquid's length")?);
        let corner = cursor.vec3("the liquid's corner")?.as_dvec3().yx();
        let liquid = liquid_of(cursor.u32("the liquid's type")?.saturating_add(self.counts_liquids_from_0.into()));
        let cells = (columns as usize).saturating_mul(rows as usize);
        // A liquid without cells has one height in some versions, and a line of them in others.
        let ends_after_one = has_tag(cursor, 4, "GBIH") || has_tag(cursor, 4 + GROUP_HEAD_SIZE, "VERT");
        let count =
            if cells == 0 && ends_after_one { 1 } else { (columns as usize + 1).saturating_mul(rows as usize + 1) };
        let levels = cursor.floats(count, "the liquid's heights")?;
        let is_wet = cursor.take(cells, "the liquid's flags")?.iter().map(|flags| flags & DRY != DRY).collect();
        let (cell, count) = (DVec2::splat(LIQUID_CELL), uvec2(rows, columns));
        let sheet = Sheet { liquid, corner, cell, count, levels, is_wet, room, bottom: bounds.min.y };
        self.sheets.push(if cells > 0 {
            sheet
        } else {
            // It fills its whole group.
            let (corner, cell, levels) = (bounds.min.xz(), (bounds.max - bounds.min).xz(), vec![sheet.levels[0]; 4]);
            Sheet { corner, cell, count: UVec2::ONE, levels, is_wet: vec![true], ..sheet }
        });
        Ok(())
    }
}

fn has_tag(cursor: &Cursor, ahead: usize, tag: &str) -> bool {
    cursor.rest().get(ahead..).is_some_and(|rest| rest.starts_with(tag.as_bytes()))
}

pub(crate) fn expect(cursor: &mut Cursor, tag: &str) -> Result<(), ReadError> {
    if cursor.eat(tag.as_bytes()) {
        return Ok(());
    }
    let left = cursor.rest().len();
    Err(cursor.error(format_args!("cut short or damaged: \"{tag}\" is missing, {left} bytes from the end")))
}

/// Opens a chunk of records and returns how many it has.
fn chunk(cursor: &mut Cursor, tag: &str, what: &str) -> Result<usize, ReadError> {
    expect(cursor, tag)?;
    cursor.u32("a chunk's size")?;
    cursor.count(RECORD_SIZE, what)
}

pub(crate) fn skip_tree(cursor: &mut Cursor, tag: &str) -> Result<(), ReadError> {
    expect(cursor, tag)?;
    cursor.take(BOX_SIZE, "a tree's box")?;
    for what in ["the size of a tree", "the number of objects in a tree"] {
        let words = cursor.count(4, what)?;
        cursor.records::<4>(words, "a tree")?;
    }
    Ok(())
}

/// The first twenty entries of the client's table go round water, ocean, magma and slime.
fn liquid_of(entry: u32) -> Liquid {
    match entry {
        1..=20 if entry % 4 == 3 => Liquid::Lava,
        4 | 8 | 12 | 20 | 21 => Liquid::Slime,
        _ => Liquid::Water,
    }
}
