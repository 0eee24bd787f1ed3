//! The `bundle` command.

// With musl's own allocator, a batch takes nearly twice the CPU time.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    olm_bundle::run_command_line()
}
