"""Running lit tests and writing their checks. Nothing here runs unless the user has asked."""
