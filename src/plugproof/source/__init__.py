"""Bytes in: a folder or an archive becomes a read-only Tree. Limits and the unread list live here."""
