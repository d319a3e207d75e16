//! What the C++ library costs a game's thread, and a call's latency over TCP and a Unix socket.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;

use glam::Vec3;
use waypost_bench::detour::Detour;
use waypost_bench::grpc::{Server, as_caller};
use waypost_bench::maps::mmap_tiles;
use waypost_bench::{at_most, data, exit_code, mean_micros};
use waypost_client::api::{FindPathRequest, FindRandomPointsRequest};
use waypost_engine::frame::{Frame, GameVec};

const MAP: &str = "0";
const PAIRS: u32 = 2000;
/// The farthest that a goal is from its start.
const RANGE: f32 = 50.0;
const PASSES: usize = 3;
const TICK_MS: f64 = 100.0;

fn main() -> ExitCode {
    let (programs, scratch) = (build(), tempfile::tempdir().expect("a folder"));
    let socket = format!("unix:{}/socket", scratch.path().display());
    let servers = [("TCP", "127.0.0.1:0"), ("a Unix socket", &socket)]
        .map(|(name, address)| (name, Server::waypost(&data("wow"), &["--listen", address])));
    let server = &servers[0].1;
    as_caller(async {
        for (_, server) in &servers {
            server.index(MAP).await;
        }
        let pairs = short_pairs(server).await;
        beside_detour(&programs, server, &pairs, &scratch.path().join("pairs"));
        bots(&programs, server);
        latency(&servers, &pairs).await;
    });
    exit_code()
}

/// Builds the library's programs with optimisation, and returns their folder.
fn build() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cpp");
    let options = ["-DCMAKE_BUILD_TYPE=Release", "-DWAYPOST_BUILD_TESTS=ON"];
    output(Command::new("cmake").args(["-S", "../../client/cpp", "-B"]).arg(&folder).args(options));
    output(Command::new("cmake").arg("--build").arg(&folder).args(["-j", "2", "--target", "bots", "path_cost"]));
    folder
}

fn output(command: &mut Command) -> String {
    let output = command.output().expect("the program starts");
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("text")
}

fn numbers(text: &str) -> Vec<f64> {
    text.split_whitespace().filter_map(|word| word.parse().ok()).collect()
}

async fn short_pairs(server: &Server) -> Vec<[Vec3; 2]> {
    let (client, mut pairs) = (server.client(), Vec::new());
    for seed in 0..PAIRS {
        let anywhere =
            FindRandomPointsRequest { map: MAP.into(), count: 1, seed: Some(seed.into()), ..Default::default() };
        let start = client.call(anywhere.clone()).await.expect("an answer").points[0];
        let near = FindRandomPointsRequest { center: Some(start), radius: Some(RANGE), reachable: true, ..anywhere };
        let goal = client.call(near).await.expect("an answer").points.pop();
        pairs.extend(goal.map(|goal| [start.into(), goal.into()]));
    }
    pairs
}

fn beside_detour(programs: &Path, server: &Server, pairs: &[[Vec3; 2]], file: &Path) {
    let line = |[a, b]: &[Vec3; 2]| format!("{} {} {} {} {} {}\n", a.x, a.y, a.z, b.x, b.y, b.z);
    std::fs::write(file, pairs.iter().map(line).collect::<String>()).expect("a file");
    let mut program = Command::new(programs.join("path_cost"));
    let ours = numbers(&output(program.args([&server.address, MAP]).stdin(File::open(file).expect("that file"))));

    let mut detour = Detour::from_tiles(&mmap_tiles(MAP));
    let own = |point: Vec3| Frame::ZUp.to_engine(GameVec(point.as_dvec3())).as_vec3();
    let pairs: Vec<_> = pairs.iter().map(|pair| pair.map(own)).collect();
    let mut is_found = |&[start, goal]: &[Vec3; 2]| detour.path(start, goal, Vec3::new(2.0, 4.0, 2.0)).is_some();
    let (found, theirs) = (pairs.iter().filter(|pair| is_found(pair)).count(), mean_micros(&pairs, PASSES, is_found));
    println!(
        "{} short paths: {:.2} us and {} complete; Detour {theirs:.2} us and {found}",
        pairs.len(),
        ours[0],
        ours[1]
    );
    at_most("a batched path over Detour's, on the game's thread", ours[0] / theirs, 1.0);
}

fn bots(programs: &Path, server: &Server) {
    let report = output(Command::new(programs.join("bots")).args([&server.address, MAP, "200"]));
    print!("{report}");
    let [mean, worst] = *numbers(&report).last_chunk().expect("the times of a tick");
    at_most("per cent of a tick that 1,000 bots take on average", 100.0 * mean / TICK_MS, 2.0);
    at_most("the same in the worst tick", 100.0 * worst / TICK_MS, 2.0);
}

/// One call at a time, to each server in turn.
async fn latency(servers: &[(&str, Server); 2], pairs: &[[Vec3; 2]]) {
    let mut runs = servers.each_ref().map(|(name, server)| (name, server.client(), Vec::new()));
    for &[start, goal] in pairs.iter().cycle().take(PASSES * pairs.len()) {
        for (_, client, micros) in &mut runs {
            let began = Instant::now();
            client.call(FindPathRequest::new(MAP, start, goal)).await.expect("an answer");
            micros.push(began.elapsed().as_secs_f64() * 1e6);
        }
    }
    for (name, _, mut micros) in runs {
        micros.sort_by(f64::total_cmp);
        let [median, slow] = [50, 99].map(|share| micros[micros.len() * share / 100]);
        println!("a short path over {name}: {median:.0} us, and {slow:.0} at the 99th percentile");
    }
}
