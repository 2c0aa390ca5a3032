"""Each measured fact, proved again on a real program. One module a topic."""
