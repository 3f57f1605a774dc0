"""Exact answers. They judge the agents and never guide them."""
