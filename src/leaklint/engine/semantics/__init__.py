"""What each operation does to the values of the domain. The catalogue says which name does which."""
