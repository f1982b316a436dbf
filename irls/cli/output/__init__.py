"""What a command prints or delivers."""
