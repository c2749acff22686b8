"""Serves the page. This is also the entry point of a Hugging Face Space."""

from sr.ui import serve

if __name__ == "__main__":
    serve()
