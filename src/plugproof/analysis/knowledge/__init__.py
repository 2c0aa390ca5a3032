"""What programs and libraries do, as tables. Nothing here follows code."""
