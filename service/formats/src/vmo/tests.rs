use glam::dvec3;
use rand::RngExt;
use waypost_engine::random::seeded;

use super::write::{chunk, empty_tree, tagged};
use super::*;

/// In the game's frame, a floor at height 7 that faces up as stored.
const FLOOR: [[f32; 3]; 3] = [[1.0, 2.0, 7.0], [5.0, 2.0, 7.0], [1.0, 6.0, 7.0]];

fn group(triangle: [u32; 3], liquid: &[u8]) -> Vec<u8> {
    let vertices = chunk(b"VERT", &FLOOR.map(|vertex| vertex.map(f32::to_bits)));
    let tree = tagged(b"MBIH", &[0, 0, 0, 0, 0, 0, 3, 9, 9, 9, 1, 0]);
    [&[0; GROUP_HEAD_SIZE][..], &vertices, &chunk(b"TRIM", &[triangle]), &tree, liquid].concat()
}

fn dry_group() -> Vec<u8> {
    group([0, 1, 2], &tagged(b"LIQU", &[0]))
}

fn wet_group(columns: u32, rows: u32, heights: usize) -> Vec<u8> {
    let body = vec![1; 4 * heights + (columns * rows) as usize];
    group([0, 1, 2], &[tagged(b"LIQU", &[20 + body.len() as u32, columns, rows, 0, 0, 0, 4]), body].concat())
}

/// `header` is the root id, after the flags if there are any.
fn file(magic: &[u8; 8], header: &[u32], groups: &[Vec<u8>]) -> Vec<u8> {
    let (header, count) = (tagged(b"WMOD", &[&[8], header].concat()), tagged(b"GMOD", &[groups.len() as u32]));
    [&magic[..], &header, &count, &groups.concat(), &empty_tree(b"GBIH")].concat()
}

fn faces_up(name: &str, bytes: &[u8]) -> bool {
    read(name, bytes).unwrap().corners().all(|[a, b, c]| (b - a).cross(c - a).y > 0.0)
}

#[test]
fn every_version_gives_the_floor_in_the_engines_frame() {
    let floor = [dvec3(2.0, 7.0, 1.0), dvec3(2.0, 7.0, 5.0), dvec3(6.0, 7.0, 1.0)];
    let plain = [b"VMAP_3.0", b"VMAPz3.0", b"VMAP_4.7", b"VMAP_4.B", b"VMAP_7.0"].map(|magic| (magic, &[9][..]));
    for (magic, header) in plain.into_iter().chain([(b"VMAP_4.C", &[0, 9][..]), (b"VMAP_4.E", &[0, 9])]) {
        let model = read("Barge.wmo.vmo", &file(magic, header, &[dry_group()])).unwrap();
        assert_eq!(model.corners().collect::<Vec<_>>(), [floor]);
    }
}

#[test]
fn an_m2_is_turned_over_by_its_flag_else_its_name_else_its_content() {
    for (name, header, is_m2) in [
        ("Cart.wmo.vmo", &[1, 0][..], true),
        ("Cart.m2.vmo", &[0, 0], false),
        ("Cart.M2.vmo", &[9], true),
        ("Cart.wmo.vmo", &[0], false),
        ("old.m2.files/Cart.vmo", &[9], false),
        ("Cart.vmo", &[0], true),
    ] {
        assert_eq!(faces_up(name, &file(b"VMAP_4.C", header, &[dry_group()])), !is_m2, "{name} {header:?}");
    }
}

#[test]
fn empty_groups_and_every_kind_of_liquid_are_stepped_over() {
    let empty = [vec![0; GROUP_HEAD_SIZE], chunk(b"VERT", &[])].concat();
    for (columns, rows, heights) in [(3, 1, 8), (0, 0, 1), (0, 5, 6), (0, 5, 1), (1, 0, 2), (1, 0, 1)] {
        let wet = wet_group(columns, rows, heights);
        let model = read("Pool.wmo.vmo", &file(b"VMAP_4.8", &[9], &[wet.clone(), empty.clone(), wet])).unwrap();
        assert_eq!(model.triangles(), [[0, 1, 2], [3, 4, 5]]);
    }
}

#[test]
fn a_written_model_reads_back_under_any_name() {
    let model = Triangles::new(vec![DVec3::X, dvec3(1.0, 2.0, 3.5), DVec3::Z], vec![[0, 1, 2], [2, 1, 0]]).unwrap();
    for name in ["Ferry.wmo.vmo", "Ferry.m2.vmo"] {
        assert_eq!(read(name, &write(&model)).as_ref(), Ok(&model));
    }
}

#[test]
fn each_fault_names_its_cause() {
    let dry = tagged(b"LIQU", &[0]);
    let whole = file(b"VMAP_7.0", &[9], &[dry_group()]);
    let patched = |offset: usize, word: u32| [&whole[..offset], &word.to_le_bytes(), &whole[offset + 4..]].concat();
    let crowded = chunk(b"TRIM", &vec![[0, 1, 2]; Triangles::MAX_COUNT + 1]);
    for (bytes, cause) in [
        (vec![], "not a vmap model"),
        (whole[..20].to_vec(), "it has no triangles"),
        (file(b"VMAP_4.E", &[0, 9], &[])[..24].to_vec(), "it has no triangles"),
        (file(b"VMAP_7.0", &[9], &[]), "it has no triangles"),
        (patched(24, u32::MAX), "the number of groups is 4294967295"),
        (patched(68, 1 << 30), "the number of vertices is 1073741824"),
        (patched(72, f32::NAN.to_bits()), "vertex 0 is not a finite point"),
        ([&whole[..108], &crowded].concat(), "more than 2000000 triangles"),
        (file(b"VMAP_7.0", &[9], &[group([0, 1, 3], &dry), dry_group()]), "triangle 0 uses a vertex that does not"),
    ] {
        let error = read("Barge.wmo.vmo", &bytes).unwrap_err().to_string();
        assert!(error.starts_with("Barge.wmo.vmo: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn damage_gives_an_error_or_a_model() {
    let whole = file(b"VMAP_7.0", &[9], &[wet_group(3, 1, 8), dry_group()]);
    assert!((0..whole.len()).all(|length| read("Barge.wmo.vmo", &whole[..length]).is_err()));
    let mut rng = seeded(1);
    for _ in 0..5000 {
        let mut bytes = whole.clone();
        let (start, length) = (rng.random_range(0..whole.len() - 8), rng.random_range(1..=8));
        bytes[start..start + length].fill(if rng.random() { 0xff } else { rng.random() });
        if let Ok(model) = read("Barge.wmo.vmo", &bytes) {
            assert_eq!(model.triangles().len(), 2);
        }
    }
}
