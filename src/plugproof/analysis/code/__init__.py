"""The engine that Python, JavaScript and mods share. Each language lowers its syntax to the nodes here."""
