"""Turn a picture into pen strokes and draw them on a plotter or a robot arm."""
