"""What every layer shares: drawings, ink, options, units, storage and errors."""
