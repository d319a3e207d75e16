//! Patrols: the cost of a warm sample, and of loading a large dump. It needs no data folder.
//!
//! The parts are `sample` and `dump`.

mod dump;
mod sample;

use waypost_bench::{grpc, wanted};

fn main() -> std::process::ExitCode {
    grpc::serve_echo_if_asked();
    if dump::run_as_child() {
        return waypost_bench::exit_code();
    }
    if wanted("sample") {
        sample::run();
    }
    if wanted("dump") {
        dump::run();
    }
    waypost_bench::exit_code()
}
