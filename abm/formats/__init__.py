"""One reader per file format: a file in, plain data out."""
