"""Real servers on loopback, and the other things that many tests share."""
