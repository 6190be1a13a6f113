"""Picture files to layers of Ink or of ready strokes."""
