fn main() -> std::process::ExitCode {
    tackboard_mcp::main()
}
