//! The `bundle` command.

fn main() -> std::process::ExitCode {
    olm_bundle::run_command_line()
}
