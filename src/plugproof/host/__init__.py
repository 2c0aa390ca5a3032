"""What Claude does, stated once: facts, surfaces, events, matchers, tokens and hook outcomes."""
