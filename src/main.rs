//! The `tenured` binary.

fn main() -> std::process::ExitCode {
    tenured::cli::main()
}
