"""The interactive viewer: a Solara page for `abm view`, and the same view for notebooks."""
