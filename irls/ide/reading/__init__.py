"""What stands at a position, even in broken text. Every feature starts here."""
