//! One `.cfg` and the files that it names.

use glam::{UVec2, uvec2};
use waypost_engine::grid::{Bitmap, Joint};

use crate::ReadError;
use crate::binary::Cursor;
use crate::folder::Folder;
use crate::movemap::image::{BlockImage, Extent, open, read_bit_image};

/// In all the images of a map together. A small `.cfg` could otherwise name one large image many times.
pub(super) const MAX_CELLS: u64 = 4 * Bitmap::MAX_CELLS;
const MAX_LAYERS: usize = 64;
const MAX_NAME_BYTES: usize = 260;
/// Bad joints that are listed one by one.
const MAX_LISTED_JOINTS: usize = 8;

pub(super) struct Set {
    pub(super) extent: Extent,
    /// `None` for a layer that has no passability image.
    pub(super) layers: Vec<Option<SetLayer>>,
    /// In the set's own cells and layers. Each is passable at both ends.
    pub(super) joints: Vec<Joint>,
}

pub(super) struct SetLayer {
    pub(super) passable: Bitmap,
    pub(super) raised: Option<BlockImage>,
}

/// A layer as the `.cfg` lists it.
struct Listed {
    name: String,
    has_passable: bool,
    has_heights: bool,
    has_islands: bool,
}

impl Set {
    pub(super) fn read(
        folder: &dyn Folder,
        file: &str,
        cells_left: &mut u64,
        warnings: &mut Vec<String>,
    ) -> Result<Self, ReadError> {
        let (listed, graph) = read_cfg(file, &folder.require(file)?)?;
        let mut first: Option<(Extent, String)> = None;
        let mut layers = Vec::new();
        for Listed { name, has_passable, has_heights, has_islands } in listed {
            if has_islands {
                warnings.push(format!("{name}.isl is not used: paths go all the way to their goals, across islands"));
            }
            if !has_passable {
                layers.push(None);
                continue;
            }
            let (bits_file, heights_file) = (format!("{name}.prmap"), format!("{name}.pdhmap"));
            let (passable, extent) = read_bit_image(&bits_file, &folder.require(&bits_file)?)?;
            let (expected, source) = first.get_or_insert_with(|| (extent, bits_file.clone()));
            extent.require(&bits_file, *expected, source)?;
            *cells_left = cells_left
                .checked_sub(extent.size.as_u64vec2().element_product())
                .ok_or_else(|| ReadError::new(file, format_args!("the map's layers have over {MAX_CELLS} cells")))?;
            let mut raised = None;
            if has_heights {
                raised = Some(BlockImage::read(&heights_file, &folder.require(&heights_file)?, extent, &bits_file)?);
            }
            layers.push(Some(SetLayer { passable, raised }));
        }
        let Some((extent, _)) = first else { return Err(ReadError::new(file, "none of its layers has a .prmap")) };

        let mut set = Self { extent, layers, joints: Vec::new() };
        if set.layers.len() > 1 {
            let graph = format!("{graph}.mlu");
            let joints = read_joints(&graph, &folder.require(&graph)?, warnings)?;
            set.keep_sound_joints(&graph, &joints, warnings);
        }
        Ok(set)
    }

    /// Joints are placed by hand, and real maps have bad ones.
    fn keep_sound_joints(&mut self, file: &str, joints: &[[Node; 2]], warnings: &mut Vec<String>) {
        let is_passable = |end: &Node| {
            self.layers.get(end.layer).and_then(Option::as_ref).is_some_and(|layer| layer.passable.contains(end.cell))
        };
        let mut faults = Vec::new();
        for [from, to] in joints {
            match [from, to].into_iter().find(|end| !is_passable(end)) {
                Some(end) => faults.push((from, format!("it is blocked in layer {}", end.layer))),
                None if from.cell != to.cell => faults.push((from, format!("its other end is at {}", to.cell))),
                None => self.joints.push(Joint { cell: from.cell, layers: [from.layer, to.layer] }),
            }
        }
        for (end, cause) in faults.iter().take(MAX_LISTED_JOINTS) {
            warnings.push(format!("{file}: the joint at cell {} is left out: {cause}", end.cell));
        }
        if faults.len() > MAX_LISTED_JOINTS {
            warnings.push(format!("{file}: {} more bad joints are left out", faults.len() - MAX_LISTED_JOINTS));
        }
    }
}

