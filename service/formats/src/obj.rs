//! Wavefront OBJ geometry.
//!
//! Only vertices and faces are read, so materials, normals and texture coordinates may be missing or wrong. The
//! OBJ crates cannot do that, nor name the line of a bad index, nor stop at a size limit.

mod face;
#[cfg(test)]
mod tests;

use std::str::SplitWhitespace;

use glam::DVec3;
use waypost_engine::bake::{Triangles, TrianglesError};

use self::face::Cutter;
use crate::{ReadError, text};

/// Whether a file that starts with `head`, its first 256 bytes, is text. Compilers also write `.obj` files.
pub fn recognises(head: &[u8]) -> bool {
    let is_binary = |letter: char| letter.is_ascii_control() && !letter.is_whitespace() && letter != '\x1a';
    !text::head(head).contains(is_binary)
}

/// Reads the faces of every object in the file, cut into triangles. Y is up.
pub fn read(file: &str, bytes: &[u8]) -> Result<Triangles, ReadError> {
    if !recognises(bytes) {
        return Err(ReadError::new(file, "it is binary, like a compiler's object file, and not Wavefront OBJ text"));
    }
    text::refuse_unmarked_utf16(file, bytes)?;
    let text = text::decode_lossy(bytes);
    let mut lines = text::lines(&text).map(|(number, line)| (number, content(line)));
    let mut model = Model::default();
    while let Some((number, line)) = lines.next() {
        let Some((keyword @ ("v" | "V" | "f" | "F"), mut rest)) = line.split_once(char::is_whitespace) else {
            continue;
        };
        let mut joined = String::new();
        while let Some(start) = rest.strip_suffix('\\') {
            joined.extend([start, " "]);
            rest = lines.next().map_or("", |(_, line)| line);
        }
        if !joined.is_empty() {
            joined.push_str(rest);
            rest = &joined;
        }
        let words = rest.split_whitespace();
        let added =
            if keyword.eq_ignore_ascii_case("v") { model.add_vertex(words) } else { model.add_face(number, words) };
        added.map_err(|cause| ReadError::at_line(file, number, cause))?;
    }
    model.finish(file)
}

/// A line without its comment and margins. Files that were joined have byte order marks in the middle.
fn content(line: &str) -> &str {
    let code = line.split_once('#').map_or(line, |(code, _)| code);
    code.trim_matches(|letter: char| letter.is_whitespace() || matches!(letter, '\u{feff}' | '\x1a' | '\0'))
}

/// What has been read so far. Faces are cut at the end, since they may come before their vertices.
#[derive(Default)]
struct Model {
    vertices: Vec<DVec3>,
    /// The vertices of every face, one face after another.
    corners: Vec<u32>,
    faces: Vec<Face>,
}

struct Face {
    line: usize,
    corner_count: usize,
}

impl Model {
    /// A weight or a colour may follow the three coordinates.
    fn add_vertex(&mut self, mut words: SplitWhitespace) -> Result<(), String> {
        let mut coordinate = || {
            let word = words.next().ok_or("a vertex needs three coordinates")?;
            word.parse().map_err(|_| format!("\"{word:.40}\" is not a number like -12.5"))
        };
        let vertex = DVec3::new(coordinate()?, coordinate()?, coordinate()?);
        if !Triangles::accepts(vertex) {
            return Err(format!("the vertex is not a finite point within {} of the origin", Triangles::MAX_COORDINATE));
        }
        if let Some(word) = words.find(|word| word.parse::<f64>().is_err()) {
            return Err(format!("\"{word:.40}\" follows the vertex, and is not a number"));
        }
        if self.vertices.len() == Triangles::MAX_VERTICES {
            return Err(TrianglesError::TooManyVertices.to_string());
        }
        self.vertices.push(vertex);
        Ok(())
    }

    fn add_face(&mut self, line: usize, words: SplitWhitespace) -> Result<(), String> {
        let first = self.corners.len();
        for word in words {
            self.corners.push(self.vertex_index(word)?);
            // A face makes two triangles fewer than it has corners.
            if self.corners.len() > Triangles::MAX_COUNT + 2 * (self.faces.len() + 1) {
                return Err(TrianglesError::TooMany.to_string());
            }
        }
        let corner_count = self.corners.len() - first;
        if corner_count < 3 {
            return Err(format!("a face needs at least three corners, and this has {corner_count}"));
        }
        self.faces.push(Face { line, corner_count });
        Ok(())
    }

    /// A corner is `vertex/texture/normal`. Vertices count from 1, or back from the latest if negative.
    fn vertex_index(&self, corner: &str) -> Result<u32, String> {
        let number = corner.split_once('/').map_or(corner, |(vertex, _)| vertex);
        let number: i64 = number.parse().map_err(|_| format!("\"{corner:.40}\" is not a vertex number"))?;
        let index = if number < 0 { self.vertices.len() as i64 + number } else { number - 1 };
        u32::try_from(index).map_err(|_| format!("there is no vertex {number}: they count from 1, or back from -1"))
    }

    fn finish(self, file: &str) -> Result<Triangles, ReadError> {
        let mut cutter = Cutter::new(&self.vertices);
        let mut corners = &self.corners[..];
        for &Face { line, corner_count } in &self.faces {
            let face;
            (face, corners) = corners.split_at(corner_count);
            if let Some(&missing) = face.iter().find(|&&index| index as usize >= self.vertices.len()) {
                let number = u64::from(missing) + 1;
                let count = self.vertices.len();
                let cause = format!("there is no vertex {number}: the file has {count}");
                return Err(ReadError::at_line(file, line, cause));
            }
            cutter.cut(face).map_err(|cause| ReadError::at_line(file, line, cause))?;
        }
        let triangles = cutter.into_triangles();
        Triangles::new(self.vertices, triangles).map_err(|cause| ReadError::new(file, cause))
    }
}
