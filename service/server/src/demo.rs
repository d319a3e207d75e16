//! The built-in world. It is made as files, so that it passes through the same readers as anyone's data.

mod maze;
mod valley;

use std::io::Write;
use std::net::SocketAddr;

use crate::data::Tree;

/// A name under the demo's folder, and the file's bytes.
type File = (String, Vec<u8>);

pub(crate) fn world() -> Tree {
    Tree::built_in("demo", [valley::files(), vec![maze::file()]].concat())
}

pub(crate) fn print_welcome(grpc: SocketAddr, admin: SocketAddr) {
    let query = r#"{"map":"valley","start":{"x":-100,"z":-90},"goal":{"x":60,"z":50}}"#;
    // Nobody need be reading.
    let _ = write!(
        std::io::stdout(),
        "\nWaypost is serving its demo world. Ask it for a path:\n\n  \
         grpcurl -plaintext -d '{query}' {grpc} waypost.v1.NavigationService/FindPath\n\n\
         Metrics are at http://{admin}/metrics. For your own maps: waypost serve --data DIR\n\n"
    );
}
