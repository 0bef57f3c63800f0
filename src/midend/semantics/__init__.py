"""What each operation means, poison included."""
