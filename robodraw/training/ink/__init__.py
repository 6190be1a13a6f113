"""Training the ink network on generated scenes.

The numbers in these modules are the ranges that scenes are drawn from. Lengths are in pixels, and a
density is the natural logarithm of how much light a thing takes.
"""
