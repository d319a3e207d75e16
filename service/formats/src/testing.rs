//! Bytes for the tests of several formats.

// Included rather than imported: the support crate's copy implements the `Folder` of another build of this crate.
#[allow(unreachable_pub)]
#[path = "../../../tests/support/src/memory_folder.rs"]
mod memory_folder;

pub(crate) use memory_folder::MemoryFolder;

/// Signed, and apart from the writers' own helper, since tests lay out files that no writer would.
pub(crate) fn words(values: &[i32]) -> Vec<u8> {
    values.iter().copied().flat_map(i32::to_le_bytes).collect()
}

/// Little-endian, with a byte order mark.
pub(crate) fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}
