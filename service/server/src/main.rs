//! The `waypost` binary.

use std::process::ExitCode;

/// A short call makes dozens of small allocations, for which this is quicker than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    waypost::run()
}
