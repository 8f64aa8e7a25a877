"""Whether a response is the page that was asked for. No I/O."""
