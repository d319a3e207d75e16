//! Several files as one input. Marks part them, not lengths, so that a change to one leaves the rest in place.

use waypost_test_support::MemoryFolder;

const MARK: &[u8] = b"\n==> ";

/// Each file as a mark, its name, a line feed and its bytes.
pub fn pack(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    files.iter().flat_map(|(name, bytes)| [MARK, name.as_bytes(), b"\n", bytes].concat()).collect()
}

pub(crate) fn unpack(mut bytes: &[u8]) -> MemoryFolder {
    let mut folder = MemoryFolder::default();
    while let Some(start) = bytes.windows(MARK.len()).rposition(|window| window[0] == MARK[0] && window == MARK) {
        let mut parts = bytes[start + MARK.len()..].splitn(2, |&byte| byte == b'\n');
        let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
        folder.insert(&name, parts.next().unwrap_or_default().to_vec());
        bytes = &bytes[..start];
    }
    folder
}
