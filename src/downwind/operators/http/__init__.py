"""Calling HTTP services. The official provider package takes the place of this once installed."""
