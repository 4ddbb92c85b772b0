- id: leaklint
  name: leaklint
  description: Find data leakage in Python scripts and Jupyter notebooks
  entry: leaklint --force-exclude
  language: python
  files: '(?i)\.(py|ipynb|qmd|rmd)$'
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
