"""Plugins from git, npm, archives and marketplaces. Fetching runs none of their code."""
