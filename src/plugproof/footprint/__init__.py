"""What a whole plugin can touch, and what one version adds to another."""
