//! The built-in world. It is made as files, so that it passes through the same readers as anyone's data.

mod asteroids;
mod blocks;
mod ferry;
mod harbour;
mod house;
mod keep;
mod maze;
mod patrols;
mod quests;
mod valley;

use std::io::Write;

use crate::data::Tree;
use crate::settings::{Address, Content};

/// A name under the demo's folder, and the file's bytes.
type File = (String, Vec<u8>);

/// Adds its settings to `content`, where that has none of the same name.
pub(crate) fn world(content: &mut Content) -> Tree {
    harbour::add_settings(content);
    let single_files =
        [asteroids::file(), house::file(), maze::file(), patrols::file()].into_iter().chain(ferry::file()).collect();
    Tree::built_in("demo", [valley::files(), harbour::files(), keep::files(), quests::files(), single_files].concat())
}

fn in_folder(folder: &str, files: Vec<File>) -> Vec<File> {
    files.into_iter().map(|(name, bytes)| (format!("{folder}/{name}"), bytes)).collect()
}

pub(crate) fn print_welcome(grpc: &Address, admin: &Address) {
    let query = r#"{"map":"valley","start":{"x":-100,"z":-90},"goal":{"x":60,"z":50}}"#;
    // Nobody need be reading.
    let _ = write!(
        std::io::stdout(),
        "\nWaypost is serving its demo world. Ask it for a path:\n\n  \
         grpcurl -plaintext -d '{query}' {grpc} waypost.v1.NavigationService/FindPath\n\n\
         Or look at it: http://{admin}/\n\
         For your own maps: waypost serve --data DIR\n\n"
    );
}
