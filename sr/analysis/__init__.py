"""What a network did, and how well, as plain arrays and numbers. `sr.views` draws them."""
