"""Results as text and as documents. Every format masks credentials."""