/// The layers and the base name of the `.mlu`. Names are returned with their folder.
fn read_cfg(file: &str, bytes: &[u8]) -> Result<(Vec<Listed>, String), ReadError> {
    let mut cursor = open_tagged(file, bytes, b"fgfc", 1, "a client move map's .cfg")?;
    let count = cursor.count(16, "the layer count")?;
    if count > MAX_LAYERS {
        return Err(cursor.error(format_args!("{count} layers are too many: the limit is {MAX_LAYERS}")));
    }
    let mut layers = Vec::new();
    for _ in 0..count {
        let name = read_name(&mut cursor)?;
        if name.to_lowercase().ends_with(".rmap") {
            return Err(cursor.error("it describes the server map of another game, not a client move map"));
        }
        let mut flag = || match cursor.u32("a layer's flag")? {
            flag @ (0 | 1) => Ok(flag == 1),
            other => Err(cursor.error(format_args!("damaged: a flag of {name} is {other}, not 0 or 1"))),
        };
        let (has_passable, has_heights, has_islands) = (flag()?, flag()?, flag()?);
        layers.push(Listed { name, has_passable, has_heights, has_islands });
    }
    Ok((layers, read_name(&mut cursor)?))
}

fn read_name(cursor: &mut Cursor) -> Result<String, ReadError> {
    let size = cursor.count(1, "the length of a name")?;
    if size > MAX_NAME_BYTES {
        return Err(cursor.error(format_args!("damaged: a name has {size} bytes")));
    }
    let name = cursor.take(size, "a name")?.split(|&byte| byte == 0).next().unwrap_or_default();
    Ok(format!("movemap/{}", crate::text::decode(name).replace('\\', "/").trim_start_matches("./")))
}

fn open_tagged<'a>(
    file: &'a str,
    bytes: &'a [u8],
    tag: &[u8],
    version: u32,
    kind: &str,
) -> Result<Cursor<'a>, ReadError> {
    let mut cursor = open(file, bytes);
    if !cursor.eat(tag) {
        return Err(cursor.error(format_args!("damaged, or not {kind}")));
    }
    match cursor.u32("the version")? {
        found if found == version => Ok(cursor),
        found => Err(cursor.error(format_args!("its version is {found}, and only {version} is known"))),
    }
}

/// A node of the client's search graph.
struct Node {
    layer: usize,
    cell: UVec2,
}

/// The edges of a `.mlu` that change layer. The rest of it serves only the client's own search.
fn read_joints(file: &str, bytes: &[u8], warnings: &mut Vec<String>) -> Result<Vec<[Node; 2]>, ReadError> {
    let mut cursor = open_tagged(file, bytes, b"fulm", 2, "a .mlu cluster graph")?;
    cursor.take(12, "the cluster layout")?;
    for _ in 0..cursor.count(4, "the layer count")? {
        for _ in 0..cursor.count(24, "a cluster count")? {
            cursor.take(16, "a cluster's box")?;
            list::<4>(&mut cursor, "a cluster's nodes")?;
            for _ in 0..cursor.count(4, "a cluster's path count")? {
                list::<4>(&mut cursor, "a stored path")?;
            }
        }
    }
    let nodes = list::<8>(&mut cursor, "the nodes")?;
    let node = |id: [u8; 4]| {
        let &[layer @ .., u_low, u_high, v_low, v_high] = nodes.get(u32::from_le_bytes(id) as usize)?;
        let cell = uvec2(u16::from_le_bytes([u_low, u_high]).into(), u16::from_le_bytes([v_low, v_high]).into());
        Some(Node { layer: u32::from_le_bytes(layer) as usize, cell })
    };
    let mut joints = Vec::new();
    let mut loose_edges = 0;
    for edge in list::<12>(&mut cursor, "the edges")? {
        let ids = edge.as_chunks().0;
        match (node(ids[0]), node(ids[1])) {
            (Some(from), Some(to)) => joints.extend((from.layer != to.layer).then_some([from, to])),
            _ => loose_edges += 1,
        }
    }
    if loose_edges > 0 {
        warnings.push(format!("{file}: edges that name a missing node are left out: {loose_edges}"));
    }
    Ok(joints)
}

/// A count, and that many records of `N` bytes.
fn list<'a, const N: usize>(cursor: &mut Cursor<'a>, what: &str) -> Result<&'a [[u8; N]], ReadError> {
    let count = cursor.u32(what)?;
    cursor.records(count as usize, what)
}
