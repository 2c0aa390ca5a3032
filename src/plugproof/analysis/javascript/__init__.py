"""The reader of JavaScript and TypeScript."""
