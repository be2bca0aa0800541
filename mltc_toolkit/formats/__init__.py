"""One reader and one writer for each file format, on one shared way to open and to write."""
