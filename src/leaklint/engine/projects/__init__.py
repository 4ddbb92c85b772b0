"""What joins a project's programs: saved files, configuration and pipeline frameworks."""
