"""Find data leakage in Python scripts and Jupyter notebooks."""
