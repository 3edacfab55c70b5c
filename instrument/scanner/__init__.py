"""Text to hits, for both engines. Everything works on arrays over a whole batch of turns."""
