"""What a network did, and how well, as data: arrays and numbers that can be pickled. `sr.views` draws them."""
