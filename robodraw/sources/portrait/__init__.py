"""Finding the people and animals in a photograph, and framing them as a portrait."""
