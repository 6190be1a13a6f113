"""Examples of the order in which people draw, for both learned planners."""
