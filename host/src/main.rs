fn main() -> std::process::ExitCode {
    jobwright::cli::main()
}
