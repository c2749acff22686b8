"""Serves the page. This is also the entry point of a Hugging Face Space."""

from sr.tuning import tune_process

if __name__ == "__main__":
    tune_process()
    from sr.ui import serve

    serve(models={})
