"""Training and scoring drawing order recovery."""
