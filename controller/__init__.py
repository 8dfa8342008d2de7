"""The decision core, its adapters, the console and the command line."""
