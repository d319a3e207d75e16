use glam::dvec3;
use rand::RngExt;
use waypost_engine::random::seeded;

use super::*;
use crate::testing::utf16;

const CORNERS: &str = "v 0 0 0\nv 0 0 2\nv 2 0 2\nv 2 0 0\n";

fn parse(text: &str) -> Result<Triangles, ReadError> {
    read("yard.obj", text.as_bytes())
}

fn square() -> Triangles {
    let vertices = vec![DVec3::ZERO, dvec3(0.0, 0.0, 2.0), dvec3(2.0, 0.0, 2.0), dvec3(2.0, 0.0, 0.0)];
    Triangles::new(vertices, vec![[0, 1, 2], [0, 2, 3]]).unwrap()
}

#[test]
fn every_way_to_write_a_square_gives_the_same_triangles() {
    for text in [
        format!("{CORNERS}f 1 2 3\nf 1 3 4"),
        format!("{CORNERS}f -4 -3 -2 -1\n\x1a"),
        format!("mtllib gone.mtl\n{CORNERS}vt 0\nusemtl\ng a\\\nf 1/9 2//9 3/9/9 4 # floor\nl 1 2\n"),
        format!("f 1 2 3 4\n{CORNERS}"),
        format!("{CORNERS}f 1 2\\\n3 \\\n4\n"),
        " v\t0 0 0 1\r\nv 0 0 2e0 .5 .5 .5 1\rv +2 0 2.\n\u{feff}V 2 0 0\nf 1 2 3 4".to_owned(),
    ] {
        assert_eq!(parse(&text), Ok(square()), "{text}");
    }
}

#[test]
fn utf16_and_stray_bytes_in_comments_are_read() {
    let text = format!("{CORNERS}f 1 2 3 4\n");
    assert_eq!(read("yard.obj", &utf16(&text)), Ok(square()));
    assert!(read("yard.obj", &utf16(&text)[2..]).unwrap_err().cause.contains("byte order mark"));
    assert_eq!(read("yard.obj", &[b"# caf\xe9\n", text.as_bytes()].concat()), Ok(square()));
}

#[test]
fn a_concave_face_covers_its_own_area_from_any_first_corner() {
    let vertices = "v 0 0 0\nv 0 0 3\nv 1 0 3\nv 1 0 1\nv 2 0 1\nv 2 0 3\nv 3 0 3\nv 3 0 0\n";
    for first in 0..8 {
        let corners: Vec<_> = (0..8).map(|corner| ((first + corner) % 8 + 1).to_string()).collect();
        let model = parse(&format!("{vertices}f {}", corners.join(" "))).unwrap();
        let areas: Vec<_> = model.corners().map(|[a, b, c]| (b - a).cross(c - a).y / 2.0).collect();
        assert!(areas.iter().all(|&area| area >= 0.0), "{areas:?}");
        assert_eq!((areas.len(), areas.iter().sum()), (6, 7.0));
    }
}

#[test]
fn a_bad_line_is_named() {
    for (line, cause) in [
        ("v 1 2", "three coordinates"),
        ("v 1,5 2 3", "\"1,5\" is not a number"),
        ("v 1 nan 3", "not a finite point"),
        ("v 1 2 3 f 1 2 3", "\"f\" follows the vertex"),
        ("f 1 2", "at least three corners"),
        ("f 0 1 2", "no vertex 0"),
        ("f 1 2 -5", "no vertex -5"),
        ("f 1 2 5", "no vertex 5: the file has 4"),
        ("f 1 2 x", "\"x\" is not a vertex number"),
    ] {
        let error = parse(&format!("{CORNERS}{line}\nf 1 2 3\n")).unwrap_err();
        assert!(error.line == Some(5) && error.cause.contains(cause), "{line}: {error}");
    }
}

#[test]
fn a_file_without_faces_is_refused() {
    for text in ["", CORNERS, "Dear reader,\n"] {
        assert_eq!(parse(text).unwrap_err().to_string(), "yard.obj: it has no triangles");
    }
}

#[test]
fn too_many_triangles_are_refused_at_the_line_that_passes_the_limit() {
    let error = parse(&format!("{CORNERS}f{}\n", " 1".repeat(Triangles::MAX_COUNT + 3))).unwrap_err();
    assert_eq!(error, ReadError::at_line("yard.obj", 5, TrianglesError::TooMany));
}

#[test]
fn a_compilers_object_file_is_told_from_text() {
    let coff = b"\x64\x86\x07\0\0\0\0\0\x52\x02\0\0\x14\0\0\0\0\0\0\0.text\0\0\0";
    for head in [&coff[..], b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x01\0\x3e\0"] {
        assert!(!recognises(head));
        assert!(read("main.obj", head).unwrap_err().cause.contains("compiler"));
    }
    assert!(recognises(&"# 地图".as_bytes()[..6]), "a head may end within a letter");
}

#[test]
fn damage_gives_an_error_or_a_model() {
    let whole = format!("{CORNERS}v 1 0 1\nf 1/1 2/2 3/3 5 4\nf -1 -2 \\\n-3\n").into_bytes();
    let mut rng = seeded(1);
    let survivors = (0..5000).filter(|_| {
        let mut bytes = whole.clone();
        for _ in 0..2 {
            let symbols = b"0123456789-/\\ \nvfe#\xff\0";
            bytes[rng.random_range(0..whole.len())] = symbols[rng.random_range(0..symbols.len())];
        }
        bytes.truncate(rng.random_range(0..2 * whole.len()));
        read("yard.obj", &bytes).is_ok()
    });
    assert!((1..2500).contains(&survivors.count()));
}
