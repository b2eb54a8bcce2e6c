"""The two tasks, and what each one's channels mark."""

CHANNELS = {"junction": ("junction",), "site": ("acceptor", "donor")}
