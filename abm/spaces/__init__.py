"""Places, their neighbours, and who stands where."""
