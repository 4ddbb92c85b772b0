"""LK3: held-out rows make a choice, and then vouch for it."""
