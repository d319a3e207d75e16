//! Bounded runs on loopback that put the server under strain. Each is a part that can be named on the command line.

mod changes;
mod memory;
mod overload;

use waypost_bench::{grpc, wanted};

const MAP: &str = "TheFrozenSea";

fn main() -> std::process::ExitCode {
    macro_rules! parts {
        ($($module:ident::$part:ident),*) => {$(
            if wanted(stringify!($part)) {
                println!("\n{}", stringify!($part));
                grpc::as_caller($module::$part());
            }
        )*};
    }
    parts!(
        overload::overload,
        overload::bots,
        changes::reloads,
        changes::replicas,
        changes::cold,
        memory::cache,
        memory::connections,
        memory::unread
    );
    waypost_bench::exit_code()
}
