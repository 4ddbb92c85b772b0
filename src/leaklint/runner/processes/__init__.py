"""Work in other processes. It can be stopped at any time, and no process outlives its parent."""
