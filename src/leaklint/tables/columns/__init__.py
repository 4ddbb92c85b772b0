"""What takes more than one cell to see: ids inside values, times in several columns, and prose."""
