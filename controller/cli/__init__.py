"""The command line. A command imports its machinery only when it runs, so that `--help` stays quick."""
