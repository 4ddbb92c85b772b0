"""What only a whole column shows: its precision, ids inside its values, parts of a time, and prose."""
