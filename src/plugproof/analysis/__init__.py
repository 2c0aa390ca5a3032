"""What a plugin's code does, found on syntax trees. Nothing here runs that code."""
