"""A module for each family of pages. `site.py` lists them."""
