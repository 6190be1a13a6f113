"""Training the visuomotor networks, and the experiments of their paper."""
