//! The README and the manual say what the server does.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use prost_reflect::DescriptorPool;

use crate::harness::*;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Each page's name and text.
fn pages() -> Vec<(String, String)> {
    let root = root();
    let paths =
        fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([root.join("README.md")]);
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.file_name().unwrap().display().to_string(), fs::read_to_string(path).unwrap())).collect()
}

/// The fenced blocks in `language`, each with its page's name.
fn blocks(language: &str) -> Vec<(String, String)> {
    let fence = format!("```{language}\n");
    let of_page = |(name, text): (String, String)| {
        text.split(&fence)
            .skip(1)
            .map(|rest| (name.clone(), rest.split("```").next().unwrap().to_owned()))
            .collect::<Vec<_>>()
    };
    pages().into_iter().flat_map(of_page).collect()
}

/// Runs every demo call in the manual as it stands, but for the port.
fn run_grpcurl_lines(server: &Server) {
    let calls: Vec<_> = blocks("sh").into_iter().filter(|(_, block)| block.starts_with("grpcurl -plaintext")).collect();
    assert!(calls.iter().any(|(page, _)| page == "README.md") && calls.len() > 8);
    for (page, block) in calls.iter().filter(|(page, _)| page != "deployment.md") {
        assert_eq!(block.matches("grpcurl ").count(), block.matches("127.0.0.1:50051 ").count(), "{page}: {block}");
        let output =
            Command::new("sh").args(["-ec", &block.replace("127.0.0.1:50051", &server.address)]).output().unwrap();
        let (reply, complaint) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert!(output.status.success(), "{page}: {block}\n{complaint}");
        assert!(!reply.contains("OFF_MAP\"") && !reply.contains("\"error\""), "{page}: {block}\n{reply}");
    }
}

#[test]
#[ignore = "needs grpcurl"]
fn the_grpcurl_lines_work_and_every_metric_that_they_cause_is_documented() {
    let server = Server::demo();
    run_grpcurl_lines(&server);
    server.logged("indexed");

    let page = server.get("/metrics", None).1;
    let served: BTreeSet<_> = page.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()).collect();
    let operations = pages().into_iter().find(|(name, _)| name == "operations.md").unwrap().1;
    let is_metric =
        |word: &&str| ["waypost_", "grpc_server_", "process_"].iter().any(|prefix| word.starts_with(prefix));
    let mut documented: BTreeSet<_> = operations.split('`').filter(is_metric).collect();
    // The manual's examples have no bad items.
    assert!(documented.remove("waypost_item_errors_total"));
    assert_eq!(served, documented);
}

#[test]
fn every_call_has_an_example() {
    let examples: String = blocks("sh").into_iter().map(|(_, block)| block).collect();
    for service in DescriptorPool::decode(waypost_proto::SCHEMA).unwrap().services() {
        for method in service.methods() {
            let call = format!("{}/{}\n", service.full_name(), method.name());
            assert!(examples.contains(&call), "{call}");
        }
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| -> String {
        let kept = heading.trim_start_matches('#').trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    for (page, text) in pages() {
        let folder = if page == "README.md" { root() } else { root().join("docs") };
        let prose: String = text.split("```").step_by(2).collect();
        let links = prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let file = folder.join(if file.is_empty() { &page } else { file });
            assert!(file.exists(), "{page}: {link}");
            let has_heading = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted);
            assert!(wanted.is_empty() || has_heading(fs::read_to_string(file).unwrap()), "{page}: {link}");
        }
    }
}

#[test]
fn the_settings_in_the_manual_are_accepted() {
    let examples = blocks("toml");
    assert!(examples.len() >= 4);
    for (page, settings) in examples {
        // The flags replace the example's own addresses and folders, and the variable its database.
        let folder = Folder::rooms().with_settings(&settings);
        let server = Server::start(waypost().arg("--data").arg(folder.path()).env("WAYPOST_PATROL_DATABASE", ""));
        assert!(server.logged("listening")["config"].is_string(), "{page}");
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs WAYPOST_TEST_DATA"]
fn the_commands_for_each_game_work_on_its_real_files() {
    let folder = tempfile::tempdir().unwrap();
    for (name, game) in [("pw", "perfect-world"), ("wow", "wow"), ("maps", "eqemu")] {
        std::os::unix::fs::symlink(real_data().join(game), folder.path().join(name)).unwrap();
    }
    let blocks = blocks("sh");
    for page in ["perfect-world.md", "world-of-warcraft.md", "eqemu.md"] {
        let (_, block) = blocks.iter().find(|(own, _)| own == page).unwrap();
        for line in block.lines().filter(|line| !line.starts_with("waypost serve")) {
            let output = bare_waypost().args(line.split(' ').skip(1)).current_dir(&folder).output().unwrap();
            assert!(output.status.success(), "{line}: {output:?}");
        }
    }
}
