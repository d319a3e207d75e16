//! World of Warcraft collision models, as the emulators' extractors save them.
//!
//! The emulators number their versions independently, so the layout is told from the tags and not from the magic.

#[cfg(test)]
mod tests;
mod write;

use glam::DVec3;
use waypost_engine::bake::{Triangles, TrianglesError};
use waypost_engine::frame::{Frame, GameVec};

pub use self::write::write;
use crate::ReadError;
use crate::binary::Cursor;

const BOX_SIZE: usize = 24;
/// A group's box, flags and id.
const GROUP_HEAD_SIZE: usize = BOX_SIZE + 8;
/// Three floats or three indices.
const RECORD_SIZE: usize = 12;
const M2_FLAG: u32 = 1;

/// Reads a model's triangles in the engine's frame, facing out of the solid.
///
/// M2 models are stored inside out. Newer files say whether they are one. For the rest, `.m2` or `.wmo` in the name
/// `file` decides, and failing that their content.
pub fn read(file: &str, bytes: &[u8]) -> Result<Triangles, ReadError> {
    let mut cursor = Cursor::new(file, bytes);
    if !bytes.starts_with(b"VMAP") {
        return Err(cursor.error("it is not a vmap model, which starts with \"VMAP\""));
    }
    cursor.take(8, "the version")?;
    expect(&mut cursor, "WMOD")?;
    cursor.u32("the header's size")?;
    let has_flags = cursor.rest().len() == 8 || has_tag(&cursor, 8, "GMOD");
    let flags = has_flags.then(|| cursor.u32("the model's flags")).transpose()?;
    let root_id = cursor.u32("the root id")?;
    if cursor.rest().is_empty() {
        return Err(cursor.error(TrianglesError::Empty));
    }

    expect(&mut cursor, "GMOD")?;
    let groups = cursor.count(GROUP_HEAD_SIZE, "the number of groups")?;
    let looks_like_m2 = root_id == 0 && groups == 1 && cursor.rest().starts_with(&[0; BOX_SIZE]);
    let mut model = Model::default();
    for _ in 0..groups {
        model.add_group(&mut cursor)?;
    }
    skip_tree(&mut cursor, "GBIH")?;

    if flags.map(|flags| flags & M2_FLAG != 0).or_else(|| is_named_m2(file)).unwrap_or(looks_like_m2) {
        model.triangles.iter_mut().for_each(|triangle| triangle.reverse());
    }
    Triangles::new(model.vertices, model.triangles).map_err(|cause| cursor.error(cause))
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
struct Model {
    vertices: Vec<DVec3>,
    triangles: Vec<[u32; 3]>,
}

impl Model {
    fn add_group(&mut self, cursor: &mut Cursor) -> Result<(), ReadError> {
        cursor.take(GROUP_HEAD_SIZE, "a group's header")?;
        let first_vertex = self.vertices.len();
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
        skip_liquid(cursor)
    }
}

fn has_tag(cursor: &Cursor, ahead: usize, tag: &str) -> bool {
    cursor.rest().get(ahead..).is_some_and(|rest| rest.starts_with(tag.as_bytes()))
}

fn expect(cursor: &mut Cursor, tag: &str) -> Result<(), ReadError> {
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

fn skip_tree(cursor: &mut Cursor, tag: &str) -> Result<(), ReadError> {
    expect(cursor, tag)?;
    cursor.take(BOX_SIZE, "a tree's box")?;
    for what in ["the size of a tree", "the number of objects in a tree"] {
        let words = cursor.count(4, what)?;
        cursor.records::<4>(words, "a tree")?;
    }
    Ok(())
}

fn skip_liquid(cursor: &mut Cursor) -> Result<(), ReadError> {
    expect(cursor, "LIQU")?;
    // Some extractors state a size that is four bytes short.
    if cursor.u32("the liquid's size")? == 0 {
        return Ok(());
    }
    let (columns, rows) = (cursor.u32("the liquid's width")? as usize, cursor.u32("the liquid's length")? as usize);
    cursor.take(16, "the liquid's corner and type")?;
    let cells = columns.saturating_mul(rows);
    // A liquid without cells has one height in some versions, and a line of them in others.
    let ends_after_one = has_tag(cursor, 4, "GBIH") || has_tag(cursor, 4 + GROUP_HEAD_SIZE, "VERT");
    let heights = if cells == 0 && ends_after_one { 1 } else { (columns + 1).saturating_mul(rows + 1) };
    cursor.records::<4>(heights, "the liquid's heights")?;
    cursor.take(cells, "the liquid's flags")?;
    Ok(())
}
