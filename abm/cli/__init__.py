"""The `abm` command, one file per subcommand."""
