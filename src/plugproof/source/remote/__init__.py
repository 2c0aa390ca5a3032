"""Plugins from git, npm, archives and marketplaces. Fetching runs none of their code."""

from plugproof.source.local import open_source
from plugproof.source.remote.cache import cache_folder
from plugproof.source.remote.fetch import Fetched
from plugproof.source.remote.opening import open_fetched, resolve, stage

__all__ = ["Fetched", "cache_folder", "open_fetched", "open_source", "resolve", "stage"]
