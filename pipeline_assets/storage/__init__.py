"""Files under `data/`, here or in a bucket, and the locks on them."""
