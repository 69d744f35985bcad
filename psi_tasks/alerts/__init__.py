"""Incidents, health and messages, which are pure, and the channels that send them."""
