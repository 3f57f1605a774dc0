"""Altruism toward relatives evolves in a population that hunts, mates, helps and dies."""
