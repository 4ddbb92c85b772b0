"""Small drivers that call the user's functions in the order in which a framework wires them."""
