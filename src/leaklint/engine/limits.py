"""Every limit of the engine, with its reason."""
