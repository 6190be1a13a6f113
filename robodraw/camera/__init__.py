"""Camera frames to Ink in paper coordinates."""
