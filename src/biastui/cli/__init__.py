"""Arguments, terminal output and exit codes."""
