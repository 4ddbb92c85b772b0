"""Networks, their datasets and the loops that train them."""
