"""A catalogue of plugins that a nightly scan keeps current."""
