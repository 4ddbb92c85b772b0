"""What a program is told from outside: its command line, its environment and its configuration files."""
