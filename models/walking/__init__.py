"""What `ants` and `colonies` share: the terrain, the walk, and closures. It is no model by itself."""
